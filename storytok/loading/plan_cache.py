"""Plans kept in the user's cache folder, so that one process plans and the others map its file.

A file's name is a hash of the data, the settings and the planner's own code, so it is never
stale. It holds a header (a checksum and the sizes) and then the plan's arrays.
"""

import contextlib
import logging
import time
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from filelock import FileLock
from numpy.typing import NDArray

from storytok.loading.corpus import Corpus
from storytok.loading.plan import BLOCK, OPENING, SEGMENT, Plan
from storytok.paths import cache_folder, replacing

_HEADER = np.dtype([("checksum", "S16"), ("lengths", "<i8", (len(Plan._fields),))])
_DIGESTED = Plan._fields.index("openings")
_MAPPED_BYTES = 2**24  # a smaller plan is not worth sharing
_ALIGNMENT = 8
_UNUSED_SECONDS = 30 * 24 * 3600  # then a plan is deleted


def load_plan(
    corpus: Corpus, settings: tuple[object, ...], make: Callable[[], Plan]
) -> tuple[Plan, str]:
    """Return the plan and a hash of its content. It is made now unless the cache has it."""
    name = f"{xxhash.xxh3_128_hexdigest((_planner_hash() + repr(settings)).encode())}.plan"
    with contextlib.ExitStack() as lock:
        try:
            path = cache_folder("plans") / name
            if found := _read(path, corpus):
                return found
            path.parent.mkdir(parents=True, exist_ok=True)
            lock.enter_context(FileLock(path.with_suffix(".lock")))
            if found := _read(path, corpus):  # another rank made it while this one waited
                return found
        except (OSError, RuntimeError) as error:  # the latter: no home folder, or no file locks
            return _uncached(make(), error)
        made = make()
        try:
            _write(path, made)
            _delete_unused(path.parent)
            return _read(path, corpus) or (made, _digest(made))
        except OSError as error:
            return _uncached(made, error)


def _uncached(made: Plan, error: Exception) -> tuple[Plan, str]:
    logging.getLogger("storytok").warning(
        f"The plan of rows could not be cached ({error}), so each start makes it again. "
        "Set XDG_CACHE_HOME to a folder that can be written."
    )
    return made, _digest(made)


@cache
def _planner_hash() -> str:
    key = xxhash.xxh3_128()
    package = Path(__file__).parent.parent
    for file in sorted([*package.glob("loading/*.py"), *package.glob("text/*.py")]):
        key.update(file.read_bytes())
    return key.hexdigest()


def _hash(arrays: Sequence[NDArray[Any]], start: str = "") -> str:
    digest = xxhash.xxh3_64((start + repr([len(array) for array in arrays])).encode())
    for array in arrays:
        digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def _digest(plan: Plan) -> str:
    """What a saved loader state knows its plan by. The other arrays follow from these."""
    return _hash(plan[:_DIGESTED])


def _checksum(plan: Plan, digest: str) -> bytes:
    return _hash(plan[_DIGESTED:], digest).encode()


def _write(path: Path, arrays: Plan) -> None:
    header = np.array(
        (_checksum(arrays, _digest(arrays)), [len(array) for array in arrays]), _HEADER
    )
    with replacing(path) as partial, partial.open("wb") as file:
        for array in (header, *arrays):
            file.write(array.reshape(-1).view(np.uint8).data)
            file.write(bytes(-array.nbytes % _ALIGNMENT))


def _read(path: Path, corpus: Corpus) -> tuple[Plan, str] | None:
    """Return a cached plan; None if it is missing or damaged."""
    try:
        # Copy-on-write makes the arrays writable in type, as fresh ones are: one compiled kernel.
        is_large = path.stat().st_size > _MAPPED_BYTES
        data = np.asarray(np.memmap(path, mode="c")) if is_large else np.fromfile(path, np.uint8)
        (header,) = data[: _HEADER.itemsize].view(_HEADER)
        arrays, offset = [], _HEADER.itemsize
        controls = np.dtype((np.int32, (len(corpus.controls),)))
        dtypes: Any = SEGMENT, np.int64, controls, BLOCK, OPENING, corpus.dtype, np.int64
        for length, dtype in zip(header["lengths"].tolist(), dtypes, strict=True):
            arrays.append(np.ndarray(length, dtype, data, offset))
            offset += arrays[-1].nbytes + -arrays[-1].nbytes % _ALIGNMENT
    except (OSError, ValueError, TypeError, OverflowError):
        return None
    found = Plan(*arrays)
    digest = _digest(found)
    if _checksum(found, digest) != header["checksum"]:
        return None
    with contextlib.suppress(OSError):  # a read-only cache still serves
        path.touch()
    return found, digest


def _delete_unused(folder: Path) -> None:
    for path in folder.iterdir():
        with contextlib.suppress(OSError):  # another process may be deleting too
            if path.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                path.unlink()
