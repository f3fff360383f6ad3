"""Shuffling as a pure function: any position of a permutation, without making the rest."""

import numpy as np
import xxhash
from numpy.typing import NDArray

from storytok.jit import inline, kernel

_ROUNDS = 6
_LEAST_HALF_BITS = 3  # narrower halves favour some orders of a few items


def seeded_key(*parts: int | str) -> int:
    """Return a key for `permute` or `scramble`; any change in `parts` gives an unrelated one."""
    return xxhash.xxh3_64_intdigest(" ".join(map(str, parts)).encode()) >> 2


@inline
def scramble(number: int) -> int:
    """Hash a number to 32 bits, with the finaliser of SplitMix64."""
    bits = np.uint64(number)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits >> np.uint64(32))  # type: ignore[return-value]


@kernel
def permute(positions: NDArray[np.int64], size: int, key: int) -> NDArray[np.int64]:
    """Return what stands at `positions` in the shuffle of `range(size)` that `key` names.

    A Feistel network permutes the next power of four; values past `size` go round again.
    """
    half = _LEAST_HALF_BITS
    while 1 << 2 * half < size:
        half += 1
    mask = (1 << half) - 1
    values = np.empty(len(positions), np.int64)
    for number in range(len(positions)):
        value = positions[number]
        while True:
            left, right = value >> half, value & mask
            for turn in range(_ROUNDS):
                left, right = right, left ^ scramble(key + (turn << 32) + right) & mask
            value = left << half | right
            if value < size:
                break
        values[number] = value
    return values
