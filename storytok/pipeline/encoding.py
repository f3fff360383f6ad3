"""Turning a partition's stories into stored ids."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count
from operator import attrgetter
from typing import TYPE_CHECKING

import msgspec
import numpy as np
from numpy.typing import NDArray

from storytok.pipeline.partitions import IdSpans
from storytok.pipeline.store import Add
from storytok.shards.manifest import Ledger
from storytok.story import Story

if TYPE_CHECKING:
    from storytok.tokenizer import Tokenizer

_TAG_KEY = attrgetter("kind", "value", "source")


class StoredIds(msgspec.Struct):
    """The ids of a partition's stories end to end, and their tags for the manifest's counts."""

    ids: memoryview
    tag_counts: memoryview  # int64, one a story
    tags: memoryview  # int32: those of all stories end to end, as positions in `tag_keys`
    tag_keys: list[tuple[str, str, str]]  # kind, value and source


def store_encoded(
    stories: Sequence[Story],
    kept: NDArray[np.bool_],
    tokenizer: "Tokenizer",
    add: Add,
    ledger: Ledger,
) -> IdSpans:
    """`stories` are a partition's `kept` ones. The tokenizer's losses go into `ledger`."""
    encoded = tokenizer.encode_stories(stories)
    ledger.add(Ledger(tokenizer_losses=dict(encoded.losses)))
    lengths, tag_counts = np.zeros((2, len(kept)), "<i8")
    lengths[kept] = np.diff(encoded.offsets)
    tag_counts[kept] = [len(story.tags) for story in stories]
    numbers = defaultdict[tuple[str, str, str], int](count().__next__)
    keys = map(_TAG_KEY, chain.from_iterable([story.tags for story in stories]))
    tags = np.fromiter(map(numbers.__getitem__, keys), "<i4", tag_counts.sum())
    ids, counts, positions = (
        array.view(np.uint8).data for array in (encoded.ids, tag_counts, tags)
    )
    return IdSpans(add(lengths), add(StoredIds(ids, counts, positions, list(numbers))))
