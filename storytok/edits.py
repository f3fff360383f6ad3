"""Changing a story's text so that its tags stay on their words."""

import collections
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from storytok.story import Story, Tag


class Edit(NamedTuple):
    """`text[start:end]` becomes `new`."""

    start: int
    end: int
    new: str = ""


def edited(story: Story, edits: Sequence[Edit]) -> Story:
    """Apply edits that are in order and do not overlap. A tag inside one moves to its start."""
    pieces, starts, tags = list[str](), list[int](), story.tags
    done = growth = 0
    for start, end, new in edits:
        while len(starts) < len(tags) and tags[len(starts)].start < end:
            starts.append(min(tags[len(starts)].start, start) + growth)
        pieces += (story.text[done:start], new)
        done, growth = end, growth + len(new) - (end - start)
    starts += [tag.start + growth for tag in tags[len(starts) :]]
    return _moved(story, "".join([*pieces, story.text[done:]]), starts)


def substitute(pattern: str, new: str, story: Story) -> Story:
    """`re.sub` on a story."""
    if not story.tags:
        return replace(story, text=re.sub(pattern, new, story.text))
    matches = re.finditer(pattern, story.text)
    return edited(story, [Edit(*match.span(), match.expand(new)) for match in matches])


def transform(change: Callable[[str], str], story: Story) -> Story:
    """Apply a change that works letter by letter, though it may change their number."""
    starts, done, length = [], 0, 0
    for tag in story.tags:
        start = tag.start
        while start > done and unicodedata.combining(story.text[start]):
            start -= 1  # an accent may fuse with its letter
        length += len(change(story.text[done:start]))
        done = start
        starts.append(length)
    return _moved(story, change(story.text), starts)


def with_brief_changed(story: Story, change: Callable[[str], str]) -> Story:
    """Apply a change to each text of the brief: fields, keywords and the cast's names."""

    def changed(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: changed(member) for key, member in value.items()}
        if isinstance(value, list | tuple):
            return list(map(changed, value))
        return change(value) if isinstance(value, str) else value

    return story.replace(brief=changed(story.brief))


def excerpts(story: Story, spans: Iterable[tuple[int, int]]) -> Iterator[Story]:
    """Yield each `text[start:end]`, in order, with its tags and those in force at its start."""
    ahead = collections.deque(story.tags)
    in_force: dict[str, Tag] = {}
    for start, end in spans:
        while ahead and ahead[0].start <= start:
            tag = ahead.popleft()
            in_force[tag.kind] = tag
        tags = [replace(tag, start=0) for tag in in_force.values()]
        for tag in ahead:
            if tag.start >= end:
                break
            tags.append(replace(tag, start=tag.start - start))
        yield story.replace(text=story.text[start:end], tags=tuple(tags))


def trimmed(story: Story) -> Story:
    """Return the story with plain line ends, and no blank line at either end."""
    if "\r" in story.text:
        story = substitute("\r\n?", "\n", story)
    text = story.text
    if text.isspace():
        return story.replace(text="")
    if not (text[:1].isspace() or text[-1:].isspace()):
        return story
    start = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
    end = text.find("\n", len(text.rstrip()))
    end = len(text) if end < 0 else end
    if story.tags:
        return next(excerpts(story, [(start, end)]))
    return replace(story, text=text[start:end])


def _moved(story: Story, text: str, starts: list[int]) -> Story:
    """A tag goes only when all the text under it has gone."""
    moves = zip(story.tags, starts, strict=True)
    tags = {(tag.kind, at): replace(tag, start=at) for tag, at in moves if at < len(text)}
    return story.replace(text=text, tags=tuple(tags.values()))
