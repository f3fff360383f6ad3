"""A task's records in memory: the stories with their places, and an account of all else."""

from collections import Counter
from collections.abc import Mapping
from itertools import compress
from operator import attrgetter
from typing import Any

import msgspec

from storytok.cleaning import Cleaner
from storytok.config import ReadOptions
from storytok.pipeline.partitions import RemovalRecord
from storytok.shards.manifest import Ledger
from storytok.sources import read_chunk
from storytok.sources.records import Chunk, Skip
from storytok.story import Story


class Records(msgspec.Struct):
    # One entry a story.
    stories: list[Story] = []
    source_numbers: list[int] = []
    lines: list[int] = []  # from the start of its chunk
    splits: list[str | None] = []

    sources: list[str] = []
    ledger: Ledger = msgspec.field(default_factory=Ledger)
    removed: list[RemovalRecord] = []
    bad_records: list[tuple[str, Skip]] = []  # with the name of their source
    notices: list[tuple[str, int, str]] = []  # with how often, and in which source
    column_kinds: set[str] = set()  # whose tags come from a column that merely has their name
    line_count: int = 0  # of the last chunk
    tagged_by: set[str | None] = set()  # of each chunk, the tagger that it has been through

    @classmethod
    def read(cls, chunks: list[Chunk], options: ReadOptions) -> "Records":
        records = cls()
        skipped, dropped, unused = Counter[str](), Counter[str](), Counter[str]()
        for number, chunk in enumerate(chunks):
            result = read_chunk(chunk, options)
            records.stories += result.stories
            records.source_numbers += [number] * len(result.stories)
            records.lines += result.lines
            records.splits += result.splits
            records.sources.append(chunk.source)
            records.notices += [(*notice, chunk.source) for notice in result.notices.items()]
            records.column_kinds |= result.column_kinds
            records.tagged_by.add(result.tagged_by)
            records.line_count = result.line_count
            dropped.update(result.dropped_characters)
            unused.update(result.unused_fields)
            for skip in sorted(result.skips, key=attrgetter("line")):
                skipped[skip.reason] += 1
                if skip.error:
                    records.bad_records.append((chunk.source, skip))
                else:
                    records.removed.append(RemovalRecord(chunk.source, skip.line, skip.reason))
        read = len(records.stories) + skipped.total()
        records.ledger.add(
            Ledger(read, skipped=skipped, dropped_characters=dropped, unused_fields=unused)
        )
        return records

    def clean(self, cleaner: Cleaner) -> None:
        if cleaner.is_idle:
            return
        cleaned = cleaner.clean(self.stories)
        reasons = {at: one for at, one in enumerate(cleaned.stories) if isinstance(one, str)}
        unlisted, steps = dict(reasons), Counter[str]()
        for at, step, start, text, new, matched in cleaned.removals:
            if step == reasons.get(at):
                unlisted.pop(at, None)
            else:
                steps[step] += 1
            self._list(at, step, start=start, text=text, new=new or None, matched=matched or None)
        for at, reason in unlisted.items():
            self._list(at, reason)
        self.ledger.add(Ledger(cleaned=steps, dropped_characters=cleaned.dropped_characters))
        pairs = zip(self.stories, cleaned.stories, strict=True)
        self.stories = [old if isinstance(new, str) else new for old, new in pairs]
        self.leave_out(reasons)

    def reject(self, errors: Mapping[int, str], reason: str) -> None:
        """Turn the stories at some positions into bad records."""
        for at, error in errors.items():
            source = self.sources[self.source_numbers[at]]
            self.bad_records.append((source, Skip(self.lines[at], reason, error)))
        order = {source: number for number, source in enumerate(self.sources)}
        self.bad_records.sort(key=lambda bad: (order[bad[0]], bad[1].line))
        self.leave_out(dict.fromkeys(errors, reason))

    def leave_out(self, reasons: Mapping[int, str]) -> None:
        characters = Counter[str]()
        for at, reason in reasons.items():
            characters[reason] += len(self.stories[at].text)
        self.ledger.add(Ledger(skipped=Counter(reasons.values()), dropped_characters=characters))
        kept = [at not in reasons for at in range(len(self.stories))]
        for column in ("stories", "source_numbers", "lines", "splits"):
            setattr(self, column, list(compress(getattr(self, column), kept)))

    def _list(self, at: int, reason: str, **details: Any) -> None:
        source, id = self.sources[self.source_numbers[at]], self.stories[at].id
        self.removed.append(RemovalRecord(source, self.lines[at], reason, id, **details))
