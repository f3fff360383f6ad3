"""What a build keeps of a task's stories. The driver holds only where each piece is stored."""

from collections.abc import Sequence

import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

from storytok.pipeline.store import Span, Store
from storytok.shards.index import Names
from storytok.story import Story

NO_WORK, NO_PART, NO_SPLIT = 0, -1, -1
ROW = np.dtype(
    [
        ("text_hash", "<u8", (2,)),
        ("work_hash", "<u8"),
        ("characters", "<i8"),
        ("line", "<i8"),  # from the start of its chunk
        ("run", "<i8", (2,)),  # the bytes of the partition's file that hold its `Run`, if any
        ("part", "<i4"),
        ("source", "<u4"),  # position in `Names.sources`
        ("lang", "<u4"),  # position in `Partition.languages`
        ("split", "i1"),  # position in SPLITS, if its source or record names one
    ]
)


class Run(msgspec.Struct, array_like=True):
    """Neighbouring stories that can be read alone. Chapters of two works never share one."""

    first: int  # position in the partition
    stories: list[Story]


class IdSpans(msgspec.Struct, gc=False):
    lengths: Span  # int64, one a story; 0 for one that was dropped before it was encoded
    encoded: Span | None  # `encoding.StoredIds`; None for stories that are in shards already


class Partition(msgspec.Struct):
    """A task's stories, duplicates included."""

    count: int
    languages: list[str]
    rows: Span  # ROW, one a story
    names: Span  # `Names`
    bands: Span | None = None  # MinHash bands, when near duplicates are to go
    removed: Span | None = None  # `RemovalRecord`s, if reading made any
    text: Span | None = None  # `Run`s, unless the stories were encoded as they were read
    tokens: IdSpans | None = None
    # The driver adds what depends on the partitions before.
    first_story: int = 0
    lines_before: int = 0

    def read_rows(self, store: Store) -> NDArray[np.void]:
        return store.array([self.rows], ROW)

    def read_names(self, store: Store) -> Names:
        return store.read(self.names, Names)

    def read_stories(self, store: Store) -> list[Story]:
        runs = store.read_all([self.text] if self.text else [], Run)
        return [story for run in runs for story in run.stories]


class RemovalRecord(msgspec.Struct, omit_defaults=True):
    """A line of `removed.jsonl`: a story that was left out, or text that was taken from one."""

    source: str
    line: int
    reason: str
    id: str | None = None
    start: int | None = None  # of the text, in the story as the step found it
    text: str | None = None
    new: str | None = None  # what stands in the text's place
    matched: str | None = None  # the story of an excluded set that it shares a passage with
    matches: dict[str, str | int] | None = None  # the place of the story that a duplicate repeats


def work_hashes(works: Sequence[str | None]) -> list[int]:
    known = {w: xxhash.xxh3_64_intdigest(w.encode()) if w else NO_WORK for w in set(works)}
    return list(map(known.__getitem__, works))


def is_chapter(rows: NDArray[np.void]) -> NDArray[np.bool_]:
    return np.asarray((rows["work_hash"] != NO_WORK) & (rows["part"] != NO_PART))
