"""Files and datasets -> `Story`.

`find` lists the inputs, `cut` divides one into chunks that any worker can take, and `read_chunk`
turns a chunk into stories. `read` does all three in this process.
"""

import logging
from collections.abc import Iterator
from typing import Any

from storytok.config import ReadOptions
from storytok.errors import StorytokError
from storytok.sources.chunks import cut, read_chunk
from storytok.sources.inputs import locations
from storytok.sources.listing import NEVER_STORIES, find
from storytok.sources.record_writing import to_record
from storytok.sources.records import DAMAGED_LINES, Skip, Source
from storytok.story import Story

__all__ = ["cut", "describe_bad_record", "find", "locations", "read", "read_chunk", "to_record"]
_log = logging.getLogger("storytok")


def read(inputs: Any, config: Any = None, **flags: Any) -> Iterator[Story]:
    """Return the stories of paths, globs, URLs, a dataset, or an iterable of str, dict or Story.

    They are read as they are asked for. A bad record raises `StorytokError`; with
    `on_error="skip"` it is left out, and a warning says how many were.

    >>> [story.text for story in read([{"Story": "Once.\\r\\n", "mood": "sad"}])]
    ['Once.']
    """
    options = ReadOptions.load(config, **flags)
    listing = find(inputs, options)
    if unread := [name for name, why in listing.passed_over.items() if why not in NEVER_STORIES]:
        _log.warning("Files passed over: %d. The first is %s.", len(unread), unread[0])
    noticed: set[str] = set()
    return (story for source in listing.sources for story in _stories(source, options, noticed))


def describe_bad_record(source_name: str, line: int, skip: Skip) -> str:
    """Return the message that stops a run at a bad record."""
    what = "such records" if skip.unit else "such files"
    what = "such lines" if skip.reason == DAMAGED_LINES else what
    return f"{_placed(source_name, line, skip)} To go on without {what}, pass --on-error skip."


def _placed(source_name: str, line: int, skip: Skip) -> str:
    place = f"{source_name}, {skip.unit} {line}" if skip.unit else source_name
    return f"{place}: {skip.error}"


def _stories(source: Source, options: ReadOptions, noticed: set[str]) -> Iterator[Story]:
    lines_before, bad_records, first_bad = 0, 0, ""
    for chunk in cut(source, options):
        result = read_chunk(chunk, options)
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
        lines_before += result.line_count
    if bad_records:
        _log.warning("Bad records skipped: %d. The first is %s", bad_records, first_bad)
