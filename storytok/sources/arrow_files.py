"""Parquet and Arrow files."""

import contextlib
import json
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
from msgspec.structs import replace

from storytok.config import ReadOptions
from storytok.sources import limits, records
from storytok.sources.collector import Collector
from storytok.sources.fields import Fields
from storytok.sources.files import Content, open_file
from storytok.sources.records import BadInput, Chunk

_LARGEST_GROUP_BYTES = 32 << 20  # a larger row group is streamed, and dealt out in pieces
_BATCH_ROWS = 64
_READ_BYTES = 1 << 20


def cut(content: Content, model: Chunk, options: ReadOptions) -> Iterator[Chunk]:
    with contextlib.ExitStack() as stack:
        if content.in_place:
            file: Any = stack.enter_context(open_file(model.location))
        else:  # both formats keep their table of contents at the end
            import tempfile

            file = stack.enter_context(tempfile.TemporaryFile())
            file.writelines(content.blocks)
            file.seek(0)
        stack.enter_context(_damage_explained(model.format))
        if model.format == "parquet":
            yield from _cut_parquet(file, content.in_place, model, options)
        elif content.head.startswith(b"ARROW1"):
            reader = pa.ipc.open_file(file)
            batches = map(reader.get_batch, range(reader.num_record_batches))
            yield from _cut_batches(batches, model, options)
        else:
            yield from _cut_batches(pa.ipc.open_stream(file), model, options)


def read(chunk: Chunk, data: bytes, collector: Collector) -> int:
    collector.unit = "row"
    with contextlib.ExitStack() as stack:
        file = stack.enter_context(open_file(chunk.location)) if not data else None
        stack.enter_context(_damage_explained(chunk.format))
        if file is None:
            table = pa.ipc.open_stream(data).read_all()
        else:
            groups = range(chunk.start, chunk.end)
            table = _parquet(file).read_row_groups(groups, use_threads=False)
        labels = class_labels(table.schema)
        columns = [
            _values(column, labels.get(name))
            for name, column in zip(table.schema.names, table.columns, strict=True)
        ]
    names = table.schema.names
    for number, row in enumerate(zip(*columns, strict=True), 1):
        collector.add(dict(zip(names, row, strict=True)), number)
    return int(table.num_rows)


def class_labels(schema: Any) -> dict[str, list[str]]:
    """Return the names behind the columns that `datasets` stores as class numbers."""
    about = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    features = about.get("info", {}).get("features", {})
    return {
        column: feature["names"]
        for column, feature in features.items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
    }


def _values(column: Any, labels: list[str] | None) -> list[Any]:
    values: list[Any] = column.to_pylist()
    if labels:
        return list(map(dict(enumerate(labels)).get, values))
    return values


def _parquet(file: Any) -> Any:
    from pyarrow.parquet import ParquetFile

    return ParquetFile(file, buffer_size=_READ_BYTES, pre_buffer=False)


def _cut_parquet(file: Any, in_place: bool, model: Chunk, options: ReadOptions) -> Iterator[Chunk]:
    parquet = _parquet(file)
    Fields(parquet.schema_arrow.names, options).check_columns()
    groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
    sizes = [group.total_byte_size for group in groups]
    limits.check_expansion(file.seek(0, 2), sum(sizes))
    if not in_place or max(sizes, default=0) > _LARGEST_GROUP_BYTES:
        yield from _cut_batches(
            parquet.iter_batches(_BATCH_ROWS, use_threads=False), model, options
        )
        return
    start = size = 0
    for end, group_size in enumerate(sizes, 1):
        size += group_size
        if size >= records.CHUNK_BYTES or end == len(sizes):
            yield replace(model, size=size, start=start, end=end)
            start, size = end, 0


def _cut_batches(batches: Iterable[Any], model: Chunk, options: ReadOptions) -> Iterator[Chunk]:
    pending: list[Any] = []
    size = 0
    for number, batch in enumerate(batches):
        if number == 0:
            Fields(batch.schema.names, options).check_columns()
        row_bytes = batch.nbytes // max(1, batch.num_rows) + 1
        if row_bytes > limits.RECORD_BYTES:
            raise limits.too_large()
        step = records.CHUNK_BYTES // row_bytes + 1
        for start in range(0, batch.num_rows, step):
            pending.append(batch.slice(start, step))
            size += pending[-1].num_rows * row_bytes
            if size >= records.CHUNK_BYTES:
                yield _carrying(pending, model)
                pending, size = [], 0
    if pending:
        yield _carrying(pending, model)


def _carrying(batches: list[Any], model: Chunk) -> Chunk:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batches[0].schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
    data = sink.getvalue().to_pybytes()
    return replace(model, format="arrow", size=len(data), data=data)


@contextlib.contextmanager
def _damage_explained(format: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise BadInput(
            "damaged file",
            f"this is not a whole {format.title()} file ({str(error).strip().rstrip('.')}). "
            "Download or save it again.",
        ) from None
