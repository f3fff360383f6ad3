"""Writing a dataset's files."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

from storytok.shards.index import Names
from storytok.shards.manifest import File


def write_file(path: Path, blocks: Iterable[Any]) -> File:
    """Write buffers end to end, and return the file's entry for the manifest."""
    hasher, size = xxhash.xxh3_128(), 0
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # it may be a link to a file that must not change
    with path.open("wb") as file:
        for block in blocks:
            data = memoryview(block).cast("B")
            hasher.update(data)
            size += file.write(data)
    return File(size, hasher.hexdigest())


def write_index(folder: Path, shard: str, index: NDArray[np.void], names: Names) -> dict[str, File]:
    """Write the two files that stand beside a shard's tokens."""
    rows = io.BytesIO()
    np.save(rows, index)
    contents = {f"{shard}.npy": rows.getbuffer(), f"{shard}.json": msgspec.json.encode(names)}
    return {name: write_file(folder / name, [data]) for name, data in contents.items()}
