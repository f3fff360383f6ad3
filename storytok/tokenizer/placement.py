"""Putting controls among a text's ids, for every kind of vocabulary."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.jit import hot_helper, in_place_kernel
from storytok.jit.machine import pointer
from storytok.story import Story
from storytok.tokenizer.id_table import IdTable
from storytok.tokenizer.piece_text import PieceText
from storytok.tokenizer.tag_table import (
    CONTROL,
    KIND,
    NO_ID,
    PLACED,
    START,
    STORY,
    TOKEN,
    tag_table,
)
from storytok.tokenizer.vocabulary import Tokens

DISPLACED = "displaced tags"  # tags whose control stands before visible text that came earlier


class Encoded(NamedTuple):
    """Stories end to end: story i has `ids[offsets[i]:offsets[i + 1]]`."""

    ids: NDArray[Any]
    offsets: NDArray[np.int64]
    losses: dict[str, int]


def encode_tagged(
    tokenizer: IdTable,
    stories: Sequence[Story],
    *,
    bos_id: int = NO_ID,
    eos_id: int = NO_ID,
    opening: bool = True,
) -> tuple[Tokens, Callable[[], dict[str, int]]]:
    """Return each story's ids, brief included, and a function that counts what they lose.

    A control goes before the token that holds its tag's first character. Of several tags of one
    kind at one token, the last counts. With `opening`, the texts are the starts of stories, where
    the narrator and a neutral mood need no control.
    """
    texts = [story.text for story in stories]
    vocabulary, lookup = tokenizer.vocabulary, tokenizer.lookup
    tags, heads = tag_table(stories, tokenizer.controls, lookup, bos_id)
    if len(tags):
        tokens, widths = vocabulary.encode_widths(texts)
        _find_holders(tokens.offsets, *widths, tags)
    else:
        tokens = vocabulary.encode_all(texts)
    inline = _written(tags, tokens.offsets, lookup.implied if opening else None)
    if lookup.briefs and any(map(attrgetter("brief"), stories)):
        fields = lookup.briefs.encode_fields(stories, vocabulary)
    else:
        fields = Tokens(np.empty(0, np.uint32), np.zeros(len(texts) + 1, np.int64))
    ids = np.empty(
        len(tokens.ids) + len(inline) + len(fields.ids) + heads.size + len(texts), tokenizer.dtype
    )
    offsets = np.zeros(len(texts) + 1, np.int64)
    _interleave(heads, *fields, *tokens, inline, eos_id, ids, offsets)

    def losses() -> dict[str, int]:
        displaced = len(tags) and _count_displaced(texts, tags, tokens, vocabulary.piece_text)
        return vocabulary.losses(texts, tokens) | ({DISPLACED: displaced} if displaced else {})

    return Tokens(ids[: offsets[-1]], offsets), losses


def _written(
    tags: NDArray[np.int64], offsets: NDArray[np.int64], implied: NDArray[np.bool_] | None
) -> NDArray[np.int64]:
    """Return the tags that get a control, in the order in which those stand."""
    if len(tags) > 1:
        # The end of one story and the start of the next are the same token.
        places = (tags[:, TOKEN] + tags[:, STORY]) << 24 | tags[:, KIND]
        order = places.argsort(kind="stable")
        places, is_last = places[order], np.ones(len(tags), np.bool_)
        is_last[:-1] = places[1:] != places[:-1]
        tags = tags[order[is_last]]
    if implied is None or not len(tags):
        return tags
    is_first = tags[:, TOKEN] == offsets[tags[:, STORY]]
    return tags.compress(~(is_first & implied[tags[:, CONTROL]]), axis=0)


def _count_displaced(
    texts: Sequence[str], tags: NDArray[np.int64], tokens: Tokens, pieces: PieceText
) -> int:
    moved = tags[tags[:, PLACED] < tags[:, START]]
    # Most have moved over the one space that their token starts with.
    first_bytes = pieces.data[pieces.starts[tokens.ids[moved[:, TOKEN]]]]
    over_one = (moved[:, START] - moved[:, PLACED] == 1) & (moved[:, PLACED] > 0)
    moved = moved[~over_one | (first_bytes != ord(" "))]
    columns = (moved[:, column].tolist() for column in (STORY, PLACED, START))
    passed = [texts[story][placed:start] for story, placed, start in zip(*columns, strict=True)]
    return len(passed) - sum(map(str.isspace, passed))


@in_place_kernel
def _find_holders(
    offsets: NDArray[np.int64],
    table: NDArray[np.int32],
    keys: NDArray[np.uint32],
    prefix: int,
    tags: NDArray[np.int64],
) -> None:
    """Fill the tags' TOKEN and PLACED, by adding up the tokens' widths."""
    widths, key = pointer(table), pointer(keys)
    story, token, first, end, passed = -1, 0, 0, 0, 0  # `passed` counts characters before `token`
    for row in range(len(tags)):
        tag = pointer(tags[row])
        if tag[STORY] != story:
            story, passed = tag[STORY], -prefix
            token = first = offsets[story]
            end = offsets[story + 1]
        start = tag[START] or -prefix - 1  # a prefix belongs to the first character
        while token < end and passed + (widths[key[token]] >> 1) <= start:
            token, passed = token + 1, passed + (widths[key[token]] >> 1)
        while first < token < end and (widths[key[token]] & 1 or passed <= 0):  # inside a character
            token, passed = token - 1, passed - (widths[key[token - 1]] >> 1)
        tag[TOKEN] = token
        if token < end:
            tag[PLACED] = passed if passed > 0 else 0


@in_place_kernel
def _interleave(
    heads: NDArray[np.int64],
    field_ids: NDArray[np.uint32],
    field_offsets: NDArray[np.int64],
    text_ids: NDArray[np.uint32],
    text_offsets: NDArray[np.int64],
    tags: NDArray[np.int64],
    eos_id: int,
    ids: NDArray[np.unsignedinteger[Any]],
    offsets: NDArray[np.int64],
) -> None:
    """Fill `ids` and `offsets`. `heads` has each story's BOS and whole-story controls, or NO_ID."""
    fields, text, out = pointer(field_ids), pointer(text_ids), pointer(ids)
    size = row = token = 0
    for story in range(len(heads)):
        for column in range(heads.shape[1]):
            out[size] = heads[story, column]
            size += heads[story, column] != NO_ID
        size = _copy(fields, field_offsets[story], field_offsets[story + 1], out, size)
        while row < len(tags) and tags[row, STORY] == story:
            size = _copy(text, token, tags[row, TOKEN], out, size)
            out[size] = tags[row, CONTROL]
            size, token, row = size + 1, tags[row, TOKEN], row + 1
        size = _copy(text, token, text_offsets[story + 1], out, size)
        out[size] = eos_id
        size, token = size + (eos_id != NO_ID), text_offsets[story + 1]
        offsets[story + 1] = size


@hot_helper
def _copy(source: Any, start: int, end: int, target: Any, size: int) -> int:
    for step in range(end - start):
        target[size + step] = source[start + step]
    return size + end - start
