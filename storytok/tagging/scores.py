"""Precision, recall and F1 of a tagger's answers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Score(NamedTuple):
    precision: float
    recall: float
    f1: float
    labelled: int  # examples that truly have the value
    given: int  # examples that were given it


def score_of(right: int, labelled: int, given: int) -> Score:
    f1 = 2 * right / max(labelled + given, 1)
    return Score(right / max(given, 1), right / max(labelled, 1), f1, labelled, given)


def score_values(
    truths: Sequence[str], answers: Sequence[str | None], values: Sequence[str]
) -> dict[str, Score]:
    """Score each value. An answer of None costs recall but not precision."""
    scores = {}
    for value in values:
        labelled = np.array([truth == value for truth in truths], dtype=bool)
        given = np.array([answer == value for answer in answers], dtype=bool)
        right = int((labelled & given).sum())
        scores[value] = score_of(right, int(labelled.sum()), int(given.sum()))
    return scores


def macro_f1(scores: dict[str, Score]) -> float:
    """Return the mean F1 of the values that occur among the labels or the answers."""
    met = [score.f1 for score in scores.values() if score.labelled or score.given]
    return sum(met) / max(len(met), 1)
