"""A work's five sections, laid out around its climax.

In a short story the climax is the paragraph that a classifier picks. In a longer work it stands
at its usual place, unless a marked peak of tension is near. A work's chapters share one arc.
"""

import numpy as np

from storytok.kinds import SECTIONS
from storytok.story import Tag
from storytok.tagging.annotator import Batch, by_story
from storytok.tagging.decisions import Choice
from storytok.tagging.judging import Judge
from storytok.tagging.model import Floats
from storytok.tagging.passages import Passages
from storytok.text.sentences import Indexes

_INTRO, _RISING, _CLIMAX, _FALLING, _RESOLUTION = range(len(SECTIONS))
USUAL_STARTS = (0.0, 0.14, 0.72, 0.88, 0.94)  # as shares of the text
_CLIMAX_LENGTH = USUAL_STARTS[_FALLING] - USUAL_STARTS[_CLIMAX]
_NOWHERE = -1

# The climax may move by one of these, if the rise in its tension outweighs the distance.
_SHIFTS = np.array([0.0, 0.03, 0.06, -0.04, -0.08, -0.12, -0.16, -0.2])[:, None]
_MOVE_COST, _DISTANCE_COST = 0.1, 1.0  # in mean tension, so only a marked peak moves it
_STANDARD_ERRORS = 2.0  # the rise must also be more than chance gives among so few passages
_TENSION_STEPS = 1000  # whole numbers add up the same whatever comes before them
_MID_PARAGRAPH_COST = 0.04  # a paragraph's start is worth going this much further
_SENTENCES_FOR_THREE, _SENTENCES_FOR_FIVE = 3, 7
_CONFIDENCE = 0.5  # nominal: sections are a convention as much as a finding

_CHOICE = Choice("structure", SECTIONS, (), "arc")


def structure_tags(batch: Batch, judge: Judge) -> list[list[Tag]]:
    """Return each story's sections. A chapter opens with the one that is then in force."""
    passages, works = judge.passages, np.array(batch.firsts)
    bounds, chapters = passages.text_sentences[works], np.diff(works)
    counts = np.diff(bounds)
    # One chapter alone does not tell where in its work it stands.
    alone = np.array([len(work) == 1 and work[0].part is not None for work in batch.works])
    told = np.flatnonzero((counts >= _SENTENCES_FOR_THREE) & ~alone)
    if not len(told):
        return [[] for _ in batch.stories]

    climaxes = np.where(chapters == 1, _chosen_climaxes(judge)[works[:-1]], _NOWHERE)[told]
    arcs = _Arcs(passages, works[told], works[told + 1])
    if (unknown := climaxes == _NOWHERE).any():
        aims = USUAL_STARTS[_CLIMAX] + arcs.shifts(judge.tension())
        climaxes = np.where(unknown, arcs.nearest(aims, *arcs.room_for_climax), climaxes)
    starts = arcs.around(climaxes.clip(*arcs.room_for_climax))

    in_force = np.full(bounds[-1] + 1, _NOWHERE)  # by sentence, where a tag is due
    sentences, sections = starts[starts != _NOWHERE], np.nonzero(starts != _NOWHERE)[1]
    has_arc = np.isin(np.arange(len(chapters)), told).repeat(chapters)
    openings = passages.text_sentences[:-1][has_arc & (np.diff(passages.text_sentences) > 0)]
    in_force[openings] = sections[np.searchsorted(sentences, openings, "right") - 1]
    in_force[sentences] = sections
    due = np.flatnonzero(in_force != _NOWHERE)
    owners = np.searchsorted(passages.text_sentences, due, "right") - 1
    places = passages.sentence_starts[due] - passages.text_starts[owners]
    found = _CHOICE.tags(owners, in_force[due], places, np.full(len(due), _CONFIDENCE))
    return by_story(*found, len(batch.stories))


def _chosen_climaxes(judge: Judge) -> Indexes:
    """Return for each short text the likeliest unit's first sentence in the likeliest paragraph."""
    chosen = np.full(len(judge.passages.texts), _NOWHERE)
    owners, firsts, ends = judge.units
    if len(owners):
        odds = np.exp(judge.head("climax").scores(judge.inputs("climax"))[:, 0].clip(-30, 30))
        bounds = judge.passages.text_sentences
        earliest, latest = _room_for_climax(bounds[owners], bounds[owners + 1])
        odds *= (ends > earliest) & (firsts <= latest)
        paragraphs = np.cumsum(judge.passages.opens_paragraph[firsts]) - 1
        order = np.lexsort((-firsts, odds, np.bincount(paragraphs, odds)[paragraphs], owners))
        best = order[np.diff(owners, append=-1) != 0]
        chosen[owners[best]] = firsts[best]
    return chosen


def _room_for_climax(firsts: Indexes, ends: Indexes) -> tuple[Indexes, Indexes]:
    """Return the earliest and latest sentences that leave one for each other section."""
    others = 1 + (ends - firsts >= _SENTENCES_FOR_FIVE)
    return firsts + others, ends - 1 - others


class _Arcs:
    """Some works of a batch, each the texts from an entry of `firsts` up to that of `ends`."""

    def __init__(self, passages: Passages, firsts: Indexes, ends: Indexes) -> None:
        self._passages = passages
        self._first, self._end = passages.text_sentences[firsts], passages.text_sentences[ends]
        self._start = passages.text_starts[firsts]
        self._length = passages.text_starts[ends] - self._start
        self._passage_bounds = passages.firsts[firsts], passages.firsts[ends]
        self._paragraphs = np.flatnonzero(passages.opens_paragraph)
        self._has_five = self._end - self._first >= _SENTENCES_FOR_FIVE
        self.room_for_climax = _room_for_climax(self._first, self._end)

    def around(self, climaxes: Indexes) -> Indexes:
        """Return the first sentence of each work's sections, or _NOWHERE for one that it lacks."""
        first, last, five = self._first, self._end - 1, self._has_five
        share = self._share(climaxes)
        rising = self.nearest(np.minimum(USUAL_STARTS[_RISING], share / 2), first + 1, climaxes - 1)
        closes = np.minimum(share + _CLIMAX_LENGTH, (1 + share) / 2 + 0.02)
        falling = np.where(five, self.nearest(closes, climaxes + 1, last - 1), _NOWHERE)
        resolution = self.nearest((1 + closes) / 2, np.maximum(falling, climaxes) + 1, last)
        rising = np.where(five, rising, _NOWHERE)
        return np.column_stack([first, rising, climaxes, falling, resolution])

    def nearest(self, aims: Floats, earliest: Indexes, latest: Indexes) -> Indexes:
        """Return the sentence nearest to a share of each work. A paragraph's first is favoured."""
        passages, paragraphs = self._passages, self._paragraphs
        after = np.searchsorted(passages.sentence_starts, self._place(aims))
        paragraph = np.searchsorted(paragraphs, after)
        edges = paragraphs.take([paragraph - 1, paragraph], mode="clip")
        near = np.minimum(np.maximum([edges[0], after - 1, after, edges[1]], earliest), latest)
        costs = np.abs(self._share(near) - aims)
        costs += _MID_PARAGRAPH_COST * ~passages.opens_paragraph[near]
        best: Indexes = near[costs.argmin(axis=0), np.arange(len(aims))]
        return best

    def shifts(self, tension: Floats) -> Floats:
        """Find for each work the move of its climax that gains the most tension for its cost."""
        steps = np.rint(np.append(0, tension) * _TENSION_STEPS)
        totals, squares = np.cumsum(steps), np.cumsum(steps**2)
        first, end = self._passage_bounds
        count = end - first
        mean = (totals[end] - totals[first]) / count
        variance = np.maximum((squares[end] - squares[first]) / count - mean**2, 0)
        # By how much two stretches as long as a climax may differ if passages are shuffled.
        chance = _STANDARD_ERRORS * np.sqrt(2 * variance / (count * _CLIMAX_LENGTH))
        opens, closes = (
            np.searchsorted(self._passages.starts, self._place(USUAL_STARTS[section] + _SHIFTS))
            for section in (_CLIMAX, _FALLING)
        )
        gains = (totals[closes] - totals[opens]) / np.maximum(closes - opens, 1)
        costs = (_MOVE_COST + chance / _TENSION_STEPS) * (_SHIFTS != 0)
        best = (gains / _TENSION_STEPS - costs - _DISTANCE_COST * np.abs(_SHIFTS)).argmax(axis=0)
        shifts: Floats = _SHIFTS[best, 0]
        return shifts

    def _place(self, shares: Floats) -> Indexes:
        return self._start + (shares * self._length).astype(np.int64)

    def _share(self, sentences: Indexes) -> Floats:
        return (self._passages.sentence_starts[sentences] - self._start) / self._length
