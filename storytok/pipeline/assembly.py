"""Copying the chosen stories from parts into shards."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from storytok.pipeline.parts import Part
from storytok.pipeline.work import Work, digest
from storytok.shards.index import INDEX, Names
from storytok.shards.manifest import File, LanguageCounts, Shard
from storytok.shards.writer import write_file, write_index


class Portion(msgspec.Struct):
    """The stories that one part gives to one shard."""

    part: str
    lines_before: int
    stories: bytes  # int32 positions in the part


class ShardPlan(msgspec.Struct):
    shard: Shard
    portions: list[Portion]


class Written(msgspec.Struct):
    plan: str  # a digest
    files: dict[str, File]
    languages: dict[str, LanguageCounts]


@dataclass(frozen=True)
class Parts:
    """All parts of a build, in input order, with their stories numbered through."""

    names: list[str]
    lines_before: list[int]
    first_story: NDArray[np.int64]  # one more than there are parts
    lengths: NDArray[np.int64]  # of every story

    def plan(
        self, stories: NDArray[np.intp], split: str, first_number: int, shard_tokens: int
    ) -> Iterator[ShardPlan]:
        """Deal stories into shards of at most `shard_tokens`; a longer story stands alone."""
        ends = np.cumsum(np.concatenate([[0], self.lengths[stories]]))
        start, number = 0, first_number
        while start < len(stories):
            stop = max(start + 1, int(ends.searchsorted(ends[start] + shard_tokens, "right")) - 1)
            shard = Shard(f"{split}/{number:05d}", stop - start, int(ends[stop] - ends[start]))
            yield ShardPlan(shard, list(self._portions(stories[start:stop])))
            start, number = stop, number + 1

    def _portions(self, stories: NDArray[np.intp]) -> Iterator[Portion]:
        parts, starts = np.unique(self.first_story.searchsorted(stories, "right") - 1, True)
        for part, chosen in zip(parts, np.split(stories, starts[1:]), strict=True):
            positions = (chosen - self.first_story[part]).astype("<i4")
            yield Portion(self.names[part], self.lines_before[part], positions.tobytes())


@dataclass(frozen=True)
class ShardMaker:
    work: Work
    folder: Path
    dtype: str
    languages: list[str]  # in the manifest's order

    def __call__(self, plan: ShardPlan) -> Written:
        # Named for the shard and not for the plan, since another plan writes over the same files.
        record = plan.shard.name.replace("/", "-") + ".shard"
        key = digest(plan, self.languages, str(self.folder))
        written = self.work.find(record, Written)
        if written is None or written.plan != key or not self._are_present(written.files):
            self.work.check_lock()
            (self.work.folder / record).unlink(missing_ok=True)
            written = self._write(plan, key)
            self.work.write(record, written)
        return written

    def _are_present(self, files: dict[str, File]) -> bool:
        return not any(file.fault(self.folder / name) for name, file in files.items())

    def _write(self, plan: ShardPlan, key: str) -> Written:
        contents, name = _Contents(self.languages), plan.shard.name

        def tokens() -> Iterator[NDArray[Any]]:
            for portion in plan.portions:
                part = self.work.read(portion.part, Part)
                ids = np.frombuffer(part.ids, self.dtype)
                for start, stop in _runs(contents.add(part, portion)):
                    yield ids[start:stop]

        files = {f"{name}.bin": write_file(self.folder / f"{name}.bin", tokens())}
        files |= write_index(self.folder, name, *contents.index())
        return Written(key, files, contents.counts)


def _runs(rows: NDArray[np.void]) -> Iterator[tuple[int, int]]:
    """Join neighbouring stories into ranges of tokens."""
    starts, stops = rows["start"], rows["start"] + rows["length"]
    gaps = np.flatnonzero(starts[1:] != stops[:-1])
    return zip(starts[np.r_[0, gaps + 1]].tolist(), stops[np.r_[gaps, -1]].tolist(), strict=True)


class _Contents:
    """The index, names and counts of a shard as it fills."""

    def __init__(self, languages: list[str]) -> None:
        self.languages = {lang: number for number, lang in enumerate(languages)}
        self.sources: dict[str, int] = {}
        self.rows: list[NDArray[np.void]] = []
        self.names = Names([], [], [], [])
        self.counts: dict[str, LanguageCounts] = {}

    def add(self, part: Part, portion: Portion) -> NDArray[np.void]:
        """Take in a portion's stories, and return their rows, which still point into the part."""
        chosen = np.frombuffer(portion.stories, "<i4")
        index = np.frombuffer(part.index, INDEX)
        self._count(part, index, chosen)
        rows: NDArray[np.void] = index[chosen]
        rows["line"] += portion.lines_before
        rows["lang"] = np.array([self.languages[lang] for lang in part.languages])[rows["lang"]]
        used, source_of_row = np.unique(rows["source"], return_inverse=True)
        numbers = [self.sources.setdefault(part.names.sources[n], len(self.sources)) for n in used]
        rows["source"] = np.array(numbers)[source_of_row]
        self.rows.append(rows)
        positions = chosen.tolist()
        for column in ("id", "work", "part"):
            values = getattr(part.names, column)
            getattr(self.names, column).extend([values[position] for position in positions])
        return rows

    def index(self) -> tuple[NDArray[np.void], Names]:
        index = np.concatenate(self.rows)
        index["start"] = np.cumsum(index["length"]) - index["length"]
        return index, msgspec.structs.replace(self.names, sources=list(self.sources))

    def _count(self, part: Part, index: NDArray[np.void], chosen: NDArray[np.int32]) -> None:
        characters, tags = np.array(part.characters), np.array(part.tags, np.intp)
        for number, lang in enumerate(part.languages):
            mask = np.zeros(len(index), bool)
            mask[chosen] = index["lang"][chosen] == number
            counts = LanguageCounts(
                int(mask.sum()), int(characters[mask].sum()), int(index["length"][mask].sum())
            )
            tallies = np.bincount(tags[mask.repeat(part.tag_counts)]).tolist()
            for (kind, value, from_user), tally in zip(part.tag_keys, tallies, strict=False):
                if tally:
                    by_kind = counts.user_tags if from_user else counts.automatic_tags
                    by_kind.setdefault(kind, {})[value] = tally
            self.counts.setdefault(lang, LanguageCounts()).add(counts)
