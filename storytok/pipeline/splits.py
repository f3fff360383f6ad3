"""Giving each story its split. A unit, which is a work or a story without one, goes to one."""

import logging
from dataclasses import dataclass
from functools import partial

import numpy as np

from storytok.pipeline.holdout import Holdout, Totals, choose_holdout
from storytok.pipeline.partitions import NO_SPLIT, NO_WORK
from storytok.pipeline.shuffle import ASSIGNED, Block, Bucket, Rows, Shuffle, table
from storytok.pipeline.store import Store
from storytok.shards.manifest import SPLITS, TEST, TRAIN, VAL

_TRAIN, _VAL, _TEST = map(SPLITS.index, (TRAIN, VAL, TEST))
_MEMBER = np.dtype(
    [
        ("key", "<u8"),  # the hash of its unit
        ("story", "<i8"),
        ("tokens", "<i8"),  # 0 for a duplicate
        ("part", "<i4"),
        ("split", "i1"),
        ("in_work", "?"),
    ]
)


def assign_splits(shuffle: Shuffle, val: float, *, brings_validation: bool) -> None:
    """Hold out the share `val`, unless the new stories bring a validation split of their own."""
    val = 0 if brings_validation else val
    buckets = shuffle.by_hash("units", partial(_members, shuffle.store))
    splitter = _Splitter(shuffle.store, shuffle.first_new, brings_validation)
    sums = sum(shuffle.executor.map(partial(splitter.sums, Holdout.by_hash(val)), buckets))
    *totals, moved = np.asarray(sums).tolist()
    if moved:
        logging.getLogger("storytok").warning(
            f"Stories held out because they are of a held-out work: {moved:,}."
        )
    holdout = choose_holdout(val, Totals(*totals), map(splitter.free, buckets))
    assigned = shuffle.by_story("splits", partial(splitter.assign, holdout), buckets)
    for block, spans in zip(shuffle.blocks, assigned, strict=True):
        block.assigned = spans


def _members(store: Store, block: Block) -> Rows:
    rows = block.rows(store)
    in_work = rows["work_hash"] != NO_WORK
    return table(
        _MEMBER,
        key=np.where(in_work, rows["work_hash"], rows["text_hash"][:, 0]),
        story=block.stories(),
        tokens=block.lengths(store) * block.kept(store),
        part=rows["part"],
        split=rows["split"],
        in_work=in_work,
    )


@dataclass(frozen=True)
class _Splitter:
    store: Store
    first_new: int
    brings_validation: bool

    def sums(self, by_hash: Holdout, bucket: Bucket) -> Rows:
        """Return a bucket's `Totals`, and how many of its stories follow a held-out work."""
        rows, moved = self._settled(bucket)
        tokens, splits = rows["tokens"], rows["split"]
        masks = splits != _TEST, splits == _VAL, (splits == NO_SPLIT) & by_hash.holds(rows)
        return np.array([*(tokens[mask].sum() for mask in masks), moved])

    def free(self, bucket: Bucket) -> Rows:
        """Return the stories whose split is ours to choose."""
        rows, _ = self._settled(bucket)
        return np.asarray(rows[(rows["split"] == NO_SPLIT) & (rows["tokens"] > 0)])

    def assign(self, holdout: Holdout, bucket: Bucket) -> Rows:
        rows, _ = self._settled(bucket)
        free = rows["split"] == NO_SPLIT
        rows["split"][free] = np.where(holdout.holds(rows[free]), _VAL, _TRAIN)
        return table(ASSIGNED, story=rows["story"], split=rows["split"])

    def _settled(self, bucket: Bucket) -> tuple[Rows, int]:
        """Fill in the splits that are not ours to choose, and count the stories that it moves."""
        rows = self.store.array(bucket, _MEMBER)
        splits, keys, is_new = rows["split"], rows["key"], rows["story"] >= self.first_new
        named_train = splits == _TRAIN
        if not self.brings_validation:
            splits[named_train & is_new] = NO_SPLIT
        # A story follows the first story of its work that already has a split.
        placed = np.flatnonzero((splits != NO_SPLIT) & rows["in_work"])
        if not len(placed):
            return rows, 0
        works, first = np.unique(keys[placed], return_index=True)
        match = works.searchsorted(keys).clip(max=len(works) - 1)
        leader = placed[first[match]]
        follows = (works[match] == keys) & (splits == NO_SPLIT)
        follows &= ~named_train | ~is_new[leader]  # a dataset's own division stands
        splits[follows] = splits[leader[follows]]
        return rows, int((follows & is_new[leader] & (splits != _TRAIN)).sum())
