"""Finding where a book's chapters start."""

import itertools
import re
import statistics

from storytok.sources.books import Book

_WORDS = "chapter|chapitre|kapitel|cap[ií]tulo|capitolo|hoofdstuk|rozdział|глава|chương|bölüm"
_HAN_NUMBER = r"[\d〇○零一二三四五六七八九十百千两兩]+"
_NUMBERED = re.compile(
    rf"(?:(?i:{_WORDS}) +(?:the +)?(?:\d+|[A-ZА-ЯÀ-Þ][\w-]*+|[\w-]+(?=$|[.:]))"
    r"|\w+(?:tes|TES) (?:Kapitel|KAPITEL)|\d+\. Kapitel"
    r"|(?i:prologue|epilogue|prolog|epilog|pr[óo]logo|ep[íi]logo|пролог|эпилог))"
    # What follows is a title, not the rest of a sentence that was wrapped.
    r"(?=$|\s*[.:—–-]|\s+[^a-zа-я\s])"
    rf"|第 ?{_HAN_NUMBER} ?[回章話话](?=$|[\s：:、．.]|[^合。，]{{1,30}}$)"
    r"|제 ?\d+ ?[장화]\b|(?:楔子|序章|引子|尾声|尾聲|終章|终章)(?=$|\s)"
)
_LONGEST_HEADING = 120
_LONGEST_CONTENTS_ENTRY = 200


def chapter_starts(book: Book, start: int, end: int, pattern: str | None) -> list[int]:
    """Return the index in `book.lines` of each chapter's first line; none if it has no chapters.

    Lines before the first chapter are front matter.
    """
    lines = book.lines
    if pattern:
        is_heading = re.compile(pattern).match
        found = [n for n in range(start, end) if is_heading(lines[n].strip())]
        return _with_opening(found, book, start)
    labels = {
        number: label[0].lower()
        for number in range(start, end)
        if len(line := lines[number].strip()) <= _LONGEST_HEADING
        and (label := _NUMBERED.match(line))
        and not (line[0].islower() or line.endswith((",", "。")))
    }
    if len(numbered := _without_contents(labels, lines)) > 1:
        return numbered
    if len(sections := [n for n in book.sections if start < n < end]) > 0:
        return [start, *sections]
    for level in range(1, 7):
        found = [n for n, own in book.heading_levels.items() if own == level and start <= n < end]
        if len(found) > 1:
            return _with_opening(found, book, start)
    return []


def _without_contents(labels: dict[int, str], lines: list[str]) -> list[int]:
    """Drop a table of contents: headings close together, up to where the first one comes again."""
    numbers, names = list(labels), list(labels.values())
    if not names or names[0] not in names[1:]:
        return numbers
    again = names.index(names[0], 1)
    sizes = [sum(map(len, lines[a:b])) for a, b in itertools.pairwise(numbers[: again + 1])]
    return numbers[again:] if statistics.median_low(sizes) <= _LONGEST_CONTENTS_ENTRY else numbers


def _with_opening(found: list[int], book: Book, start: int) -> list[int]:
    """Before a heading without a number, anything more than a title is the story's opening."""
    if not found:
        return []
    opening = [book.lines[n] for n in range(start, found[0]) if n not in book.heading_levels]
    is_story = any(re.search(r"[.!?。！？…][\"'”’»」』]?\s*$", line) for line in opening)
    return [start, *found] if is_story else found
