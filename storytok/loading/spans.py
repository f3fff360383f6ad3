"""A batch's rows, looked up in the plan: a table with a line for each stretch of tokens to read."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from storytok.jit import hot_helper, in_place_kernel
from storytok.jit.machine import prefetch
from storytok.loading.plan import MID_STORY, NEXT_STORY, Numbers
from storytok.loading.shuffle import scramble

# The table's columns. DRAW is the story's, for this epoch.
ROW, START, LENGTH, OPENING, DRAW, USE = range(6)
# A span's use. A stream's row begins with LEAD_IN spans, from the row before it.
OWN, LEAD_IN, PREVIOUS_CHAPTER = range(3)


@in_place_kernel
def list_spans(
    spans: Numbers,
    segments: NDArray[np.void],
    row_starts: Numbers,
    openings: NDArray[np.void],
    rows: Numbers,
    key: int,
    hiding_below: int,
) -> int:
    """Write the spans and return their number, or -1 if the table is too small.

    Only stories that draw less than `hiding_below` may hide anything.
    """
    for row in rows:
        prefetch(segments, row_starts[row] * segments.itemsize)
    for row in rows:
        first = min(row_starts[row], len(segments) - 1)  # a remote dataset may have an empty row
        prefetch(openings, max(0, segments[first]["opening"]) * openings.itemsize)
    count = 0
    for number in range(len(rows)):
        row = rows[number]
        first = own = row_starts[row]
        end, hides = row_starts[row + 1], False
        if own < end and segments[own]["opening"] <= NEXT_STORY:
            for position in range(own, end):
                hides |= scramble(key + segments[position]["story"]) < hiding_below
            # A lead-in cannot show a BOS that is not stored, so it reaches no further back.
            first, earliest = own - 1, row_starts[row - 1] if hides else own - 1
            while first > earliest and segments[first]["opening"] < 0:
                first -= 1
        if count + 2 * (end - first) > len(spans):
            return -1
        for position in range(first, end):
            segment = segments[position]
            start, length = segment["start"], segment["length"]
            opening: Any = np.int64(segment["opening"])
            draw = scramble(key + segment["story"])
            if position < own and (opening >= 0 or not hides):
                opening = MID_STORY
                if not hides:
                    start, length = start + length - 1, 1
            elif opening >= 0:
                line = openings[opening]
                start, length = start - line["context"], length + line["context"]
                if line["previous_length"]:
                    chapter = line["previous"], np.int64(line["previous_length"])
                    _put(spans, count, (number, *chapter, opening, draw, PREVIOUS_CHAPTER))
                    count += 1
            use = LEAD_IN if position < own else OWN
            _put(spans, count, (number, start, length, opening, draw, use))
            count += 1
    return count


@hot_helper
def _put(spans: Numbers, span: int, line: tuple[Any, ...]) -> None:
    for column in range(len(line)):
        spans[span, column] = line[column]
