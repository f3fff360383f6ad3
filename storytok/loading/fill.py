"""The kernels that write a batch.

`list_spans` looks the batch's rows up in the plan and gives a table with a line for each stretch
of tokens to read. `fill_rows` writes ids, labels and positions from that table.

Each story draws one number below DRAWS an epoch. Its controls of a kind are hidden if that number
is below the kind's threshold; the threshold of kind 0, which is text, is 0.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from storytok.jit import inline, kernel
from storytok.jit.machine import prefetch
from storytok.loading.plan import MID_STORY, NEXT_STORY
from storytok.loading.shuffle import scramble

Numbers = NDArray[np.int64]

IGNORE = -100
DRAWS = 2**32
# The columns of the table. A stream's row begins with LEAD_IN spans, from the row before it.
ROW, START, LENGTH, OPENING, DRAW, LEAD_IN = range(6)
IDS, LABELS, POSITIONS = range(3)
# Shuffled spans miss every cache, so their tokens are asked for early.
_SPANS_AHEAD, _BYTES_AHEAD, _CACHE_LINE = 2, 1024, 64


@kernel
def list_spans(
    segments: NDArray[np.void], row_starts: Numbers, rows: Numbers, key: int, highest_threshold: int
) -> Numbers:
    most = 0
    for row in rows:
        overlaps = segments[row_starts[row]]["opening"] <= NEXT_STORY
        most += row_starts[row + 1] - row_starts[row - overlaps]
    spans = np.empty((most, 6), np.int64)
    count = 0
    for number, row in enumerate(rows):
        first = own = row_starts[row]
        end, hides = row_starts[row + 1], False
        if segments[own]["opening"] <= NEXT_STORY:
            for segment in segments[own:end]:
                hides |= scramble(key + segment["story"]) < highest_threshold
            first = row_starts[row - 1] if hides else own - 1
        for position in range(first, end):
            segment = segments[position]
            unneeded = segment["length"] - 1 if position < own and not hides else 0
            spans[count, ROW] = number
            spans[count, START] = segment["start"] + unneeded
            spans[count, LENGTH] = segment["length"] - unneeded
            spans[count, OPENING] = segment["opening"]
            spans[count, DRAW] = scramble(key + segment["story"])
            spans[count, LEAD_IN] = position < own
            count += 1
    return spans[:count]


@kernel
def _trim_lead_in(
    tokens: NDArray[Any],
    spans: Numbers,
    first: int,
    end: int,
    kind_of: NDArray[np.uint16],
    thresholds: Numbers,
) -> int:
    """Shorten a row's lead-in to one token, and one more for each control that the row hides.

    So a stream's rows stay full. Returns how many tokens the lead-in shows.
    """
    whole_row_before = spans[first, LENGTH] > 1 or spans[first + 1, LEAD_IN]
    wanted, shown = 1, 0
    for span in range(end - 1, first - 1, -1):
        start, draw = spans[span, START], spans[span, DRAW]
        position = stop = start + spans[span, LENGTH]
        if spans[span, LEAD_IN]:
            while position > start and shown < wanted:
                position -= 1
                shown += draw >= thresholds[kind_of[tokens[position]]]
            spans[span, START], spans[span, LENGTH] = position, stop - position
        elif whole_row_before:
            for position in range(start, stop):
                wanted += draw < thresholds[kind_of[tokens[np.uint64(position)]]]
    return shown


@inline
def _put(out: Numbers, row: int, column: int, token: Any, label: Any, position: int) -> None:
    place = np.uint64(row), np.uint64(column)  # unsigned, so that loops of this are vectorised
    out[IDS, place[0], place[1]] = token
    out[LABELS, place[0], place[1]] = label
    out[POSITIONS, place[0], place[1]] = position


@kernel
def fill_rows(
    out: Numbers,
    tokens: NDArray[Any],
    spans: Numbers,
    restated: NDArray[np.int32],
    kind_of: NDArray[np.uint16],
    thresholds: Numbers,
    control_loss: bool,
    cont_id: int,
    pad_id: int,
) -> tuple[Numbers, bool]:
    """Write `out[IDS | LABELS | POSITIONS, row, column]`.

    Returns each row's length without padding, and whether the batch has any target.
    """
    _, rows, width = out.shape
    lengths = np.empty(rows, np.int64)
    highest_threshold, has_target, end = 0, False, 0
    for threshold in thresholds:
        highest_threshold = max(highest_threshold, threshold)
    for row in range(rows):
        first = end
        while end < len(spans) and spans[end, ROW] == row:
            end += 1
        column = origin = 0  # `origin` is the column of the current story's position 0
        context = 1  # the columns before this one are no targets
        if first < end and spans[first, LEAD_IN]:
            context = _trim_lead_in(tokens, spans, first, end, kind_of, thresholds)
            if context == 0:  # the whole row before was hidden controls
                _put(out, row, 0, cont_id, IGNORE, 0)
                column = 1

        for span in range(first, end):
            ahead = min(span + _SPANS_AHEAD, len(spans) - 1)
            first_byte = spans[ahead, START] * tokens.itemsize
            size = min(spans[ahead, LENGTH] * tokens.itemsize, _BYTES_AHEAD)
            for offset in range(0, size + _CACHE_LINE, _CACHE_LINE):
                prefetch(tokens, first_byte + offset)

            start, opening, draw = spans[span, START], spans[span, OPENING], spans[span, DRAW]
            if opening != MID_STORY:
                origin = column
            if opening >= 0:
                _put(out, row, column, cont_id, IGNORE, 0)
                column += 1
                for kind in range(restated.shape[1]):
                    if restated[opening, kind] >= 0 and draw >= thresholds[kind + 1]:
                        _put(out, row, column, restated[opening, kind], IGNORE, column - origin)
                        column += 1
            if draw < highest_threshold or not control_loss:
                for offset in range(spans[span, LENGTH]):
                    token = np.int64(tokens[np.uint64(start + offset)])
                    kind = kind_of[np.uint64(token)]
                    if kind == 0 or draw >= thresholds[kind]:
                        label = token if kind == 0 or control_loss else IGNORE
                        _put(out, row, column, token, label, column - origin)
                        column += 1
            else:
                for offset in range(spans[span, LENGTH]):
                    token = np.int64(tokens[np.uint64(start + offset)])
                    _put(out, row, column + offset, token, token, column + offset - origin)
                column += spans[span, LENGTH]
            if origin < column:
                out[LABELS, row, origin] = IGNORE

        for place in range(context):
            out[LABELS, row, place] = IGNORE
        for offset in range(width - column):  # padding is a segment of its own
            _put(out, row, column + offset, pad_id, IGNORE, offset)
        place = 0
        while not has_target and place < column:
            has_target, place = out[LABELS, row, place] != IGNORE, place + 1
        lengths[row] = column
    return lengths, has_target
