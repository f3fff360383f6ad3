"""Sources -> chunks -> stories, by way of each format's module.

A format's module has `cut(content, template, options)`, which yields copies of that chunk,
and `read(chunk, data, collector)`, which returns the number of lines that it went through.
"""

import codecs
import contextlib
import functools
import importlib
from collections.abc import Iterator
from types import ModuleType

from msgspec.structs import replace

from storytok.config import ReadOptions
from storytok.sources import limits
from storytok.sources.collector import Collector
from storytok.sources.files import Content, open_file, read_bytes
from storytok.sources.formats import ONE_STORY_FORMATS, format_of
from storytok.sources.records import BadInput, Chunk, ChunkResult, Skip, Source

_MODULES = {
    "jsonl": "json_files",
    "json": "json_files",
    "csv": "csv_files",
    "tsv": "csv_files",
    "parquet": "arrow_files",
    "arrow": "arrow_files",
    "text": "text_files",
    "markup": "markup_files",
    "markdown": "markdown_files",
    "html": "html_files",
    "epub": "epub_files",
    "objects": "objects",
}


def cut(source: Source, options: ReadOptions) -> Iterator[Chunk]:
    """Divide a source into chunks, the same ones every time."""
    template = Chunk(source.name, source.split, False, 0, work=source.work, part=source.part)
    first = True
    try:
        for chunk in _cut(source, template, options):
            yield replace(chunk, first=True) if first else chunk
            first = False
    except BadInput as bad:
        error = bad.error if first else f"{bad.error} Only the start of the file can be read."
        yield replace(template, first=first, fault=Skip(1, bad.reason, error, unit=""))


def read_chunk(chunk: Chunk, options: ReadOptions) -> ChunkResult:
    """Parse a chunk's records. Bad ones come back as skips."""
    if chunk.fault:
        return ChunkResult([], [], [chunk.fault], 0)
    collector = Collector(options, chunk)
    # Parquet is the one format whose ranges are not bytes.
    data, too_large = (b"", False) if chunk.format == "parquet" else read_bytes(chunk)
    if chunk.first:
        data = data.removeprefix(codecs.BOM_UTF8)
    try:
        line_count = _module(chunk.format).read(chunk, data, collector)
    except BadInput as bad:
        line_count, collector.unit = 0, ""
        collector.reject(1, bad)
    if too_large:
        line_count += 1
        collector.reject(line_count, limits.too_large())
    if (options.chapters or options.chapter_pattern) and chunk.format not in ONE_STORY_FORMATS:
        collector.tally.notice("Records are not cut into chapters; only files of one book are.")
    return collector.result(line_count)


def _cut(source: Source, template: Chunk, options: ReadOptions) -> Iterator[Chunk]:
    if source.format == "objects":
        yield from _module("objects").cut_iterable(source.stream, template)
        return
    is_open = hasattr(source.stream, "read")
    with contextlib.nullcontext(source.stream) if is_open else open_file(source.location) as file:
        content = Content(source, file)
        is_told = options.input_format != "auto" or bool(options.separator)
        format = format_of(source.name, source.format, content.head, is_told=is_told)
        if not content.head:
            if format in ONE_STORY_FORMATS:
                yield replace(template, fault=Skip(1, "empty", unit=""))
            return
        template = replace(template, format=format, location=source.location)
        yield from _module(format).cut(content, template, options)


@functools.cache
def _module(format: str) -> ModuleType:
    """A format's libraries are imported only when a file of it turns up."""
    return importlib.import_module(f"storytok.sources.{_MODULES[format]}")
