"""Writing a dataset's files."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

from storytok.shards.index import INDEX, Names
from storytok.shards.manifest import File, Shard

_COLUMNS = ("id", "work", "part")
_COLUMN_BYTES = 1 << 21  # in memory; a shard of tiny stories has more


class _HashedFile:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._hasher, self._size = file, xxhash.xxh3_128(), 0

    def write(self, block: Any) -> None:
        data = memoryview(block).cast("B")
        self._hasher.update(data)
        self._size += self._file.write(data)

    def entry(self) -> File:
        return File(self._size, self._hasher.hexdigest())


@contextmanager
def _created(path: Path) -> Iterator[_HashedFile]:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # it may be a link to a file that must not change
    with path.open("wb") as file:
        yield _HashedFile(file)


def write_file(path: Path, blocks: Iterable[Any]) -> File:
    """Write buffers end to end, and return the file's entry for the manifest."""
    with _created(path) as file:
        for block in blocks:
            file.write(block)
    return file.entry()


class ShardWriter:
    """Takes a shard's stories some at a time, and holds none of them."""

    def __init__(self, ids: _HashedFile, index: _HashedFile, columns: list[IO[bytes]]) -> None:
        self.files: dict[str, File] = {}  # filled when the shard is whole
        self._ids, self._index, self._columns = ids, index, columns
        self._sources: dict[str, int] = {}
        self._tokens = 0

    def add(self, ids: NDArray[Any], index: NDArray[np.void], names: Names) -> None:
        """Add the stories that `index` finds in `ids` and `names`. It is used up."""
        starts, stops = index["start"], index["start"] + index["length"]
        gaps = np.flatnonzero(starts[1:] != stops[:-1])
        runs = zip(
            starts[np.r_[0, gaps + 1]].tolist(), stops[np.r_[gaps, -1]].tolist(), strict=True
        )
        for start, stop in runs:
            self._ids.write(ids[start:stop])
        for name, column in zip(_COLUMNS, self._columns, strict=True):
            column.write(
                b"," * bool(self._tokens) + msgspec.json.encode(getattr(names, name))[1:-1]
            )
        used, source_of_row = np.unique(index["source"], return_inverse=True)
        numbers = [self._sources.setdefault(names.sources[n], len(self._sources)) for n in used]
        index["source"] = np.array(numbers)[source_of_row]
        index["start"] = self._tokens + np.cumsum(index["length"]) - index["length"]
        self._tokens += int(index["length"].sum())
        self._index.write(index.view(np.uint8))

    def names_json(self) -> Iterator[bytes]:
        """Yield the JSON of `Names`."""
        yield b'{"sources":' + msgspec.json.encode(list(self._sources))
        for name, column in zip(_COLUMNS, self._columns, strict=True):
            column.seek(0)
            values = iter(partial(column.read, _COLUMN_BYTES), b"")
            yield from chain([f',"{name}":['.encode()], values, [b"]"])
        yield b"}"


@contextmanager
def writing_shard(folder: Path, shard: Shard) -> Iterator[ShardWriter]:
    with ExitStack() as stack:
        columns: list[IO[bytes]] = [
            stack.enter_context(SpooledTemporaryFile(_COLUMN_BYTES)) for _ in _COLUMNS
        ]
        ids_name, index_name, names_name = (shard.name + end for end in (".bin", ".npy", ".json"))
        with _created(folder / ids_name) as ids, _created(folder / index_name) as index:
            header = {"descr": INDEX.descr, "fortran_order": False, "shape": (shard.stories,)}
            np.lib.format.write_array_header_1_0(index, header)
            writer = ShardWriter(ids, index, columns)
            yield writer
        names = write_file(folder / names_name, writer.names_json())
    writer.files = {ids_name: ids.entry(), index_name: index.entry(), names_name: names}
