"""Plans kept in the user's cache folder, so that one process plans and the others map its file.

A file's name is a hash of the data, the settings and the planner's own code, so it is never
stale. It holds a header (the plan's digest and its sizes) and then the plan's arrays.
"""

import contextlib
import logging
import os
import time
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from filelock import FileLock

from storytok.loading import bins, cuts, plan, planning
from storytok.loading.corpus import Corpus
from storytok.loading.options import RowOptions
from storytok.loading.plan import BLOCK, SEGMENT, Plan
from storytok.paths import cache_folder, replacing
from storytok.text import marks

_HEADER = np.dtype([("digest", "S16"), ("lengths", "<i8", (len(Plan._fields),))])
_UNUSED_SECONDS = 30 * 24 * 3600  # then a plan is deleted


def load_plan(corpus: Corpus, options: RowOptions) -> tuple[Plan, str]:
    """Return the plan and a hash of its content. It is made now unless the cache has it."""
    kinds, name = len(corpus.controls), f"{_key(corpus, options)}.plan"
    with contextlib.ExitStack() as lock:
        try:
            path = cache_folder("plans") / name
            if found := _read(path, kinds):
                return found
            path.parent.mkdir(parents=True, exist_ok=True)
            lock.enter_context(FileLock(path.with_suffix(".lock")))
            if found := _read(path, kinds):  # another rank made it while this one waited
                return found
        except (OSError, RuntimeError) as error:  # the latter: no home folder, or no file locks
            return _uncached(planning.make_plan(corpus, options), error)
        made = planning.make_plan(corpus, options)
        try:
            _write(path, made)
            _delete_unused(path.parent)
            return _read(path, kinds) or (made, _digest(made))
        except OSError as error:
            return _uncached(made, error)


def _uncached(made: Plan, error: Exception) -> tuple[Plan, str]:
    logging.getLogger("storytok").warning(
        f"The plan of rows could not be cached ({error}), so each start makes it again. "
        "Set XDG_CACHE_HOME to a folder that can be written."
    )
    return made, _digest(made)


def _key(corpus: Corpus, options: RowOptions) -> str:
    key = xxhash.xxh3_128(repr(planning.plan_settings(corpus, options)).encode())
    for file in (__file__, *(module.__file__ for module in (bins, cuts, marks, plan, planning))):
        key.update(Path(str(file)).read_bytes())
    return key.hexdigest()


def _digest(arrays: Plan) -> str:
    digest = xxhash.xxh3_64(repr([len(array) for array in arrays]).encode())
    for array in arrays:
        digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def _write(path: Path, arrays: Plan) -> None:
    header = np.array((_digest(arrays), [len(array) for array in arrays]), _HEADER)
    with replacing(path) as partial, partial.open("wb") as file:
        for array in (header, *arrays):
            file.write(array.reshape(-1).view(np.uint8).data)


def _read(path: Path, kinds: int) -> tuple[Plan, str] | None:
    """Map a cached plan; None if it is missing or damaged."""
    try:
        # Copy-on-write makes the arrays writable in type, as fresh ones are: one compiled kernel.
        data = np.asarray(np.memmap(path, mode="c"))
        (header,) = data[: _HEADER.itemsize].view(_HEADER)
        arrays, offset = [], _HEADER.itemsize
        layout: Any = (SEGMENT, ()), (np.int64, ()), (np.int32, (kinds,)), (BLOCK, ())
        for length, (dtype, width) in zip(header["lengths"].tolist(), layout, strict=True):
            arrays.append(np.ndarray((length, *width), dtype, data, offset))
            offset += arrays[-1].nbytes
    except (FileNotFoundError, ValueError, TypeError):
        return None
    found = Plan(*arrays)
    digest = _digest(found)
    if digest.encode() != header["digest"]:
        return None
    with contextlib.suppress(OSError):  # a read-only cache still serves
        path.touch()
    return found, digest


def _delete_unused(folder: Path) -> None:
    for path in folder.iterdir():
        with contextlib.suppress(OSError):  # another process may be deleting too
            if path.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                path.unlink()
