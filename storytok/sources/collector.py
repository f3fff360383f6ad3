"""Where every format's records end up: as cleaned stories, or as skips."""

import functools
import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from storytok.config import ReadOptions
from storytok.sources.cleaning import Cleaner, excerpt
from storytok.sources.fields import Fields
from storytok.sources.records import BadInput, Skip
from storytok.story import Story

_MARKS = re.compile(r"(</?s>)")


class Collector:
    """The stories and skips of one chunk."""

    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self.unit = "line"  # what the format's record numbers count
        self.stories: list[Story] = []
        self.lines: list[int] = []
        self.skips: list[Skip] = []
        self._cleaned = Cleaner(options).cleaned
        self._fields = functools.lru_cache(1024)(functools.partial(Fields, options))

    def add(self, record: Any, line: int) -> None:
        """Take one of the user's records, which is used up."""
        if type(record) is str:
            return self.add_story(Story(record), line)
        try:
            if type(record) is not dict:
                found = "null" if record is None else f"a {type(record).__name__}"
                raise BadInput("no text", f'the record is {found}. Write {{"text": "..."}}.')
            story = self._fields(tuple(record), False).story(record)
        except BadInput as bad:
            return self.reject(line, bad)
        return self.add_story(story, line)

    def add_text(self, text: str, about: dict[str, Any], line: int) -> None:
        """Take a text whose other fields were found apart from it, as in a header."""
        try:
            story = self._fields(tuple(about), True).story(about, text)
        except BadInput as bad:
            return self.reject(line, bad)
        return self.add_story(story, line)

    def add_story(self, story: Story, line: int) -> None:
        for one in _unwrapped(story) if "<s>" in story.text[:16] else (story,):
            cleaned = self._cleaned(one)
            if isinstance(cleaned, str):
                self.leave_out(line, cleaned)
            else:
                self.stories.append(cleaned)
                self.lines.append(line)

    def leave_out(self, line: int, reason: str) -> None:
        self.skips.append(Skip(line, reason, None, self.unit))

    def reject(self, line: int, bad: BadInput) -> None:
        self.skips.append(Skip(line, bad.reason, bad.error, self.unit))


def _unwrapped(story: Story) -> Iterator[Story]:
    """Yield the runs of a text made wholly of `<s>...</s>` runs, and any other text as it is."""
    pieces = _MARKS.split(story.text)  # outside, "<s>", run, "</s>", outside, ...
    runs = len(pieces) // 4
    if pieces[1::2] != ["<s>", "</s>"] * runs or any(map(str.strip, pieces[::4])):
        yield story
        return
    end = -len("</s>")
    for number in range(runs):
        start = end + len("</s>") + len(pieces[4 * number]) + len("<s>")
        end = start + len(pieces[4 * number + 2])
        run = excerpt(story, start, end)
        yield replace(run, id=f"{story.id}/{number + 1}") if story.id and runs > 1 else run
