"""Making the plan, in one walk over the shards."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.loading.bins import pack
from storytok.loading.chapters import previous_chapters
from storytok.loading.corpus import Corpus
from storytok.loading.fitting import in_rows
from storytok.loading.gaps import full_rows
from storytok.loading.hiding import cast_threshold
from storytok.loading.options import RowOptions
from storytok.loading.parts import Cutter
from storytok.loading.plan import BLOCK, Numbers, Openings, Plan
from storytok.loading.selection import Selection
from storytok.loading.stream import stream_segments
from storytok.loading.stretch import Stretch

Segments = NDArray[np.void]

_BLOCK_SEGMENTS = 2**22  # enough to fill rows well, few enough to sort quickly
_STRETCH_TOKENS = 2**25  # smaller shards are joined, since each stretch ends in a padded row


class _Block(NamedTuple):
    segments: Segments
    row_sizes: Numbers  # in segments

    @staticmethod
    def of(segments: Segments, rows: Numbers, least_rows: int = 0) -> "_Block":
        return _Block(
            segments.take(rows.argsort(kind="stable")), np.bincount(rows, minlength=least_rows)
        )


def plan_settings(corpus: Corpus, options: RowOptions) -> tuple[object, ...]:
    """Return everything that `make_plan` depends on."""
    packed = options.seq_len, options.packing, options.whole_stories, options.context
    pooled = options.mix, options.balance, options.languages, sorted(options.tags.items())
    casts = cast_threshold(corpus, options)
    chapters = corpus.names_fingerprint if options.context else None
    return corpus.fingerprint, corpus.by_shard, *packed, *pooled, chapters, casts


def make_plan(corpus: Corpus, options: RowOptions) -> Plan:
    planner = _Planner(corpus, options)
    for stretch in planner.stretches():
        planner.add(stretch, {})
    plan = planner.finish()
    balance = planner.selection.balance
    return balance.pooled(plan) if balance else plan


def plan_shard(corpus: Corpus, options: RowOptions, shard: int, row_counts: dict[int, int]) -> Plan:
    """Return the plan of one shard of a remote dataset, with so many rows for each pool."""
    planner = _Planner(corpus, options)
    planner.add(Stretch(corpus, [shard]), row_counts)
    return planner.plan()


class _Planner:
    def __init__(self, corpus: Corpus, options: RowOptions) -> None:
        self.corpus, self.options = corpus, options
        self.fills_rows = options.packing == "stories" and not options.whole_stories
        self.openings = Openings(len(corpus.controls), corpus.dtype)
        self.selection = Selection(corpus, options)
        self.previous = previous_chapters(corpus, range(len(corpus.shards)), options.context)
        # By pool. Segments wait with their sizes, or in a stream with their rows.
        self.waiting: dict[int, list[tuple[Segments, Numbers]]] = defaultdict(list)
        self.amounts: dict[int, int] = defaultdict(int)  # of segments, or of a stream's tokens
        self.blocks: dict[int, list[_Block]] = defaultdict(list)

    def add(self, stretch: Stretch, row_counts: dict[int, int]) -> None:
        for pool, chosen in self.selection.by_pool(stretch).items():
            self._add(pool, stretch, chosen, row_counts.get(pool))
        for shard in stretch.shards:
            self.corpus.unmap(shard)

    def finish(self) -> Plan:
        for pool in list(self.waiting):
            self._close_block(pool)
        self.selection.check_pools(self.blocks)
        return self.plan()

    def stretches(self) -> Iterator[Stretch]:
        corpus, first = self.corpus, 0
        most = _STRETCH_TOKENS if self.fills_rows and not corpus.by_shard else 0
        while first < len(corpus.shards):
            fitting = corpus.first_token.searchsorted(corpus.first_token[first] + most, "right")
            stop = max(first + 1, int(fitting) - 1)
            yield Stretch(corpus, range(first, stop))
            first = stop

    def _add(self, pool: int, stretch: Stretch, chosen: Numbers, row_count: int | None) -> None:
        options, is_full = self.options, self.corpus.by_shard
        if options.packing == "stream":  # its block ends in a padded row, so only where it must
            segments, rows, self.amounts[pool] = stream_segments(
                stretch, chosen, self.amounts[pool], options.seq_len, self.openings
            )
            self.waiting[pool].append((segments, rows))
        else:
            cutter = Cutter(stretch, chosen, options, self.openings, self.previous)
            if self.fills_rows:
                packed = full_rows(cutter, cast_threshold(self.corpus, options), row_count)
                parts, rows = in_rows(cutter, packed, row_count) if row_count else packed
                self.blocks[pool].append(_Block.of(cutter.segments(parts), rows, row_count or 0))
                return
            parts = cutter.cut(options.seq_len)
            self.waiting[pool].append((cutter.segments(parts), parts["size"].copy()))
            self.amounts[pool] += len(parts)
            is_full |= self.amounts[pool] >= _BLOCK_SEGMENTS
        if is_full:
            self._close_block(pool, row_count or 0)

    def _close_block(self, pool: int, least_rows: int = 0) -> None:
        segments, rows = map(np.concatenate, zip(*self.waiting.pop(pool), strict=True))
        del self.amounts[pool]
        if self.options.packing == "padded":
            rows = np.arange(len(segments))
        elif self.options.packing == "stories":
            rows = pack(rows, self.options.seq_len)
        self.blocks[pool].append(_Block.of(segments, rows, least_rows))

    def plan(self) -> Plan:
        blocks = [(pool, block) for pool in sorted(self.blocks) for block in self.blocks[pool]]
        table = np.empty(len(blocks), BLOCK)
        table["pool"] = [pool for pool, _ in blocks]
        table["rows"] = [len(block.row_sizes) for _, block in blocks]
        table["first_row"] = table["rows"].cumsum() - table["rows"]
        table["tokens"] = [block.segments["length"].sum() for _, block in blocks]
        segments, row_sizes = zip(*(block for _, block in blocks), strict=True)
        return self.openings.plan(segments, row_sizes, table)
