"""Local copies of remote files, shared by a machine's processes and bounded in size.

A copy is named by the hash of its content, so it is never stale, and gets that name only once it
is whole and checked. Its access time says when it was last wanted; the oldest copies make way.
"""

import logging
import math
import os
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

from storytok.errors import StorytokError
from storytok.paths import cache_folder
from storytok.shards.manifest import File

LIMIT_VARIABLE = "STORYTOK_CACHE_GB"
_DEFAULT_GB = 10


def open_cached(
    file: File, is_sound: Callable[[BinaryIO], bool], download: Callable[[BinaryIO], None]
) -> BinaryIO:
    """Open the copy of a file. If there is no sound one, one process downloads it for all.

    If the cache is full or cannot be written, the copy is a temporary file, or else in memory.
    """
    try:
        return _open_shared(file, is_sound, download)
    except StorytokError:  # the store's fault
        raise
    except (OSError, RuntimeError) as error:  # the latter: no home folder, or no file locks
        _warn_once(getattr(error, "strerror", None) or str(error))
    try:
        return _filled(tempfile.TemporaryFile(), download)
    except OSError as error:
        if isinstance(error, StorytokError) or sys.platform != "linux":
            raise
        return _filled(os.fdopen(os.memfd_create("shard"), "w+b"), download)


@cache
def _warn_once(reason: str) -> None:
    logging.getLogger("storytok").warning(
        f"Remote shards cannot be cached ({reason}), so each process downloads its own. "
        "Set XDG_CACHE_HOME to a folder that can be written and has room."
    )


def _filled(copy: BinaryIO, download: Callable[[BinaryIO], None]) -> BinaryIO:
    try:
        download(copy)
        copy.flush()
    except BaseException:
        with suppress(OSError):  # closing writes what is buffered, which may fail again
            copy.close()
        raise
    return copy


def _open_shared(
    file: File, is_sound: Callable[[BinaryIO], bool], download: Callable[[BinaryIO], None]
) -> BinaryIO:
    from filelock import FileLock

    path = cache_folder("shards") / _plain_name(file)
    if found := _open_if_sound(path, is_sound):
        return found
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    locks = path.parent / "locks"
    locks.mkdir(exist_ok=True)
    with FileLock(locks / path.name[:2]):  # 256 lock files, however many copies pass through
        if found := _open_if_sound(path, is_sound):
            return found
        partial = path.with_suffix(".partial")
        with FileLock(locks / "room"):
            _make_room(path.parent, file.size)
            copy = partial.open("w+b")
            copy.truncate(file.size)  # so that other processes count it from now on
        try:
            _filled(copy, download)
        except BaseException:
            partial.unlink(missing_ok=True)
            raise
        with suppress(OSError):  # it had to make way already; the open file still serves
            partial.replace(path)
        return copy


def _plain_name(file: File) -> str:
    """A manifest comes from elsewhere, so its text is never taken for a path."""
    return "".join(filter(str.isalnum, file.xxh3))


def _open_if_sound(path: Path, is_sound: Callable[[BinaryIO], bool]) -> BinaryIO | None:
    try:
        copy = path.open("rb")
    except OSError:
        return None
    if not is_sound(copy):
        copy.close()
        return None
    with suppress(OSError):
        os.utime(path, ns=(time.time_ns(), os.fstat(copy.fileno()).st_mtime_ns))
    return copy


def _make_room(folder: Path, size: int) -> None:
    copies = []
    for entry in os.scandir(folder):
        with suppress(FileNotFoundError):  # a download has just ended
            if entry.is_file():
                copies.append((entry.stat().st_atime_ns, entry.stat().st_size, entry.name))
    excess = sum(size for _, size, _ in copies) + size - limit_bytes()
    for _, size, name in sorted(copies):
        if excess <= 0:
            break
        with suppress(OSError):
            (folder / name).unlink()
            excess -= size


def limit_bytes() -> float:
    setting = os.environ.get(LIMIT_VARIABLE) or _DEFAULT_GB
    with suppress(ValueError):
        if 0 < float(setting) < math.inf:
            return float(setting) * 1e9
    raise StorytokError(f"{LIMIT_VARIABLE} is {setting!r}. Set it to a number above 0, such as 10.")
