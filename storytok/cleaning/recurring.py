"""Counting the lines that recur, in bounded memory.

A line is counted by its keys, once in each stretch of text, among the stories of its work and, if
it has cues, among all stories. When the table is full its rarest keys go, so a count is never too
high, and it depends on nothing but the order of the input.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

from storytok.cleaning.lines import Lines
from storytok.story import Story

STRETCH_CHARACTERS = 10_000  # so that a book in one piece is counted like its chapters
_LONGEST_CHAPTER = 5 * STRETCH_CHARACTERS
MOST_KEYS = 1 << 20
EVERYWHERE = 1  # the scope of all stories
_CUED_SCORE = 4
ANY_PLEA = 2  # the key of all lines that are thick with cues, whatever their words
_LETTERS_A_POINT = 12


class Counts(NamedTuple):
    keys: NDArray[np.int64]  # sorted
    counts: NDArray[np.int64]

    def of(self, keys: NDArray[np.int64]) -> NDArray[np.int64]:
        if not len(self.keys):
            return np.zeros_like(keys)
        places = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.counts[places], 0)

    def to_bytes(self) -> bytes:
        return np.stack(self).tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Counts":
        return cls(*np.frombuffer(data, np.int64).reshape(2, -1))


def scopes_of(stories: Sequence[Story]) -> NDArray[np.int64]:
    """Return a number for each story's work. It is also the key under which its size counts."""
    works = [None if _is_loose_file(story) else story.work for story in stories]
    scopes = {work: xxhash.xxh3_64_intdigest(repr(work).encode()) for work in set(works)}
    return np.array([scopes[work] for work in works], np.uint64).view(np.int64)


def _is_loose_file(story: Story) -> bool:
    """A lone folder's chapters are each named as a work, and nothing could recur in one."""
    if story.part is not None or len(story.text) > _LONGEST_CHAPTER:
        return False
    return bool(story.id and story.work and story.work.rpartition("/")[2].startswith(story.id))


def is_cued(lines: Lines) -> NDArray[np.bool_]:
    """Whether each line has cues enough to be counted across works."""
    return np.asarray(lines.rows["score"] >= _CUED_SCORE)


def is_thick_with_cues(lines: Lines) -> NDArray[np.bool_]:
    rows = lines.rows
    is_thick = is_cued(lines) & (lines.weights <= rows["score"] * _LETTERS_A_POINT)
    return np.asarray(is_thick & (rows["score"] > rows["best_cue"]) & (rows["story_words"] == 0))


def count(stories: Sequence[Story], lines: Lines) -> Counts:
    rows, scopes = lines.rows, scopes_of(stories)
    sizes = np.array([len(story.text) // STRETCH_CHARACTERS + 1 for story in stories], np.int64)
    stretches = (np.cumsum(sizes) - sizes)[rows["story"]] + rows["start"] // STRETCH_CHARACTERS
    cued, uncued = is_cued(lines), ~is_cued(lines)
    # A chapter is one chance for a line to recur, however long it is.
    chances = np.where([story.part is None for story in stories], sizes, 1)
    own_scopes, thick = scopes[rows["story"]], is_thick_with_cues(lines)

    def tally(chosen: NDArray[np.bool_], scope: NDArray[np.int64] | int, fewest: int) -> Counts:
        keys = np.column_stack([lines.keys[chosen], rows["exact"][chosen]])
        scoped = (keys ^ np.reshape(scope, (-1, 1)))[keys != 0]
        where = np.broadcast_to(stretches[chosen, None], keys.shape)[keys != 0]
        return _distinct_stretches(scoped, where, fewest)

    return merged(
        [
            tally(cued, own_scopes[cued], 1),
            tally(cued, EVERYWHERE, 1),
            # Nearly all of these are met once, and would fill the table.
            tally(uncued, own_scopes[uncued], 2),
            _distinct_stretches(own_scopes[thick] ^ ANY_PLEA, stretches[thick], 1),
            Counts(np.append(scopes, EVERYWHERE), np.append(chances, chances.sum())),
        ]
    )


def merged(parts: Iterable[Counts]) -> Counts:
    waiting, size = [Counts(np.zeros(0, np.int64), np.zeros(0, np.int64))], 0
    for part in parts:
        waiting.append(part)
        size += len(part.keys)
        if size > MOST_KEYS:
            waiting, size = [_summed(waiting)], 0
    return _summed(waiting)


def recurring(counts: Counts) -> Counts:
    """Return the counts that can matter, which are few enough to send to every worker."""
    return Counts(counts.keys[counts.counts > 1], counts.counts[counts.counts > 1])


def _summed(parts: list[Counts]) -> Counts:
    keys, places = np.unique(np.concatenate([part.keys for part in parts]), return_inverse=True)
    counts = np.bincount(places, np.concatenate([part.counts for part in parts])).astype(np.int64)
    if len(keys) <= MOST_KEYS:
        return Counts(keys, counts)
    kept = counts > np.partition(counts, -MOST_KEYS)[-MOST_KEYS]
    return Counts(keys[kept], counts[kept])


def _distinct_stretches(
    keys: NDArray[np.int64], stretches: NDArray[np.int64], fewest: int
) -> Counts:
    """keys [7, 7, 7, 9], stretches [0, 0, 1, 1] -> keys [7, 9], counts [2, 1]"""
    ordered = np.sort(keys)
    if fewest > 1:  # a plain sort is ten times as fast as one that gives the order
        repeated = Counts(twice := np.unique(ordered[1:][ordered[1:] == ordered[:-1]]), twice)
        chosen = repeated.of(keys) != 0
        keys, stretches = keys[chosen], stretches[chosen]
    order = np.argsort(keys, kind="stable")
    keys, stretches = keys[order], stretches[order]
    is_new = np.ones(len(keys), bool)
    is_new[1:] = (keys[1:] != keys[:-1]) | (stretches[1:] != stretches[:-1])
    return Counts(*np.unique(keys[is_new], return_counts=True))
