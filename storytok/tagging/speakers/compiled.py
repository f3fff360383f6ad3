"""Compiled functions that allocate nothing: their callers bring every array.

Without reference counts they compile in half the time and cost nothing to call.
"""

from typing import cast

import numba
from numba.extending import register_jitable

from storytok.jit import Function


def stage(function: Function) -> Function:
    """A function that Python calls."""
    return cast(Function, numba.njit(cache=True, nogil=True, _nrt=False)(function))


def helper(function: Function) -> Function:
    """A function that only compiled functions call."""
    return cast(Function, register_jitable(_nrt=False, no_cfunc_wrapper=True)(function))
