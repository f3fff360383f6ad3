"""A file that is one story or book -> that story, or its chapters."""

import functools
import re
from collections.abc import Callable

from storytok.sources import editions, wraps
from storytok.sources.chapters import chapter_starts
from storytok.sources.collector import Collector
from storytok.sources.formats import stem_and_suffix
from storytok.sources.records import Book, Chunk
from storytok.story import Story

NOT_STORY = "front or back matter"
# Names that say nothing of which work a file holds.
_COMMON_STEMS = {"story", "text", "book", "index", "content", "main", "<stdin>"}
_NUMBERED_STEM = re.compile(
    r"(?i)(story|text|book|chapter|ch|part|page)?[-_ .]*\d[-_\d]*|第\w+[章回话話]"
)


def read_plain(text: str, chunk: Chunk, collector: Collector) -> None:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = text.removesuffix("\x1a").split("\n")  # DOS ended files with that character
    book = Book(lines, range(1, len(lines) + 1))
    if editions.is_aozora(text):
        book.heading_levels, end = editions.strip_aozora(lines)
        return _add(book, 0, end, editions.join_aozora, chunk, collector)
    start, end = 0, len(lines)
    if "GUTENBERG" in text or "Gutenberg" in text:
        start, end = editions.gutenberg_body(lines, book.fields)
    join: Callable[[list[str]], str] = "\n".join
    if not collector.options.keep_wraps and (
        margin := wraps.find_margin(lines[start:end], expected=start > 0)
    ):
        join = functools.partial(wraps.unwrap, margin=margin)
    return _add(book, start, end, join, chunk, collector)


def read_paragraphs(book: Book, chunk: Chunk, collector: Collector) -> None:
    _add(book, *editions.gutenberg_body(book.lines, book.fields), "\n\n".join, chunk, collector)


def _add(
    book: Book,
    start: int,
    end: int,
    join: Callable[[list[str]], str],
    chunk: Chunk,
    collector: Collector,
) -> None:
    options, lines = collector.options, book.lines
    while start < end and not lines[start].strip():
        start += 1
    if start == end:
        return collector.leave_out(1, "empty")
    starts: list[int] = []
    if options.chapters or options.chapter_pattern:
        starts = chapter_starts(book, start, end, options.chapter_pattern)
    stem = work = stem_and_suffix(chunk.source)[0]
    if not starts:
        text = join(lines[start:end])
        if stem.lower() in _COMMON_STEMS or _NUMBERED_STEM.fullmatch(stem):
            work = _with_hash(stem, text)
        story = Story(text, stem, None, chunk.work or work, chunk.part)
        return _add_story(story, book, book.numbers[start], collector)
    if stem.lower() in _COMMON_STEMS:  # a number will do here: a book may be called "1984"
        work = _with_hash(stem, join(lines[start:end]))
    if starts[0] > start:
        collector.leave_out(book.numbers[start], NOT_STORY)
    for part, (first, stop) in enumerate(zip(starts, [*starts[1:], end], strict=True), 1):
        story = Story(join(lines[first:stop]), f"{stem}/{part}", None, work, part)
        _add_story(story, book, book.numbers[first], collector)
    return None


def _with_hash(stem: str, text: str) -> str:
    import xxhash

    return f"{stem}-{xxhash.xxh3_64_hexdigest(text.encode())}"


def _add_story(story: Story, book: Book, line: int, collector: Collector) -> None:
    if not book.fields:
        return collector.add_story(story, line)
    own = {"id": story.id, "work": story.work, "part": story.part}
    fields = own | book.fields | ({"id": story.id, "part": story.part} if story.part else {})
    return collector.add_text(story.text, fields, line)
