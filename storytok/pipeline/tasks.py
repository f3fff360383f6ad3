"""Dividing the inputs into tasks. The division depends on the inputs alone, never on workers."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain

import msgspec

from storytok.config import ReadOptions
from storytok.pipeline.executors import Executor, Result
from storytok.pipeline.progress import tracked
from storytok.pipeline.store import Span, Store, digest
from storytok.sources import cut
from storytok.sources.records import CHUNK_BYTES, Chunk, Source


class Task(msgspec.Struct, frozen=True):
    """One chunk of a large source, or the first chunks of several. They wait in the store."""

    key: str  # changes with the content of the chunks
    chunks: Span
    size: int
    continues: bool  # its line numbers go on from the task before
    is_copy: bool  # its text was unpacked or streamed into the store
    is_first: bool = False  # of the build


class _Spooled(msgspec.Struct):
    chunks: memoryview  # msgpack
    inflated_size: int | None  # set when `chunks` is compressed


class Tasks:
    """A build's tasks, in input order. They can be gone through more than once.

    Several files are cut by the workers, ahead of other work. A stream, or a lone file unless
    the workers are elsewhere, is cut here while they are busy with its earlier tasks.
    """

    def __init__(
        self, sources: list[Source], options: ReadOptions, store: Store, executor: Executor
    ) -> None:
        self._executor = executor
        self._made: list[Task] = []
        self._size: int | None = None  # known once the last task is made
        groups = list(_grouped(sources))
        files = [group for group in groups if group[0].stream is None]
        ready: Iterator[Iterable[Task]]
        lone_file = len(files) == 1 and executor.is_local
        if lone_file:
            ready = iter([_cut_once(options, store, files[0])])
        else:
            sizes = [sum(source.size or 0 for source in group) for group in files]
            done = zip(sizes, executor.map(partial(_cut_whole, options, store), files), strict=True)
            ready = iter(list(tracked("Opening", done, lambda: sum(sizes))))
        self._rest = chain.from_iterable(
            next(ready) if group[0].stream is None else _cut(options, store, group)
            for group in groups
        )
        for task in self:  # make all that cost no waiting, so that progress has a total
            if task.is_copy and (lone_file or len(files) < len(groups)):
                break

    def __iter__(self) -> Iterator[Task]:
        yield from self._made[:]
        for task in self._rest:
            self._made.append(msgspec.structs.replace(task, is_first=not self._made))
            yield self._made[-1]
        self._size = sum(task.size for task in self._made)

    def run(self, label: str, function: Callable[[Task], Result]) -> Iterator[tuple[Task, Result]]:
        """Yield each task with its result, in order."""
        results = enumerate(self._executor.map(function, self))
        sized = ((self._made[n].size, (self._made[n], result)) for n, result in results)
        return tracked(label, sized, lambda: self._size)


def chunks_of(task: Task, store: Store) -> list[Chunk]:
    spooled = store.read(task.chunks, _Spooled)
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


def _cut_once(options: ReadOptions, store: Store, sources: list[Source]) -> Iterator[Task]:
    name = f"{digest(sources, options)}.tasks"
    tasks = store.find(name, list[Task]) if all(source.version for source in sources) else None
    if tasks and all(store.has(task.chunks.file) for task in tasks):
        yield from tasks
        return
    tasks = []
    for task in _cut(options, store, sources):
        tasks.append(task)
        yield task
    store.write(name, tasks)


def _cut_whole(options: ReadOptions, store: Store, sources: list[Source]) -> list[Task]:
    return list(_cut_once(options, store, sources))


def _cut(options: ReadOptions, store: Store, sources: list[Source]) -> Iterator[Task]:
    versions = digest([source.version for source in sources])
    chunks = (chunk for source in sources for chunk in cut(source, options))
    return (_spool(batch, versions, store) for batch in _batched(chunks))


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


def _spool(chunks: list[Chunk], versions: str, store: Store) -> Task:
    packed = msgspec.msgpack.encode(chunks)
    size, is_copy = sum(chunk.size for chunk in chunks), len(packed) > CHUNK_BYTES // 4
    key = digest(packed, versions)
    spooled = _Spooled(memoryview(packed), None)
    if is_copy:
        import pyarrow

        spooled = _Spooled(memoryview(pyarrow.compress(packed, codec="lz4")), len(packed))
    return Task(key, store.write(f"{key}.task", spooled), size, not chunks[0].first, is_copy)
