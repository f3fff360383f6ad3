"""What reading hands to the rest of the program."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec

from storytok.story import Story

CHUNK_BYTES = 4 << 20
DAMAGED_LINES = (
    "damaged lines"  # the reason of a `Skip` for lines of a book that was read without them
)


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
    work: str | None = None  # set when the name of a file of one story will not do
    part: int | None = None  # set when the file is a chapter of its folder


class Listing(msgspec.Struct, frozen=True):
    sources: list[Source]
    passed_over: dict[str, str]  # file -> why it is not read


class Skip(msgspec.Struct, frozen=True):
    """A record that did not become a story."""

    line: int  # from 1, within the chunk
    reason: str  # a short phrase to count by: "empty", "too short", "broken JSON"
    # For a bad record, what is wrong and how to mend it; None for one that was left out by rule.
    error: str | None = None
    unit: str = "line"  # or "row", "record", "section"; "" when the fault is the whole file's


class Table(msgspec.Struct, frozen=True):
    """How a CSV file is laid out."""

    delimiter: str
    quoted: bool
    columns: list[str]
    header_lines: int  # the header and whatever stands above it


class Chunk(msgspec.Struct, frozen=True, omit_defaults=True):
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
    start: int = 0  # in bytes; in row groups for Parquet
    end: int = 0
    # What ends a record. A range with one was cut blind, and holds the records that start in it.
    terminator: bytes = b""
    table: Table | None = None
    encoding: str | None = None  # that the file had, where that is settled; `data` is UTF-8
    work: str | None = None
    part: int | None = None
    fault: Skip | None = None  # why the source cannot be read from here on


@dataclass
class Book:
    """The lines of a plain text, or the paragraphs of marked-up text."""

    lines: list[str] = field(default_factory=list)
    numbers: Sequence[int] = field(default_factory=list)  # where each stands in the file
    heading_levels: dict[int, int] = field(default_factory=dict)  # by index into `lines`
    fields: dict[str, Any] = field(default_factory=dict)  # as in a record
    sections: list[int] = field(default_factory=list)  # where an EPUB's files start


class ChunkResult(msgspec.Struct):
    """The records of one chunk, and an account of all in it that is in no story."""

    stories: list[Story]
    lines: list[int]  # where each story starts: from 1, within the chunk
    skips: list[Skip]
    line_count: int  # what to add to the line numbers of the source's later chunks
    splits: list[str | None] = []  # of each story, as its source or its record names it
    dropped_characters: dict[str, int] = {}  # by reason
    unused_fields: dict[str, int] = {}  # stories by field that goes no further than `Story.meta`
    notices: dict[str, int] = {}  # how often each was given
    column_kinds: set[str] = set()  # kinds that were read from a column by its name alone
    # The fingerprint of the tagger that wrote all these stories, if none was edited since.
    tagged_by: str | None = None


@dataclass
class Tally:
    """What reading one chunk has left out or has to say, apart from whole records."""

    dropped_characters: dict[str, int] = field(default_factory=dict)
    notices: dict[str, int] = field(default_factory=dict)
    column_kinds: set[str] = field(default_factory=set)
    taggers: list[str] = field(default_factory=list)  # of each record that is as one wrote it
    used_fields: list[Any] = field(default_factory=list)  # keys of `meta` that went further too

    def drop(self, reason: str, characters: int) -> None:
        if characters > 0:
            self.dropped_characters[reason] = self.dropped_characters.get(reason, 0) + characters

    def notice(self, sentence: str) -> None:
        self.notices[sentence] = self.notices.get(sentence, 0) + 1


class BadInput(Exception):
    """A record or file that cannot be read. It becomes a `Skip`, and never leaves this package."""

    def __init__(self, reason: str, error: str) -> None:
        super().__init__(error)
        self.reason, self.error = reason, error
