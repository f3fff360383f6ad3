"""What a `Tagger` needs from an annotator: whole works in; tags, casts and brief fields out."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from functools import cached_property
from itertools import accumulate, pairwise
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
import xxhash

from storytok.config import TagOptions
from storytok.kinds import OPENING_VALUES
from storytok.story import Story, Tag
from storytok.tagging.passages import Passages

Shared = TypeVar("Shared")


class Needs(IntEnum):
    """What an annotator runs on. One that needs more than `CORES` belongs to one process."""

    CORES = 0  # any number of processes may run it
    SERVER = 1  # it waits for a server or for the user's code, and sets its own pace
    GPU = 2  # it holds a model, on a GPU if there is one, and cannot be forked once it has run


class Batch:
    """Whole works in one language. A work is one story, or its chapters in order.

    Work w is `stories[firsts[w]:firsts[w + 1]]`. `lang` is a base code such as "zh", or "und".
    """

    def __init__(self, lang: str, works: Sequence[Sequence[Story]]) -> None:
        self.lang, self.works = lang, works
        self.stories = [story for work in works for story in work]
        self.fields: dict[str, Sequence[Any]] = {}  # from the annotators that have run
        self._shared: dict[Callable[[Batch], Any], Any] = {}

    @cached_property
    def firsts(self) -> list[int]:
        return [0, *accumulate(map(len, self.works))]

    @cached_property
    def texts(self) -> list[str]:
        return [story.text for story in self.stories]

    @cached_property
    def passages(self) -> Passages:
        return Passages(self.texts)

    def shared(self, make: Callable[["Batch"], Shared]) -> Shared:
        """Return `make(self)`, worked out once for all annotators."""
        if make not in self._shared:
            self._shared[make] = make(self)
        return self._shared[make]  # type: ignore[no-any-return]


class Annotations(msgspec.Struct, frozen=True):
    """Each column has an entry for each story of a batch. A column with nothing may be left out."""

    tags: Mapping[str, Sequence[Sequence[Tag]]] = {}  # by kind; a story's are in order
    fields: Mapping[str, Sequence[Any]] = {}  # by field of the brief; None or empty for nothing
    failures: Mapping[str, int] = {}  # what got no usable answer, such as "passages", and how many


class Annotator(ABC):
    """Finds some kinds of tag, or fields of the brief, in some languages.

    A work's annotations never depend on the other works of its batch. An annotator loads its
    models on first use, and can be pickled until then.
    """

    needs = Needs.CORES
    built_in = True  # the user's own kinds are no part of a brief, whatever they are called
    takes_any_length = False  # if not, `long_works` gives it a very long work in parts
    fields: Sequence[str] = ()  # of the brief; "cast" is asked of whoever is asked for "character"

    @classmethod
    def chosen_by(cls, options: TagOptions) -> Sequence["Annotator"]:
        """Return the annotators of this class that the settings ask for."""
        return [cls()]

    @property
    @abstractmethod
    def values(self) -> Mapping[str, Sequence[str]]:
        """Its kinds, each with every value that it can give."""

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """Changes with the settings, files and models that its answers depend on."""

    def covers(self, name: str, lang: str) -> bool:
        """Whether it gives one of its kinds or fields in this language. If not, the next may."""
        return True

    def is_local(self, name: str) -> bool:
        """Whether it judges this kind by nearby text alone, and so can read a work in parts."""
        return name in OPENING_VALUES

    def prepared(self, stories: list[Story], wanted: Collection[str]) -> list[Story]:
        """Revise what stories come with, before the tagger works out what they lack."""
        return stories

    def estimate(self, batch: Batch, wanted: Collection[str]) -> Mapping[str, int]:
        """Count the "requests" and "tokens" that `annotate` may cost, and ask nothing."""
        return {}

    @abstractmethod
    def annotate(self, batch: Batch, wanted: Collection[str]) -> Annotations:
        """Find the `wanted` kinds and fields, all of which it covers in the batch's language.

        What a story already has is kept, whatever is found for it.
        """


def by_story(owners: Sequence[int], tags: list[Tag], stories: int) -> list[list[Tag]]:
    """Turn a batch's tags, each with the ascending number of its story, into a column."""
    bounds = np.searchsorted(owners, np.arange(stories + 1)).tolist()
    return [tags[start:end] for start, end in pairwise(bounds)]


def in_force(tags: Sequence[Tag], places: Iterable[int]) -> Iterator[Tag | None]:
    """Yield the last tag at or before each place. `tags` are of one kind, and in order."""
    for place in places:
        after = bisect_right(tags, place, key=attrgetter("start"))
        yield tags[after - 1] if after else None


def joined(parts: Sequence[Annotations], sizes: Iterable[int]) -> Annotations:
    """Return the annotations of several batches, of `sizes` stories, as those of one."""
    tags: dict[str, list[Sequence[Tag]]] = {kind: [] for part in parts for kind in part.tags}
    fields: dict[str, list[Any]] = {field: [] for part in parts for field in part.fields}
    failures: Counter[str] = Counter()
    for part, size in zip(parts, sizes, strict=True):
        for kind, column in tags.items():
            column += part.tags.get(kind, [()] * size)
        for field, entries in fields.items():
            entries += part.fields.get(field, [None] * size)
        failures.update(part.failures)
    return Annotations(tags, fields, failures)


def fingerprint_of(*settings: object, files: Iterable[Path] = ()) -> str:
    """Hash some settings by their `repr`, and some files by their content."""
    digest = xxhash.xxh3_64(repr(settings).encode())
    for file in files:
        digest.update(file.read_bytes())
    return digest.hexdigest()
