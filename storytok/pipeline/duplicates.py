"""Finding the stories that repeat an earlier one. Works on hashes alone."""

from functools import partial

import numpy as np

from storytok.pipeline.shuffle import (
    DUPLICATE,
    Block,
    Bucket,
    Rows,
    Shuffle,
    first_with_same,
    table,
)
from storytok.pipeline.store import Store

# A story that is dropped for several counts under the first.
REASONS = ("duplicate", "near duplicate", "duplicate across splits")
_EXACT, _NEAR, _ACROSS_SPLITS = range(3)
# Sorting by half of a text's hash is much faster; the other half confirms each match.
_TEXT = np.dtype([("key", "<u8"), ("rest", "<u8"), ("story", "<i8"), ("split", "i1")])
_BAND = np.dtype([("key", "<u8"), ("story", "<i8")])


def drop_duplicates(shuffle: Shuffle, *, near: bool) -> None:
    _drop(shuffle, _EXACT)
    if near:
        _drop(shuffle, _NEAR)


def drop_duplicates_across_splits(shuffle: Shuffle) -> None:
    """Of copies that are kept on request, drop those in another split than the first."""
    _drop(shuffle, _ACROSS_SPLITS)


def _drop(shuffle: Shuffle, reason: int) -> None:
    store, rows_of = shuffle.store, _bands if reason == _NEAR else _texts
    buckets = shuffle.by_hash(f"hashes-{reason}", partial(rows_of, store))
    repeats = partial(_repeats, store, reason, shuffle.first_new)
    found = shuffle.by_story(f"duplicates-{reason}", repeats, buckets)
    for block, spans in zip(shuffle.blocks, found, strict=True):
        block.duplicates += spans


def _texts(store: Store, block: Block) -> Rows:
    hashes = block.rows(store)["text_hash"]
    splits = block.splits(store) if block.assigned else 0
    return table(_TEXT, key=hashes[:, 0], rest=hashes[:, 1], story=block.stories(), split=splits)


def _bands(store: Store, block: Block) -> Rows:
    from storytok.pipeline.similarity import BANDS

    bands = store.array(
        [partition.bands for partition in block.partitions if partition.bands], "<u8"
    )
    return table(_BAND, key=bands, story=block.stories().repeat(BANDS))


def _repeats(store: Store, reason: int, first_new: int, bucket: Bucket) -> Rows:
    rows = store.array(bucket, _BAND if reason == _NEAR else _TEXT)
    first = rows[first_with_same(rows["key"])]
    repeats = (first["story"] < rows["story"]) & (rows["story"] >= first_new)
    if reason != _NEAR:
        repeats &= first["rest"] == rows["rest"]
    if reason == _ACROSS_SPLITS:
        repeats &= first["split"] != rows["split"]
    stories, originals = rows["story"][repeats], first["story"][repeats]
    return np.asarray(table(DUPLICATE, story=stories, original=originals, reason=reason))
