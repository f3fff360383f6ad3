"""The one way to declare a compiled function."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call, keep the code on disk, and run without the GIL.

    numba notices only edits to a kernel's own file: after changing a kernel that another file's
    kernels call, delete `__pycache__`.
    """
    return cast(Function, numba.njit(cache=True, nogil=True)(function))


def inline(function: Function) -> Function:
    """Like `kernel`, for a small helper in a hot loop, where a call would count references."""
    return cast(Function, numba.njit(cache=True, nogil=True, inline="always")(function))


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
