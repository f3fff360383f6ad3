"""A file that is one story or book -> that story, or its chapters."""

import functools
from collections.abc import Callable

from storytok.sources import editions, wraps
from storytok.sources.chapters import chapter_starts
from storytok.sources.collector import Collector
from storytok.sources.encodings import damaged_lines, decoded, encoding_of, undecodable
from storytok.sources.files import is_utf8
from storytok.sources.formats import stem_and_suffix
from storytok.sources.records import DAMAGED_LINES, Book, Chunk, Skip
from storytok.sources.works import work_of_file
from storytok.story import Story

NOT_STORY = "front or back matter"
_FEWEST_BYTES_TO_GUESS = 200
_GUTENBERG = "Project Gutenberg's header and licence"
_NO_CHAPTERS = (
    "No chapters were found in a book, so it is one story. Describe its headings with "
    "--chapter-pattern."
)


def text_of(data: bytes, collector: Collector, transcoded_from: str | None = None) -> str:
    """Decode a book. Its damaged lines are left empty, and together they are one bad record."""
    text = decoded(data, "utf-8" if transcoded_from else collector.options.encoding)
    is_short_guess = len(data) < _FEWEST_BYTES_TO_GUESS and not collector.options.encoding
    if is_short_guess and not is_utf8(name := transcoded_from or encoding_of(data)):
        collector.tally.notice(f"A short file was guessed to be {name}. If not, pass --encoding.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not (damaged := damaged_lines(text)):
        return text
    name = transcoded_from or collector.options.encoding or encoding_of(data)
    lost = sum(map(len, damaged.values()))
    bad = undecodable(f"line {min(damaged) + 1}", name)
    if 2 * lost > len(text):  # more likely another encoding than damage
        raise bad
    more = f" So do {len(damaged) - 1} later lines." if len(damaged) > 1 else ""
    collector.skips.append(Skip(min(damaged) + 1, DAMAGED_LINES, bad.error + more, unit=""))
    collector.tally.drop(DAMAGED_LINES, lost)
    return "\n".join("" if n in damaged else line for n, line in enumerate(text.split("\n")))


def read_plain(data: bytes, chunk: Chunk, collector: Collector) -> None:
    # The content is UTF-8 by now, unless only its head looked so and it turns out otherwise.
    text = text_of(data, collector, transcoded_from=chunk.encoding)
    is_aozora, is_gutenberg = editions.is_aozora(text), "GUTENBERG" in text or "Gutenberg" in text
    lines = text.removesuffix("\x1a").split("\n")  # DOS ended files with that character
    del text  # it may be hundreds of megabytes
    book = Book(lines, range(1, len(lines) + 1))
    if is_aozora:
        before = _characters(lines)
        book.heading_levels, end = editions.strip_aozora(lines, book.fields)
        collector.tally.drop("Aozora Bunko's notes", before - _characters(lines[:end]))
        return _add(book, 0, end, editions.join_aozora, chunk, collector)
    start, end = 0, len(lines)
    if is_gutenberg:
        start, end = _gutenberg_body(book, collector)
    join: Callable[[list[str]], str] = "\n".join
    if not collector.options.keep_wraps and (
        margin := wraps.find_margin(lines[start:end], expected=start > 0)
    ):
        join = functools.partial(wraps.unwrap, margin=margin)
    return _add(book, start, end, join, chunk, collector)


def read_paragraphs(book: Book, chunk: Chunk, collector: Collector) -> None:
    _add(book, *_gutenberg_body(book, collector), "\n\n".join, chunk, collector)


def _gutenberg_body(book: Book, collector: Collector) -> tuple[int, int]:
    start, end = editions.gutenberg_body(book.lines, book.fields)
    collector.tally.drop(_GUTENBERG, _characters(book.lines[:start] + book.lines[end:]))
    return start, end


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
    file_end = end  # stored names of works hash the blank lines at the end too
    while start < end and not lines[end - 1].strip():
        end -= 1
    if start == end:
        return collector.leave_out(1, "empty")
    starts: list[int] = []
    if options.chapters or options.chapter_pattern:
        starts = chapter_starts(book, start, end, options.chapter_pattern)
        if not starts and not chunk.part:
            collector.tally.notice(_NO_CHAPTERS)
    stem = stem_and_suffix(chunk.source)[0]

    def whole_text() -> str:
        return join(lines[start:file_end])

    if not starts:
        text = join(lines[start:end])
        work = chunk.work or work_of_file(stem, whole_text, has_chapters=False)
        story = Story(text, stem, None, work, chunk.part)
        return collector.add_named(story, book.fields, book.numbers[start])
    work = chunk.work or work_of_file(stem, whole_text, has_chapters=True)
    if chunk.part:  # it seemed a chapter of its folder, but is a book of its own
        work = f"{work}/{stem}"
    if starts[0] > start:
        collector.leave_out(book.numbers[start], NOT_STORY, _characters(lines[start : starts[0]]))
    for part, (first, stop) in enumerate(zip(starts, [*starts[1:], end], strict=True), 1):
        story = Story(join(lines[first:stop]), f"{stem}/{part}", None, work, part)
        collector.add_named(story, book.fields, book.numbers[first])
    return None


def _characters(lines: list[str]) -> int:
    return sum(map(len, lines))
