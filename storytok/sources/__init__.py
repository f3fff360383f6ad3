"""Files and datasets -> `Story`.

`find` lists the inputs, `cut` divides one into chunks that any worker can take, and `read_chunk`
turns a chunk into stories. `read` does all three in this process.
"""

from collections.abc import Iterator
from typing import Any

from storytok.config import ReadOptions
from storytok.errors import StorytokError
from storytok.sources.chunks import cut, read_chunk
from storytok.sources.fields import to_record
from storytok.sources.listing import find
from storytok.sources.records import Skip, Source
from storytok.story import Story

__all__ = ["cut", "describe_bad_record", "find", "read", "read_chunk", "to_record"]


def read(inputs: Any, config: Any = None, **flags: Any) -> Iterator[Story]:
    """Return the stories of paths, globs, URLs, a dataset, or an iterable of str, dict or Story."""
    options = ReadOptions.load(config, **flags)
    sources = find(inputs, options).sources
    return (story for source in sources for story in _stories(source, options))


def describe_bad_record(source_name: str, line: int, skip: Skip) -> str:
    """Return the message that stops a run at a bad record."""
    return (
        f"{source_name}, line {line}: {skip.error} "
        "To leave such records out and go on, pass --on-error skip."
    )


def _stories(source: Source, options: ReadOptions) -> Iterator[Story]:
    lines_before = 0
    for chunk in cut(source, options):
        reading = read_chunk(chunk, options)
        for skip in reading.skips:
            if skip.error and options.on_error == "stop":
                line = lines_before + skip.line
                raise StorytokError(describe_bad_record(source.name, line, skip))
        yield from reading.stories
        lines_before += reading.line_count
