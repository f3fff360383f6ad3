"""Finding where a book's chapters start."""

import itertools
import re
import statistics
from collections import defaultdict

from storytok.sources import numerals
from storytok.sources.records import Book
from storytok.text.marks import COMMAS, QUOTES, SENTENCE_ENDS

_WORDS = (
    r"chapter|chapitre|kapitel|cap[ií]tulo|capitolo|hoofdstuk|rozdział|глава|chương|bölüm"
    r"|[eé]pisode|episodio"
)
_HAN_NUMBER = rf"[\d{numerals.HAN_DIGITS}]+"
# What follows is a title, not the rest of a sentence that was wrapped.
_THEN_TITLE = r"(?=$|\s*[.:—–-]|\s+[^a-zа-я\s])"
_NUMBERED = re.compile(
    rf"(?:(?i:{_WORDS}) +(?:the +)?(?:\d+|[A-ZА-ЯÀ-Þ][\w-]*+|[\w-]+(?=$|[.:]))"
    rf"|(?i:{_WORDS}|ch|chap|ep)\.? ?(?:\d+|(?<=[. ])[IVXLC]+\b)"
    rf"|\w+(?:tes|TES) (?:Kapitel|KAPITEL)|\d+\. Kapitel|\w+(?:ая|ья) [Гг]лава){_THEN_TITLE}"
    rf"|第 ?{_HAN_NUMBER} ?[回章話话](?=$|[\s：:、．.]|[^合。，]{{1,30}}$)|제 ?\d+ ?[장화]\b"
)
# Chapters without a number, which stand among those of any numbering.
_EXTRA = re.compile(
    r"(?i:prologue|epilogue|prolog|epilog|pr[óo]logo|ep[íi]logo|пролог|эпилог|interlude|afterword"
    r"|(?:side story|bonus chapter|extra chapter)(?: \d+)?)"
    + _THEN_TITLE
    + rf"|(?:楔子|序[章幕]?|[序終]の章|引子|尾[声聲]|[終终]章|番外篇?(?:{_HAN_NUMBER})?"
    r"|[后後][记記]|完[本结結]感言|プロローグ|エピローグ|あとがき|프롤로그|에필로그)(?=$|[\s：:、·（(】])"
)
# What web novels put before a chapter's number: "正文", a volume's title, a bracket.
_LEAD_IN = re.compile(
    rf"(?:正文\s*)?(?:第{_HAN_NUMBER}[卷部集](?:\s+[^\s，。]{{1,20}}?)??\s*(?=第))?(?:[☆★]、?|【)?"
    r"(?:(?i:vol(?:ume)?|book|part|arc|season)\.? ?\w+[\s,:.–—-]+(?=(?i:ch|ep)))?"
)
_DECORATION = "#*=_~[] "  # as in "**Chapter 1**" and "=== Chapter 1 ==="
_TITLE_APART = re.compile(r"\s[^，。]{1,20}。")  # as in "第1章 你好。"
_GOES_ON = re.compile(r"\s+[a-zа-я]")
_ABOUT_THE_BOOK = re.compile(
    r"(?i)(\w+[’']?s? ){0,4}(preface|foreword|introduction|notes?|contents|dedication|copyright"
    r"|préface|vorwort|prefacio|предисловие)( \w+){0,4}\W*|前言|序言|目[录錄次]|(内容|作品)?简介"
)
_SENTENCE_END = re.compile(rf"\w[{re.escape(SENTENCE_ENDS)}]+[{QUOTES}]?\s*$")
_LONGEST_HEADING = 120
_LONGEST_COUNTED_HEADING = 80
_LONGEST_LEAD_IN = 24
_LONGEST_CONTENTS_ENTRY = 200
_LONGEST_TITLE_PAGE = 1000


def chapter_starts(book: Book, start: int, end: int, pattern: str | None) -> list[int]:
    """Return the index in `book.lines` of each chapter's first line; none if it has no chapters.

    Lines before the first chapter are front matter.
    """
    lines = book.lines
    if pattern:
        matches = re.compile(pattern).match
        found = [n for n in range(start, end) if matches(lines[n].strip())]
        return _with_opening(found, book, start)
    short = {
        number: line
        for number in range(start, end)
        if 0 < len(line := lines[number].strip()) <= _LONGEST_HEADING
    }
    numbered, extras = _labels(short, _NUMBERED), _labels(short, _EXTRA)
    if len(numbered) > 1 and (starts := _starts(numbered | extras, lines, start)):
        return starts
    if len(sections := [n for n in book.sections if start < n < end]) > 0:
        return [start, *sections]
    for level in range(1, 7):
        found = [n for n, own in book.heading_levels.items() if own == level and start <= n < end]
        if len(found) > 1:
            return _with_opening(found, book, start)
    return _starts(_rising_run(short, lines, end) | numbered | extras, lines, start)


def is_heading(line: str) -> bool:
    """Whether a line, taken alone, is a chapter's heading."""
    return bool(_labels({0: line}, _NUMBERED) or _labels({0: line}, _EXTRA))


def _labels(lines: dict[int, str], heading: re.Pattern[str]) -> dict[int, str]:
    return {
        number: (line[: label.end()] if line.isascii() else label[0]).lower()
        for number, decorated in lines.items()
        if (line := decorated.strip(_DECORATION))
        and (label := heading.match(line, _LEAD_IN.match(line).end()))  # type: ignore[union-attr]
        and not (line[0].islower() or line.endswith(","))
        and not (line.endswith("。") and not _TITLE_APART.fullmatch(line, label.end()))
    }


def _starts(labels: dict[int, str], lines: list[str], start: int) -> list[int]:
    labels = dict(sorted(labels.items()))
    if len(found := _without_contents(labels, lines)) < 2:
        return []
    return [start, *found] if _is_chapter(start, found, labels, lines) else found


def _rising_run(short: dict[int, str], lines: list[str], end: int) -> dict[int, str]:
    """Return the longest run of like lines that count up, as "1. Out", "2. Home" do."""
    forms: dict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
    for number, line in short.items():
        if len(line) > _LONGEST_COUNTED_HEADING or line[-1] in COMMAS + "。":
            continue
        for found in itertools.islice(numerals.IN_HEADING.finditer(line), 2):  # as in "2-1"
            before, after = line[: found.start()], line[found.end() :]
            is_prose = (line[0].islower() and after) or (before and _SENTENCE_END.search(after))
            if not is_prose and len(before) <= _LONGEST_LEAD_IN and not _GOES_ON.match(after):
                form = numerals.IN_HEADING.sub("#", before).lower(), after[:1].strip()
                forms[form].append((number, numerals.value(found[0])))
    run = max((_counting_up(found, lines, end) for found in forms.values()), key=len, default=[])
    return {number: f"{value} at {number}" for number, value in run}


def _counting_up(found: list[tuple[int, int]], lines: list[str], end: int) -> list[tuple[int, int]]:
    """Keep the headings that have text under them, unlike a list's items, and go up by one."""
    runs: list[list[tuple[int, int]]] = []
    stops = [number for number, _ in found[1:]] + [end]
    follows_item = False
    for (number, value), stop in zip(found, stops, strict=True):
        has_text = any(lines[n].strip() for n in range(number + 1, stop))
        is_item = not has_text or (follows_item and value > 1)
        follows_item = not has_text
        if is_item:
            continue
        # A heading may be missing, and a new volume may start again from one.
        run = next((run for run in reversed(runs[-20:]) if 0 < value - run[-1][1] <= 2), None)
        if run is None:
            runs.append(run := [])
        run.append((number, value))
    sound = [run for run in runs if len(run) > (1 if run[0][1] <= 1 else 2)]
    return sorted(heading for run in sound for heading in run)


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


def _is_chapter(start: int, found: list[int], labels: dict[int, str], lines: list[str]) -> bool:
    """Whether what precedes the headings is a chapter whose own is missing or was not recognised.

    It is not if it is as short as a title page, or calls itself a preface, a note or the like.
    """
    opening = [lines[n].strip() for n in range(start, found[0]) if n not in labels]
    preface = next((n for n, line in enumerate(opening) if _ABOUT_THE_BOOK.fullmatch(line)), None)
    chapter = statistics.median(sum(map(len, lines[a:b])) for a, b in itertools.pairwise(found))
    if sum(map(len, opening)) > max(_LONGEST_TITLE_PAGE, chapter / 2):
        return True
    first = numerals.IN_HEADING.findall(labels[found[0]].partition(" at ")[0])
    if first and numerals.value(first[-1]) == 2 and any(map(_SENTENCE_END.search, opening)):
        return True
    opening = opening[:preface]
    prose = sum(len(line) for line in opening if _SENTENCE_END.search(line))
    return prose > min(_LONGEST_TITLE_PAGE / 2, chapter / 2) or (
        prose > 0 and sum(map(len, opening)) > _LONGEST_TITLE_PAGE
    )


def _with_opening(found: list[int], book: Book, start: int) -> list[int]:
    """Before a heading without a number, anything more than a title is the story's opening."""
    if not found:
        return []
    opening = [book.lines[n] for n in range(start, found[0]) if n not in book.heading_levels]
    is_story = any(re.search(r"[.!?。！？…][\"'”’»」』]?\s*$", line) for line in opening)
    return [start, *found] if is_story else found
