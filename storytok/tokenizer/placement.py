"""Putting controls among a text's ids, for every kind of vocabulary."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.controls import Controls
from storytok.jit import kernel
from storytok.kinds import OPENING_VALUES
from storytok.story import Story
from storytok.tokenizer.brief_ids import BriefIds
from storytok.tokenizer.tag_table import CONTROL, KIND, NO_ID, PLACED, START, STORY, tag_table
from storytok.tokenizer.vocabulary import Tokens, Vocabulary

DISPLACED = "displaced tags"  # tags whose control stands before visible text that came earlier


class Encoded(NamedTuple):
    """Stories end to end: story i has `ids[offsets[i]:offsets[i + 1]]`."""

    ids: NDArray[Any]
    offsets: NDArray[np.int64]
    losses: dict[str, int]


def encode_tagged(
    stories: Sequence[Story],
    vocabulary: Vocabulary,
    controls: Controls,
    briefs: BriefIds | None,
    *,
    bos_id: int = NO_ID,
    eos_id: int = NO_ID,
    opening: bool = True,
) -> Encoded:
    """Return each story's uint32 ids, brief included, between `bos_id` and `eos_id` if given.

    A control goes before the token that holds its tag's first character. Of several tags of one
    kind at one token, the last counts. With `opening`, the texts are the starts of stories, where
    the narrator and a neutral mood need no control.
    """
    texts = [story.text for story in stories]
    tags, whole_story = tag_table(stories, controls, briefs)
    if briefs and any(story.brief for story in stories):
        fields = briefs.encode_fields(stories, vocabulary)
    else:
        fields = Tokens(np.empty(0, np.uint32), np.zeros(len(texts) + 1, np.int64))
    if len(tags):
        tokens, spans = vocabulary.encode_spans(texts)
    else:
        tokens, spans = vocabulary.encode_all(texts), np.empty((0, 2), np.int32)
    implied = [
        controls[kind].ids.get(OPENING_VALUES.get(kind, ""), NO_ID) if opening else NO_ID
        for kind in controls
    ]
    most = len(tokens.ids) + len(tags) + len(fields.ids) + whole_story.size + 2 * len(texts)
    ids = np.empty(most, np.uint32)
    offsets = np.zeros(len(texts) + 1, np.int64)
    placing = spans, tags, np.array(implied, np.int64)
    _interleave(*tokens, *fields, whole_story, *placing, bos_id, eos_id, ids, offsets)
    losses = vocabulary.losses(texts, tokens)
    if displaced := _count_displaced(texts, tags):
        losses = losses | {DISPLACED: displaced}
    return Encoded(ids[: offsets[-1]], offsets, losses)


def _count_displaced(texts: Sequence[str], tags: NDArray[np.int64]) -> int:
    moved = tags[tags[:, PLACED] < tags[:, START]]
    columns = (moved[:, column].tolist() for column in (STORY, PLACED, START))
    passed = [texts[story][placed:start] for story, placed, start in zip(*columns, strict=True)]
    return len(passed) - sum(map(str.isspace, passed))


@kernel
def _interleave(
    text_ids: NDArray[np.uint32],
    text_offsets: NDArray[np.int64],
    field_ids: NDArray[np.uint32],
    field_offsets: NDArray[np.int64],
    whole_story: NDArray[np.int64],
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
        for kind in range(whole_story.shape[1]):
            if whole_story[story, kind] != NO_ID:
                ids[size] = whole_story[story, kind]
                size += 1
        size = _copy(field_ids, field_offsets[story], field_offsets[story + 1], ids, size)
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
