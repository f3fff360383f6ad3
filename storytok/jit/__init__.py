"""The ways to declare a compiled function. All run without the GIL."""

import gc
import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from storytok.jit.cache import keep_on_disk
from storytok.jit.helpers import helper, hot_helper
from storytok.jit.pipeline import ShortPipeline

__all__ = ["compiled_for", "helper", "hot_helper", "in_place_kernel", "kernel"]

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call, and keep the code on disk until anything that it uses changes."""
    return _cached(function)


def in_place_kernel(function: Function) -> Function:
    """Like `kernel`, for code that allocates nothing and so need not count references."""
    return _cached(function, _nrt=False, pipeline_class=ShortPipeline)


def compiled_for(function: Any, *examples: Any) -> Callable[..., Any]:
    """Return a kernel's code for arguments of exactly these types, which it does not check.

    A plain call works out each argument's type first, which takes longer than a short sentence.
    """
    return cast(Callable[..., Any], function.compile(tuple(map(numba.typeof, examples))))


def _cached(function: Function, **options: Any) -> Function:
    options["no_cfunc_wrapper"] = True  # kernels are never passed as values
    dispatcher = numba.njit(nogil=True, **options)(function)
    keep_on_disk(dispatcher)
    return cast(Function, dispatcher)


class _Compiling(event.Listener):
    """Explains the pause of a first run, and spares it garbage collection (12% of its time)."""

    said = collected = False
    depth = 0  # numba compiles under a lock

    def on_start(self, started: Any) -> None:
        if self.depth or _is_ours(started):
            if not self.depth:
                self.collected = gc.isenabled()
                gc.disable()
            self.depth += 1
            if not self.said:
                self.said = True
                logging.getLogger("storytok").warning(
                    "Compiling for this machine; this happens once."
                )

    def on_end(self, ended: Any) -> None:
        if self.depth:
            self.depth -= 1
            if not self.depth and self.collected:
                gc.enable()


def _is_ours(started: Any) -> bool:
    return bool(started.data["dispatcher"].py_func.__module__.startswith("storytok"))


event.register("numba:compile", _Compiling())  # type: ignore[no-untyped-call]
