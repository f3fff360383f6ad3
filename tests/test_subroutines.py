"""Subroutines rest on numba's internals, and these fail when those change."""

import numba
import numpy as np
import pytest

from storytok.jit.subroutines import hot_subroutine, subroutine


@hot_subroutine
def shifted(value: int) -> int:
    return value << 32


@subroutine
def halves(values: np.ndarray, at: int, is_wanted: bool) -> tuple[int, float]:
    return shifted(values[at]) * is_wanted, values[at] / 2


def total(values):
    return shifted(1) + shifted(values[0]) + halves(values, 1, values[1] & 2)[0]


def test_arguments_are_converted_to_their_annotations_and_compiled_once():
    kernel = numba.njit(total)
    assert kernel(np.array([2, 3], np.int32)) == 6 << 32
    assert "shifted" not in "".join(
        line
        for code in kernel.inspect_llvm().values()
        for line in code.splitlines()
        if "define" in line
    )


def test_two_kernels_can_share_a_subroutine():
    kernel = numba.njit(lambda values: halves(values, 0, True))
    assert kernel(np.array([3], np.uint8)) == (3 << 32, 1.5)


def test_bounds_are_checked_when_numba_is_asked_to(monkeypatch):
    monkeypatch.setenv("NUMBA_BOUNDSCHECK", "1")
    kernel = numba.njit(lambda values: halves(values, 5, True))
    with pytest.raises(IndexError):
        kernel(np.zeros(8, np.int32)[:2])
