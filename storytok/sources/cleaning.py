"""Cleaning and filtering stories. Every change to a text moves its tags along."""

import collections
import functools
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from storytok.config import ReadOptions
from storytok.config.reading import Cleaning, listed
from storytok.story import Story, Tag

Step = Callable[[Story], Story]

_BLOCK_TAGS = "p|div|h[1-6]|blockquote|li|ul|ol|tr|table|pre|center|hr|section|article|body|html"
_INLINE_TAGS = "a|b|i|u|s|em|strong|span|font|small|big|sub|sup|img|td|th|cite|code|del|ins|q|wbr"
# Only names that HTML has, and attributes with values: "<sad>" and "a <b or c> d" are text.
_ATTRIBUTES = r"""(?:\s+[\w:-]+=(?:"[^"<]*"|'[^'<]*'|[^\s"'<>]+))*\s*/?>"""
_COMMENT = r"<!--(?:(?!<!--).)*?-->"
_HTML = (
    rf"(?is){_COMMENT}|<(?P<code>script|style)\b[^<>]*>(?:(?!<(?P=code)).)*?</(?P=code)>"
    rf"|(?P<block>(?:</?(?:{_BLOCK_TAGS}){_ATTRIBUTES}(?:\s|{_COMMENT})*)+)"
    rf"|(?P<br><br{_ATTRIBUTES}\n?)"
    rf"|</?(?:{_INLINE_TAGS}){_ATTRIBUTES}|(?P<entity>&#?\w{{1,32}};)"
)


class _Rules(NamedTuple):
    steps: list[Step]
    min_characters: int
    max_characters: int | None


class Cleaner:
    """Applies the cleaning settings."""

    def __init__(self, options: ReadOptions) -> None:
        self._for_all = _rules(options, {})
        self._by_language: dict[str, _Rules] = {}
        self._languages: set[str] = set()
        if options.languages or options.cleaning_by_language:
            from storytok.text.language import base_code

            self._languages = set(map(base_code, listed(options.languages)))
            for lang, own in options.cleaning_by_language.items():
                self._by_language[base_code(lang)] = _rules(options, asdict(own))
        filters = self._languages or self._by_language
        self.is_default = not filters and self._for_all == _Rules([], 0, None)

    def cleaned(self, story: Story) -> Story | str:
        """Return the clean story, or the reason to leave it out."""
        steps, min_characters, max_characters = self._for_all
        if self._languages or self._by_language:
            from storytok.text.language import language_of

            lang = language_of(story)
            if self._languages and lang not in self._languages and story.text.strip():
                return "other language"
            steps, min_characters, max_characters = self._by_language.get(lang, self._for_all)
        if "\r" in story.text:
            story = _unify_line_ends(story)
        for step in steps:
            story = step(story)
        text = story.text
        if not text or text[0].isspace() or text[-1].isspace():
            story = _trim_blank_lines(story)
            text = story.text
            if not text:
                return "empty"
        if len(text) < min_characters:
            return "too short"
        return "too long" if max_characters is not None and len(text) > max_characters else story


def _rules(options: ReadOptions, own: dict[str, Any]) -> _Rules:
    common = {name: getattr(options, name) for name in Cleaning.__struct_fields__}
    wanted = common | {name: value for name, value in own.items() if value is not None}
    steps: list[Step] = []
    if wanted["strip_html"]:
        steps.append(strip_html)
    if characters := wanted["remove_characters"]:
        steps.append(functools.partial(_substitute, f"[{re.escape(characters)}]+", ""))
    if wanted["lowercase"]:
        steps.append(functools.partial(_transform, str.lower))
    if form := wanted["normal_form"]:
        steps.append(functools.partial(_transform, functools.partial(unicodedata.normalize, form)))
    if wanted["tidy_whitespace"]:
        steps.append(_tidy_whitespace)
    return _Rules(steps, wanted["min_characters"], wanted["max_characters"])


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


def strip_html(story: Story) -> Story:
    import html

    def plain(match: re.Match[str]) -> str:
        if match["entity"]:
            return html.unescape(match[0]).replace("\r", "\n")
        return "\n\n" if match["block"] else "\n" if match["br"] else ""

    return _substitute(_HTML, plain, story)


def _unify_line_ends(story: Story) -> Story:
    return _substitute("\r\n?", "\n", story)


def _trim_blank_lines(story: Story) -> Story:
    text = story.text
    if text.isspace():
        return story.replace(text="")
    start = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
    end = text.find("\n", len(text.rstrip()))
    end = len(text) if end < 0 else end
    if story.tags:
        return next(excerpts(story, [(start, end)]))
    return replace(story, text=text[start:end])


def _tidy_whitespace(story: Story) -> Story:
    """Ideographic spaces indent Chinese and Japanese paragraphs, and are left alone."""
    story = _substitute(r"[ \t\xa0]{2,}|[\t\xa0]", " ", story)
    story = _substitute(r"(?m)^ | $", "", story)
    return _substitute(r"\n{3,}", "\n\n", story)


def _substitute(pattern: str, new: str | Callable[[re.Match[str]], str], story: Story) -> Story:
    """`re.sub`. A tag inside a match moves to the start of what replaces it."""
    if not story.tags:
        return replace(story, text=re.sub(pattern, new, story.text))
    starts: list[int] = []
    growth = 0

    def place_tags(match: re.Match[str]) -> str:
        nonlocal growth
        while len(starts) < len(story.tags) and story.tags[len(starts)].start < match.end():
            starts.append(min(story.tags[len(starts)].start, match.start()) + growth)
        replacement = new if isinstance(new, str) else new(match)
        growth += len(replacement) - len(match[0])
        return replacement

    text = re.sub(pattern, place_tags, story.text)
    starts += [tag.start + growth for tag in story.tags[len(starts) :]]
    return _moved(story, text, starts)


def _transform(change: Callable[[str], str], story: Story) -> Story:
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


def _moved(story: Story, text: str, starts: list[int]) -> Story:
    """A tag goes only when all the text after it has gone."""
    moves = zip(story.tags, starts, strict=True)
    tags = tuple(replace(tag, start=start) for tag, start in moves if start < len(text))
    return story.replace(text=text, tags=tags)
