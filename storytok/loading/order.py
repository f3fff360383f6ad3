"""Which row stands at each position of an epoch."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from storytok.loading.balance import NO_VALUE, warn_of_repeats
from storytok.loading.corpus import SHARDS_AT_A_TIME, Corpus
from storytok.loading.options import RowOptions
from storytok.loading.plan import Numbers, Plan
from storytok.loading.shuffle import permute, seeded_key


class Order:
    """Pools take turns evenly, each up to its quota of rows an epoch.

    A pool deals its rows like a deck of cards: all of them, then a new shuffle. What one epoch
    leaves of a pool, the next one starts with.
    """

    def __init__(self, plan: Plan, corpus: Corpus, options: RowOptions, *, shuffle: bool) -> None:
        blocks, self._pooled_rows = plan.blocks, plan.pooled_rows
        self.seed, self.shuffle, self.by_shard = options.seed, shuffle, corpus.by_shard
        self.moves_on = shuffle or corpus.is_train  # validation takes the same rows every time
        self.pools = [blocks[blocks["pool"] == pool] for pool in np.unique(blocks["pool"])]
        rows = np.array([pool["rows"].sum() for pool in self.pools])
        tokens = np.array([pool["tokens"].sum() for pool in self.pools])
        if options.is_mixture:
            is_even = options.balance and options.temperature == 1
            power = 0 if is_even else 1 / options.temperature
            weights = np.array(options.weights or (tokens / tokens.max()) ** power)
            wanted_tokens = weights / weights.sum() * tokens.sum()
            lacks_value = options.balance and self.pools[0]["pool"][0] == NO_VALUE
            if lacks_value and wanted_tokens[0] > tokens[0]:  # no one can order it, so no repeats
                wanted_tokens *= tokens[1:].sum() / wanted_tokens[1:].sum()
                wanted_tokens[0] = tokens[0]
            rows = np.maximum(1, np.rint(wanted_tokens * rows / tokens)).astype(np.int64)
            if options.balance:
                repeats = wanted_tokens / tokens
                rarest = self.pools[repeats.argmax()]["pool"][0]
                warn_of_repeats(corpus, options.balance, rarest, repeats.max())
        self.quotas: list[int] = rows.tolist()

    def __len__(self) -> int:
        return sum(self.quotas)

    def rows(self, epoch: int, positions: Numbers) -> Numbers:
        rows = np.empty_like(positions)
        for pool, places, turns in self._take_turns(positions):
            draws = epoch * self.quotas[pool] + turns if self.moves_on else turns
            decks, cards = np.divmod(draws, self.pools[pool]["rows"].sum())
            for deck, these in _by_value(decks):
                rows[places[these]] = self._deal(pool, deck, cards[these])
        return self._pooled_rows[rows] if len(self._pooled_rows) else rows

    def _take_turns(self, positions: Numbers) -> Iterator[tuple[int, Numbers, Numbers]]:
        """Yield each pool, which of `positions` are its own, and its count of rows before those.

        A pool with 2 of 5 positions gets the two where `position * 2 // 5` is about to rise; the
        other pools share the remaining three in the same way.
        """
        places, total = np.arange(len(positions)), len(self)
        for pool, quota in enumerate(self.quotas):
            turns, remainders = np.divmod(positions * quota, total)
            own = remainders + quota >= total
            yield pool, places[own], turns[own]
            places, positions, total = places[~own], (positions - turns)[~own], total - quota

    def _deal(self, pool: int, deck: int, cards: Numbers) -> Numbers:
        blocks = self.pools[pool]
        first_row: np.int64 = blocks["first_row"][0]
        if not self.shuffle:
            return first_row + cards
        key = seeded_key("rows", self.seed, pool, deck)
        if not self.by_shard:
            return first_row + permute(cards, int(blocks["rows"].sum()), key)

        # Each block is one shard. Shuffle the shards, then the rows within each few of them.
        blocks = blocks[permute(np.arange(len(blocks)), len(blocks), key)]
        bounds = np.append(0, blocks["rows"].cumsum())
        groups = -(-len(blocks) // SHARDS_AT_A_TIME)
        group_bounds = bounds[np.arange(groups + 1) * len(blocks) // groups]
        shuffled = np.empty_like(cards)
        for group, these in _by_value(group_bounds.searchsorted(cards, side="right") - 1):
            begin, end = group_bounds[group : group + 2].tolist()
            within = permute(cards[these] - begin, end - begin, seeded_key(key, group))
            shuffled[these] = begin + within
        owners = bounds.searchsorted(shuffled, side="right") - 1
        rows: Numbers = blocks["first_row"][owners] + shuffled - bounds[owners]
        return rows


def _by_value(values: Numbers) -> Iterator[tuple[int, NDArray[np.bool_]]]:
    for value in range(values.min(), values.max() + 1) if len(values) else ():
        yield value, values == value
