"""What each pair of symbols merges into, in a perfect hash table: a look-up has no branch.

A pair's key picks a bucket, and the bucket's seed sends each of its keys to a slot of its own. A
slot holds the key and the number of an *outcome*, which is `rank << RANK_SHIFT | merged id`.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.jit import hot_helper, in_place_kernel
from storytok.jit.machine import pointer, select

ID_BITS, SYMBOL_BITS, RANK_SHIFT = 20, 21, 43
ID_MASK = 2**ID_BITS - 1
NEVER = ID_MASK  # the rank of what is no merge
NO_MERGE = NEVER << RANK_SHIFT
MIX = 0x2545F4914F6CDD1D  # odd, so that multiplying by it spreads a key over the high bits
_SLOTS_A_BUCKET = 8
_EMPTY = -1


class MergeTable(NamedTuple):
    seeds: NDArray[np.uint32]
    slots: NDArray[np.int64]
    outcomes: NDArray[np.int64]  # the first is NO_MERGE


def merge_table(
    keys: NDArray[np.int64], numbers: NDArray[np.int64], outcomes: NDArray[np.int64]
) -> MergeTable:
    """`keys` are distinct, and `numbers` are their places in `outcomes`."""
    size = max(_SLOTS_A_BUCKET, 1 << (len(keys) * 8 // 5).bit_length())
    seeds = np.zeros(size // _SLOTS_A_BUCKET, np.uint32)
    table = MergeTable(seeds, np.full(size, _EMPTY, np.int64), np.append(NO_MERGE, outcomes))
    buckets = slot_of(keys, len(seeds))
    # The fullest buckets go first, while there is most room.
    order = np.argsort(buckets - (np.bincount(buckets, minlength=1)[buckets] << 32))
    starts = np.flatnonzero(np.diff(buckets[order], prepend=-1, append=-1))
    _find_seeds((keys << ID_BITS | numbers + 1)[order], starts, seeds, table.slots)
    return table


@hot_helper
def slot_of(key: Any, slots: int) -> Any:
    return (key * MIX >> 36) & (slots - 1)


@hot_helper
def outcome_of(table: MergeTable, left: int, right: int) -> int:
    key = left << SYMBOL_BITS | right
    seed = pointer(table.seeds)[slot_of(key, len(table.seeds))]
    entry = pointer(table.slots)[_seeded_slot(key, seed, len(table.slots))]
    return int(pointer(table.outcomes)[select(entry >> ID_BITS == key, entry & ID_MASK, 0)])


@hot_helper
def _seeded_slot(key: int, seed: int, slots: int) -> int:
    return int(slot_of(key * MIX >> 20 ^ seed, slots))


@in_place_kernel
def _find_seeds(
    entries: NDArray[np.int64],
    starts: NDArray[np.int64],
    seeds: NDArray[np.uint32],
    slots: NDArray[np.int64],
) -> None:
    """Try seeds for each bucket until all its entries fall on empty slots."""
    for number in range(len(starts) - 1):
        first = at = starts[number]
        bucket = slot_of(entries[first] >> ID_BITS, len(seeds))
        while at < starts[number + 1]:
            slot = _seeded_slot(entries[at] >> ID_BITS, seeds[bucket], len(slots))
            if slots[slot] == _EMPTY:
                slots[slot] = entries[at]
                at += 1
                continue
            while at > first:
                at -= 1
                slots[_seeded_slot(entries[at] >> ID_BITS, seeds[bucket], len(slots))] = _EMPTY
            seeds[bucket] += 1
