"""Which stories are written, and to which split. Works on hashes alone, in input order."""

import logging
from collections import Counter
from collections.abc import Sequence

import numpy as np
import xxhash
from numpy.typing import NDArray

from storytok.shards.manifest import SPLITS, TRAIN, VAL

_log = logging.getLogger("storytok")
_TRAIN, _VAL = SPLITS.index(TRAIN), SPLITS.index(VAL)
UNASSIGNED, DROPPED = -1, -2
NO_WORK = 0
SUMMARY = np.dtype(
    [("text_hash", "<u8", (2,)), ("work_hash", "<u8"), ("length", "<i8"), ("split", "i1")]
)


def work_hashes(works: Sequence[str | None]) -> list[int]:
    known = {w: xxhash.xxh3_64_intdigest(w.encode()) if w else NO_WORK for w in set(works)}
    return [known[work] for work in works]


def select(
    stories: NDArray[np.void],
    bands: NDArray[np.uint64] | None,
    *,
    stored: int,
    val: float,
    keep_duplicates: bool,
) -> tuple[NDArray[np.int8], Counter[str]]:
    """Return each new story's split, or DROPPED, and the number dropped for each reason.

    The first `stored` stories are those of the dataset being added to; they stay as they are.
    """
    splits = _splits(stories, stored, val)
    original = _first_with_same_text(stories["text_hash"])
    numbers = np.arange(len(stories))
    if keep_duplicates:
        dropped = {"duplicate across splits": splits[original] != splits}
    else:
        dropped = {"duplicate": original < numbers}
    if bands is not None:
        similar = np.any([_first_with_same(band) < numbers for band in bands.T], axis=0)
        dropped["near duplicate"] = similar & ~dropped["duplicate"]
    for mask in dropped.values():
        splits[mask] = DROPPED
    counts = Counter({reason: int(mask[stored:].sum()) for reason, mask in dropped.items()})
    return splits[stored:], +counts


def brings_validation(stories: NDArray[np.void]) -> bool:
    return bool((stories["split"] == _VAL).any())


def _splits(stories: NDArray[np.void], stored: int, val: float) -> NDArray[np.int8]:
    given = stories["split"].copy()
    new = given[stored:]
    named_train = given == _TRAIN
    if brings_validation(stories[stored:]):
        val = 0
    else:
        new[new == _TRAIN] = UNASSIGNED
    works = stories["work_hash"]
    hashes = np.where(works == NO_WORK, stories["text_hash"][:, 0], works)
    by_hash = np.where(hashes < np.uint64(val * 2**64), _VAL, _TRAIN).astype(np.int8)
    if (given == UNASSIGNED).all() and (by_hash == _VAL).all():
        _log.warning("Too few works to hold any out for validation.")
        by_hash[:] = _TRAIN
    splits = np.where(given == UNASSIGNED, by_hash, given)

    # A story follows the first story of its work that already has a split.
    placed = np.flatnonzero((given != UNASSIGNED) & (works != NO_WORK))
    if len(placed):
        placed_works, first = np.unique(works[placed], return_index=True)
        match = placed_works.searchsorted(works).clip(max=len(placed_works) - 1)
        follows = (placed_works[match] == works) & (given == UNASSIGNED)
        leader = placed[first[match]]
        follows &= ~named_train | (leader < stored)  # a dataset's own division stands
        splits[follows] = given[leader[follows]]
        if moved := int((follows & (leader >= stored) & (splits != _TRAIN)).sum()):
            _log.warning(f"Stories held out because they are of a held-out work: {moved:,}.")
    return splits


def _first_with_same(keys: NDArray[np.uint64]) -> NDArray[np.intp]:
    """[7, 3, 7, 9, 3] -> [0, 1, 0, 3, 1]"""
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    return first[group]


def _first_with_same_text(hashes: NDArray[np.uint64]) -> NDArray[np.intp]:
    # Sorting by half of the hash is much faster; the other half confirms each match.
    first = _first_with_same(hashes[:, 0])
    return np.where(hashes[first, 1] == hashes[:, 1], first, np.arange(len(hashes)))
