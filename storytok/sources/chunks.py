"""Sources -> chunks -> stories."""

import importlib
import io
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from storytok.config import ReadOptions
from storytok.paths import as_path
from storytok.sources.fields import Collector
from storytok.sources.records import CHUNK_BYTES, Chunk, Reading, Source
from storytok.story import Story

_CODECS = {".gz": "gzip", ".xz": "lzma", ".bz2": "bz2"}


def cut(source: Source, options: ReadOptions) -> Iterator[Chunk]:
    """Divide a source into chunks, the same ones every time."""
    if source.stream is not None:
        blocks = _object_blocks(source.stream)
    elif codec := _CODECS.get(as_path(str(source.location)).suffix):
        blocks = _line_blocks(str(source.location), codec)
    else:
        for start in range(0, source.size or 0, CHUNK_BYTES):
            end = min(start + CHUNK_BYTES, source.size or 0)
            where = {"location": source.location, "start": start, "end": end}
            yield Chunk(source.name, source.split, not start, end - start, **where)
        return
    for number, block in enumerate(blocks):
        yield Chunk(source.name, source.split, not number, len(block), block)


def read_chunk(chunk: Chunk, options: ReadOptions) -> Reading:
    """Parse and clean a chunk's records. Bad ones come back as skips."""
    data = chunk.data
    if data is None:
        with as_path(str(chunk.location)).open("rb") as file:
            if chunk.start:
                file.seek(chunk.start - 1)
                file.readline(chunk.size + 1)
            data = file.read(max(0, chunk.end - file.tell()))
            if data and not data.endswith(b"\n"):
                data += file.readline()
    collector, decode = Collector(options), msgspec.json.Decoder().decode
    lines = io.BytesIO(data.removeprefix(b"\xef\xbb\xbf")).readlines()
    for number, line in enumerate(lines, 1):
        try:
            record = decode(line)
        except ValueError as error:
            if line.strip():
                collector.reject(number, "broken JSON", f"{error}.")
        else:
            collector.add(record, number)
    return collector.reading(len(lines))


def _line_blocks(location: str, codec: str) -> Iterator[bytes]:
    with as_path(location).open("rb") as raw, importlib.import_module(codec).open(raw) as file:
        while block := file.read(CHUNK_BYTES):
            yield block + file.readline()


def _object_blocks(items: Any) -> Iterator[bytes]:
    block = bytearray()
    for item in items:
        record = item if isinstance(item, Mapping) else {"text": item}
        if isinstance(item, Story):
            record = msgspec.structs.asdict(item)
            record |= record.pop("meta")
        block += msgspec.json.encode(record) + b"\n"
        if len(block) >= CHUNK_BYTES:
            yield bytes(block)
            block.clear()
    if block:
        yield bytes(block)
