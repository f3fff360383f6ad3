"""The plan: which stretches of stored tokens make up each row."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# A segment is a story, or a part of one, within one row.
SEGMENT = np.dtype(
    [
        ("start", "<i8"),  # in the corpus's tokens
        ("length", "<i8"),
        ("story", "<u4"),  # its number in the corpus, which seeds control dropout
        ("opening", "<i4"),  # one of the three below, or after CONT a line of `Plan.restated`
    ]
)
STORY_START = -1
# In a stream, where a row that opens with one of these repeats the token before it:
NEXT_STORY = -2
MID_STORY = -3

# A block is a run of rows that were packed together. A pool is the rows that share one weight in
# a mixture; without a mixture there is one. Blocks lie pool by pool.
BLOCK = np.dtype([("pool", "<i8"), ("first_row", "<i8"), ("rows", "<i8"), ("tokens", "<i8")])


class Plan(NamedTuple):
    """Row r holds `segments[row_starts[r] : row_starts[r + 1]]`."""

    segments: NDArray[np.void]
    row_starts: NDArray[np.int64]
    restated: NDArray[np.int32]  # a line for each cut, a column for each kind: an id, or -1
    blocks: NDArray[np.void]
