"""Pools of rows by the values of one kind of control.

A token counts for the value in force where it stands. A story or a row belongs to the value of
which it holds the largest share, so a few lines of a rare value outweigh a page of a common one.
"""

import logging

import numpy as np
from numpy.typing import NDArray

from storytok.errors import StorytokError
from storytok.kinds import OPENING_VALUES
from storytok.loading.corpus import Corpus
from storytok.loading.plan import BLOCK, Numbers, Plan
from storytok.loading.stretch import Stretch

NO_VALUE = 0
_OFTEN = 50  # repeats an epoch that are worth a warning


class Balance:
    """Values are numbered from 1, in the kind's order."""

    def __init__(self, corpus: Corpus, kind: str) -> None:
        self.corpus, self.kind = corpus, kind
        self.values = [None, *corpus.controls[kind]]
        self.value_of = np.zeros(corpus.vocab_size, np.int32)
        self.value_of[list(corpus.controls[kind].values())] = range(1, len(self.values))
        opening = OPENING_VALUES.get(kind)
        self.opening = self.values.index(opening) if opening in self.values else NO_VALUE
        self.totals = np.zeros(len(self.values))  # tokens by value
        for shard in range(len(corpus.shards)):
            stretch = Stretch(corpus, [shard])
            starts, values = self._runs(stretch)
            self.totals += np.bincount(
                values, np.diff(starts, append=stretch.ends[-1]), len(self.values)
            )
            corpus.unmap(shard)
        if self.totals[self.opening] == self.totals.sum():
            raise StorytokError(
                f"No story in {corpus.name} has a {kind} control, so there is nothing to "
                "balance. Name a kind that its stories are tagged with."
            )

    def story_values(self, stretch: Stretch) -> Numbers:
        """Stories of one value are packed together, so that their rows hold little else."""
        return self._best(stretch, stretch.starts, stretch.ends)[0]

    def pooled(self, plan: Plan) -> Plan:
        """Return the plan with a pool for each value that has rows."""
        corpus, segments = self.corpus, plan.segments
        values, shares = np.zeros(len(segments), np.int64), np.zeros(len(segments))
        order = segments["start"].argsort(kind="stable")
        bounds = segments["start"][order].searchsorted(corpus.first_token)
        for shard in range(len(corpus.shards)):
            stretch, these = Stretch(corpus, [shard]), order[bounds[shard] : bounds[shard + 1]]
            if len(these):
                starts = segments["start"][these] - stretch.first_token
                ends = starts + segments["length"][these]
                values[these], shares[these] = self._best(stretch, starts, ends)
            corpus.unmap(shard)
        firsts = plan.row_starts[:-1]
        owners = np.arange(len(firsts)).repeat(np.diff(plan.row_starts))
        pools = _best_values(owners, values, shares, len(firsts))[0]

        # A remote dataset's blocks must stay within a shard.
        shards = corpus.first_token.searchsorted(segments["start"][firsts], side="right")
        keys = pools * (len(corpus.shards) + 1) + shards * corpus.by_shard
        rows = keys.argsort(kind="stable")
        _, first_rows, counts = np.unique(keys[rows], return_index=True, return_counts=True)
        blocks = np.empty(len(counts), BLOCK)
        blocks["pool"], blocks["first_row"] = pools[rows[first_rows]], first_rows
        blocks["rows"] = counts
        row_tokens = np.add.reduceat(segments["length"], firsts)
        blocks["tokens"] = np.maximum(1, np.add.reduceat(row_tokens[rows], first_rows))
        return plan._replace(blocks=blocks, pooled_rows=rows)

    def _runs(self, stretch: Stretch) -> tuple[Numbers, Numbers]:
        """Return where the value changes or a story starts, and the value from there on."""
        positions = stretch.find(self.value_of > 0)
        values, stories = self.value_of[stretch.tokens[positions]], stretch.stories_at(positions)
        in_brief = positions < stretch.texts[stories]
        openings = np.full(len(stretch.starts), self.opening)
        if self.kind in self.corpus.whole_story_kinds:  # and not a control that a cast names
            openings[stories[in_brief]] = values[in_brief]
        starts = np.append(stretch.starts, positions[~in_brief])
        order = starts.argsort(kind="stable")
        return starts[order], np.append(openings, values[~in_brief])[order]

    def _best(
        self, stretch: Stretch, starts: Numbers, ends: Numbers
    ) -> tuple[Numbers, NDArray[np.float64]]:
        """Return the value of each of some ordered spans, and the share of it that they hold."""
        run_starts, run_values = self._runs(stretch)
        edges = np.sort(np.concatenate([run_starts, starts, ends]), kind="stable")
        edges, lengths = edges[:-1], np.diff(edges)
        owners = starts.searchsorted(edges, side="right") - 1
        inside = (owners >= 0) & (edges < ends[owners]) & (lengths > 0)
        values = run_values[run_starts.searchsorted(edges[inside], side="right") - 1]
        shares = lengths[inside] / self.totals[values]
        # The few tokens before a story's first control do not make it a story without a value.
        shares[values == NO_VALUE] = lengths[inside][values == NO_VALUE] / self.totals.sum()
        return _best_values(owners[inside], values, shares, len(starts))


def _best_values(
    owners: Numbers, values: Numbers, shares: NDArray[np.float64], count: int
) -> tuple[Numbers, NDArray[np.float64]]:
    """Add up shares by owner and value, and return each owner's largest with its value."""
    width = values.max(initial=0) + 1
    pairs, numbers = np.unique(owners * width + values, return_inverse=True)
    sums = np.bincount(numbers, shares)
    owners, values = np.divmod(pairs, width)
    best, largest = np.zeros(count, np.int64), np.zeros(count)
    np.maximum.at(largest, owners, sums)
    is_best = sums == largest[owners]
    np.maximum.at(best, owners[is_best], values[is_best])
    return best, largest


def warn_of_repeats(corpus: Corpus, kind: str, pool: int, repeats: float) -> None:
    if repeats >= _OFTEN:
        value = list(corpus.controls[kind])[pool - 1]
        logging.getLogger("storytok").warning(
            f"balance={kind!r} repeats the rows with {value} {repeats:,.0f} times an epoch. "
            "For fewer repeats, add temperature=2."
        )
