"""The kernels that write a batch.

`list_spans` looks the batch's rows up in the plan and gives a table with a line for each stretch
of tokens to read. `fill_rows` writes ids, labels and positions from that table.

Each story draws one number below DRAWS an epoch. Its controls of a kind are hidden if that number
is below the kind's threshold; the threshold of kind 0, which is text, is 0.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from storytok.jit import kernel
from storytok.loading.plan import MID_STORY, NEXT_STORY
from storytok.loading.shuffle import scramble

Numbers = NDArray[np.int64]

IGNORE = -100
DRAWS = 2**32
# The columns of the table. A stream's row begins with LEAD_IN spans, from the row before it.
ROW, START, LENGTH, OPENING, DRAW, LEAD_IN = range(6)
IDS, LABELS, POSITIONS = range(3)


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
    tokens: NDArray[Any], spans: Numbers, kind_of: NDArray[np.uint16], thresholds: Numbers
) -> int:
    """Shorten one row's lead-in to one token, and one more for each control that the row hides.

    So a stream's rows stay full. Returns how many tokens the lead-in shows.
    """
    wanted, shown = 1, 0
    for span in range(len(spans) - 1, -1, -1):
        start, draw = spans[span, START], spans[span, DRAW]
        position = end = start + spans[span, LENGTH]
        if not spans[span, LEAD_IN]:
            if spans[0, LENGTH] > 1 or spans[1, LEAD_IN]:  # else there is nothing to trim
                for token in tokens[start:end]:
                    wanted += draw < thresholds[kind_of[token]]
            continue
        while position > start and shown < wanted:
            position -= 1
            shown += draw >= thresholds[kind_of[tokens[position]]]
        spans[span, START], spans[span, LENGTH] = position, end - position
    return shown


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
    lengths = np.empty(out.shape[1], np.int64)
    highest_threshold, has_target = 0, False
    for threshold in thresholds:
        highest_threshold = max(highest_threshold, threshold)
    end = 0
    for row in range(out.shape[1]):
        ids, labels, positions = out[IDS, row], out[LABELS, row], out[POSITIONS, row]
        first = end
        while end < len(spans) and spans[end, ROW] == row:
            end += 1
        column = origin = 0  # `origin` is the column of the current story's position 0
        context = 1  # the columns before this one are no targets
        if first < end and spans[first, LEAD_IN]:
            context = _trim_lead_in(tokens, spans[first:end], kind_of, thresholds)
            if context == 0:  # the whole row before was hidden controls
                ids[0], positions[0], column, context = cont_id, 0, 1, 1

        for span in range(first, end):
            opening, draw, begin = spans[span, OPENING], spans[span, DRAW], column
            if opening != MID_STORY:
                origin = column
            if opening >= 0:
                ids[column] = cont_id
                column += 1
                for kind in range(restated.shape[1]):
                    if restated[opening, kind] >= 0 and draw >= thresholds[kind + 1]:
                        ids[column] = restated[opening, kind]
                        column += 1
            first_target = max(column, origin + 1)

            stored = tokens[spans[span, START] : spans[span, START] + spans[span, LENGTH]]
            if draw < highest_threshold:
                for token in stored:
                    if draw >= thresholds[kind_of[token]]:
                        ids[np.uint64(column)] = token
                        column += 1
            else:
                for offset in range(len(stored)):
                    ids[np.uint64(column + offset)] = stored[offset]
                column += len(stored)
            for place in range(begin, column):
                labels[np.uint64(place)] = ids[np.uint64(place)]
            for place in range(begin, min(first_target, column)):
                labels[place] = IGNORE
            for place in range(begin, column):
                positions[np.uint64(place)] = place - origin

        for place in range(context):
            labels[place] = IGNORE
        if not control_loss:
            for place in range(column):
                if kind_of[ids[place]]:
                    labels[place] = IGNORE
        for place in range(column, len(ids)):  # padding is a segment of its own
            ids[np.uint64(place)] = pad_id
            labels[np.uint64(place)] = IGNORE
            positions[np.uint64(place)] = place - column
        place = 0
        while not has_target and place < column:
            has_target, place = labels[place] != IGNORE, place + 1
        lengths[row] = column
    return lengths, has_target
