"""The ways to declare a compiled function. All run without the GIL."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call, and keep the code on disk.

    numba notices only edits to a kernel's own file: after changing a kernel that another file's
    kernels call, delete `__pycache__`.
    """
    return _cached(function)


def bare(function: Function) -> Function:
    """Like `kernel`, for code that allocates nothing and so need not count references."""
    return _cached(function, _nrt=False)


def inline(function: Function) -> Function:
    """Like `kernel`, for a small helper in a hot loop, where a call would count references."""
    return _cached(function, inline="always")


def _cached(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(nogil=True, **options)(function)
    # Before its first call, numba imports every installed extension of itself; we use none.
    dispatcher._compilation_chain_init_hook = lambda: None
    with suppress(RuntimeError):  # no folder can be written, so each process compiles
        dispatcher._cache = _QuickCache(function)
    return cast(Function, dispatcher)


class _QuickCache(caching.FunctionCache):
    """Loads finished code without first setting up the compiler, which takes 0.25 s."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return self._load_overload(signature, context)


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
