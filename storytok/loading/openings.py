"""The kernels' helpers that write ids while hiding some: briefs, restated controls, context."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.jit import helper, hot_helper
from storytok.jit.machine import pointer, select
from storytok.loading.hiding import (
    BIT,
    ROLE,
    THIN_CAST,
    THIN_KEYWORDS,
    THRESHOLD,
    Hiding,
    is_control,
    look_up,
    pattern_number,
)
from storytok.loading.plan import MID_STORY, Numbers
from storytok.loading.shuffle import scramble
from storytok.loading.spans import DRAW, LEAD_IN, LENGTH, OPENING, PREVIOUS_CHAPTER, START, USE
from storytok.tokenizer.brief_ids import FIELD_MARKER, INLINE, STORY_MARKER, TEXT, WHOLE_STORY

_MASK_BITS = 63


class Form(NamedTuple):
    """What rows are made of, apart from stored tokens."""

    openings: NDArray[np.void]
    restated: NDArray[np.int32]
    briefs: NDArray[Any]
    control_loss: bool
    bos_id: int
    cont_id: int
    pad_id: int


@hot_helper
def put_opening(
    ids: Any, column: int, stored: Any, spans: Numbers, span: int, form: Form, hiding: Hiding
) -> tuple[int, int, int]:
    """Write the ids before a span's text.

    Returns the next column, where the text starts, and the column of the first target.
    """
    start, opening, draw = spans[span, START], spans[span, OPENING], spans[span, DRAW]
    stop, pattern = start + spans[span, LENGTH], hiding.patterns[pattern_number(draw)]
    if opening == MID_STORY:
        return column, start, column

    source, brief, brief_stop, context = stored, start + 1, stop, 0
    is_first, in_fields = True, False
    if opening < 0:
        ids[column] = stored[start]
        if spans[span, USE] == LEAD_IN:
            brief = brief_stop = brief_end(stored, brief, stop, hiding)
    elif spans[span, USE] == PREVIOUS_CHAPTER:
        ids[column], brief_stop, context, is_first = form.cont_id, brief, stop - start, False
    else:
        line, source = form.openings[opening], pointer(form.briefs)
        brief, brief_stop = line.brief, line.brief + line.brief_length
        context, is_first = line.context, line.is_first > 0
        in_fields = brief < brief_stop and look_up(source[brief], ROLE, hiding) < WHOLE_STORY
        if line.keeps_cast:
            pattern &= ~look_up(hiding.list_markers[0], BIT, hiding)
        ids[column] = form.bos_id if is_first else form.cont_id
    column, end = _put_brief(
        ids, column + 1, source, brief, brief_stop, in_fields, pattern, draw, hiding
    )
    if opening < 0:
        start = end
    if not is_first:
        for kind in range(form.restated.shape[1]):
            control = form.restated[opening, kind]
            if control >= 0 and draw >= look_up(control, THRESHOLD, hiding):
                ids[column] = control
                column += 1
        column = put_shown(ids, column, stored, start, start + context, draw, hiding)
        return column, start + context, column

    # The controls that open the text are hidden as parts of the brief, but are targets if shown.
    targets, shown, count = column, 0, 0
    while brief < end and start + count < stop and count < _MASK_BITS:
        token = stored[start + count]
        if look_up(token, ROLE, hiding) != INLINE:
            break
        is_shown = look_up(token, BIT, hiding) & pattern == 0
        shown |= (is_shown & (draw >= look_up(token, THRESHOLD, hiding))) << count
        count += 1
    return _put_masked(ids, column, stored, start, shown), start + count, targets


@hot_helper
def put_shown(
    ids: Any, column: int, stored: Any, start: int, stop: int, draw: int, hiding: Hiding
) -> int:
    """Write tokens but for the controls that `draw` hides. Returns the next column."""
    for position in range(start, stop):
        token = stored[position]
        if not is_control(token, hiding) or draw >= look_up(token, THRESHOLD, hiding):
            ids[column] = token
            column += 1
    return column


@hot_helper
def _put_masked(ids: Any, column: int, tokens: Any, start: int, shown: int) -> int:
    """Write the tokens from `start` on whose bits are set. Returns the next column.

    To decide and write in one loop would take a branch that is often mispredicted, or else a
    write whose place is known late, which holds up the reads after it.
    """
    while shown:
        ids[column] = tokens[start]
        column, start, shown = column + (shown & 1), start + 1, shown >> 1
    return column


@helper
def brief_end(tokens: Any, start: int, stop: int, hiding: Hiding) -> int:
    """Return the end of the brief that may stand at `start`, or `stop` if it goes on."""
    while start < stop and look_up(tokens[start], ROLE, hiding) == WHOLE_STORY:
        start += 1
    if start < stop and look_up(tokens[start], ROLE, hiding) == FIELD_MARKER:
        while start < stop and tokens[start - 1] != hiding.story_marker:
            start += 1
    return start


@hot_helper
def _put_brief(
    ids: Any,
    column: int,
    tokens: Any,
    start: int,
    stop: int,
    in_fields: bool,
    pattern: int,
    draw: int,
    hiding: Hiding,
) -> tuple[int, int]:
    """Write what a pattern shows of the brief that may stand at `start`.

    Returns the next column and the brief's end.
    """
    back = start  # a stream's row may begin in a field, whose marker is further back
    while in_fields and look_up(tokens[back], ROLE, hiding) < WHOLE_STORY:
        back -= 1
    bit = look_up(tokens[back], BIT, hiding) if in_fields else 0
    role, first, count = TEXT, column, _MASK_BITS
    while count == _MASK_BITS:
        shown, count = 0, 0
        while count < min(_MASK_BITS, stop - start):
            token = tokens[start + count]
            role = look_up(token, ROLE, hiding)
            in_fields |= role == FIELD_MARKER
            if (role == STORY_MARKER) | ((role < WHOLE_STORY) & (not in_fields)):
                break
            bit = select(role >= WHOLE_STORY, look_up(token, BIT, hiding), bit)
            shown |= (bit & pattern == 0) << count
            count += 1
        column, start = _put_masked(ids, column, tokens, start, shown), start + count
    has_fields = column > first and look_up(ids[column - 1], ROLE, hiding) != WHOLE_STORY
    if has_fields and pattern & (THIN_CAST | THIN_KEYWORDS):
        for place in range(2):
            if pattern & THIN_CAST << place:
                marker = hiding.list_markers[place]
                column = _thin(ids, first, column, marker, scramble(draw + place), hiding)
    if role == STORY_MARKER:
        start += 1
        if has_fields or not hiding.hides_briefs:
            ids[column] = hiding.story_marker
            column += 1
    return column, start


@helper
def _thin(ids: Any, start: int, stop: int, marker: int, bits: int, hiding: Hiding) -> int:
    """Of a list's items in `ids[start:stop]`, keep one, and each other with a chance of a half.

    A name or keyword is a control or marker with text after it. Returns the new `stop`.
    """
    while start < stop and ids[start] != marker:
        start += 1
    end, items = start + 1, 0
    while end < stop and (look_up(ids[end], ROLE, hiding) < WHOLE_STORY or ids[end] == marker):
        items += (
            look_up(ids[end], ROLE, hiding) == TEXT and look_up(ids[end - 1], ROLE, hiding) != TEXT
        )
        end += 1
    if items < 2:
        return stop
    certain, item, shown, column = bits % items, 0, True, start
    for place in range(start, stop):
        if (
            place + 1 < end
            and look_up(ids[place], ROLE, hiding) != TEXT
            and look_up(ids[place + 1], ROLE, hiding) == TEXT
        ):
            shown = item == certain or scramble(bits + item) & 1 == 1
            item += 1
        ids[column] = ids[place]
        column += shown or place >= end
    return column
