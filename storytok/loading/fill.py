"""The kernel that writes a batch's ids, labels and positions from its table of spans."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.jit import helper, in_place_kernel
from storytok.jit.machine import int64, pointer, prefetch
from storytok.loading.hiding import Hiding, brief_end, hides_part, put_brief
from storytok.loading.plan import MID_STORY
from storytok.loading.shuffle import scramble
from storytok.loading.spans import KEY, LEAD_IN, LENGTH, OPENING, PREVIOUS_CHAPTER, ROW, START, USE

Numbers = NDArray[np.int64]

IGNORE = -100
IDS, LABELS, POSITIONS = range(3)
# Shuffled spans miss every cache, so their tokens are asked for early.
_SPANS_AHEAD, _BYTES_AHEAD, _CACHE_LINE = 2, 1024, 64


class Form(NamedTuple):
    """What rows are made of, apart from stored tokens."""

    openings: NDArray[np.void]
    restated: NDArray[np.int32]
    briefs: NDArray[Any]
    control_loss: bool
    bos_id: int
    cont_id: int
    pad_id: int


@in_place_kernel
def fill_rows(
    out: Numbers,
    lengths: Numbers,
    bounds: NDArray[np.int32],
    tokens: NDArray[Any],
    spans: Numbers,
    form: Form,
    hiding: Hiding,
) -> tuple[int, int, bool]:
    """Write `out[IDS | LABELS | POSITIONS, row, column]`, and each row's length without padding.

    `bounds` gets the places in the flattened batch where positions start at 0, and its end.
    Returns the number of bounds, the longest run between two, and whether there is any target.
    """
    _, rows, width = out.shape
    stored = pointer(tokens)
    end, bound_count, longest, has_target = 0, 0, 0, False
    for row in range(rows):
        ids, labels = pointer(out[IDS, row]), pointer(out[LABELS, row])
        first, first_bound = end, bound_count
        while end < len(spans) and spans[end, ROW] == row:
            end += 1
        column = int64(0)
        repeated = 1  # the columns before this one are no targets
        if first < end and spans[first, USE] == LEAD_IN:
            repeated = _trim_lead_in(ids, labels, stored, spans, first, end, form, hiding)
            if repeated == 0:  # the whole row before was hidden controls
                ids[0], labels[0], column = form.cont_id, IGNORE, 1

        bounds[bound_count] = row * width
        bound_count += 1
        for span in range(first, end):
            ahead = min(span + _SPANS_AHEAD, len(spans) - 1)
            first_byte = spans[ahead, START] * tokens.itemsize
            size = min(spans[ahead, LENGTH] * tokens.itemsize, _BYTES_AHEAD)
            for offset in range(0, size + _CACHE_LINE, _CACHE_LINE):
                prefetch(tokens, first_byte + offset)

            goes_on = span > first and spans[span - 1, USE] == PREVIOUS_CHAPTER
            if column and spans[span, OPENING] != MID_STORY and not goes_on:
                bounds[bound_count] = row * width + column
                bound_count += 1
            column, start = _put_opening(ids, labels, column, stored, spans, span, form, hiding)
            stop, draw = spans[span, START] + spans[span, LENGTH], scramble(spans[span, KEY])
            if draw < hiding.highest_threshold or not form.control_loss:
                column = _put_shown(ids, labels, column, stored, start, stop, draw, form, hiding)
            else:
                for offset in range(stop - start):
                    ids[column + offset] = labels[column + offset] = stored[start + offset]
                column += stop - start

        for place in range(repeated):
            labels[place] = IGNORE
        for place in range(column, width):
            ids[place], labels[place] = form.pad_id, IGNORE
        if 0 < column < width:  # padding is a segment of its own
            bounds[bound_count] = row * width + column
            bound_count += 1
        bounds[bound_count] = (row + 1) * width
        positions = pointer(out[POSITIONS, row])
        for bound in range(first_bound, bound_count):
            origin, size = bounds[bound] - row * width, int64(bounds[bound + 1] - bounds[bound])
            for position in range(size):
                positions[origin + position] = position
            longest = max(longest, size)
        place = 0
        while not has_target and place < column:
            has_target, place = labels[place] != IGNORE, place + 1
        lengths[row] = column
    return bound_count + 1, longest, has_target


@helper
def _put_opening(
    ids: Any,
    labels: Any,
    column: int,
    stored: Any,
    spans: Numbers,
    span: int,
    form: Form,
    hiding: Hiding,
) -> tuple[int, int]:
    """Write what comes before a span's text. Returns the next column, and where the text starts."""
    start, opening, key = spans[span, START], spans[span, OPENING], spans[span, KEY]
    stop, first_column, draw = start + spans[span, LENGTH], column, scramble(key)
    if opening == MID_STORY:
        return column, start

    source, context, is_first = stored, 0, True
    if opening < 0:
        brief, brief_stop = start + 1, brief_end(stored, start + 1, stop, hiding.roles)
        ids[column], start = stored[start], brief_stop
        if spans[span, USE] == LEAD_IN:
            brief = brief_stop
    elif spans[span, USE] == PREVIOUS_CHAPTER:
        ids[column], brief, brief_stop, context, is_first = form.cont_id, 0, 0, stop - start, False
    else:
        line, source = form.openings[opening], pointer(form.briefs)
        brief, brief_stop = line["brief"], line["brief"] + line["brief_length"]
        context, is_first = line["context"], line["is_first"] != 0
        ids[column] = form.bos_id if is_first else form.cont_id
    column += 1
    if brief < brief_stop:
        column = put_brief(ids, column, source, brief, brief_stop, key, hiding)
    if not is_first:
        for kind in range(form.restated.shape[1]):
            if form.restated[opening, kind] >= 0 and draw >= hiding.thresholds[kind + 1]:
                ids[column] = form.restated[opening, kind]
                column += 1
        column = _put_shown(ids, labels, column, stored, start, start + context, draw, form, hiding)
        start += context
    for place in range(first_column, column):
        labels[place] = IGNORE

    # The controls that open the text are hidden as parts of the brief, but are targets if shown.
    while is_first and brief < brief_stop and start < stop and hiding.kind_of[stored[start]]:
        if not hides_part(key, int64(stored[start]), hiding):
            column = _put_shown(ids, labels, column, stored, start, start + 1, draw, form, hiding)
        start += 1
    return column, start


@helper
def _put_shown(
    ids: Any,
    labels: Any,
    column: int,
    stored: Any,
    start: int,
    stop: int,
    draw: int,
    form: Form,
    hiding: Hiding,
) -> int:
    """Write tokens but for the controls that `draw` hides. Returns the next column."""
    kind_of, thresholds = pointer(hiding.kind_of), pointer(hiding.thresholds)
    for position in range(start, stop):
        token = int64(stored[position])
        kind = kind_of[token]
        if kind == 0 or draw >= thresholds[kind]:
            ids[column] = token
            labels[column] = token if kind == 0 or form.control_loss else IGNORE
            column += 1
    return column


@helper
def _trim_lead_in(
    ids: Any,
    labels: Any,
    stored: Any,
    spans: Numbers,
    first: int,
    end: int,
    form: Form,
    hiding: Hiding,
) -> int:
    """Shorten a row's lead-in to one token, and one more for each that the row hides.

    So a stream's rows stay full. A lead-in shows no brief. Returns how many tokens it shows.
    """
    kind_of, thresholds = hiding.kind_of, hiding.thresholds
    whole_row_before = spans[first, LENGTH] > 1 or spans[first + 1, USE] == LEAD_IN
    wanted, shown = 1, 0
    for span in range(end - 1, first - 1, -1):
        start, draw = spans[span, START], scramble(spans[span, KEY])
        position = stop = start + spans[span, LENGTH]
        if spans[span, USE] == LEAD_IN:
            has_bos = spans[span, OPENING] != MID_STORY
            text = brief_end(stored, start + 1, stop, hiding.roles) if has_bos else start
            while position > text and shown < wanted:
                position -= 1
                shown += draw >= thresholds[kind_of[stored[position]]]
            if has_bos and shown < wanted:
                shown += 1
            else:
                spans[span, START], spans[span, LENGTH] = position, stop - position
                spans[span, OPENING] = MID_STORY
        elif whole_row_before:
            size, text = _put_opening(ids, labels, int64(0), stored, spans, span, form, hiding)
            wanted += text - start - size
            if draw < hiding.highest_threshold:
                for position in range(text, stop):
                    wanted += draw < thresholds[kind_of[stored[position]]]
    return shown
