"""Comparing all stories with one another, though no process holds more than a share of them.

Stories are numbered in input order and divided into blocks. Workers turn each block into rows, and
deal those into buckets by a hash, so that equal hashes meet. What they find in a bucket is dealt
back to the blocks by story number. A small build has one block and one bucket.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from storytok.pipeline.executors import Executor, Item
from storytok.pipeline.partitions import ROW, Partition
from storytok.pipeline.store import Span, Store

BLOCK_STORIES = 200_000
_MOST_BLOCKS = 512  # each has a frame for every other

DROPPED = -2  # in place of a split
DUPLICATE = np.dtype([("story", "<i8"), ("original", "<i8"), ("reason", "u1")])
ASSIGNED = np.dtype([("story", "<i8"), ("split", "i1")])

Bucket = list[Span]
Rows = NDArray[Any]


class Block(msgspec.Struct):
    """Neighbouring partitions, with what has been decided about their stories."""

    partitions: list[Partition]
    duplicates: Bucket = []  # DUPLICATE
    assigned: Bucket = []  # ASSIGNED

    @property
    def first_story(self) -> int:
        return self.partitions[0].first_story

    def stories(self) -> NDArray[np.int64]:
        return self.first_story + np.arange(sum(partition.count for partition in self.partitions))

    def rows(self, store: Store) -> Rows:
        return store.array([partition.rows for partition in self.partitions], ROW)

    def lengths(self, store: Store) -> NDArray[np.int64]:
        return store.array(
            [partition.tokens.lengths for partition in self.partitions if partition.tokens], "<i8"
        )

    def kept(self, store: Store) -> NDArray[np.bool_]:
        kept = np.ones(len(self.stories()), bool)
        kept[store.array(self.duplicates, DUPLICATE)["story"] - self.first_story] = False
        return kept

    def splits(self, store: Store) -> NDArray[np.int8]:
        """Return each story's position in SPLITS, or DROPPED."""
        kept, assigned = self.kept(store), store.array(self.assigned, ASSIGNED)
        splits = np.empty(len(kept), np.int8)
        splits[assigned["story"] - self.first_story] = assigned["split"]
        return np.where(kept, splits, np.int8(DROPPED))

    def by_partition(self, values: Rows) -> Iterator[tuple[Partition, Rows]]:
        """Divide an array that has a value for each story."""
        for partition in self.partitions:
            yield partition, values[partition.first_story - self.first_story :][: partition.count]


class Shuffle:
    """All the stories of a build. Those of a dataset that is being added to come first."""

    def __init__(
        self,
        stored: Sequence[Partition],
        new: Sequence[Partition],
        store: Store,
        executor: Executor,
    ) -> None:
        self.store, self.executor, self.partitions = store, executor, new
        self.first_new = sum(partition.count for partition in stored)
        total = 0
        for partition in (*stored, *new):
            partition.first_story, total = total, total + partition.count
        size = max(BLOCK_STORIES, total // _MOST_BLOCKS)
        groups = groupby((*stored, *new), lambda partition: partition.first_story // size)
        self.blocks = [Block(list(partitions)) for _, partitions in groups]

    def by_hash(self, name: str, rows_of: Callable[[Block], Rows]) -> list[Bucket]:
        """Deal each block's rows by their "key". Buckets rise by key, their rows by block."""
        count = len(self.blocks)
        bounds = np.array([2**64 * number // count for number in range(count)], np.uint64)
        return self._deal(name, rows_of, self.blocks, "key", bounds)

    def by_story(
        self,
        name: str,
        rows_of: Callable[[Item], Rows],
        items: Iterable[Item],
        field: str = "story",
    ) -> list[Bucket]:
        """Deal each item's rows to the blocks, by the story number in `field`."""
        bounds = np.array([block.first_story for block in self.blocks])
        return self._deal(name, rows_of, items, field, bounds)

    def _deal(
        self,
        name: str,
        rows_of: Callable[[Item], Rows],
        items: Iterable[Item],
        field: str,
        bounds: Rows,
    ) -> list[Bucket]:
        buckets: list[Bucket] = [[] for _ in bounds]
        deal = partial(_write_dealt, self.store, name, rows_of, field, bounds)
        for spans in self.executor.map(deal, enumerate(items)):
            for bucket, span in spans:
                buckets[bucket].append(span)
        return buckets


def table(dtype: np.dtype[np.void], **columns: Any) -> Rows:
    """Return rows with these columns. The first gives their number."""
    rows = np.zeros(len(next(iter(columns.values()))), dtype)
    for name, values in columns.items():
        rows[name] = values
    return rows


def first_with_same(keys: NDArray[np.uint64]) -> NDArray[np.intp]:
    """[7, 3, 7, 9, 3] -> [0, 1, 0, 3, 1]"""
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    return first[group]


def _write_dealt(
    store: Store,
    name: str,
    rows_of: Callable[[Item], Rows],
    field: str,
    bounds: Rows,
    numbered: tuple[int, Item],
) -> list[tuple[int, Span]]:
    """Rows that hold objects are stored as lists, and others as bytes."""
    number, item = numbered
    rows = rows_of(item)
    if not len(rows):
        return []
    pieces = {0: rows}
    if len(bounds) > 1:
        buckets = (bounds.searchsorted(rows[field], "right") - 1).astype(np.int16)
        order = np.argsort(buckets, kind="stable")
        used, starts = np.unique(buckets[order], return_index=True)
        pieces = dict(zip(used.tolist(), np.split(rows.take(order), starts[1:]), strict=True))
    with store.writing(f"{name}-{number}") as add:
        return [
            (bucket, add(piece.tolist() if rows.dtype.hasobject else piece))
            for bucket, piece in pieces.items()
        ]
