"""Finding where a book's chapters start."""

import itertools
import re
import statistics

from storytok.sources.records import Book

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
# What web novels put before a chapter's number: "正文", a volume's title, a bracket.
_LEAD_IN = re.compile(
    rf"(?:正文\s*)?(?:第{_HAN_NUMBER}[卷部集](?:\s+[^\s，。]{{1,20}}?)??\s*(?=第))?(?:[☆★]、?|【)?"
)
_LONGEST_HEADING = 120
_LONGEST_CONTENTS_ENTRY = 200
_LONGEST_TITLE_PAGE = 1000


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
        and (label := _NUMBERED.match(line, _LEAD_IN.match(line).end()))  # type: ignore[union-attr]
        and not (line[0].islower() or line.endswith((",", "。")))
    }
    if len(numbered := _without_contents(labels, lines)) > 1:
        return [start, *numbered] if _is_chapter(start, numbered, labels, lines) else numbered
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
    sizes = [sum(map(len, lines[a:b])) for a, b in itertools.pairwise(numbers)]
    entry, later = statistics.median_low(sizes[:again]), sizes[again:]
    # Volumes of very short chapters number them anew too, but then the first is like the rest.
    is_contents = entry <= _LONGEST_CONTENTS_ENTRY and (
        not later or 2 * entry < statistics.median(later) or _are_bare(labels, again, lines)
    )
    return numbers[again:] if is_contents else numbers


def _are_bare(labels: dict[int, str], count: int, lines: list[str]) -> bool:
    """Whether the first `count` headings have no lines of text between them."""
    numbers = list(labels)
    return not any(
        lines[n].strip() for n in range(numbers[0], numbers[count - 1]) if n not in labels
    )


def _is_chapter(start: int, numbered: list[int], labels: dict[int, str], lines: list[str]) -> bool:
    """Whether what precedes the numbered chapters is as long as one, its contents aside.

    It is then no preface, but a chapter whose heading is missing or was not recognised.
    """
    sizes = [sum(map(len, lines[a:b])) for a, b in itertools.pairwise(numbered)]
    opening = sum(len(lines[n]) for n in range(start, numbered[0]) if n not in labels)
    return opening > max(_LONGEST_TITLE_PAGE, statistics.median(sizes) / 2)


def _with_opening(found: list[int], book: Book, start: int) -> list[int]:
    """Before a heading without a number, anything more than a title is the story's opening."""
    if not found:
        return []
    opening = [book.lines[n] for n in range(start, found[0]) if n not in book.heading_levels]
    is_story = any(re.search(r"[.!?。！？…][\"'”’»」』]?\s*$", line) for line in opening)
    return [start, *found] if is_story else found
