"""Making the plan, in one walk over the shards."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.errors import StorytokError
from storytok.loading.bins import pack
from storytok.loading.corpus import Corpus
from storytok.loading.cuts import Alphabet, cut_stories
from storytok.loading.options import RowOptions, check_known
from storytok.loading.plan import BLOCK, MID_STORY, NEXT_STORY, SEGMENT, STORY_START, Plan
from storytok.paths import redacted

Segments = NDArray[np.void]

_BLOCK_SEGMENTS = 2**22  # enough to fill rows well, few enough to sort quickly
_SCAN_TOKENS = 2**22


class _Block(NamedTuple):
    segments: Segments
    row_sizes: NDArray[np.int64]  # in segments


def plan_settings(corpus: Corpus, options: RowOptions) -> tuple[object, ...]:
    """Return everything that `make_plan` depends on."""
    packed = options.seq_len, options.packing, options.mix, corpus.by_shard
    return corpus.fingerprint, *packed, options.languages, sorted(options.tags.items())


def make_plan(corpus: Corpus, options: RowOptions) -> Plan:
    _check_selection(corpus, options)
    planner = _Planner(corpus, options)
    for shard in range(len(corpus.shards)):
        planner.add_shard(shard)
        corpus.unmap(shard)
    return planner.finish()


class _Planner:
    def __init__(self, corpus: Corpus, options: RowOptions) -> None:
        self.corpus, self.options = corpus, options
        self.alphabet = Alphabet.of(corpus.datasets[0].tokenizer.piece_bytes)
        self.waiting: dict[int, list[Segments]] = defaultdict(list)  # by pool
        self.waiting_count: dict[int, int] = defaultdict(int)
        self.blocks: dict[int, list[_Block]] = defaultdict(list)
        self.restated = [np.empty((0, len(corpus.controls)), np.int32)]
        self.restated_count = 0
        self.restated_sizes: dict[int, list[NDArray[np.int64]]] = defaultdict(list)

    def add_shard(self, shard: int) -> None:
        index = self.corpus.index(shard)
        pools = self._pools(shard, index)
        for pool in np.flatnonzero(np.bincount(pools + 1)[1:]).tolist():
            stories = np.flatnonzero(pools == pool)
            segments = np.empty(len(stories), SEGMENT)
            segments["start"] = index["start"][stories]
            segments["length"] = index["length"][stories]
            segments["story"] = stories
            segments["opening"] = STORY_START
            if self.options.packing != "stream":
                segments, opening_sizes = self._cut(shard, segments)
                self.restated_sizes[pool].append(opening_sizes)
            segments["start"] += self.corpus.first_token[shard]
            segments["story"] += self.corpus.first_story[shard].astype(np.uint32)
            self.waiting[pool].append(segments)
            self.waiting_count[pool] += len(segments)
            # A stream's block ends in a padded row, so it ends only where it must.
            full = self.waiting_count[pool] >= _BLOCK_SEGMENTS and self.options.packing != "stream"
            if full or self.corpus.by_shard:
                self._close_block(pool)

    def finish(self) -> Plan:
        for pool in list(self.waiting):
            self._close_block(pool)
        self._check_pools()
        blocks = [(pool, block) for pool in sorted(self.blocks) for block in self.blocks[pool]]
        table = np.empty(len(blocks), BLOCK)
        table["pool"] = [pool for pool, _ in blocks]
        table["rows"] = [len(block.row_sizes) for _, block in blocks]
        table["first_row"] = table["rows"].cumsum() - table["rows"]
        table["tokens"] = [block.segments["length"].sum() for _, block in blocks]
        return Plan(
            segments=np.concatenate([block.segments for _, block in blocks]),
            row_starts=np.concatenate([[0], *(block.row_sizes for _, block in blocks)]).cumsum(),
            restated=np.concatenate(self.restated),
            blocks=table,
        )

    def _pools(self, shard: int, index: NDArray[np.void]) -> NDArray[np.int64]:
        """Return each story's pool, or -1 if it is not selected."""
        position = self.corpus.shards[shard][0]
        selected = self._languages()
        by_language = [
            {"languages": selected.index(lang), "datasets": position, None: 0}[self.options.mix]
            if lang in selected
            else -1
            for lang in self.corpus.datasets[position].languages
        ]
        pools: NDArray[np.int64] = np.array(by_language)[index["lang"]]
        for kind, values in self.options.tags.items():
            if (pools >= 0).any():
                ids = [self.corpus.controls[kind][value] for value in values]
                pools[~_holding(ids, self.corpus.tokens(shard), index["start"])] = -1
        return pools

    def _languages(self) -> list[str]:
        return self.corpus.languages if self.options.languages is None else self.options.languages

    def _cut(self, shard: int, stories: Segments) -> tuple[Segments, NDArray[np.int64]]:
        """Return the stories with the long ones in parts, and the tokens restated before each."""
        seq_len, kinds = self.options.seq_len, len(self.corpus.controls)
        long = np.flatnonzero(stories["length"] > seq_len)
        if not len(long):
            return stories, np.zeros(len(stories), np.int64)
        flat, stuck = cut_stories(
            self.corpus.tokens(shard),
            stories["start"][long],
            stories["length"][long],
            seq_len,
            self.corpus.kind_of,
            kinds,
            self.alphabet,
        )
        if stuck >= 0:
            raise self._too_short(shard, int(stories["story"][long[stuck]]))
        cuts = np.array(flat).reshape(-1, 2 + kinds)
        owners, positions, restated = long[cuts[:, 0]], cuts[:, 1], cuts[:, 2:]
        parts = stories.repeat(1 + np.bincount(owners, minlength=len(stories)))
        continued = owners + np.arange(1, len(cuts) + 1)
        ends = parts["start"] + parts["length"]
        parts["start"][continued] = ends[continued - 1] = positions
        parts["length"] = ends - parts["start"]
        parts["opening"][continued] = self.restated_count + np.arange(len(cuts))
        self.restated.append(restated.astype(np.int32))
        self.restated_count += len(cuts)
        opening_sizes = np.zeros(len(parts), np.int64)
        opening_sizes[continued] = 1 + (restated >= 0).sum(axis=1)
        return parts, opening_sizes

    def _close_block(self, pool: int) -> None:
        segments, seq_len = np.concatenate(self.waiting.pop(pool)), self.options.seq_len
        del self.waiting_count[pool]
        opening_sizes = self.restated_sizes.pop(pool, [])
        if self.options.packing == "stream":
            block = _stream(segments, seq_len)
        elif self.options.packing == "padded":
            block = _Block(segments, np.ones(len(segments), np.int64))
        else:
            rows = pack(segments["length"] + np.concatenate(opening_sizes), seq_len)
            block = _Block(segments.take(rows.argsort(kind="stable")), np.bincount(rows))
        self.blocks[pool].append(block)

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

    def _too_short(self, shard: int, story: int) -> StorytokError:
        position, number = self.corpus.shards[shard]
        dataset = self.corpus.datasets[position]
        origin = dataset.origin(int(dataset.first_story[number]) + story)
        return StorytokError(
            f"seq_len={self.options.seq_len} is too small for the story at {origin.source}:"
            f"{origin.line}: a row must hold CONT, the restated controls and a whole character "
            f"with its own controls. Raise seq_len; {2 * len(self.corpus.controls) + 8} is "
            "usually enough."
        )


def _check_selection(corpus: Corpus, options: RowOptions) -> None:
    for lang in options.languages or ():
        check_known("story with the language", lang, corpus.languages)
    for kind, values in options.tags.items():
        check_known("kind of control", kind, corpus.controls)
        for value in values:
            check_known(f"{kind} control", value, corpus.controls[kind])


def _holding(ids: list[int], tokens: NDArray[Any], starts: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Return which stories hold one of `ids`."""
    holding, starts = np.zeros(len(starts), bool), np.ascontiguousarray(starts)
    for first in range(0, len(tokens), _SCAN_TOKENS):
        found = first + np.flatnonzero(np.isin(tokens[first : first + _SCAN_TOKENS], ids))
        holding[starts.searchsorted(found, side="right") - 1] = True
    return holding


def _stream(stories: Segments, seq_len: int) -> _Block:
    """Lay stories end to end. Each row but the first leaves room for the token before it.

    Stories of 5 and 4 tokens in rows of 4 part at 4, 5 and 7: rows [0:4], [4:5][5:7] and [7:9].
    """
    ends = stories["length"].cumsum()
    begins = ends - stories["length"]
    row_begins = np.append(0, np.arange(seq_len, ends[-1], seq_len - 1))
    owners = ends.searchsorted(row_begins, side="right")
    inside = row_begins != begins[owners]
    owners, cuts = owners[inside], row_begins[inside]
    copies = 1 + np.bincount(owners, minlength=len(stories))
    parts, part_begins = stories.repeat(copies), begins.repeat(copies)
    continued = owners + np.arange(1, len(cuts) + 1)
    parts["start"][continued] += cuts - begins[owners]
    part_begins[continued] = cuts
    parts["length"] = np.diff(part_begins, append=ends[-1])
    parts["opening"][1:] = NEXT_STORY
    parts["opening"][continued] = MID_STORY
    return _Block(parts, np.diff(part_begins.searchsorted(row_begins), append=len(parts)))
