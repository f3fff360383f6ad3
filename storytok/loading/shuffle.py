"""Shuffling as a pure function: any position of a permutation, without making the rest."""

from functools import lru_cache

import numpy as np
import xxhash
from numpy.typing import NDArray

from storytok.jit import hot_helper, in_place_kernel

_ROUNDS = 6
_LEAST_SIDE = 8  # smaller squares favour some orders of a few items


@lru_cache(maxsize=64)
def seeded_key(*parts: int | str) -> int:
    """Return a key for `permute` or `scramble`; any change in `parts` gives an unrelated one."""
    return xxhash.xxh3_64_intdigest(" ".join(map(str, parts)).encode()) >> 2


@hot_helper
def scramble(number: int) -> int:
    """Hash a number to 32 bits, with the finaliser of SplitMix64."""
    bits = np.uint64(number)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits >> np.uint64(32))  # type: ignore[return-value]


def permute(positions: NDArray[np.int64], size: int, key: int) -> NDArray[np.int64]:
    """Return what stands at `positions` in the shuffle of `range(size)` that `key` names.

    A Feistel network permutes a square just large enough; values past `size` go round again.
    """
    side = max(_LEAST_SIDE, int(size**0.5) + 1)
    values = np.array(positions, np.int64)
    _permute(values, size, side, key)
    return values


@in_place_kernel
def _permute(values: NDArray[np.int64], size: int, side: int, key: int) -> None:
    for number in range(len(values)):
        left, right = divmod(values[number], side)
        while True:
            for turn in range(_ROUNDS):
                left += scramble(key + (turn << 32) + right) * side >> 32
                left, right = right, left - side * (left >= side)
            values[number] = left * side + right
            if values[number] < size:
                break
