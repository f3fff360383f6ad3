"""`storytok export`"""

import shlex
from typing import Annotated, Any

import typer

from storytok.cli.common import AsJson, print_json, print_table, printable
from storytok.paths import redacted
from storytok.story import Story

_AS_THEY_ARE = "--no-tag --val 0 --duplicates keep"


def export(
    dataset: Annotated[str, typer.Argument(help="A dataset folder or URL.")],
    to: Annotated[str, typer.Option(help="megatron, nanogpt, llmc, datatrove, hf or jsonl.")],
    out: Annotated[str, typer.Option("-o", "--out", help="A new or empty folder to write.")],
    split: Annotated[str | None, typer.Option(help="Only this split. Default: all.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write a dataset in another trainer's format, or as text with tags."""
    from storytok.shards import exports

    sizes = exports.export(dataset, to, out, split=split, to_record=_record)
    if as_json:
        print_json({"format": to, "out": redacted(out), "files": sizes})
        return
    print_table([printable(redacted(out)), "bytes"], sorted(sizes.items()))
    if to == "jsonl" and not out.endswith(".jsonl"):
        again = ["storytok", "build", redacted(out), "-o", "NEW", "--tokenizer", redacted(dataset)]
        print(printable(f"\nFor the same ids again: {shlex.join(again)} {_AS_THEY_ARE}"))


def _record(story: Story) -> dict[str, Any]:
    from storytok.sources import to_record

    return to_record(story)
