"""Where every format's records end up: as stories, or as skips."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

from msgspec.structs import replace

from storytok.config import ReadOptions
from storytok.config.reading import listed
from storytok.edits import excerpts, trimmed
from storytok.errors import suggestion
from storytok.sources.field_names import SPLIT, TEXT_NAMES
from storytok.sources.fields import Fields
from storytok.sources.records import BadInput, Chunk, ChunkResult, Skip, Tally
from storytok.sources.splits import joined_split, split_named
from storytok.sources.wrappers import is_label
from storytok.story import Story, control_name

_PARTITION = re.compile(r"(?<![^/])(\w+)=([^/]*)/")  # as in "lang=de/style=poetic/0.parquet"
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_OF_ONE_STORY = TEXT_NAMES | {"id", "part"}  # a folder "part=0" is a shard, not a chapter
_MOST_UNUSED_FIELDS = 100
_STORIES_COMPARED = 20
_MARKS = re.compile(r"(</?s>)")
_Readers = Callable[..., Callable[..., Any]]  # a record's keys -> what reads such records
_last_prepared: tuple[ReadOptions, tuple[_Readers, _Readers]] | None = None


class Collector:
    """The stories and skips of one chunk."""

    def __init__(self, options: ReadOptions, chunk: Chunk) -> None:
        self.options = options
        self.unit = "line"  # what the format's record numbers count
        self.stories: list[Story] = []
        self.lines: list[int] = []
        self.skips: list[Skip] = []
        self.tally = Tally()
        self._split = chunk.split
        self._partitions = _partitions(chunk.source) if "=" in chunk.source else {}
        self._fields, self._fields_beside_text = _prepared(options)

    def add(self, record: Any, line: int) -> None:
        """Take one of the user's records, which is used up."""
        if type(record) is not dict:
            return self._add_other(record, line)
        if self._partitions:
            record = self._partitions | record
        try:
            story = self._fields(*record)(record, self.tally)
        except BadInput as bad:
            return self.reject(line, bad)
        if type(story) is not list:
            return self.add_story(story, line)
        for inner in story:
            self.add(inner, line)
        return None

    def _add_other(self, record: Any, line: int) -> None:
        if type(record) is str:
            return self.add_text(record, {}, line)
        found = "null" if record is None else f"of type {type(record).__name__}"
        error = f'the record is {found}. Write {{"text": "..."}}.'
        return self.reject(line, BadInput("no text", error))

    def add_text(self, text: str, fields: dict[str, Any], line: int) -> None:
        """Take a text whose other fields were found apart from it, as in a header."""
        if self._partitions:
            fields = self._partitions | fields
        if not fields:
            return self.add_story(Story(text), line)
        try:
            story = self._fields_beside_text(*fields)(fields, self.tally, text)
        except BadInput as bad:
            return self.reject(line, bad)
        return self.add_story(story, line)

    def add_named(self, story: Story, fields: dict[str, Any], line: int) -> None:
        """Take a story that its file has named. Fields outrank that, but for a chapter's place."""
        if not fields and not self._partitions:
            return self.add_story(story, line)
        own = {"id": story.id, "work": story.work, "part": story.part}
        place = {"id": story.id, "part": story.part} if story.part else {}
        return self.add_text(story.text, own | self._partitions | fields | place, line)

    def add_story(self, story: Story, line: int) -> None:
        if story.lang is None and self.options.default_lang:
            story = replace(story, lang=self.options.default_lang)
        text = story.text
        # Most stories need nothing done, and this is the whole cost of finding that out.
        if (
            text
            and not (text[0].isspace() or text[-1].isspace() or text[0] == "<")
            and "\r" not in text
        ):
            self.stories.append(story)
            self.lines.append(line)
            return
        for one in map(trimmed, _unwrapped(story) if "<s>" in text[:16] else (story,)):
            if one.text:
                self.stories.append(one)
                self.lines.append(line)
            else:
                self.leave_out(line, "empty")

    def leave_out(self, line: int, reason: str, characters: int = 0) -> None:
        self.tally.drop(reason, characters)
        self.skips.append(Skip(line, reason, None, self.unit))

    def reject(self, line: int, bad: BadInput) -> None:
        self.skips.append(Skip(line, bad.reason, bad.error, self.unit))

    def result(self, line_count: int) -> ChunkResult:
        splits, unused = [self._split] * len(self.stories), {}
        if metas := [story.meta for story in self.stories if story.meta]:
            fields = Counter(itertools.chain.from_iterable(metas))
            fields.subtract(Counter(self.tally.used_fields))
            ignored = map(control_name, listed(self.options.ignore_field))
            keys = [] if SPLIT in ignored else [k for k in fields if control_name(str(k)) == SPLIT]
            for key in keys:
                named = [split_named(str(story.meta.get(key) or "")) for story in self.stories]
                splits = list(map(joined_split, splits, named))
                fields[key] -= len(named) - named.count(None)
            unused = {str(key): n for key, n in fields.most_common(_MOST_UNUSED_FIELDS) if n > 0}
            self._notice_labels(unused)
        self._notice_missing_fields()
        tally = self.tally
        is_tagged = len(tally.taggers) == len(self.stories) and len(set(tally.taggers)) == 1
        return ChunkResult(
            self.stories,
            self.lines,
            self.skips,
            line_count,
            splits,
            tally.dropped_characters,
            unused,
            tally.notices,
            tally.column_kinds,
            tagged_by=tally.taggers[0] if is_tagged and not self.skips else None,
        )

    def _notice_missing_fields(self) -> None:
        """Records need not all have a field, but a misspelt name would give no brief unseen."""
        for mapping in listed(self.options.brief_field):
            field = mapping.partition("=")[0]
            names = {control_name(field), control_name(field.partition(".")[0])}
            keys = {str(key) for story in self.stories for key in (*story.meta, *story.brief)}
            if self.stories and not names & set(map(control_name, keys)):
                hint = suggestion(field, sorted(keys))
                self.tally.notice(f"Records lack the field {field!r} of --brief-field.{hint}")

    def _notice_labels(self, unused: dict[str, int]) -> None:
        """A field with a usual name, such as `content`, may hold only a label."""
        sample = self.stories[:_STORIES_COMPARED]
        if not unused or not all(is_label(story.text) for story in sample):
            return
        for key in unused:
            values = [story.meta.get(key) for story in sample]
            if all(type(value) is str and not is_label(value) for value in values):
                self.tally.notice(
                    f"The field {key!r} reads more like a story than the text does. If it is "
                    f"one, pass --text-field {key}."
                )


def _partitions(source: str) -> dict[str, str]:
    """Return the fields that Spark, Arrow and DuckDB write into the names of folders."""
    return {
        name: unquote(value)
        for name, value in _PARTITION.findall(source)
        if value != _NO_PARTITION and control_name(name) not in _OF_ONE_STORY
    }


def _prepared(options: ReadOptions) -> tuple[_Readers, _Readers]:
    """Work the settings out once for many small files. They cannot be hashed, so go by identity."""
    global _last_prepared
    last = _last_prepared
    if last is None or last[0] is not options:
        prepared = _readers(options, False), _readers(options, True)
        last = _last_prepared = options, prepared
    return last[1]


def _readers(options: ReadOptions, text_apart: bool) -> _Readers:
    return functools.lru_cache(1024)(lambda *keys: Fields(options, keys, text_apart).story)


def _unwrapped(story: Story) -> Iterator[Story]:
    """Yield the runs of a text made wholly of `<s>...</s>` runs, and any other text as it is."""
    pieces = _MARKS.split(story.text)  # outside, "<s>", run, "</s>", outside, ...
    runs = len(pieces) // 4
    if pieces[1::2] != ["<s>", "</s>"] * runs or any(map(str.strip, pieces[::4])):
        yield story
        return
    ends = list(itertools.accumulate(map(len, pieces)))
    for number, run in enumerate(excerpts(story, zip(ends[1::4], ends[2::4], strict=True))):
        yield replace(run, id=f"{story.id}/{number + 1}") if story.id and runs > 1 else run
