"""Encoding many texts or stories at once."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from storytok.errors import StorytokError
from storytok.story import Story, in_batches
from storytok.tokenizer.blocks import BLOCK_CHARACTERS, on_all_cores
from storytok.tokenizer.id_table import IdTable
from storytok.tokenizer.placement import Encoded, encode_tagged


def encode_batch(
    tokenizer: IdTable, texts: Sequence[Any], *, bos: bool, eos: bool
) -> list[NDArray[Any]]:
    vocabulary, dtype = tokenizer.vocabulary, tokenizer.dtype
    plain = set(map(type, texts)) == {str}

    def rows(ids: NDArray[Any], offsets: NDArray[np.int64]) -> list[NDArray[Any]]:
        narrow, numbers = ids.astype(dtype, copy=False), np.arange(len(offsets))
        if eos:
            narrow, offsets = np.insert(narrow, offsets[1:], tokenizer.eos_id), offsets + numbers
        if bos:
            narrow, offsets = np.insert(narrow, offsets[:-1], tokenizer.bos_id), offsets + numbers
        return [narrow[start:end] for start, end in pairwise(offsets.tolist())]

    def encode_block(block: Sequence[Any]) -> list[NDArray[Any]]:
        if plain:
            return rows(*vocabulary.encode_block(block))
        return rows(*encode_tagged(tokenizer, block)[0])

    parts: list[Sequence[Any]]
    if plain:
        parts = [*in_batches(texts, vocabulary.block_characters, len)]
    else:
        parts = [*in_batches(map(as_story, texts), BLOCK_CHARACTERS)]
    return [ids for done in on_all_cores(encode_block, parts) for ids in done]


def encode_stories(tokenizer: IdTable, stories: Sequence[Story]) -> Encoded:
    ids: list[NDArray[Any]] = [np.empty(0, tokenizer.dtype)]
    offsets = [np.zeros(1, np.int64)]
    losses: Counter[str] = Counter()
    for block in in_batches(stories, BLOCK_CHARACTERS):
        encoded, count_losses = encode_tagged(
            tokenizer, block, bos_id=tokenizer.bos_id, eos_id=tokenizer.eos_id
        )
        ids.append(encoded.ids)
        offsets.append(encoded.offsets[1:] + offsets[-1][-1])
        losses.update(count_losses())
    every = ids[1] if len(ids) == 2 else np.concatenate(ids)  # one story may be very long
    return Encoded(every, np.concatenate(offsets), dict(losses))


def as_story(text: object) -> Story:
    if isinstance(text, Story):
        return text
    if isinstance(text, str):
        return Story(text)
    raise StorytokError(f"A text must be a str or a Story, not {type(text).__name__}.")
