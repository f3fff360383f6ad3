"""Telling from their names which files are the chapters of one book."""

import re
from collections import defaultdict

from storytok.kinds import LANGUAGES
from storytok.sources import numerals
from storytok.sources.splits import split_named

OPENINGS = "prologue|prolog|preface|foreword|intro|introduction|index|序|序章|序言|楔子|引子|前言"
CLOSINGS = "epilogue|epilog|afterword|ending|尾声|尾聲|终章|終章|后记|後記|番外.*"
_OPENING, _CLOSING = (re.compile(f"(?i){words}") for words in (OPENINGS, CLOSINGS))
NUMBERED_STEM = re.compile(
    r"(?i)(story|text|book|chapter|ch|part|page)?[-_ .]*\d[-_\d]*|第\w+[章回话話]"
)
_VOLUME = re.compile(r"(?i)vol(ume)?[-_ .]*\d+|第\w+卷")
_CHAPTER = r"(?i:ch|chap|chapter)(?=[-_ .\d])"
_FIRST_CHAPTER = re.compile(r"(?i)(chapter|ch)?[-_ .]*0*1|第0*[1一][章回话話].*")
_SPELLED_NUMBER = re.compile(rf"({_CHAPTER}[-_ .]+)({numerals.IN_HEADING.pattern})")
_BOOK_AND_CHAPTER = re.compile(rf"(.+?)[-_ .]+({_CHAPTER}[-_ .]*\d.*|第\w+[章回话話].*)")
Path = tuple[str, ...]
Folders = dict[Path, dict[int, str]]  # each file's stem, by its index among the sources


def books(folders: Folders, pages: set[int]) -> Folders:
    """Return the chapters of each book, in order. `pages` are the files that are HTML.

    One folder of numbered files is as likely a collection. Several are a shelf of books.
    """
    groups = _grouped(folders)
    if len(groups) < 2:
        return {}
    groups = {path: _in_digits(stems) for path, stems in groups.items()}
    numbered = {
        path
        for path, stems in groups.items()
        if _are_numbered(list(stems.values()), has_gaps=stems.keys() <= pages)
    }
    shelves = {path[:-1] for path in numbered}
    numbered |= {  # a book that has only begun
        path
        for path, stems in groups.items()
        if path[:-1] in shelves and all(map(_FIRST_CHAPTER.fullmatch, stems.values()))
    }
    found: Folders = defaultdict(dict)
    for path, stems in groups.items():
        if path in numbered and len(numbered) > 1:
            is_volume = len(path) > 1 and _VOLUME.fullmatch(path[-1])
            found[path[:-1] if is_volume else path] |= stems
    return found


def _grouped(folders: Folders) -> Folders:
    """Return the files that may be a book, by its path. That is mostly their folder."""
    groups: Folders = defaultdict(dict)
    for folder, stems in folders.items():
        is_page = list(stems.values()) == ["index"] and NUMBERED_STEM.fullmatch(folder[-1])
        named = {index: _BOOK_AND_CHAPTER.fullmatch(stem) for index, stem in stems.items()}
        has_several = len({found[1] for found in named.values() if found}) > 1
        for index, stem in stems.items():
            if is_page:  # "Emma/1/index.html"
                groups[folder[:-1]][index] = folder[-1]
            elif has_several and (found := named[index]):  # "Emma_ch1.txt" beside "Kim_ch1.txt"
                groups[(*folder, found[1])][index] = found[2]
            else:
                groups[folder][index] = stem
    return {path: stems for path, stems in groups.items() if path and not _is_no_title(path[-1])}


def _in_digits(stems: dict[int, str]) -> dict[int, str]:
    """Respell "Chapter IX" and "chapter-nine" in digits, and put the chapters in order."""
    digits = {
        index: _SPELLED_NUMBER.sub(lambda found: f"{found[1]}{numerals.value(found[2])}", stem)
        for index, stem in stems.items()
    }
    if digits == stems:
        return stems
    return dict(sorted(digits.items(), key=lambda item: numerals.natural_order(item[1])))


def _is_no_title(folder: str) -> bool:
    is_split = split_named(folder) and re.fullmatch(r"(?i)[a-z]+([-_](data|set))?", folder)
    return bool(is_split) or "=" in folder or folder in LANGUAGES


def _are_numbered(stems: list[str], has_gaps: bool) -> bool:
    """Whether most names differ by a number that counts up, unlike a catalogue's "pg1342".

    A site numbers the pages of all its books together, so those may have gaps.
    """
    stems = [stem for stem in stems if place(stem) == 0]
    runs: dict[str, set[tuple[int, ...]]] = defaultdict(set)
    for stem in stems:
        before, *rest = numerals.NUMBER.split(stem.lower())
        if rest:
            runs[before].add(tuple(map(numerals.value, rest[::2])))
    run = max(runs.values(), key=len, default=set())
    if len(run) < 2 or 2 * len(run) <= len(stems):
        return False
    if has_gaps and all(map(str.isdecimal, stems)):
        return True
    counting = next(
        (set(column) for column in zip(*run, strict=False) if len(set(column)) > 1), {0}
    )
    return max(counting) - min(counting) < max(10, 3 * len(counting))


def place(stem: str) -> int:
    return -1 if _OPENING.fullmatch(stem) else 1 if _CLOSING.fullmatch(stem) else 0
