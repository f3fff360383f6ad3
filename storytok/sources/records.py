"""What reading hands to the rest of the program."""

from typing import Any

import msgspec

from storytok.story import Story

CHUNK_BYTES = 4 << 20


class Source(msgspec.Struct, frozen=True):
    """One input: a file, or something that only this process can read."""

    name: str  # for messages and origins; never holds credentials
    size: int | None  # in bytes, if known
    # Changes whenever the content does. None when that cannot be told without reading.
    version: str | None
    split: str | None = None  # set when the input belongs to a dataset's own split
    location: str | None = None  # a path or URL that any worker can open
    stream: Any = None  # stdin or an iterable; read once, in the caller's process
    format: str | None = None  # None for a file whose content has to tell


class Listing(msgspec.Struct, frozen=True):
    sources: list[Source]
    passed_over: dict[str, str]  # file -> why it is not read


class Chunk(msgspec.Struct, frozen=True):
    """About `CHUNK_BYTES` of a source that any worker can read alone. Survives msgpack.

    It names a range of a file where that is possible, and carries `data` where it is not.
    """

    source: str  # `Source.name`
    split: str | None
    first: bool  # line numbers start again here
    size: int  # bytes of work, roughly
    data: bytes | None = None
    format: str = "jsonl"
    location: str | None = None  # may hold credentials: keep it out of messages and manifests
    start: int = 0  # the chunk holds the records that start in bytes `start` to `end`
    end: int = 0


class Skip(msgspec.Struct, frozen=True):
    """A record that did not become a story."""

    line: int  # from 1, within the chunk
    reason: str  # a short phrase to count by: "empty", "too short", "broken JSON"
    # For a bad record, what is wrong and how to mend it; None for one that was left out by rule.
    error: str | None = None


class Reading(msgspec.Struct):
    """The records of one chunk."""

    stories: list[Story]
    lines: list[int]  # where each story starts: from 1, within the chunk
    skips: list[Skip]
    line_count: int  # what to add to the line numbers of the source's later chunks
