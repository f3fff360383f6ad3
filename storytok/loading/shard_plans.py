"""Planning a remote dataset shard by shard, as the batches reach each.

An epoch's length and order need only the number of rows in each shard. That is settled first, from
the indexes and one shard's tokens. A shard's plan is then made to have exactly so many rows.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from storytok.loading import planning
from storytok.loading.bins import pack
from storytok.loading.corpus import SHARDS_AT_A_TIME, Corpus
from storytok.loading.fitting import SHORTEST_ROW, rows_always_enough
from storytok.loading.options import RowOptions
from storytok.loading.parts import Cutter, shortest_cut
from storytok.loading.plan import BLOCK, SEGMENT, Numbers, Openings, Plan
from storytok.loading.plan_cache import load_plan
from storytok.loading.selection import Selection
from storytok.loading.stream import stream_rows
from storytok.loading.stretch import Stretch

_DOWNLOADS_AT_ONCE = 8
_GAPS, _GAP_TOKENS = 0.008, 10  # what a row is expected to leave: a share of it, and so many more
_PARTS_A_ROW = 1.25  # of long stories


def can_wait(corpus: Corpus, options: RowOptions) -> bool:
    """Whether the rows can be counted without reading every shard, and would not be anyway."""
    if not corpus.by_shard or options.tags or options.balance or options.context:
        return False
    if options.packing == "stream":
        return corpus.brief_ids is not None
    is_roomy = options.seq_len >= max(SHORTEST_ROW, 2 * len(corpus.controls) + 4)
    return options.packing == "stories" and not options.whole_stories and is_roomy


class ShardPlans:
    """`outline` is a plan with the blocks, and in place of segments the start of each's shard."""

    def __init__(self, corpus: Corpus, options: RowOptions) -> None:
        self._corpus, self._options = corpus, options
        self._settings = planning.plan_settings(corpus, options)
        make = partial(_outline, corpus, options)
        self.outline, self.digest = load_plan(corpus, (*self._settings, "outline"), make)
        self.shards = corpus.first_token.searchsorted(self.outline.segments["start"])  # by block
        self._most_kept = 2 * SHARDS_AT_A_TIME * len(np.unique(self.outline.blocks["pool"]))
        self._plans: dict[int, Plan] = {}  # by shard, oldest first
        self._joined: tuple[Plan, Numbers] = self.outline, np.full(len(self.shards), -1)

    def blocks_of(self, rows: Numbers) -> Numbers:
        return self.outline.blocks["first_row"].searchsorted(rows, side="right") - 1

    def covering(self, rows: Numbers) -> tuple[Plan, Numbers]:
        """Return a plan that has these rows, and their numbers in it."""
        blocks = self.blocks_of(rows)
        plan, first_rows = self._joined
        if first_rows[blocks].min() < 0:
            needed = dict.fromkeys(self.shards[blocks].tolist())
            kept = [shard for shard in self._plans if shard not in needed]
            shards = [*kept[max(0, len(kept) + len(needed) - self._most_kept) :], *needed]
            plans = self._plans = {s: self._plans.get(s) or self._plan(s) for s in shards}
            plan, first_rows = self._joined = self._join(plans)
        return plan, first_rows[blocks] + rows - self.outline.blocks["first_row"][blocks]

    def _plan(self, shard: int) -> Plan:
        blocks = self.outline.blocks[self.shards == shard]
        row_counts = dict(zip(blocks["pool"].tolist(), blocks["rows"].tolist(), strict=True))
        make = partial(planning.plan_shard, self._corpus, self._options, shard, row_counts)
        return load_plan(self._corpus, (*self._settings, shard), make)[0]

    def _join(self, plans: dict[int, Plan]) -> tuple[Plan, Numbers]:
        """Return shards' plans as one, and where each block starts in it, or -1."""
        openings = Openings(len(self._corpus.controls), self._corpus.dtype)
        first_rows, row_count = np.full(len(self.shards), -1), 0
        segments, row_sizes = [], []
        for shard, plan in plans.items():
            first_rows[self.shards == shard] = row_count + plan.blocks["first_row"]
            row_count += len(plan.row_starts) - 1
            lines, own = plan.openings.copy(), plan.segments.copy()
            lines["brief"] += openings.add_briefs(plan.briefs, len(plan.briefs))
            opened = own["opening"] >= 0
            own["opening"][opened] = openings.add(lines, plan.restated)[own["opening"][opened]]
            segments.append(own)
            row_sizes.append(np.diff(plan.row_starts))
        return openings.plan(segments, row_sizes, self.outline.blocks), first_rows


def _outline(corpus: Corpus, options: RowOptions) -> Plan:
    selection, found = Selection(corpus, options), []
    shards = range(len(corpus.shards))
    opening = 0.0 if options.packing == "stream" else _mean_opening(corpus, options)
    with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as pool:
        for shard in shards:
            if shard % _DOWNLOADS_AT_ONCE == 0:
                coming = shards[shard : shard + _DOWNLOADS_AT_ONCE]
                list(pool.map(partial(corpus.fetch, suffix=".npy"), coming))
            stretch = Stretch(corpus, [shard])
            for number, chosen in selection.by_pool(stretch).items():
                lengths = (stretch.ends - stretch.starts)[chosen]
                rows = _row_count(lengths, opening, len(corpus.controls), options)
                found.append((number, shard, rows, int(lengths.sum())))
            corpus.unmap(shard)
    selection.check_pools({number for number, *_ in found})
    blocks, segments = np.empty(len(found), BLOCK), np.zeros(len(found), SEGMENT)
    blocks["pool"], owners, blocks["rows"], blocks["tokens"] = np.array(sorted(found)).T
    blocks["first_row"] = blocks["rows"].cumsum() - blocks["rows"]
    segments["start"] = corpus.first_token[owners]
    return Openings(len(corpus.controls), corpus.dtype).plan([segments], [], blocks)


def _mean_opening(corpus: Corpus, options: RowOptions) -> float:
    """How many tokens the first shard's stories restate after a cut."""
    stretch = Stretch(corpus, [0])
    openings = Openings(len(corpus.controls), corpus.dtype)
    cutter = Cutter(stretch, np.arange(len(stretch.starts)), options, openings, {})
    parts = cutter.cut(options.seq_len)
    later = parts[parts["start"] > cutter.stories["text"][parts["story"]]]
    if len(later):
        return float((later["size"] - later["end"] + later["start"]).mean())
    return 4 + float(cutter.stories["brief_length"].mean()) / 2


def _row_count(lengths: Numbers, opening: float, kinds: int, options: RowOptions) -> int:
    seq_len, tokens = options.seq_len, int(lengths.sum())
    if options.packing == "stream":
        return int(stream_rows(np.array(tokens - 1), seq_len)) + 1
    long, fitting = lengths[lengths > seq_len], lengths[lengths <= seq_len]
    uncut = fitting[fitting <= shortest_cut(seq_len)]
    room = seq_len * (1 - _GAPS) - _GAP_TOKENS
    long_rows = long.sum() * (1 + _PARTS_A_ROW * opening / seq_len) / room
    whole_rows = _packed_rows(fitting, seq_len)
    cut_rows = (fitting.sum() + opening * (len(fitting) - len(uncut)) / 2) / room
    rows = max(
        math.ceil(long_rows + min(whole_rows, cut_rows)),
        _packed_rows(uncut, seq_len),
        rows_always_enough(tokens, kinds, seq_len),
    )
    return rows if len(long) else min(rows, whole_rows)


def _packed_rows(lengths: Numbers, seq_len: int) -> int:
    return int(pack(lengths, seq_len).max(initial=-1)) + 1
