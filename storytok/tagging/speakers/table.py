"""A hash table for kernels: an int64 array of (key, value) rows, where key 0 is an empty row.

Keys are 64-bit hashes of words and are not compared with the words: one story in billions may
mistake one word for another.
"""

from typing import Any

import numpy as np

from storytok.jit import helper, hot_helper

Array = Any  # kernels use record arrays, whose fields numpy's types cannot describe
SEED = 0x2545F4914F6CDD1D
_MULTIPLIER = np.uint64(0x5851F42D4C957F2D)


def new_table(entries: int) -> Array:
    """Return an empty table that stays under half full with this many entries."""
    return np.zeros((1 << (2 * entries + 1).bit_length(), 2), np.int64)


@hot_helper
def mix(key: int, value: int) -> int:
    """Return the key of a sequence, from the key of its start and its last value."""
    # Unsigned, because the compiler assumes that a signed product never overflows.
    return int(np.int64(np.uint64(key ^ value ^ (key >> 29)) * _MULTIPLIER))


@hot_helper
def _row(table: Array, key: int) -> int:
    mask = len(table) - 1
    row = (key >> 32) & mask
    while table[row, 0] != key and table[row, 0] != 0:
        row = (row + 1) & mask
    return row


@hot_helper
def get(table: Array, key: int) -> Any:
    """Return the key's value, or 0."""
    return table[_row(table, key), 1]


@helper
def put(table: Array, key: int, value: int) -> None:
    row = _row(table, key)
    table[row, 0] = key
    table[row, 1] = value
