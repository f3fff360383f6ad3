"""The ways to declare a compiled function. All run without the GIL."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from storytok.jit.cache import keep_on_disk

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call, and keep the code on disk until anything that it uses changes."""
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
    keep_on_disk(dispatcher)
    return cast(Function, dispatcher)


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
