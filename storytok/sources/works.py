"""Which work a file of one story belongs to, and that work's name."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

import xxhash
from msgspec.structs import replace

from storytok.config import ReadOptions
from storytok.kinds import LANGUAGES
from storytok.paths import redacted
from storytok.sources import numerals
from storytok.sources.formats import ONE_STORY_FORMATS, stem_and_suffix
from storytok.sources.records import Source
from storytok.sources.splits import split_named

_OPENINGS = "prologue|prolog|preface|foreword|intro|introduction|index|序|序章|序言|楔子|引子|前言"
_CLOSINGS = "epilogue|epilog|afterword|ending|尾声|尾聲|终章|終章|后记|後記|番外.*"
_OPENING, _CLOSING = (re.compile(f"(?i){words}") for words in (_OPENINGS, _CLOSINGS))
# Names that say nothing of which work a file or a folder holds.
_COMMON_STEM = re.compile(
    f"(?i)story|text|book|content|main|draft|manuscript|<stdin>|{_OPENINGS}|{_CLOSINGS}"
)
_NUMBERED_STEM = re.compile(
    r"(?i)(story|text|book|chapter|ch|part|page)?[-_ .]*\d[-_\d]*|第\w+[章回话話]"
)
_COMMON_FOLDER = re.compile(
    r"(?i)chapters?|pages|parts|texts?|txt|x?html|md|src|content|manuscript|draft|oebps|ops"
    r"|正文|章节|(vol(ume)?|part)[-_ .]*\d+|第\w+[卷部]"
)
_Path = tuple[str, ...]


def with_works(sources: list[Source], options: ReadOptions) -> list[Source]:
    """Make folders of chapters works, and part the works that would share a name."""
    folders: dict[_Path, dict[int, str]] = defaultdict(dict)  # each file's stem, by its index
    for index, source in enumerate(sources):
        if source.location and source.format in ONE_STORY_FORMATS:
            *parents, file = redacted(source.location).replace(os.sep, "/").split("/")
            folders[tuple(parents)][index] = stem_and_suffix(file)[0]
    books = list(folders) if options.folder_as_work else _folders_of_chapters(folders, options)
    cuts = bool(options.chapters or options.chapter_pattern)
    paths = {
        index: (*folder, stem)
        for folder in folders.keys() - books
        for index, stem in folders[folder].items()
        if not _is_common(stem, cuts)
    }
    names = _distinct_names([*books, *paths.values()], set(books))
    named = list(sources)
    for folder in books:
        stems = folders[folder]
        for part, index in enumerate(sorted(stems, key=lambda n: _place(stems[n])), 1):
            named[index] = replace(sources[index], work=names[folder], part=part)
    for index, path in paths.items():
        if names[path] != path[-1]:
            named[index] = replace(sources[index], work=names[path])
    return named


def work_of_file(stem: str, text: Callable[[], str], *, has_chapters: bool) -> str:
    """A name that many files could have gets a hash of the text, so that it holds across builds."""
    if _is_common(stem, has_chapters):
        return f"{stem}-{xxhash.xxh3_64_hexdigest(text().encode())}"
    return stem


def _is_common(stem: str, has_chapters: bool) -> bool:
    """A number will do for a whole book, which may be called "1984"."""
    return bool(
        _COMMON_STEM.fullmatch(stem) or (not has_chapters and _NUMBERED_STEM.fullmatch(stem))
    )


def _folders_of_chapters(folders: dict[_Path, dict[int, str]], options: ReadOptions) -> list[_Path]:
    """One folder of numbered files is as likely a collection. Several are a shelf of books."""
    if options.file_as_work:
        return []
    if len(folders) < 2:
        return []
    numbered = [
        folder
        for folder, stems in folders.items()
        if not _is_no_title(folder[-1]) and _are_numbered(list(stems.values()))
    ]
    return numbered if len(numbered) > 1 else []


def _is_no_title(folder: str) -> bool:
    is_split = split_named(folder) and re.fullmatch(r"(?i)[a-z]+([-_](data|set))?", folder)
    return bool(is_split) or "=" in folder or folder in LANGUAGES


def _are_numbered(stems: list[str]) -> bool:
    """Whether most names differ by a number that counts up, unlike a catalogue's "pg1342"."""
    stems = [stem for stem in stems if _place(stem) == 0]
    runs: dict[str, set[tuple[int, ...]]] = defaultdict(set)
    for stem in stems:
        before, *rest = numerals.NUMBER.split(stem.lower())
        if rest:
            runs[before].add(tuple(map(numerals.value, rest[::2])))
    run = max(runs.values(), key=len, default=set())
    if len(run) < 2 or 2 * len(run) <= len(stems):
        return False
    counting = next(
        (set(column) for column in zip(*run, strict=False) if len(set(column)) > 1), {0}
    )
    return max(counting) - min(counting) < max(10, 3 * len(counting))


def _place(stem: str) -> int:
    return -1 if _OPENING.fullmatch(stem) else 1 if _CLOSING.fullmatch(stem) else 0


def _distinct_names(paths: Iterable[_Path], books: set[_Path]) -> dict[_Path, str]:
    """Name each by as few of its last folders as tell it from the rest.

    "en/fox" and "zh/fox" are taken for translations, and stay one work.
    """
    depths = {path: _least_depth(path) if path in books else 1 for path in paths}
    counts = Counter(path[-1] for path in depths)
    unsettled = [path for path in depths if counts[path[-1]] > 1]
    while unsettled:
        groups = defaultdict(list)
        for path in unsettled:
            groups[path[-depths[path] :]].append(path)
        unsettled = [
            path
            for group in groups.values()
            if len(group) > 1 and len(set(map(_without_languages, group))) > 1
            for path in group
            if depths[path] < len(path)
        ]
        for path in unsettled:
            depths[path] += 1
    return {path: "/".join(path[-depth:]) for path, depth in depths.items()}


def _least_depth(folder: _Path) -> int:
    depth = 1
    while depth < len(folder) and _COMMON_FOLDER.fullmatch(folder[-depth]):
        depth += 1
    return depth


def _without_languages(path: _Path) -> _Path:
    return tuple(name for name in path[:-1] if name not in LANGUAGES)
