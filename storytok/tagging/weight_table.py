"""Looks up and sums the weights of features, which is most of the fast classifier's work.

The table is a cuckoo hash: a key lies in one of two slots, so a look-up never branches. A slot
holds a key in its upper half and four 8-bit weights below, and an empty one is zero. A model with
more weights for a key has a row of slots for each four.
"""

import numpy as np
from numpy.typing import NDArray

from storytok.jit import in_place_kernel
from storytok.tagging.features import Keys
from storytok.text.sentences import Indexes

_LANES = 4
_SLOTS_A_KEY = 3  # at least; with two, keys would seldom all find a place
_MOST_ROUNDS = 100
_FIRST_MULTIPLIER = 0x9E3779B97F4A7C15
_HALF = np.uint64(32)


class WeightTable:
    def __init__(self, keys: Keys, weights: NDArray[np.int8]) -> None:
        wide, multiplier = keys.astype(np.uint64), _FIRST_MULTIPLIER
        self._bits = max(len(keys) * _SLOTS_A_KEY, 1).bit_length()
        while (places := _places(wide * np.uint64(multiplier), self._bits)) is None:
            multiplier = multiplier * _FIRST_MULTIPLIER % 2**64
        self._multiplier = np.uint64(multiplier)
        groups = np.pad(weights, [(0, 0), (0, -weights.shape[1] % _LANES)]).view("<u4").T
        self._slots = np.zeros((len(groups), 1 << self._bits), np.uint64)
        self._slots[:, places] = wide << _HALF | groups

    def sums(self, keys: Keys, starts: Indexes, ends: Indexes) -> NDArray[np.float64]:
        """Return a row for each weight, and a column for each run of keys."""
        sums = np.empty((len(self._slots) * _LANES, len(starts)))
        _sum_weights(keys, starts, ends, self._slots, self._multiplier, self._bits, sums)
        return sums


def _places(hashes: NDArray[np.uint64], bits: int) -> Indexes | None:
    """Give each hash one of its two slots, or return None if they keep pushing each other out."""
    pairs = (hashes >> np.uint64(64 - 2 * bits)).astype(np.int64)
    places, others = pairs >> bits, pairs & (1 << bits) - 1
    holders, homeless = np.full(1 << bits, -1), np.arange(len(hashes))
    for _ in range(_MOST_ROUNDS):
        wanted = places[homeless]
        evicted = np.unique(holders[wanted])
        holders[wanted] = homeless
        homeless = np.append(homeless[holders[wanted] != homeless], evicted[evicted >= 0])
        if not len(homeless):
            return places
        places[homeless], others[homeless] = others[homeless], places[homeless]
    return None


@in_place_kernel
def _sum_weights(
    keys: Keys,
    starts: Indexes,
    ends: Indexes,
    table: NDArray[np.uint64],
    multiplier: np.uint64,
    bits: int,
    sums: NDArray[np.float64],
) -> None:
    high, low, mask = np.uint64(64 - bits), np.uint64(64 - 2 * bits), np.uint64((1 << bits) - 1)
    for group in range(len(table)):
        slots = table[group]
        for run in range(len(starts)):
            first = second = third = fourth = np.int64(0)
            for feature in range(starts[run], ends[run]):
                key = np.uint64(keys[np.uint64(feature)])
                one, other = slots[key * multiplier >> high], slots[key * multiplier >> low & mask]
                # Multiplied, since a branch on whether the key is there would be a coin toss.
                weights = one * np.uint64(one >> _HALF == key)
                weights |= other * np.uint64(other >> _HALF == key)
                first += np.int8(weights)
                second += np.int8(weights >> np.uint64(8))
                third += np.int8(weights >> np.uint64(16))
                fourth += np.int8(weights >> np.uint64(24))
            for lane, total in enumerate((first, second, third, fourth)):
                sums[group * _LANES + lane, run] = total
