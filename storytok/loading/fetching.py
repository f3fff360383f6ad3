"""Downloading a remote dataset's shards before the batches that need them."""

import threading
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from storytok.loading.corpus import SHARDS_AT_A_TIME
from storytok.loading.passes import Place
from storytok.loading.rows import Rows
from storytok.loading.schedule import Schedule
from storytok.shards import cache

_SAMPLES_A_SHARD = 16


class Fetcher:
    """For one pass. It learns the order of the shards from a sample of the epoch's rows."""

    def __init__(self, rows: Rows, schedule: Schedule, place: Place) -> None:
        self._corpus, self._schedule, order = rows.corpus, schedule, schedule.order
        count = min(len(order), _SAMPLES_A_SHARD * len(self._corpus.shards))
        self._positions = np.arange(count) * len(order) // count
        self._shards = rows.shards_of(order.rows(place.epoch, self._positions))
        self._in_use = SHARDS_AT_A_TIME * len(order.pools)
        # What is fetched must not push what is in use out of the cache.
        largest = np.diff(self._corpus.first_token).max() * self._corpus.dtype.itemsize
        self._has_room = cache.limit_bytes() >= 2 * self._in_use * largest
        self._asked: set[int] = set()
        self._sample = -1
        if order.shuffle:  # the first batch needs these, so they come side by side
            self._fetch(self._next_shards(self._sample_at(place), SHARDS_AT_A_TIME)[1:])

    def fetch_ahead(self, place: Place) -> None:
        sample = self._sample_at(place)
        if sample != self._sample and self._has_room:
            self._sample = sample
            self._fetch(self._next_shards(sample, 2 * self._in_use))

    def _sample_at(self, place: Place) -> int:
        step = (place.step + place.offset) % len(self._schedule)
        sample = int(self._positions.searchsorted(step * self._schedule.global_batch))
        return sample if place.step < len(self._schedule) else len(self._positions)

    def _next_shards(self, sample: int, count: int) -> list[int]:
        coming = self._shards[sample : sample + count * _SAMPLES_A_SHARD]
        return list(dict.fromkeys(coming.tolist()))[:count]

    def _fetch(self, shards: Iterable[int]) -> None:
        for shard in shards:
            if shard not in self._asked:
                self._asked.add(shard)
                # A daemon, so that a program that is done need not wait for it.
                threading.Thread(target=self._download, args=[shard], daemon=True).start()

    def _download(self, shard: int) -> None:
        with suppress(Exception):  # the batch that needs the shard tries again, and says why
            self._corpus.fetch(shard, ".bin")
