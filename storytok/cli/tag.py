"""`storytok tag`: write stories as text with their tags and briefs."""

import os
import sys
import tempfile
from collections.abc import Iterable
from contextlib import nullcontext
from functools import partial
from itertools import chain
from pathlib import Path

import click
import msgspec

from storytok.cli.flags import Command, inputs_argument, with_settings
from storytok.config import Config, ReadOptions, RunOptions, TagOptions
from storytok.errors import StorytokError
from storytok.paths import as_path, is_url, redacted, replacing
from storytok.story import Story

# A file under one of these names would later be misread.
_OTHER_FORMATS = {".arrow", ".csv", ".parquet", ".tsv", ".zip"}
_JSON = msgspec.json.Encoder(enc_hook=str)


@click.command(cls=Command)
@inputs_argument
@click.option("-o", "--out", metavar="FILE", help="The file to write. Default: stdout.")
@click.option("--markup", is_flag=True, help="Write text with tags in it, rather than JSONL.")
@click.option("--cast-out", metavar="FILE", help="Draft each work's cast into this YAML file.")
@with_settings(TagOptions, ReadOptions, RunOptions)
def tag(
    inputs: list[str], out: str | None, markup: bool, cast_out: str | None, config: Config
) -> None:
    """Tag stories and write them as JSONL or markup, to read or correct before `build`."""
    from storytok.pipeline.annotation import is_slow
    from storytok.pipeline.tagged import read_for_tagging
    from storytok.sources.markup import HEADER

    if out:
        _check_name(out, markup)
    for file in filter(None, (out, cast_out)):
        _check_can_write(file, config.overwrite)
    with read_for_tagging(inputs, config, _scratch(out)) as stories:
        if cast_out:
            _draft_casts(stories.untagged(), cast_out)
            if not out:
                return
        # A slow annotator may answer next time what it failed to answer now.
        tagger = None if is_slow(stories.tagger) else stories.tagger.fingerprint
        blocks = stories.tagged(_as_markup if markup else partial(_as_jsonl, tagger))
        _write(chain([HEADER.encode()] if markup else [], blocks), out)


def _check_name(out: str, markup: bool) -> None:
    if markup:
        form, good, bad = "markup", ".txt", {".json", ".jsonl"}
    else:
        form, good, bad = "JSONL without --markup", ".jsonl", {".md", ".txt"}
    if not (_OTHER_FORMATS | bad).isdisjoint(as_path(out.lower()).suffixes):
        raise StorytokError(f"`tag` writes {form}, so end {redacted(out)} in {good} or {good}.gz.")


def _check_can_write(file: str, overwrite: bool) -> None:
    if as_path(file).is_dir() or not (is_url(file) or as_path(file).parent.is_dir()):
        raise StorytokError(f"Cannot write {redacted(file)}: name a file in a folder that exists.")
    # Both kinds of file are meant to be corrected by hand.
    if as_path(file).is_file() and not overwrite:
        raise StorytokError(f"{redacted(file)} exists. Pass --overwrite to replace it.")


def _is_device(path: Path) -> bool:
    return not is_url(path) and path.exists() and not path.is_file()


def _scratch(out: str | None) -> Path:
    """Beside the output, where there is room for the stories and a cluster's nodes can reach."""
    beside = out and not _is_device(as_path(out))
    folder = as_path(str(out)).absolute().parent if beside else Path(tempfile.gettempdir())
    return folder / f".storytok-tag-{os.urandom(6).hex()}"


def _draft_casts(stories: Iterable[Story], file: str) -> None:
    from storytok.cast import save_casts
    from storytok.tagging.speakers import draft_casts

    casts = draft_casts(stories)
    save_casts(casts, file)
    print(f"Wrote {len(casts):,} casts to {redacted(file)}, for --cast.", file=sys.stderr)


def _as_jsonl(tagger: str | None, story: Story, split: str | None) -> bytes:
    from storytok.sources import to_record

    return _JSON.encode(to_record(story, split, tagger)) + b"\n"


def _as_markup(story: Story, split: str | None) -> bytes:
    from storytok.sources.markup import to_markup

    return to_markup(story, split).encode()


def _write(blocks: Iterable[bytes], out: str | None) -> None:
    """The file appears only when it is whole, so it may also be the input."""
    if not out:
        sys.stdout.buffer.writelines(blocks)
        return
    import fsspec
    from fsspec.utils import infer_compression

    path = as_path(out)
    compression = infer_compression(path.name)
    with (
        nullcontext(path) if _is_device(path) else replacing(path) as place,
        place.open("wb") as raw,
    ):
        file = fsspec.compression.compr[compression](raw, mode="w")
        for block in blocks:
            file.write(block)
        if compression:  # closing it after a failure could finish an upload
            file.close()
