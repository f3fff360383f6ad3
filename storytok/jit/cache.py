"""Compiled kernels on disk. A file that is missing, damaged or cannot be written costs a compile.

This stands in for numba's own cache, which fails on a damaged file and sets up the compiler before
it loads anything (0.25 s of each start). It uses numba's internals;
`tests/test_jit.py` fails when they change.
"""

# mypy: disable-error-code="no-untyped-call"

import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import xxhash
from numba.core import caching, compiler, serialize
from numba.core.runtime.nrt import rtsys

from storytok.jit.fingerprint import fingerprint
from storytok.paths import cache_folder, write_whole

_CHECKSUM_BYTES = 8
_LONGEST_WAIT_SECONDS = 30

on_miss: list[Callable[[], None]] = []  # called before a kernel is compiled that can be stored
waits = True  # for a process that is compiling the same kernel; if not, that is an error


def keep_on_disk(dispatcher: Any) -> None:
    cache, compile = Cache(dispatcher.py_func), dispatcher.compile

    def compile_then_release(signature: Any) -> Any:
        try:
            return compile(signature)
        finally:  # after a failure too, or others would wait for a kernel that never comes
            cache.release()

    dispatcher._cache, dispatcher.compile = cache, compile_then_release
    # Before its first call, numba imports every installed extension of itself; we use none.
    dispatcher._compilation_chain_init_hook = lambda: None


class Cache(caching.NullCache):
    """A file for each signature, named by all that it depends on, and led by a checksum."""

    def __init__(self, function: FunctionType) -> None:
        self.function = function
        self._lock: Any = None

    def load_overload(self, signature: Any, context: Any) -> Any:
        found = self._load(signature, context)
        if found is None and self._claim(self._paths(signature, context)):
            found = self._load(signature, context)  # another process may just have compiled it
        return found

    def _claim(self, paths: list[Path]) -> bool:
        """Become the one process that compiles a kernel. False if it could not be stored."""
        import filelock

        for path in paths:
            lock = filelock.FileLock(path.with_suffix(".lock"), thread_local=False)
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                lock.acquire(_LONGEST_WAIT_SECONDS * waits)
            except filelock.Timeout:
                if not waits:
                    raise
                return False
            except (OSError, NotImplementedError):
                continue
            self._lock = lock
            for notify in on_miss:
                notify()
            return True
        return False

    def release(self) -> None:
        lock, self._lock = self._lock, None
        if lock is not None:
            with suppress(OSError):
                Path(lock.lock_file).unlink()
            lock.release()

    def _load(self, signature: Any, context: Any) -> Any:
        for path in self._paths(signature, context):
            with suppress(OSError):
                data = path.read_bytes()
                checksum, packed = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
                if xxhash.xxh3_64_digest(packed) == checksum:
                    rtsys.initialize(context)
                    return compiler.CompileResult._rebuild(context, *pickle.loads(packed))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # addresses that hold in this process alone
            return
        packed = serialize.dumps(result._reduce())
        for path in self._paths(signature, result.target_context):
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                write_whole(path, xxhash.xxh3_64_digest(packed) + packed)
                return

    @cached_property
    def _fingerprint(self) -> str:
        return fingerprint(self.function)

    def _paths(self, signature: Any, context: Any) -> list[Path]:
        """Where numba would look, in its order."""
        function = self.function
        machine = context.codegen().magic_tuple(), sys.implementation.cache_tag
        settings = numba.__version__, os.environ.get("NUMBA_BOUNDSCHECK")
        key = repr((self._fingerprint, function.__module__, signature, machine, settings))
        name = f"{function.__name__}.{xxhash.xxh3_128_hexdigest(key.encode())}.kernel"
        if chosen := os.environ.get("NUMBA_CACHE_DIR"):
            return [Path(chosen) / "storytok" / name]
        beside_source = Path(function.__code__.co_filename).parent / "__pycache__"
        return [beside_source / name, cache_folder("kernels") / name]
