"""A story's five sections, from position and the curve of its tension."""

import math

import numpy as np
from numpy.typing import NDArray

from storytok.jit import in_place_kernel
from storytok.kinds import INLINE_KINDS
from storytok.tagging.decisions import Choice, Found
from storytok.tagging.model import Floats
from storytok.tagging.passages import Passages
from storytok.text.sentences import Indexes

SECTIONS = tuple(INLINE_KINDS["structure"])
_INTRO, _RISING, _CLIMAX, _FALLING, _RESOLUTION = range(len(SECTIONS))
USUAL_STARTS = (0.0, 0.14, 0.72, 0.88, 0.94)  # as shares of the text

# The climax may move by one of these, if the rise in its tension outweighs the distance.
_SHIFTS = (0.0, 0.03, 0.06, -0.04, -0.08, -0.12, -0.16, -0.2)
_MOVE_COST, _DISTANCE_COST = 0.15, 1.0  # in mean tension, so only a marked peak moves it
_STANDARD_ERRORS = 2.0  # the rise must also be more than chance gives among so few passages
_MID_PARAGRAPH_COST = 0.04  # a paragraph's start is worth going this much further
_SENTENCES_FOR_THREE, _SENTENCES_FOR_FIVE = 3, 7
_CONFIDENCE = 0.5  # nominal: position is a convention more than a finding

_CHOICE = Choice("structure", SECTIONS, (), "arc")


def structure_tags(passages: Passages, tension: Floats) -> Found:
    """`tension` is a number from 0 to 1 for each passage."""
    split = passages.sentences
    bounds = split.text_starts
    shifts = np.empty(len(passages.texts))
    _choose_shifts(bounds, passages.firsts, passages.starts, passages.ends, tension, shifts)
    starts = np.full((len(passages.texts), len(SECTIONS)), -1)
    _place_sections(bounds, split.firsts, split.starts, split.opens_paragraph, shifts, starts)
    owners, sections = np.nonzero(starts >= 0)
    sureness = np.full(len(owners), _CONFIDENCE)
    return _CHOICE.tags(owners, sections, starts[owners, sections], sureness)


@in_place_kernel
def _choose_shifts(
    bounds: Indexes,
    firsts: Indexes,
    starts: Indexes,
    ends: Indexes,
    tension: Floats,
    shifts: Floats,
) -> None:
    """Find for each text the move of its climax that gains the most tension for its cost."""
    for text in range(len(shifts)):
        length = max(bounds[text + 1] - bounds[text], 1)
        move_cost = _MOVE_COST + _chance_rise(tension, firsts[text], firsts[text + 1])
        best = -np.inf
        for shift in _SHIFTS:
            opens = (USUAL_STARTS[_CLIMAX] + shift) * length
            closes = (USUAL_STARTS[_FALLING] + shift) * length
            total = 0.0
            for passage in range(firsts[text], firsts[text + 1]):
                start, end = starts[passage] - bounds[text], ends[passage] - bounds[text]
                total += max(min(closes, end) - max(opens, start), 0.0) * tension[passage]
            score = total / (closes - opens) - move_cost * (shift != 0)
            score -= _DISTANCE_COST * abs(shift)
            if score > best:
                best, shifts[text] = score, shift


@in_place_kernel
def _chance_rise(tension: Floats, first: int, end: int) -> float:
    """Return by how much two stretches as long as a climax may differ if passages are shuffled."""
    count, total, squares = max(end - first, 1), 0.0, 0.0
    for passage in range(first, end):
        total += tension[passage]
        squares += tension[passage] ** 2
    variance = max(squares / count - (total / count) ** 2, 0.0)
    in_climax = count * (USUAL_STARTS[_FALLING] - USUAL_STARTS[_CLIMAX])
    return _STANDARD_ERRORS * math.sqrt(2 * variance / in_climax)


@in_place_kernel
def _place_sections(
    bounds: Indexes,
    firsts: Indexes,
    sentence_starts: Indexes,
    opens_paragraph: NDArray[np.bool_],
    shifts: Floats,
    starts: Indexes,
) -> None:
    """Start each section at the sentence nearest its aim that leaves one for each later section."""
    for text in range(len(shifts)):
        taken, end = firsts[text], firsts[text + 1]
        if end - taken < _SENTENCES_FOR_THREE:
            continue
        stride = 1 if end - taken >= _SENTENCES_FOR_FIVE else 2
        length = bounds[text + 1] - bounds[text]
        starts[text, _INTRO] = 0
        for section in range(stride, len(SECTIONS), stride):
            aim = USUAL_STARTS[section]
            if section >= _CLIMAX:
                aim += shifts[text] / 2 if section == _RESOLUTION else shifts[text]
            best = np.inf
            for sentence in range(taken + 1, end - (_RESOLUTION - section) // stride):
                past = (sentence_starts[sentence] - bounds[text]) / length - aim
                if past > best:
                    break
                cost = abs(past) + (0.0 if opens_paragraph[sentence] else _MID_PARAGRAPH_COST)
                if cost < best:
                    best, taken = cost, sentence
            starts[text, section] = sentence_starts[taken] - bounds[text]
