"""Dividing the inputs into tasks. The division depends on the inputs alone, never on workers."""

from collections.abc import Iterable, Iterator
from functools import partial

import msgspec

from storytok.config import ReadOptions
from storytok.pipeline.executors import Executor
from storytok.pipeline.progress import tracked
from storytok.pipeline.work import Work, digest
from storytok.sources import cut
from storytok.sources.records import CHUNK_BYTES, Chunk, Source


class Task(msgspec.Struct, frozen=True):
    """One chunk of a large source, or the first chunks of several. They wait in the work folder."""

    key: str  # changes with the content of the chunks
    size: int
    continues: bool  # its line numbers go on from the task before


class _Spooled(msgspec.Struct):
    chunks: memoryview  # msgpack
    inflated_size: int | None  # set when `chunks` is compressed


def make_tasks(
    sources: list[Source], options: ReadOptions, work: Work, executor: Executor
) -> list[Task]:
    groups = list(_grouped(sources))
    files = [group for group in groups if group[0].stream is None]
    cut_files = executor.map(partial(_cut_once, options, work), files)
    results = (
        next(cut_files) if group[0].stream is None else _cut(options, work, group)
        for group in groups
    )
    sizes = [sum(source.size or 0 for source in group) for group in groups]
    tasks = [task for result in tracked("Opening", results, sizes) for task in result]
    next(cut_files, None)  # lets the workers go
    return tasks


def reading_digest(options: ReadOptions) -> str:
    """What a bad record does is left out, so that work survives adding `--on-error skip`."""
    return digest(ReadOptions.load(options, on_error="stop"))


def chunks_of(task: Task, work: Work) -> list[Chunk]:
    spooled = work.read(f"{task.key}.task", _Spooled)
    packed = spooled.chunks
    if spooled.inflated_size is not None:
        import pyarrow

        packed = pyarrow.decompress(packed, spooled.inflated_size, codec="lz4")
    return msgspec.msgpack.decode(packed, type=list[Chunk])


def _grouped(sources: list[Source]) -> Iterator[list[Source]]:
    """Put small files together, so that a million of them are not a million tasks."""
    group: list[Source] = []
    room = 0
    for source in sources:
        small = source.stream is None and source.size is not None
        size = (source.size or 0) if small else CHUNK_BYTES + 1
        if size > room or not group:
            if group:
                yield group
            group, room = [], CHUNK_BYTES
        group.append(source)
        room -= size
    if group:
        yield group


def _cut_once(options: ReadOptions, work: Work, sources: list[Source]) -> list[Task]:
    compute = partial(_cut, options, work, sources)
    if any(source.version is None for source in sources):
        return compute()
    return work.once(f"{digest(sources, options)}.tasks", list[Task], compute)


def _cut(options: ReadOptions, work: Work, sources: list[Source]) -> list[Task]:
    versions = digest([source.version for source in sources])
    chunks = (chunk for source in sources for chunk in cut(source, options))
    return [_spool(batch, versions, work) for batch in _batched(chunks)]


def _batched(chunks: Iterable[Chunk]) -> Iterator[list[Chunk]]:
    batch: list[Chunk] = []
    size = 0
    for chunk in chunks:
        if batch and not (batch[0].first and chunk.first and size + chunk.size <= CHUNK_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(chunk)
        size += chunk.size
    if batch:
        yield batch


def _spool(chunks: list[Chunk], versions: str, work: Work) -> Task:
    packed = msgspec.msgpack.encode(chunks)
    task = Task(digest(packed, versions), sum(chunk.size for chunk in chunks), not chunks[0].first)
    spooled = _Spooled(memoryview(packed), None)
    if len(packed) > CHUNK_BYTES // 4:  # text that was unpacked from an archive, or streamed
        import pyarrow

        spooled = _Spooled(memoryview(pyarrow.compress(packed, codec="lz4")), len(packed))
    work.write(f"{task.key}.task", spooled)
    return task
