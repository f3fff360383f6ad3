"""Making the plan, in one walk over the shards."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.errors import StorytokError
from storytok.loading.balance import Balance
from storytok.loading.bins import pack
from storytok.loading.chapters import previous_chapters
from storytok.loading.corpus import Corpus
from storytok.loading.gaps import full_rows
from storytok.loading.hiding import cast_threshold
from storytok.loading.options import RowOptions, check_known
from storytok.loading.parts import Cutter
from storytok.loading.plan import BLOCK, Openings, Plan
from storytok.loading.stream import stream_segments
from storytok.loading.stretch import Stretch
from storytok.paths import redacted

Numbers = NDArray[np.int64]
Segments = NDArray[np.void]

_BLOCK_SEGMENTS = 2**22  # enough to fill rows well, few enough to sort quickly
_STRETCH_TOKENS = 2**25  # smaller shards are joined, since each stretch ends in a padded row


class _Block(NamedTuple):
    segments: Segments
    row_sizes: Numbers  # in segments

    @staticmethod
    def of(segments: Segments, rows: Numbers) -> "_Block":
        return _Block(segments.take(rows.argsort(kind="stable")), np.bincount(rows))


def plan_settings(corpus: Corpus, options: RowOptions) -> tuple[object, ...]:
    """Return everything that `make_plan` depends on."""
    packed = options.seq_len, options.packing, options.whole_stories, options.context
    pooled = options.mix, options.balance, options.languages, sorted(options.tags.items())
    casts = cast_threshold(corpus, options)
    chapters = corpus.names_fingerprint if options.context else None
    return corpus.fingerprint, corpus.by_shard, *packed, *pooled, chapters, casts


def make_plan(corpus: Corpus, options: RowOptions) -> Plan:
    _check_selection(corpus, options)
    return _Planner(corpus, options).run()


class _Planner:
    def __init__(self, corpus: Corpus, options: RowOptions) -> None:
        self.corpus, self.options = corpus, options
        self.fills_rows = options.packing == "stories" and not options.whole_stories
        self.openings = Openings(len(corpus.controls), corpus.dtype)
        self.balance = Balance(corpus, options.balance) if options.balance else None
        self.previous = previous_chapters(corpus, range(len(corpus.shards)), options.context)
        # By pool. Segments wait with their sizes, or in a stream with their rows.
        self.waiting: dict[int, list[tuple[Segments, Numbers]]] = defaultdict(list)
        self.amounts: dict[int, int] = defaultdict(int)  # of segments, or of a stream's tokens
        self.blocks: dict[int, list[_Block]] = defaultdict(list)

    def run(self) -> Plan:
        for stretch in self._stretches():
            pools = self._pools(stretch)
            for pool in np.flatnonzero(np.bincount(pools + 1)[1:]).tolist():
                self._add(pool, stretch, np.flatnonzero(pools == pool))
            for shard in stretch.shards:
                self.corpus.unmap(shard)
        for pool in list(self.waiting):
            self._close_block(pool)
        self._check_pools()
        return self.balance.pooled(self._plan()) if self.balance else self._plan()

    def _stretches(self) -> Iterator[Stretch]:
        corpus, first = self.corpus, 0
        most = _STRETCH_TOKENS if self.fills_rows and not corpus.by_shard else 0
        while first < len(corpus.shards):
            fitting = corpus.first_token.searchsorted(corpus.first_token[first] + most, "right")
            stop = max(first + 1, int(fitting) - 1)
            yield Stretch(corpus, range(first, stop))
            first = stop

    def _add(self, pool: int, stretch: Stretch, chosen: Numbers) -> None:
        options, is_full = self.options, self.corpus.by_shard
        if options.packing == "stream":  # its block ends in a padded row, so only where it must
            offset = self.amounts[pool]
            self.waiting[pool].append(
                stream_segments(stretch, chosen, offset, options.seq_len, self.openings)
            )
            self.amounts[pool] += int((stretch.ends - stretch.starts)[chosen].sum())
        else:
            cutter = Cutter(stretch, chosen, options, self.openings, self.previous)
            if self.fills_rows:
                parts, rows = full_rows(cutter, cast_threshold(self.corpus, options))
                self.blocks[pool].append(_Block.of(cutter.segments(parts), rows))
                return
            parts = cutter.cut(options.seq_len)
            self.waiting[pool].append((cutter.segments(parts), parts["size"].copy()))
            self.amounts[pool] += len(parts)
            is_full |= self.amounts[pool] >= _BLOCK_SEGMENTS
        if is_full:
            self._close_block(pool)

    def _close_block(self, pool: int) -> None:
        segments, rows = map(np.concatenate, zip(*self.waiting.pop(pool), strict=True))
        del self.amounts[pool]
        if self.options.packing == "padded":
            rows = np.arange(len(segments))
        elif self.options.packing == "stories":
            rows = pack(rows, self.options.seq_len)
        self.blocks[pool].append(_Block.of(segments, rows))

    def _plan(self) -> Plan:
        blocks = [(pool, block) for pool in sorted(self.blocks) for block in self.blocks[pool]]
        table = np.empty(len(blocks), BLOCK)
        table["pool"] = [pool for pool, _ in blocks]
        table["rows"] = [len(block.row_sizes) for _, block in blocks]
        table["first_row"] = table["rows"].cumsum() - table["rows"]
        table["tokens"] = [block.segments["length"].sum() for _, block in blocks]
        return Plan(
            segments=np.concatenate([block.segments for _, block in blocks]),
            row_starts=np.concatenate([[0], *(block.row_sizes for _, block in blocks)]).cumsum(),
            restated=np.ascontiguousarray(np.concatenate(self.openings.restated)),
            blocks=table,
            openings=np.concatenate(self.openings.lines),
            briefs=np.concatenate(self.openings.briefs),
            pooled_rows=np.empty(0, np.int64),
        )

    def _pools(self, stretch: Stretch) -> Numbers:
        """Return each story's pool, or -1 if it is not selected."""
        corpus, options, selected = self.corpus, self.options, self._languages()
        numbers = [selected.index(lang) if lang in selected else -1 for lang in corpus.languages]
        languages: Numbers = np.array(numbers)[stretch.languages]
        if self.balance:
            pools = self.balance.story_values(stretch)
        elif options.mix:
            pools = languages if options.mix == "languages" else stretch.datasets
        else:
            pools = np.zeros_like(languages)
        pools = np.where(languages < 0, -1, pools)
        for kind, values in options.tags.items():
            if (pools >= 0).any():
                wanted = np.zeros(corpus.vocab_size, bool)
                wanted[[corpus.controls[kind][value] for value in values]] = True
                holding = np.zeros(len(pools), bool)
                holding[stretch.stories_at(stretch.find(wanted))] = True
                pools[~holding] = -1
        return pools

    def _languages(self) -> list[str]:
        return self.corpus.languages if self.options.languages is None else self.options.languages

    def _check_pools(self) -> None:
        """Refuse a selection that leaves nothing, or nothing of what has a weight."""
        options = self.options
        asked = {"languages": options.languages, "tags": options.tags or None}
        selection = " and ".join(f"{name}={v}" for name, v in asked.items() if v is not None)
        if not self.blocks:
            raise StorytokError(f"No story in {self.corpus.name} has {selection}. Select more.")
        folders = [redacted(dataset.folder) for dataset in self.corpus.datasets]
        names = self._languages() if options.mix == "languages" else folders
        for pool in range(len(options.weights or ())):
            if pool not in self.blocks:
                raise StorytokError(
                    f"{names[pool]} has a weight, but no stories with {selection} in "
                    f"{self.corpus.name}. Leave it out of the mixture."
                )


def _check_selection(corpus: Corpus, options: RowOptions) -> None:
    for lang in options.languages or ():
        check_known("story with the language", lang, corpus.languages)
    for kind, values in options.tags.items():
        check_known("kind of control", kind, corpus.controls)
        for value in values:
            check_known(f"{kind} control", value, corpus.controls[kind])
    if options.balance:
        check_known("kind of control", options.balance, corpus.controls)
