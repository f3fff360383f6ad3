"""Bin packing that fills each row exactly, where the lengths at hand allow it.

Equal lengths are interchangeable, so the search runs on their counts: it finds one way to fill a
row, uses it as often as the counts allow, and looks for the next. Its cost grows with the number
of distinct lengths; the number of items only costs two sorts.
"""

from bisect import bisect_right
from collections import Counter

import numpy as np
from numpy.typing import NDArray

_EXACT_ROOM = 2048  # more room than this is first filled greedily, which bounds the search


def pack(lengths: NDArray[np.int64], capacity: int) -> NDArray[np.int64]:
    """Return each item's row. Rows are numbered in the order of their first items.

    >>> pack(np.array([5, 4, 3, 4, 2]), 8).tolist()
    [0, 1, 0, 1, 2]
    """
    by_length = lengths.astype(np.min_scalar_type(capacity)).argsort(kind="stable")
    counts = np.bincount(lengths)
    available = np.flatnonzero(counts).tolist()
    left = dict(zip(available, counts[available].tolist(), strict=True))
    ends = dict(zip(available, counts.cumsum()[available].tolist(), strict=True))
    rows = np.empty(len(lengths), np.int64)
    row_count = 0
    while available:
        pattern = _fill_one_row(available, left, capacity)
        times = min(left[length] // copies for length, copies in pattern.items())
        new_rows = np.arange(row_count, row_count + times)
        for length, copies in pattern.items():
            first = ends[length] - left[length]
            rows[by_length[first : first + copies * times]] = new_rows.repeat(copies)
            left[length] -= copies * times
            if not left[length]:
                del available[bisect_right(available, length) - 1]
        row_count += times
    first_items = np.full(row_count, len(lengths))
    np.minimum.at(first_items, rows, np.arange(len(lengths)))
    numbers = np.empty(row_count, np.int64)
    numbers[first_items.argsort()] = np.arange(row_count)
    return numbers[rows]


def _fill_one_row(available: list[int], left: dict[int, int], room: int) -> Counter[int]:
    """Return how many items of each length fill a row best, given that it takes the longest."""
    pattern = Counter([available[-1]])
    room -= available[-1]
    position = bisect_right(available, room)
    while position and room > _EXACT_ROOM:
        length = available[position - 1]
        copies = min(left[length] - pattern[length], max(1, (room - _EXACT_ROOM) // length))
        pattern[length] += copies
        room -= copies * length
        spent = pattern[length] == left[length]
        position = min(position - spent, bisect_right(available, room))

    # Subset sum: bit n of `sums` says that the items tried so far can add up to n. Long items go
    # first, which saves the short ones for later gaps.
    sums, in_room = 1, (2 << room) - 1
    tried = []
    while position and not sums >> room:
        position -= 1
        length = available[position]
        for _ in range(min(left[length] - pattern.get(length, 0), room // length)):
            tried.append((length, sums))
            sums |= sums << length & in_room
    total = sums.bit_length() - 1
    for length, sums_without in reversed(tried):
        if not sums_without >> total & 1:
            pattern[length] += 1
            total -= length
    return pattern
