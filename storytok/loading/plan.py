"""The plan: which stretches of stored tokens make up each row."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int64]

# A segment is a story, or a part of one, within one row.
SEGMENT = np.dtype(
    [
        ("start", "<i8"),  # in the corpus's tokens
        ("length", "<i8"),
        ("story", "<u4"),  # its number in the corpus, which seeds what is hidden
        ("opening", "<i4"),  # one of the three below, or a line of `Plan.openings`
    ]
)
STORY_START = -1
# In a stream, where a row that opens with one of these repeats the token before it:
NEXT_STORY = -2
MID_STORY = -3

# What a row shows before a segment, where that is not just what is stored. None of it is a target.
#
#     a later part:  CONT brief controls context | segment
#     a first part:  [CONT controls previous] BOS brief | segment
OPENING = np.dtype(
    [
        ("brief", "<i8"),  # its start in `Plan.briefs`
        ("previous", "<i8"),  # the start of the previous chapter's end, in the corpus's tokens
        ("brief_length", "<i4"),
        ("previous_length", "<i4"),
        ("context", "<i4"),  # how many of the tokens stored before the segment are shown
        ("is_first", "<i2"),
        ("keeps_cast", "<i2"),  # whether to hide it has been settled already
    ]
)

# A block is a run of rows that were packed together. A pool is the rows that share one weight in
# a mixture; without a mixture there is one. Blocks lie pool by pool.
BLOCK = np.dtype([("pool", "<i8"), ("first_row", "<i8"), ("rows", "<i8"), ("tokens", "<i8")])


class Plan(NamedTuple):
    """Row r holds `segments[row_starts[r] : row_starts[r + 1]]`."""

    segments: NDArray[np.void]
    row_starts: Numbers
    restated: NDArray[np.int32]  # a line for each opening, a column for each kind: an id, or -1
    blocks: NDArray[np.void]
    openings: NDArray[np.void]
    briefs: NDArray[Any]  # the ids of restated and shortened briefs
    pooled_rows: Numbers  # with `balance`, the rows that the blocks count; else empty


class Openings:
    """Collects a plan's `openings`, `restated` and `briefs`."""

    def __init__(self, kinds: int, dtype: np.dtype[Any]) -> None:
        self.lines = [np.empty(0, OPENING)]
        self.restated = [np.empty((0, kinds), np.int32)]
        self.briefs = [np.empty(0, dtype)]
        self._line_count = self._brief_count = 0

    def add(self, lines: NDArray[np.void], restated: NDArray[np.int32]) -> Numbers:
        """Return the new lines' numbers."""
        self.lines.append(lines)
        self.restated.append(restated)
        self._line_count += len(lines)
        return np.arange(self._line_count - len(lines), self._line_count)

    def add_briefs(self, ids: NDArray[Any], lengths: Any) -> Numbers:
        """Take briefs that lie end to end, and return where each starts."""
        starts: Numbers = self._brief_count + np.cumsum(lengths) - lengths
        self.briefs.append(ids)
        self._brief_count += len(ids)
        return starts

    def plan(
        self,
        segments: Sequence[NDArray[np.void]],
        row_sizes: Sequence[Numbers],
        blocks: NDArray[np.void],
    ) -> Plan:
        """Return the plan of blocks that have these segments, and so many of them in each row."""
        return Plan(
            segments=np.concatenate(segments),
            row_starts=np.concatenate([[0], *row_sizes]).cumsum(),
            restated=np.ascontiguousarray(np.concatenate(self.restated)),
            blocks=blocks,
            openings=np.concatenate(self.lines),
            briefs=np.concatenate(self.briefs),
            pooled_rows=np.empty(0, np.int64),
        )


def ranges(starts: Numbers, lengths: Numbers) -> Numbers:
    """Return the positions of several stretches in turn: [5, 9], [2, 3] -> [5, 6, 9, 10, 11]."""
    positions: Numbers = (starts - lengths.cumsum() + lengths).repeat(lengths)
    return positions + np.arange(len(positions))
