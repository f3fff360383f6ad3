"""`storytok tag`: write stories as JSONL with their tags."""

import sys
from collections.abc import Iterable, Iterator

import click
import msgspec

from storytok.cli.flags import (
    Command,
    inputs_argument,
    with_settings,
)
from storytok.config import Config, ReadOptions, TagOptions
from storytok.errors import StorytokError
from storytok.paths import as_path, is_url, redacted
from storytok.story import Story, in_batches

_BATCH_CHARACTERS = 500_000
# JSONL under one of these names would later be misread.
_OTHER_FORMATS = {".arrow", ".csv", ".md", ".parquet", ".tsv", ".txt", ".zip"}


@click.command(cls=Command)
@inputs_argument
@click.option("-o", "--out", metavar="FILE", help="A JSONL file. Default: stdout.")
@click.option("--cast-out", metavar="FILE", help="Draft each work's cast into this YAML file.")
@click.option("--workers", type=click.IntRange(min=1), help="Default: one a core.")
@click.option("--overwrite", is_flag=True, help="Replace those files.")
@with_settings(TagOptions, ReadOptions)
def tag(
    inputs: list[str],
    out: str | None,
    cast_out: str | None,
    workers: int | None,
    overwrite: bool,
    config: Config,
) -> None:
    """Tag stories and write them as JSONL, to read or correct before `build`."""
    from storytok.sources import read

    if out and not _OTHER_FORMATS.isdisjoint(as_path(out.lower()).suffixes):
        raise StorytokError(f"`tag` writes JSONL, so end {redacted(out)} in .jsonl or .jsonl.gz.")
    for file in filter(None, (out, cast_out)):
        if as_path(file).is_dir() or not (is_url(file) or as_path(file).parent.is_dir()):
            raise StorytokError(
                f"Cannot write {redacted(file)}: name a file in a folder that exists."
            )
        # Both kinds of file are meant to be corrected by hand.
        if as_path(file).is_file() and not (overwrite or config.overwrite):
            raise StorytokError(f"{redacted(file)} exists. Pass --overwrite to replace it.")
    stories: Iterable[Story] = read(inputs, config)
    if cast_out:
        stories = list(stories) if out else stories
        _draft_casts(stories, cast_out)
        if not out:
            return
    blocks = _tagged_lines(stories, config, workers or config.workers)
    if out:
        _write(blocks, out)
    else:
        sys.stdout.buffer.writelines(blocks)


def _draft_casts(stories: Iterable[Story], file: str) -> None:
    from storytok.tagging.speakers import draft_casts, save_casts
    from storytok.text.language import language_of

    named = (story.replace(lang=language_of(story)) for story in stories)
    casts = draft_casts(named)
    save_casts(casts, file)
    print(f"Wrote {len(casts):,} casts to {redacted(file)}, for --cast.", file=sys.stderr)


def _tagged_lines(stories: Iterable[Story], config: Config, workers: int | None) -> Iterator[bytes]:
    from storytok.pipeline.executors import local_executor
    from storytok.sources import to_record
    from storytok.tagging import Tagger

    tagger, encoder = Tagger(config), msgspec.json.Encoder(enc_hook=str)

    def lines(batch: list[Story]) -> bytes:
        return encoder.encode_lines(map(to_record, tagger.tag_all(batch)))

    batches = in_batches(stories, _BATCH_CHARACTERS)
    if config.teachers:  # a teacher has its own threads, and its server has limits
        workers = workers or 1
    yield lines(next(batches, []))  # workers inherit what this loads and compiles
    with local_executor(workers) as executor:
        yield from executor.map(lines, batches)


def _write(blocks: Iterable[bytes], out: str) -> None:
    """The file appears only when it is whole, so it may also be the input."""
    import fsspec
    from fsspec.utils import infer_compression

    path = as_path(out)
    in_place = not is_url(out) and path.exists() and not path.is_file()  # a pipe or a device
    partial = path if in_place else path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as raw:
            compress = fsspec.compression.compr[infer_compression(path.name)]
            with compress(raw, mode="w") as file:
                for block in blocks:
                    file.write(block)
        if not in_place:
            (partial.rename if is_url(out) else partial.replace)(path)
    finally:
        if not in_place:
            partial.unlink(missing_ok=True)
