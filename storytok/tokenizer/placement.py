"""Putting controls among a text's ids, for every kind of vocabulary."""

from array import array
from collections.abc import Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.controls import OPENING_VALUES, Controls, UnknownControlError
from storytok.errors import StorytokError
from storytok.jit import kernel
from storytok.story import Story, Tag
from storytok.tokenizer.vocabulary import Vocabulary

NO_ID = -1
DISPLACED = "displaced tags"  # tags whose control stands before visible text that came earlier
# The columns of a table of tags. PLACED is the character before which the control went.
STORY, START, CONTROL, KIND, PLACED = range(5)


class Encoded(NamedTuple):
    """Stories end to end: story i has `ids[offsets[i]:offsets[i + 1]]`."""

    ids: NDArray[Any]
    offsets: NDArray[np.int64]
    losses: dict[str, int]


def encode_tagged(
    stories: Sequence[Story],
    vocabulary: Vocabulary,
    controls: Controls,
    *,
    bos_id: int = NO_ID,
    eos_id: int = NO_ID,
    opening: bool = True,
) -> Encoded:
    """Return each story's uint32 ids with its controls, between `bos_id` and `eos_id` if given.

    A control goes before the token that holds its tag's first character. Of several tags of one
    kind at one token, the last counts. With `opening`, the texts are the starts of stories, where
    the narrator and a neutral mood need no control.
    """
    texts = [story.text for story in stories]
    tags = _tag_table(stories, controls)
    if len(tags):
        tokens, spans = vocabulary.encode_spans(texts)
    else:
        tokens, spans = vocabulary.encode_all(texts), np.empty((0, 2), np.int32)
    implied = [
        controls[kind].ids.get(OPENING_VALUES.get(kind, ""), NO_ID) if opening else NO_ID
        for kind in controls
    ]
    ids = np.empty(len(tokens.ids) + len(tags) + 2 * len(texts), np.uint32)
    offsets = np.zeros(len(texts) + 1, np.int64)
    _interleave(*tokens, spans, tags, np.array(implied, np.int64), bos_id, eos_id, ids, offsets)
    losses = vocabulary.losses(texts, tokens)
    if displaced := _count_displaced(texts, tags):
        losses = losses | {DISPLACED: displaced}
    return Encoded(ids[: offsets[-1]], offsets, losses)


def _tag_table(stories: Sequence[Story], controls: Controls) -> NDArray[np.int64]:
    """Return a row for each tag, sorted by story and start."""
    tags = [tag for story in stories for tag in story.tags]
    table = np.empty((len(tags), PLACED + 1), np.int64)
    if not tags:
        return table
    known = {kind: values.ids for kind, values in controls.items()}
    table[:, STORY] = np.repeat(np.arange(len(stories)), [len(story.tags) for story in stories])
    lengths = np.array([len(story.text) for story in stories])
    try:
        table[:, CONTROL] = array("Q", [known[tag.kind][tag.value] for tag in tags])
        starts = np.frombuffer(array("Q", [tag.start for tag in tags]), np.uint64)
        plain = bool((starts <= lengths[table[:, STORY]]).all())
    except (KeyError, AttributeError, TypeError, OverflowError):
        plain = False
    if not plain:  # a tag is spelled loosely, or wrong
        table[:, CONTROL] = [_checked_id(tag, one, controls) for one in stories for tag in one.tags]
        starts = np.array([tag.start for tag in tags], np.uint64)
    table[:, START] = table[:, PLACED] = starts
    place = {kind: number for number, kind in enumerate(controls)}
    kinds = np.array([place[control.kind] for control in controls.by_id.values()])
    table[:, KIND] = kinds[table[:, CONTROL] - controls.first_id]
    order = table[:, STORY] << 32 | table[:, START]
    return table if (order[1:] >= order[:-1]).all() else table[np.argsort(order, kind="stable")]


def _checked_id(tag: object, story: Story, controls: Controls) -> int:
    if not isinstance(tag, Tag):
        raise StorytokError(f"{_name(story)}: {tag!r} must be a Tag(kind, value, start).")
    if not isinstance(tag.start, Integral) or not 0 <= tag.start <= len(story.text):
        raise StorytokError(
            f"{_name(story)}: the tag {tag.kind}={tag.value} starts at {tag.start!r}, outside its "
            f"{len(story.text)} characters. `start` is an index into the text."
        )
    try:
        return controls[tag.kind][tag.value]
    except UnknownControlError as error:
        raise UnknownControlError(f"{_name(story)}: {error}") from None


def _name(story: Story) -> str:
    return f"Story {story.id!r}" if story.id is not None else f"Text {story.text[:30]!r}"


def _count_displaced(texts: Sequence[str], tags: NDArray[np.int64]) -> int:
    moved = tags[tags[:, PLACED] < tags[:, START]]
    columns = (moved[:, column].tolist() for column in (STORY, PLACED, START))
    passed = [texts[story][placed:start] for story, placed, start in zip(*columns, strict=True)]
    return len(passed) - sum(map(str.isspace, passed))


@kernel
def _interleave(
    text_ids: NDArray[np.uint32],
    text_offsets: NDArray[np.int64],
    spans: NDArray[np.int32],
    tags: NDArray[np.int64],
    implied: NDArray[np.int64],
    bos_id: int,
    eos_id: int,
    ids: NDArray[np.uint32],
    offsets: NDArray[np.int64],
) -> None:
    """Fill `ids`, `offsets` and the tags' PLACED. `implied` is each kind's opening control."""
    size = row = 0
    for story in range(len(text_offsets) - 1):
        first, end = text_offsets[story], text_offsets[story + 1]
        if bos_id != NO_ID:
            ids[size] = bos_id
            size += 1
        token = first
        while row < len(tags) and tags[row, STORY] == story:
            holder = _holder(spans, token, end, tags[row, START])
            size = _copy(text_ids, token, holder, ids, size)
            token, together = holder, row
            while row < len(tags) and tags[row, STORY] == story:
                if _holder(spans, token, end, tags[row, START]) != token:
                    break
                if token < end:
                    tags[row, PLACED] = spans[token, 0]
                row += 1
            for kind in range(len(implied)):
                control = NO_ID
                for other in range(together, row):
                    if tags[other, KIND] == kind:
                        control = tags[other, CONTROL]
                if control != NO_ID and not (token == first and control == implied[kind]):
                    ids[size] = control
                    size += 1
        size = _copy(text_ids, token, end, ids, size)
        if eos_id != NO_ID:
            ids[size] = eos_id
            size += 1
        offsets[story + 1] = size


@kernel
def _holder(spans: NDArray[np.int32], first: int, end: int, character: int) -> int:
    """Return the token from `first` on before which a control for `character` stands."""
    token = first
    while token < end and spans[token, 1] <= character:
        token += 1
    while first < token < end and spans[token, 0] < spans[token - 1, 1]:  # inside a character
        token -= 1
    return token


@kernel
def _copy(
    source: NDArray[np.uint32], start: int, end: int, target: NDArray[np.uint32], size: int
) -> int:
    for step in range(end - start):
        target[np.uint64(size + step)] = source[np.uint64(start + step)]
    return size + end - start
