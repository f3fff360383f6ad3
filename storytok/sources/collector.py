"""Where every format's records end up: as cleaned stories, or as skips."""

import functools
import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any

from msgspec.structs import replace

from storytok.config import ReadOptions
from storytok.sources.cleaning import Cleaner, excerpts
from storytok.sources.fields import Fields
from storytok.sources.records import BadInput, Skip
from storytok.story import Story

_MARKS = re.compile(r"(</?s>)")
_Readers = Callable[..., Callable[..., Story]]  # a record's keys -> what reads such records
_last_prepared: tuple[ReadOptions, tuple[Cleaner, _Readers, _Readers]] | None = None


class Collector:
    """The stories and skips of one chunk."""

    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self.unit = "line"  # what the format's record numbers count
        self.stories: list[Story] = []
        self.lines: list[int] = []
        self.skips: list[Skip] = []
        self._cleaner, self._fields, self._fields_beside_text = _prepared(options)

    def add(self, record: Any, line: int) -> None:
        """Take one of the user's records, which is used up."""
        try:
            if type(record) is dict:
                story = self._fields(*record)(record)
            elif type(record) is str:
                story = Story(record)
            else:
                found = "null" if record is None else f"of type {type(record).__name__}"
                raise BadInput("no text", f'the record is {found}. Write {{"text": "..."}}.')
        except BadInput as bad:
            return self.reject(line, bad)
        return self.add_story(story, line)

    def add_text(self, text: str, fields: dict[str, Any], line: int) -> None:
        """Take a text whose other fields were found apart from it, as in a header."""
        try:
            story = self._fields_beside_text(*fields)(fields, text)
        except BadInput as bad:
            return self.reject(line, bad)
        return self.add_story(story, line)

    def add_story(self, story: Story, line: int) -> None:
        if story.lang is None and self.options.default_lang:
            story = replace(story, lang=self.options.default_lang)
        text = story.text
        # Most stories need nothing done, and this is the whole cost of finding that out.
        trimmed = text and text.strip() is text and text[0] != "<"
        if trimmed and self._cleaner.is_default and "\r" not in text:
            self.stories.append(story)
            self.lines.append(line)
            return
        for one in _unwrapped(story) if "<s>" in text[:16] else (story,):
            cleaned = self._cleaner.cleaned(one)
            if isinstance(cleaned, str):
                self.leave_out(line, cleaned)
            else:
                self.stories.append(cleaned)
                self.lines.append(line)

    def leave_out(self, line: int, reason: str) -> None:
        self.skips.append(Skip(line, reason, None, self.unit))

    def reject(self, line: int, bad: BadInput) -> None:
        self.skips.append(Skip(line, bad.reason, bad.error, self.unit))


def _prepared(options: ReadOptions) -> tuple[Cleaner, _Readers, _Readers]:
    """Work the settings out once for many small files. They cannot be hashed, so go by identity."""
    global _last_prepared
    last = _last_prepared
    if last is None or last[0] is not options:
        prepared = Cleaner(options), _readers(options, False), _readers(options, True)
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
