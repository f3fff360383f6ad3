"""A hash table for kernels, from the key of a word or phrase to an int.

Keys are 64-bit hashes and are not compared with the words: one story in billions may mistake one
word for another. A table that is nearly full forgets old keys, and so never stalls.
"""

import numpy as np

from storytok.jit import helper, hot_helper
from storytok.tagging.speakers.arrays import Array, Record, zeros

SEED = 0x2545F4914F6CDD1D  # the key of nothing
_MULTIPLIER = np.uint64(0x5851F42D4C957F2D)
_LONGEST_SEARCH = 256


class Entry(Record):
    key: int  # 0 in an empty row
    value: int


Table = Array[Entry]


def new_table(entries: int) -> Table:
    """Return an empty table that stays under half full with this many entries."""
    return zeros(Entry, 1 << (2 * entries + 1).bit_length())


@helper
def clear(table: Table, entries: int) -> int:
    """Empty as many rows as `new_table` would give, and return their number."""
    size = 2
    while size <= 2 * entries + 1:
        size *= 2
    for row in range(size):
        table[row].key = table[row].value = 0
    return size


@hot_helper
def mix(key: int, value: int) -> int:
    """Return the key of a sequence, from the key of its start and its last value."""
    # Unsigned, because the compiler assumes that a signed product never overflows.
    return np.int64(np.uint64(key ^ value ^ (key >> 29)) * _MULTIPLIER)  # type: ignore[return-value]


@hot_helper
def _row(table: Table, key: int) -> int:
    mask = len(table) - 1
    row = (key >> 32) & mask
    for _ in range(_LONGEST_SEARCH):
        if table[row].key == key or table[row].key == 0:
            break
        row = (row + 1) & mask
    return row


@hot_helper
def get(table: Table, key: int) -> int:
    """Return the key's value, or 0."""
    entry = table[_row(table, key)]
    return entry.value if entry.key == key else 0


@helper
def put(table: Table, key: int, value: int) -> None:
    entry = table[_row(table, key)]
    entry.key, entry.value = key, value
