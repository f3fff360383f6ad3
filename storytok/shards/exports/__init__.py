"""A dataset in another tool's format. Every byte is checked against its hash on the way."""

from collections.abc import Callable
from functools import partial
from typing import Any

from storytok.errors import StorytokError, suggestion
from storytok.paths import Location, as_path, redacted
from storytok.shards.exports import binary, sft, tables
from storytok.shards.exports.destination import Destination, completed
from storytok.shards.exports.split import Split
from storytok.shards.folder import DatasetFolder
from storytok.shards.manifest import TOKENIZER
from storytok.story import Story

TARGETS = ("megatron", "nanogpt", "llmc", "datatrove", "hf", "sft", "jsonl")
_WITH_IDS: dict[str, Callable[[list[Split], Destination], None]] = {
    "megatron": binary.megatron,
    "nanogpt": binary.nanogpt,
    "llmc": binary.llmc,
    "datatrove": binary.datatrove,
    "hf": tables.parquet,
}


def export(
    dataset: Location,
    to: str,
    out: Location,
    *,
    split: str | None = None,
    to_record: Callable[[Story, str | None], dict[str, Any]],
    rows: sft.Rows | None = None,
) -> dict[str, int]:
    """Write `dataset`, or one split of it, and return the size of each file written.

    `out` is a new or empty folder; for "jsonl" it may be a new `.jsonl` file instead. "sft"
    writes the `rows` of each split.
    """
    if to not in TARGETS:
        raise StorytokError(
            f"There is no format {to!r}.{suggestion(to, TARGETS)} Choose from {', '.join(TARGETS)}."
        )
    folder, path = DatasetFolder(dataset), as_path(out).absolute()
    names = [folder.split_named(split)] if split else list(folder.manifest.splits)
    splits = [Split(folder, name) for name in names if folder.manifest.splits[name]]
    if not splits:
        raise StorytokError(f"The {names[0]} split of {redacted(dataset)} has no stories.")
    for chosen in splits:
        folder.check_sizes(chosen.name)
    one_file = to == "jsonl" and path.suffix == ".jsonl"
    with completed(path, one_file=one_file) as destination:
        if to == "jsonl":
            tables.jsonl(splits, destination, to_record, path.name if one_file else None)
        else:
            write = partial(sft.parquet, rows=rows) if rows else _WITH_IDS[to]
            write(splits, destination)
            for name, data in folder.tokenizer_files.items():
                destination.write(f"{TOKENIZER}/{name}", [data])
    return destination.sizes
