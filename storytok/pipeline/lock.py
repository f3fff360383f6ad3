"""Letting one build at a time into a folder. A killed build's lock needs no clearing."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from storytok.errors import StorytokError
from storytok.paths import StorageError, is_url, redacted

_ORPHAN_SECONDS = 2.0  # a killed build's workers hold its lock for a moment longer
HEARTBEAT_SECONDS = 5.0
_MISSED_BEATS = 4


def locked(folder: Path) -> AbstractContextManager[Callable[[], None]]:
    """Hold the lock on a build folder, or raise if a live build does.

    Gives a function that raises if the lock has been lost since. Workers may call it too.
    """
    return (_lease if is_url(folder) else _file_lock)(folder / "lock")


def cannot_be_lost() -> None:
    """A file lock is held until its process ends. (A lambda would not reach a spawned worker.)"""


def _taken(path: Path) -> StorytokError:
    return StorytokError(
        f"Another build is writing to {redacted(path.parent.parent)}. "
        "Wait for it, stop it, or choose another folder."
    )


@contextmanager
def _file_lock(path: Path) -> Iterator[Callable[[], None]]:
    import filelock

    try:
        held = filelock.FileLock(path).acquire(timeout=_ORPHAN_SECONDS)
    except filelock.Timeout:
        raise _taken(path) from None
    with held:
        yield cannot_be_lost


@contextmanager
def _lease(path: Path) -> Iterator[Callable[[], None]]:
    """Object stores have no locks: the holder keeps rewriting a file, and others watch it.

    A lease that has gone still is taken over by creating the next one, which only one build can.
    """
    leases = [path.with_name("lock-0")]
    while seen := _content(leases[-1]):
        leases.append(path.with_name(f"lock-{len(leases)}"))
        if _content(leases[-1]):
            continue
        for _ in range(_MISSED_BEATS):
            time.sleep(HEARTBEAT_SECONDS)
            if _content(leases[-2]) != seen:
                raise _taken(path)
        break
    lease = _Lease(leases[-1], path.with_name(f"lock-{len(leases)}"), os.urandom(8))
    done = threading.Event()

    def keep_beating() -> None:
        while not done.wait(HEARTBEAT_SECONDS):
            with suppress(OSError):
                lease.check()
                lease.beat("wb")

    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        lease.beat("xb")
    except FileExistsError:
        raise _taken(path) from None
    heart = threading.Thread(target=keep_beating, daemon=True)
    heart.start()
    try:
        yield lease.check
    finally:
        done.set()
        heart.join()
        with suppress(OSError):  # a lease that stays behind goes still
            lease.check()
            for file in reversed(leases):
                file.unlink(missing_ok=True)


@dataclass(frozen=True)
class _Lease:
    file: Path
    successor: Path
    holder: bytes

    def beat(self, mode: str) -> None:
        with self.file.open(mode) as file:
            file.write(self.holder + os.urandom(8))

    def check(self) -> None:
        # A build that took over has left its lease, or has finished and removed this one.
        if _content(self.successor) or not (_content(self.file) or b"").startswith(self.holder):
            raise StorageError(
                f"Another build took over {redacted(self.file.parent.parent)} while this one was "
                "stalled or cut off. Let it finish, then run `storytok verify` on the folder."
            )


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
