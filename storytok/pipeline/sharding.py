"""Copying the kept stories from their partitions into shards."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from storytok.pipeline.encoding import StoredIds
from storytok.pipeline.partitions import Partition
from storytok.pipeline.progress import tracked
from storytok.pipeline.shuffle import Rows, Shuffle, table
from storytok.pipeline.store import Store, digest
from storytok.shards.index import INDEX, Names
from storytok.shards.manifest import SPLITS, File, LanguageCounts, Manifest, Shard
from storytok.shards.writer import ShardWriter, writing_shard
from storytok.story import USER


class _Portion(msgspec.Struct):
    """The stories that one partition gives to one shard."""

    partition: Partition
    stories: bytes  # int32 positions in the partition


class _Plan(msgspec.Struct):
    split: str
    number: int
    stories: int = 0
    tokens: int = 0
    portions: list[_Portion] = []

    @property
    def shard(self) -> Shard:
        return Shard(f"{self.split}/{self.number:05d}", self.stories, self.tokens)


class _Written(msgspec.Struct):
    plan: str  # a digest
    shard: Shard
    files: dict[str, File]
    languages: dict[str, LanguageCounts]


def write_shards(shuffle: Shuffle, manifest: Manifest, folder: Path, shard_tokens: int) -> None:
    """Write the new stories, and enter them in the manifest."""
    counts = {split: len(manifest.splits.get(split, ())) for split in SPLITS}
    maker = _ShardMaker(shuffle.store, folder, manifest.dtype, list(manifest.languages))
    results = shuffle.executor.map(maker, _plans(shuffle, counts, shard_tokens))
    total = sum(partition.count for partition in shuffle.partitions)
    shards = tracked("Writing", ((one.shard.stories, one) for one in results), lambda: total)
    for written in sorted(shards, key=lambda one: SPLITS.index(one.shard.split)):
        manifest.splits.setdefault(written.shard.split, []).append(written.shard)
        manifest.files |= written.files
        manifest.ledger.written += written.shard.stories
        for lang, more in written.languages.items():
            manifest.languages[lang].add(more)


def _plans(shuffle: Shuffle, counts: dict[str, int], shard_tokens: int) -> Iterator[_Plan]:
    """Deal stories into shards of at most `shard_tokens`; a longer story stands alone."""
    filling = [_Plan(split, counts[split]) for split in SPLITS]
    for block in shuffle.blocks:
        columns = np.stack([block.lengths(shuffle.store), block.splits(shuffle.store)], axis=1)
        for partition, rows in block.by_partition(columns):
            if partition.first_story < shuffle.first_new:
                continue
            for split, plan in enumerate(filling):
                stories = np.flatnonzero(rows[:, 1] == split).astype("<i4")
                ends, start = np.cumsum(np.r_[0, rows[stories, 0]]), 0
                while start < len(stories):
                    limit = ends[start] + shard_tokens - plan.tokens
                    fits = int(ends.searchsorted(limit, "right")) - 1
                    stop = max(fits, start + (not plan.stories))
                    if stop > start:
                        plan.portions.append(_Portion(partition, stories[start:stop].tobytes()))
                        plan.stories += stop - start
                        plan.tokens += int(ends[stop] - ends[start])
                    if stop < len(stories):
                        yield plan
                        plan = filling[split] = _Plan(plan.split, plan.number + 1)
                    start = stop
    yield from (plan for plan in filling if plan.stories)


@dataclass(frozen=True)
class _ShardMaker:
    store: Store
    folder: Path
    dtype: str
    languages: list[str]  # in the manifest's order

    def __call__(self, plan: _Plan) -> _Written:
        # Named for the shard and not for the plan, since another plan writes over the same files.
        record = f"{plan.split}-{plan.number}.shard"
        key = digest(plan, self.languages, str(self.folder))
        written = self.store.find(record, _Written)
        if written is None or written.plan != key or not self._are_present(written.files):
            self.store.check_lock()
            (self.store.folder / record).unlink(missing_ok=True)
            counts: dict[str, LanguageCounts] = {}
            with writing_shard(self.folder, plan.shard) as writer:
                for portion in plan.portions:
                    self._copy(portion, writer, counts)
            written = _Written(key, plan.shard, writer.files, counts)
            self.store.write(record, written)
        return written

    def _are_present(self, files: dict[str, File]) -> bool:
        return not any(file.fault(self.folder / name) for name, file in files.items())

    def _copy(
        self, portion: _Portion, writer: ShardWriter, counts: dict[str, LanguageCounts]
    ) -> None:
        partition, chosen = portion.partition, np.frombuffer(portion.stories, "<i4")
        assert partition.tokens and partition.tokens.encoded
        rows, names = partition.read_rows(self.store), partition.read_names(self.store)
        lengths = self.store.array([partition.tokens.lengths], "<i8")
        encoded = self.store.read(partition.tokens.encoded, StoredIds)
        for number, lang in enumerate(partition.languages):
            mask = np.zeros(len(rows), bool)
            mask[chosen] = rows["lang"][chosen] == number
            more = _counts(mask, rows, lengths, encoded)
            counts.setdefault(lang, LanguageCounts()).add(more)
        rows, positions = rows[chosen], chosen.tolist()
        index = table(
            INDEX,
            start=(np.cumsum(lengths) - lengths)[chosen],
            length=lengths[chosen],
            line=rows["line"] + partition.lines_before,
            text_hash=rows["text_hash"],
            source=rows["source"],
            lang=np.array(list(map(self.languages.index, partition.languages)))[rows["lang"]],
        )
        columns = (
            [column[at] for at in positions] for column in (names.id, names.work, names.part)
        )
        writer.add(np.frombuffer(encoded.ids, self.dtype), index, Names(names.sources, *columns))


def _counts(
    mask: NDArray[np.bool_], rows: Rows, lengths: NDArray[np.int64], encoded: StoredIds
) -> LanguageCounts:
    counts = LanguageCounts(
        int(mask.sum()), int(rows["characters"][mask].sum()), int(lengths[mask].sum())
    )
    tags = np.frombuffer(encoded.tags, "<i4")[mask.repeat(np.frombuffer(encoded.tag_counts, "<i8"))]
    for (kind, value, source), tally in zip(encoded.tag_keys, np.bincount(tags), strict=False):
        if tally:
            by_kind = counts.user_tags if source == USER else counts.automatic_tags
            values = by_kind.setdefault(kind, {})
            values[value] = values.get(value, 0) + int(tally)
    return counts
