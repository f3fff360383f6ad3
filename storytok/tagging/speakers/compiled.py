"""Helpers of the `bare` kernels here, which allocate nothing: their callers bring every array."""

from collections.abc import Callable
from typing import cast

import numpy as np
from numba.extending import register_jitable

from storytok.jit import Function

# numba compiles a function anew for each literal or narrower integer that it is passed.
int64 = cast(Callable[[int], int], np.int64)


def helper(function: Function) -> Function:
    """Declare a function that only compiled functions call. It needs no wrapper for Python."""
    return register_jitable(_nrt=False, no_cfunc_wrapper=True)(function)


def hot_helper(function: Function) -> Function:
    """Like `helper`, for one that runs for each word, where passing arrays would cost the most."""
    return register_jitable(_nrt=False, no_cfunc_wrapper=True, forceinline=True)(function)
