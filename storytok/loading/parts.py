"""Stories to parts, each with what its row shows before it, and parts to segments."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from storytok.errors import StorytokError
from storytok.loading.briefs import restated_briefs, shortened
from storytok.loading.chapters import ChapterEnd
from storytok.loading.corpus import Corpus
from storytok.loading.cuts import controls_in_force, cut_stories, hides_cast
from storytok.loading.options import RowOptions
from storytok.loading.plan import OPENING, SEGMENT, STORY_START, Numbers, Openings, ranges
from storytok.loading.stretch import Stretch

Parts = NDArray[np.void]

# Positions are in the stretch's tokens.
STORY = np.dtype(
    [
        ("text", "<i8"),  # where its brief ends
        ("end", "<i8"),
        ("head", "<i8"),  # how many tokens its first part shows before `text`
        ("brief", "<i8"),  # in `Plan.briefs`, or -1 where it is read with the story
        ("brief_length", "<i8"),
        ("restated", "<i8"),  # the brief of its later parts, in `Plan.briefs`
        ("restated_length", "<i8"),
        ("cast", "<i8"),  # how many of those are the cast and its markers, which come last
    ]
)
# `story` is a position in the table of stories. `size` is what the part takes of a row.
PART = np.dtype([("story", "<i8"), ("start", "<i8"), ("end", "<i8"), ("size", "<i8")])

CHAPTER_TOKENS = 512  # a shorter story is cut only if it is longer than half a row
_TEXT_ROOM = 12  # a brief leaves room for a few controls and a character


def shortest_cut(seq_len: int) -> int:
    """Stories up to this size stay whole."""
    return min(seq_len // 2, CHAPTER_TOKENS)


class Cutter:
    """Some stories of a stretch of shards, to be cut into parts that fit a row."""

    def __init__(
        self,
        stretch: Stretch,
        chosen: Numbers,
        options: RowOptions,
        openings: Openings,
        previous_chapters: dict[int, ChapterEnd],
    ) -> None:
        self.stretch, self.chosen, self.openings = stretch, chosen, openings
        self.corpus: Corpus = stretch.corpus
        self.seq_len, self.context = options.seq_len, options.context
        self.cast_threshold = 0  # above 0, later parts are planned with their cast or without
        self.starts = stretch.starts[chosen]
        self.stories = stories = np.zeros(len(chosen), STORY)
        stories["text"], stories["end"] = stretch.texts[chosen], stretch.ends[chosen]
        stories["head"], stories["brief"] = 1, -1
        stories["brief_length"] = stories["text"] - self.starts - 1
        self.previous: dict[int, ChapterEnd] = {}
        for story, number in enumerate(self.numbers.tolist() if previous_chapters else ()):
            if end := previous_chapters.get(number):
                self.previous[story] = end
                stories["head"][story] += end.size
        if stories["brief_length"].any():
            self._keep_briefs()
        stories["head"] += stories["brief_length"]

    @cached_property
    def numbers(self) -> Numbers:
        return self.stretch.first_story + self.chosen

    def cut(self, most_waste: int) -> Parts:
        """Return the stories, with those longer than a row in parts. See `cut_stories`."""
        stories = self.stories
        parts = np.empty(len(stories), PART)
        parts["story"] = np.arange(len(stories))
        parts["start"], parts["end"] = stories["text"], stories["end"]
        parts["size"] = stories["head"] + stories["end"] - stories["text"]
        long = np.flatnonzero(parts["size"] > self.seq_len)
        if not len(long):
            return parts
        owners, positions, openings = self._cuts(long, most_waste).T
        owners = long[owners]
        parts = parts.repeat(1 + np.bincount(owners, minlength=len(parts)))
        later = owners + np.arange(1, len(owners) + 1)
        parts["start"][later] = parts["end"][later - 1] = positions
        parts["size"] = stories["head"][parts["story"]]
        parts["size"][later] = openings
        parts["size"] += parts["end"] - parts["start"]
        return parts

    def segments(self, parts: Parts) -> NDArray[np.void]:
        """Return the segments of parts that are in stored order, and add their openings."""
        segments = np.empty(len(parts), SEGMENT)
        owners = parts["story"]
        is_first = parts["start"] == self.stories["text"][owners]
        has_own_opening = self.stories["brief"] >= 0
        has_own_opening[list(self.previous)] = True
        opened = ~is_first | has_own_opening[owners]
        starts = np.where(opened, parts["start"], self.starts[owners])
        segments["start"] = self.stretch.first_token + starts
        segments["length"] = parts["end"] - starts
        segments["story"], segments["opening"] = self.numbers[owners], STORY_START
        if opened.any():
            segments["opening"][opened] = self._add_openings(parts[opened])
        return segments

    def brief_lengths(self, owners: Numbers, starts: Numbers) -> Numbers:
        """Return the lengths of the briefs that parts of these stories have from these starts."""
        stories = self.stories[owners]
        hidden = stories["cast"] * hides_cast(starts, self.cast_threshold)
        is_first = starts == stories["text"]
        return np.where(is_first, stories["brief_length"], stories["restated_length"] - hidden)

    def _add_openings(self, parts: Parts) -> Numbers:
        stories, lines = self.stories[parts["story"]], np.zeros(len(parts), OPENING)
        lines["is_first"] = is_first = parts["start"] == stories["text"]
        lines["brief"] = np.where(is_first, stories["brief"], stories["restated"])
        lines["brief_length"] = self.brief_lengths(parts["story"], parts["start"])
        lines["keeps_cast"] = ~is_first & (self.cast_threshold > 0)
        lines["context"] = np.minimum(self.context, parts["start"] - stories["text"])
        shown_from = parts["start"] - lines["context"]
        restated = controls_in_force(
            self.stretch.tokens, stories["text"], shown_from, self.corpus.kind_of
        )
        for line in np.flatnonzero(is_first).tolist():
            if end := self.previous.get(parts["story"][line]):
                lines["previous"][line], lines["previous_length"][line] = end.start, end.length
                restated[line] = end.controls
        return self.openings.add(lines, restated)

    def _keep_briefs(self) -> None:
        """Give the plan the briefs that cannot simply be read with their story.

        One that takes over half the room for text is overlong. It is shortened to let its story
        stay whole, or if that would leave next to nothing of it, to that half.
        """
        stories, tokens, brief_ids = self.stories, self.stretch.tokens, self.corpus.brief_ids
        assert brief_ids is not None
        room = self.seq_len - self.context
        most = max(0, min(room // 2, room - _TEXT_ROOM))
        starts, lengths = self.starts + 1, stories["brief_length"].copy()
        spare = self.seq_len - stories["head"] - (stories["end"] - stories["text"])

        cuttable = np.flatnonzero(self.seq_len - spare + lengths > shortest_cut(self.seq_len))
        ids, sizes, controls = restated_briefs(
            tokens, starts[cuttable], lengths[cuttable], brief_ids
        )
        stories["restated"][cuttable] = self.openings.add_briefs(ids, sizes)
        stories["restated_length"][cuttable] = sizes
        ends = sizes.cumsum()
        for place in np.flatnonzero(sizes > most).tolist():
            brief = ids[ends[place] - sizes[place] : ends[place]]
            self._shorten(cuttable[place], "restated", brief, most)
        stories["cast"][cuttable] = np.maximum(0, stories["restated_length"][cuttable] - controls)

        chapters = np.fromiter(self.previous, np.int64)
        ids = tokens[ranges(starts[chapters], lengths[chapters])]
        stories["brief"][chapters] = self.openings.add_briefs(ids, lengths[chapters])
        for story in np.flatnonzero((lengths > most) & (lengths > spare)).tolist():
            brief = tokens[starts[story] : starts[story] + lengths[story]]
            self._shorten(story, "brief", brief, spare[story] if spare[story] > room // 8 else most)

    def _shorten(self, story: int, which: str, brief: NDArray[Any], room: int) -> None:
        assert self.corpus.brief_ids is not None
        brief = shortened(brief, room, self.corpus.brief_ids, self.corpus.alphabet)
        (self.stories[which][story],) = self.openings.add_briefs(brief, len(brief))
        self.stories[f"{which}_length"][story] = len(brief)

    def _cuts(self, long: Numbers, most_waste: int) -> Numbers:
        stories, corpus = self.stories[long], self.corpus
        most_cuts = 4 * int((stories["end"] - stories["text"]).sum()) // self.seq_len + len(long)
        while True:
            cuts = np.empty((most_cuts, 3), np.int64)
            count, stuck = cut_stories(
                cuts,
                self.stretch.tokens,
                stories,
                self.seq_len,
                self.context,
                most_waste,
                self.cast_threshold,
                corpus.kind_of,
                corpus.alphabet,
                np.empty(self.seq_len + 1, np.uint8),
                np.full(1 + len(corpus.controls), -1),
            )
            if stuck >= 0:
                raise self._too_short(int(self.numbers[long[stuck]]))
            if count < most_cuts:
                return cuts[:count]
            most_cuts *= 4

    def _too_short(self, story: int) -> StorytokError:
        origin = self.corpus.origin(story)
        enough = 2 * len(self.corpus.controls) + 8 + 2 * self.context
        return StorytokError(
            f"seq_len={self.seq_len} is too small for the story at {origin.source}:"
            f"{origin.line}: a row must hold CONT, the restated controls and a whole character "
            f"with its own controls. Raise seq_len; {enough} is usually enough."
        )
