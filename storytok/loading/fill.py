"""The kernel that writes a batch's ids, labels and positions from its table of spans."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from storytok.jit import helper, hot_helper, in_place_kernel
from storytok.jit.machine import pointer, prefetch
from storytok.loading.hiding import ROLE, THRESHOLD, Hiding, look_up, pattern_number
from storytok.loading.openings import Form, brief_end, put_opening, put_shown
from storytok.loading.plan import MID_STORY, Numbers
from storytok.loading.spans import DRAW, LEAD_IN, LENGTH, OPENING, PREVIOUS_CHAPTER, ROW, START, USE
from storytok.tokenizer.brief_ids import TEXT

IGNORE = -100
IDS, LABELS, POSITIONS = range(3)
# Shuffled spans miss every cache. So while a chunk of tokens is written, one of the next span is
# asked for: all at once, the requests would hold up the writing.
_CHUNK, _CACHE_LINE = 384, 64
_VECTOR = 16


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
        positions, first = pointer(out[POSITIONS, row]), end
        while end < len(spans) and spans[end, ROW] == row:
            end += 1
        column = origin = 0  # `origin` is the column of the current story's position 0
        repeated = 1  # the columns before this one are no targets
        if first < end and spans[first, USE] == LEAD_IN:
            repeated = _trim_lead_in(ids, stored, spans, first, end, form, hiding)
            if repeated == 0:  # the whole row before was hidden controls
                ids[0], positions[0], column, repeated = form.cont_id, 0, 1, 1

        bounds[bound_count] = row * width
        bound_count += 1
        for span in range(first, end):
            if spans[span, LENGTH] == 0 and spans[span, USE] == LEAD_IN:
                continue
            _prefetch_start(tokens, spans, min(span + 2, len(spans) - 1), form, hiding)
            goes_on = span > first and spans[span - 1, USE] == PREVIOUS_CHAPTER
            if column and spans[span, OPENING] != MID_STORY and not goes_on:
                bounds[bound_count], origin = row * width + column, column
                bound_count += 1
            done = column
            column, start, targets = put_opening(ids, column, stored, spans, span, form, hiding)
            stop, draw = spans[span, START] + spans[span, LENGTH], spans[span, DRAW]
            if draw < hiding.highest_threshold:
                column, start = put_shown(ids, column, stored, start, stop, draw, hiding), stop
            for place in range(done, min(done + _rounded(column - done), width)):
                labels[place] = IGNORE if place < targets else ids[place]
                positions[place] = place - origin
            count = min(_rounded(stop - start), width - column, len(tokens) - start)
            ahead = min(span + 1, len(spans) - 1)
            for chunk in range(0, count, _CHUNK):
                _prefetch_chunk(tokens, spans, ahead, chunk + _CHUNK)
                for offset in range(chunk, min(chunk + _CHUNK, count)):
                    ids[column + offset] = labels[column + offset] = stored[start + offset]
                    positions[column + offset] = column + offset - origin
            column += stop - start
            longest = max(longest, column - origin)

        for place in range(repeated if form.control_loss else column):
            if place < repeated or look_up(ids[place], ROLE, hiding) != TEXT:
                labels[place] = IGNORE
        for place in range(column, width):  # padding is a segment of its own
            ids[place], labels[place], positions[place] = form.pad_id, IGNORE, place - column
        if 0 < column < width:
            bounds[bound_count] = row * width + column
            bound_count += 1
        place, lengths[row], longest = 0, column, max(longest, width - column)
        while not has_target and place < column:
            has_target, place = labels[place] != IGNORE, place + 1
    bounds[bound_count] = rows * width
    return bound_count + 1, longest, has_target


@hot_helper
def _rounded(count: int) -> int:
    """A loop of so many turns has no slow tail. What follows overwrites the extra ones."""
    return (count + _VECTOR - 1) & -_VECTOR


@hot_helper
def _prefetch_chunk(tokens: NDArray[Any], spans: Numbers, span: int, offset: int) -> None:
    if offset < spans[span, LENGTH]:
        for byte in range(0, _CHUNK * tokens.itemsize, _CACHE_LINE):
            prefetch(tokens, (spans[span, START] + offset) * tokens.itemsize + byte)


@hot_helper
def _prefetch_start(
    tokens: NDArray[Any], spans: Numbers, span: int, form: Form, hiding: Hiding
) -> None:
    _prefetch_chunk(tokens, spans, span, 0)
    prefetch(hiding.patterns, pattern_number(spans[span, DRAW]) * hiding.patterns.itemsize)
    opening = spans[span, OPENING]
    if opening >= 0:
        prefetch(form.restated, opening * form.restated.strides[0])
        prefetch(form.briefs, form.openings[opening].brief * tokens.itemsize)


@helper
def _trim_lead_in(
    ids: Any, stored: Any, spans: Numbers, first: int, end: int, form: Form, hiding: Hiding
) -> int:
    """Shorten a row's lead-in to one token, and one more for each that the row hides.

    So a stream's rows stay full. A lead-in shows no brief. Returns how many tokens it shows.
    """
    whole_row_before = spans[first, LENGTH] > 1 or spans[first + 1, USE] == LEAD_IN
    wanted, shown = 1, 0
    for span in range(end - 1, first - 1, -1):
        start, draw = spans[span, START], spans[span, DRAW]
        position = stop = start + spans[span, LENGTH]
        if spans[span, USE] == LEAD_IN:
            has_bos = spans[span, OPENING] != MID_STORY
            text = brief_end(stored, start + 1, stop, hiding) if has_bos else start
            while position > text and shown < wanted:
                position -= 1
                shown += draw >= look_up(stored[position], THRESHOLD, hiding)
            if has_bos and shown < wanted:
                shown += 1
            else:
                spans[span, START], spans[span, LENGTH] = position, stop - position
                spans[span, OPENING] = MID_STORY
        elif whole_row_before:
            size, text, _ = put_opening(ids, 0, stored, spans, span, form, hiding)
            wanted += text - start - size
            if spans[span, OPENING] >= 0:  # its BOS and shortened brief are not stored
                wanted += 1 + form.openings[spans[span, OPENING]].brief_length
            if draw < hiding.highest_threshold:
                for position in range(text, stop):
                    wanted += draw < look_up(stored[position], THRESHOLD, hiding)
    return shown
