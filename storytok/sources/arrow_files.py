"""Parquet and Arrow files."""

import contextlib
import itertools
import json
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
from msgspec.structs import replace

from storytok.config import ReadOptions
from storytok.errors import StorytokError
from storytok.sources import limits, records
from storytok.sources.collector import Collector
from storytok.sources.field_names import TEXT_NAMES
from storytok.sources.fields import Fields
from storytok.sources.files import Content, open_file
from storytok.sources.records import BadInput, Chunk
from storytok.story import control_name

_LARGEST_GROUP_BYTES = 32 << 20  # a larger row group is streamed, and dealt out in pieces
_MOST_BATCH_ROWS = 512
_READ_BYTES = 1 << 20


def cut(content: Content, template: Chunk, options: ReadOptions) -> Iterator[Chunk]:
    with contextlib.ExitStack() as stack:
        if content.in_place:
            file: Any = stack.enter_context(open_file(template.location))
        else:  # both formats keep their table of contents at the end
            import tempfile

            file = stack.enter_context(tempfile.TemporaryFile())
            file.writelines(content.blocks)
        stack.enter_context(_damage_explained(template.format))
        if template.format == "parquet":
            yield from _cut_parquet(file, content.in_place, template, options)
            return
        size = file.seek(0, 2)
        file.seek(0)
        if content.head.startswith(b"ARROW1"):
            reader = pa.ipc.open_file(file)
            batches = map(reader.get_batch, range(reader.num_record_batches))
        else:
            batches = pa.ipc.open_stream(file)
        yield from _cut_batches(_within_limits(map(_checked, batches), size), template, options)


def read(chunk: Chunk, data: bytes, collector: Collector) -> int:
    collector.unit = "row"
    if chunk.format == "arrow":
        rows = _rows(pa.ipc.open_stream(data), chunk)
    else:
        with open_file(chunk.location) as file:
            groups = range(chunk.start, chunk.end)
            rows = _rows(_batches(file, groups, chunk.size), chunk)
    for number, row in enumerate(rows, 1):
        collector.add(row, number)
    return len(rows)


def _rows(batches: Iterable[Any], chunk: Chunk) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    with _damage_explained(chunk.format):
        for batch in batches:
            names, labels = batch.schema.names, _class_labels(batch.schema)
            columns = map(_values, names, batch.columns, map(labels.get, names))
            rows += map(dict, map(zip, itertools.repeat(names), zip(*columns, strict=True)))
    return rows


def _class_labels(schema: Any) -> dict[str, list[str]]:
    """Return the names behind the columns that `datasets` stores as class numbers."""
    about = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    features = about.get("info", {}).get("features", {})
    return {
        column: feature["names"]
        for column, feature in features.items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
    }


def _values(name: str, column: Any, labels: list[str] | None) -> list[Any]:
    if column.type == pa.binary() and control_name(name) in TEXT_NAMES:
        column = column.cast(pa.string())  # older writers do not mark their strings
    values: list[Any] = column.to_pylist()
    return list(map(dict(enumerate(labels)).get, values)) if labels else values


def _parquet(file: Any) -> Any:
    from pyarrow.parquet import ParquetFile

    return ParquetFile(file, buffer_size=_READ_BYTES, pre_buffer=False)


def _batches(file: Any, groups: range, size: int) -> Iterator[Any]:
    """Yield the row groups, which come to `size` bytes, in batches of about `_READ_BYTES`."""
    parquet = _parquet(file)
    rows = sum(parquet.metadata.row_group(group).num_rows for group in groups)
    batch_rows = min(_MOST_BATCH_ROWS, rows * _READ_BYTES // (size + 1) + 1)
    return _within_limits(parquet.iter_batches(batch_rows, groups, use_threads=False), size)


def _checked(batch: Any) -> Any:
    """Arrow trusts a file's offsets, so a damaged one would crash the process."""
    batch.validate(full=True)
    return batch


def _within_limits(batches: Iterable[Any], stored_bytes: int) -> Iterator[Any]:
    """A dictionary stores a repeated value once, so only the rows show their true size."""
    size = 0
    for batch in batches:
        size += batch.nbytes
        limits.check_expansion(stored_bytes, size)
        yield batch


def _cut_parquet(
    file: Any, in_place: bool, template: Chunk, options: ReadOptions
) -> Iterator[Chunk]:
    parquet = _parquet(file)
    Fields(options, parquet.schema_arrow.names).check_columns()
    groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
    sizes = [group.total_byte_size for group in groups]
    limits.check_expansion(file.seek(0, 2), sum(sizes))
    if not in_place or max(sizes, default=0) > _LARGEST_GROUP_BYTES:
        yield from _cut_batches(_batches(file, range(len(sizes)), sum(sizes)), template, options)
        return
    start = size = 0
    for end, group_size in enumerate(sizes, 1):
        size += group_size
        if size >= records.CHUNK_BYTES or end == len(sizes):
            yield replace(template, size=size, start=start, end=end)
            start, size = end, 0


def _cut_batches(batches: Iterable[Any], template: Chunk, options: ReadOptions) -> Iterator[Chunk]:
    pending: list[Any] = []
    size = 0
    for number, batch in enumerate(batches):
        if number == 0:
            Fields(options, batch.schema.names).check_columns()
        row_bytes = batch.nbytes // max(1, batch.num_rows) + 1
        if row_bytes > limits.RECORD_BYTES:
            raise limits.too_large()
        step = records.CHUNK_BYTES // row_bytes + 1
        for start in range(0, batch.num_rows, step):
            pending.append(batch.slice(start, step))
            size += pending[-1].num_rows * row_bytes
            if size >= records.CHUNK_BYTES:
                yield _carrying(pending, template)
                pending, size = [], 0
    if pending:
        yield _carrying(pending, template)


def _carrying(batches: list[Any], template: Chunk) -> Chunk:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batches[0].schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
    data = sink.getvalue().to_pybytes()
    return replace(template, format="arrow", size=len(data), data=data)


@contextlib.contextmanager
def _damage_explained(format: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        if isinstance(error, StorytokError) or (isinstance(error, OSError) and error.errno):
            raise
        raise BadInput(
            "damaged file",
            f"this is not a whole {format.title()} file ({str(error).strip().rstrip('.')}). "
            "Download or save it again.",
        ) from None
