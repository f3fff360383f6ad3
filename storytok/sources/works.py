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
from storytok.sources import shelves
from storytok.sources.formats import ONE_STORY_FORMATS, stem_and_suffix
from storytok.sources.records import Source
from storytok.sources.shelves import CLOSINGS, NUMBERED_STEM, OPENINGS, Folders, Path

# Names that say nothing of which work a file or a folder holds.
_COMMON_STEM = re.compile(
    f"(?i)story|text|book|content|main|draft|manuscript|<stdin>|{OPENINGS}|{CLOSINGS}"
)
_COMMON_FOLDER = re.compile(
    r"(?i)chapters?|pages|parts|texts?|txt|x?html|md|src|content|manuscript|draft|oebps|ops"
    r"|正文|章节|(vol(ume)?|part)[-_ .]*\d+|第\w+[卷部]"
)


def with_works(sources: list[Source], options: ReadOptions) -> list[Source]:
    """Make folders of chapters works, and part the works that would share a name."""
    folders: Folders = defaultdict(dict)
    for index, source in enumerate(sources):
        if source.location and source.format in ONE_STORY_FORMATS:
            *parents, file = redacted(source.location).replace(os.sep, "/").split("/")
            folders[tuple(parents)][index] = stem_and_suffix(file)[0]
    pages = {index for index, source in enumerate(sources) if source.format == "html"}
    books = folders if options.folder_as_work else {}
    if not (options.folder_as_work or options.file_as_work):
        books = shelves.books(folders, pages)
    chapters = {index for stems in books.values() for index in stems}
    cuts = bool(options.chapters or options.chapter_pattern)
    paths = {
        index: (*folder, stem)
        for folder, stems in folders.items()
        for index, stem in stems.items()
        if index not in chapters and not _is_common(stem, cuts)
    }
    names = _distinct_names([*books, *paths.values()], set(books))
    named = list(sources)
    for folder, stems in books.items():
        for part, index in enumerate(sorted(stems, key=lambda n: shelves.place(stems[n])), 1):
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
        _COMMON_STEM.fullmatch(stem) or (not has_chapters and NUMBERED_STEM.fullmatch(stem))
    )


def _distinct_names(paths: Iterable[Path], books: set[Path]) -> dict[Path, str]:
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


def _least_depth(folder: Path) -> int:
    depth = 1
    while depth < len(folder) and _COMMON_FOLDER.fullmatch(folder[-depth]):
        depth += 1
    return depth


def _without_languages(path: Path) -> Path:
    return tuple(name for name in path[:-1] if name not in LANGUAGES)
