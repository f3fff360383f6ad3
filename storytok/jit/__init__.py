"""The ways to declare a compiled function. All run without the GIL."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import xxhash
from numba.core import caching, event
from numba.core.runtime.nrt import rtsys
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call, and keep the code on disk until a file in its folder changes."""
    return _cached(function)


def in_place_kernel(function: Function) -> Function:
    """Like `kernel`, for code that allocates nothing and so need not count references."""
    return _cached(function, _nrt=False)


def inline(function: Function) -> Function:
    """Like `kernel`, for a small helper in a hot loop, where a call would count references."""
    return _cached(function, inline="always")


def helper(function: Function) -> Function:
    """A part of in-place kernels that Python never calls, and so is quick to compile."""
    return register_jitable(_nrt=False, no_cfunc_wrapper=True)(function)


def hot_helper(function: Function) -> Function:
    """Like `helper`, for one in a hot loop, where passing arrays would cost the most."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return register_jitable(forceinline=True, **options)(function)


def compiled_for(function: Any, *examples: Any) -> Callable[..., Any]:
    """Return a kernel's code for arguments of exactly these types, which it does not check.

    A plain call works out each argument's type first, which takes longer than a short sentence.
    """
    return cast(Callable[..., Any], function.compile(tuple(map(numba.typeof, examples))))


def _cached(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(nogil=True, **options)(function)
    # Before its first call, numba imports every installed extension of itself; we use none.
    dispatcher._compilation_chain_init_hook = lambda: None
    with suppress(RuntimeError):  # no folder can be written, so each process compiles
        dispatcher._cache = _QuickCache(function)
    return cast(Function, dispatcher)


class _QuickCache(caching.FunctionCache):
    """Loads finished code without first setting up the compiler, which takes 0.25 s."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        # numba watches a kernel's own file alone, and would run stale helpers from the others.
        folders = Path(function.__code__.co_filename).parent, Path(__file__).parent
        self._cache_file._source_stamp = tuple(map(_source_hash, folders))

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return self._load_overload(signature, context)  # type: ignore[no-untyped-call]


@cache
def _source_hash(folder: Path) -> str:
    return xxhash.xxh3_64_hexdigest(b"".join(map(Path.read_bytes, sorted(folder.glob("*.py")))))


class _CompileNotice(event.Listener):
    """Explains the pause of a first run."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("storytok"):
            self.said = True
            logging.getLogger("storytok").warning("Compiling for this machine; this happens once.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())  # type: ignore[no-untyped-call]
