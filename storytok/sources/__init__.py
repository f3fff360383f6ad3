"""Files and datasets -> `Story`.

`find` lists the inputs, `cut` divides one into chunks that any worker can take, and `read_chunk`
turns a chunk into stories. `read` does all three in this process, and cleans the stories.
"""

import logging
from collections.abc import Iterator
from typing import Any

from storytok.cleaning import Cleaner
from storytok.config import ReadOptions
from storytok.errors import StorytokError
from storytok.paths import redacted
from storytok.sources.chunks import cut, read_chunk
from storytok.sources.inputs import locations
from storytok.sources.listing import NEVER_STORIES, find
from storytok.sources.record_writing import to_record
from storytok.sources.records import DAMAGED_LINES, ChunkResult, Skip, Source
from storytok.story import Story

__all__ = [
    "cleaner_for",
    "cut",
    "describe_bad_record",
    "find",
    "locations",
    "read",
    "read_chunk",
    "read_placed",
    "to_record",
]
_log = logging.getLogger("storytok")


def read(inputs: Any, config: Any = None, **flags: Any) -> Iterator[Story]:
    """Return the stories of paths, globs, URLs, a dataset, or an iterable of str, dict or Story.

    They are read as they are asked for. A bad record raises `StorytokError`; with
    `on_error="skip"` it is left out, and a warning says how many were.

    >>> [story.text for story in read([{"Story": "Once.\\r\\n", "style": "poetic"}])]
    ['Once.']
    """
    options = ReadOptions.load(config, **flags)
    listing = find(inputs, options)
    if unread := [name for name, why in listing.passed_over.items() if why not in NEVER_STORIES]:
        _log.warning("Files passed over: %d. The first is %s.", len(unread), unread[0])
    noticed: set[str] = set()
    stories = (story for source in listing.sources for story in _stories(source, options, noticed))
    if (cleaner := cleaner_for(options)).is_idle:
        return stories
    batches = cleaner.clean_all(stories)
    return (story for batch in batches for story in batch.stories if isinstance(story, Story))


def read_placed(inputs: Any, options: ReadOptions) -> Iterator[tuple[str, int, Story | Skip]]:
    """Yield every record, not cleaned, with the name of its source and its line there."""
    for source in find(inputs, options).sources:
        for lines_before, result in _results(source, options):
            skips = [(skip.line, skip) for skip in result.skips]
            records: list[tuple[int, Story | Skip]]
            records = [*zip(result.lines, result.stories, strict=True), *skips]
            for line, record in sorted(records, key=lambda pair: pair[0]):
                yield source.name, lines_before + line, record


def cleaner_for(options: ReadOptions) -> Cleaner:
    """Return the cleaner for these settings, which knows the stories that `exclude` names."""
    excluded: list[Story] = []
    for where in locations(options.exclude):
        stories = list(read(where, on_error=options.on_error, encoding=options.encoding))
        if not stories:
            raise StorytokError(f"`exclude` names {redacted(where)}, which holds no stories.")
        excluded += stories
    return Cleaner(options, excluded)


def describe_bad_record(source_name: str, line: int, skip: Skip) -> str:
    """Return the message that stops a run at a bad record."""
    what = "such records" if skip.unit else "such files"
    what = "such lines" if skip.reason == DAMAGED_LINES else what
    return f"{_placed(source_name, line, skip)} To go on without {what}, pass --on-error skip."


def _placed(source_name: str, line: int, skip: Skip) -> str:
    place = f"{source_name}, {skip.unit} {line}" if skip.unit else source_name
    return f"{place}: {skip.error}"


def _results(source: Source, options: ReadOptions) -> Iterator[tuple[int, ChunkResult]]:
    """Yield each chunk's result with the number of lines before it."""
    lines_before = 0
    for chunk in cut(source, options):
        result = read_chunk(chunk, options)
        yield lines_before, result
        lines_before += result.line_count


def _stories(source: Source, options: ReadOptions, noticed: set[str]) -> Iterator[Story]:
    bad_records, first_bad = 0, ""
    for lines_before, result in _results(source, options):
        for skip in result.skips:
            if not skip.error:
                continue
            line = lines_before + skip.line
            if options.on_error == "stop":
                raise StorytokError(describe_bad_record(source.name, line, skip))
            bad_records += 1
            first_bad = first_bad or _placed(source.name, line, skip)
        for notice in result.notices.keys() - noticed:
            _log.warning("%s: %s", source.name, notice)
        noticed.update(result.notices)
        yield from result.stories
    if bad_records:
        _log.warning("Bad records skipped: %d. The first is %s", bad_records, first_bad)
