"""Choosing a validation split whose share of the tokens is within a factor of two of `val`.

In order of preference: the units whose hash is below `val`; the units up to another hash, passing
over those too large; one large unit; the last chapters of some works; nothing.
"""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from storytok.pipeline.shuffle import Rows

_log = logging.getLogger("storytok")
_FACTOR = 2
_ALL_KEYS = 2**64


class Totals(NamedTuple):
    """In tokens."""

    all: int  # but those of a test split
    held: int  # already in the validation split
    by_hash: int  # what the hash alone would add to that


@dataclass(frozen=True)
class Holdout:
    """Units with a key below `key_limit` and at most `most_tokens`, and these `stories`."""

    key_limit: int = 0
    most_tokens: float | None = None
    stories: tuple[int, ...] = ()

    @classmethod
    def by_hash(cls, val: float) -> "Holdout":
        return cls(int(val * _ALL_KEYS))

    def holds(self, rows: Rows) -> Rows:
        held = rows["key"] <= np.uint64(max(self.key_limit - 1, 0))
        held &= self.key_limit > 0
        if self.most_tokens is not None:
            _, unit, sizes = _units(rows)
            held &= sizes[unit] <= self.most_tokens
        return np.asarray(held | np.isin(rows["story"], self.stories))


class _Wanted(NamedTuple):
    """How many more tokens to hold out."""

    least: float
    best: float
    most: float


def choose_holdout(val: float, totals: Totals, buckets: Iterable[Rows]) -> Holdout:
    """`buckets` are the stories that are free to be held out, and rise by key."""
    best = val * totals.all
    limits = best / _FACTOR, best, min(best * _FACTOR, totals.all - 1)
    wanted = _Wanted(*(tokens - totals.held for tokens in limits))
    if wanted.least <= totals.by_hash <= wanted.most:
        return Holdout.by_hash(val)
    if wanted.least <= 0:
        return Holdout()

    room = wanted.most - wanted.best  # a unit no larger than this cannot overshoot
    small_tokens, large_rows = 0, []
    for rows in buckets:
        keys, unit, sizes = _units(rows)
        small = sizes <= room
        keys, ends = keys[small], small_tokens + np.cumsum(sizes[small])
        if (last := int(ends.searchsorted(wanted.best))) < len(ends):
            before = ends[last - 1] if last else small_tokens
            is_nearer_without = before >= wanted.least and before * ends[last] > wanted.best**2
            return Holdout(int(keys[last]) + (not is_nearer_without), room)
        small_tokens += int(sizes[small].sum())
        large_rows.append(rows[~small[unit]])
    if small_tokens >= wanted.least:
        return Holdout(_ALL_KEYS, room)

    large = np.concatenate(large_rows)
    large = large[np.lexsort((-large["story"], -large["part"], large["key"]))]
    works = np.split(large, np.unique(large["key"], return_index=True)[1])[1:]  # last chapter first
    for take in (_whole_works, _last_chapters):
        for key_limit, start in ((0, 0), (_ALL_KEYS, small_tokens)):
            if stories := take(works, start, wanted):
                if take is _last_chapters:
                    _report_chapters(val, large, stories)
                return Holdout(key_limit, room, tuple(stories))
    if not totals.held:
        _report_nothing(val, totals.all, works)
    return Holdout()


def _units(rows: Rows) -> tuple[Rows, Rows, Rows]:
    """Return the units' keys in rising order, each row's unit, and the units' tokens."""
    keys, unit = np.unique(rows["key"], return_inverse=True)
    return keys, unit, np.bincount(unit, rows["tokens"], len(keys))


def _whole_works(works: list[Rows], tokens: int, wanted: _Wanted) -> list[int]:
    """Those that are enough by themselves come first: a smaller one could leave them no room."""
    stories: list[int] = []
    for work in sorted(works, key=lambda work: tokens + work["tokens"].sum() < wanted.least):
        size = int(work["tokens"].sum())
        if tokens < wanted.least and tokens + size <= wanted.most:
            stories += work["story"].tolist()
            tokens += size
    return stories if tokens >= wanted.least else []


def _last_chapters(works: list[Rows], tokens: int, wanted: _Wanted) -> list[int]:
    """Take a chapter from the end of each work in turn, but never a work's first."""
    stories: list[int] = []
    open_works = [work[:-1] for work in works if work["in_work"][0]]
    while open_works := [work for work in open_works if len(work)]:
        for number, work in enumerate(open_works):
            size = int(work["tokens"][0])
            is_nearer = tokens < wanted.least or tokens * (tokens + size) < wanted.best**2
            if is_nearer and tokens + size <= wanted.most:
                stories.append(int(work["story"][0]))
                tokens += size
                open_works[number] = work[1:]
            else:
                open_works[number] = work[:0]
    return stories if tokens >= wanted.least else []


def _report_chapters(val: float, rows: Rows, stories: list[int]) -> None:
    works = len(np.unique(rows["key"][np.isin(rows["story"], stories)]))
    chapters = f"{len(stories):,} chapter{'s' * (len(stories) != 1)}"
    _log.warning(
        f"No whole work is small enough for --val {val:g}, so last chapters are held out: "
        f"{chapters} of {works:,} work{'s' * (works != 1)}, whose earlier chapters are "
        "trained on. To validate on unseen works, raise --val or pass --val-input."
    )


def _report_nothing(val: float, total: int, works: list[Rows]) -> None:
    smallest = min((int(work["tokens"][0]) for work in works), default=total) / total
    # Rounded to one digit, a share is still within the factor.
    larger = f"pass --val {min(smallest, 0.9):.1g}, " if smallest < 1 else ""
    _log.warning(
        f"Nothing is held out for validation, since no work, story or last chapter is near --val "
        f"{val:g} of the tokens. To have a validation split, {larger}add stories, cut books with "
        "--chapters, or name files with --val-input."
    )
