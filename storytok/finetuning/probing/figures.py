"""Figures with 95% bootstrap intervals. Whole stories are resampled, never their tokens."""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
_RESAMPLES = 1000


class Estimate(msgspec.Struct, frozen=True):
    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


class Sample(msgspec.Struct, frozen=True):
    """What was ordered, and what the model wrote. `score` is the judge's."""

    ordered: str
    prompt: str
    text: str
    score: float


class Figure(msgspec.Struct, frozen=True):
    """How well one kind or field is obeyed. `chance` is what a model that ignores it would get."""

    name: str  # of the kind or field
    measure: str
    guidance: float | None  # None for a held-out loss
    estimate: Estimate
    chance: float
    count: int  # samples, or held-out stories
    samples: Sequence[Sample] = ()


def estimate(statistic: Callable[..., Any], *columns: ArrayLike) -> Estimate:
    """Each column has one entry a story, and `statistic` takes them all."""
    table = np.array(columns, float)
    draws = np.random.default_rng(0).integers(table.shape[1], size=(_RESAMPLES, table.shape[1]))
    low, high = np.percentile([statistic(*table[:, draw]) for draw in draws], [2.5, 97.5])
    return Estimate(float(statistic(*table)), float(low), float(high))


def share(hits: ArrayLike) -> Estimate:
    """Wilson's interval, which unlike the bootstrap's has a width when every sample is a hit."""
    count, mean, z = np.size(hits), float(np.mean(np.asarray(hits))), 1.96
    middle = (mean + z**2 / (2 * count)) / (1 + z**2 / count)
    reach = z * np.sqrt(mean * (1 - mean) / count + z**2 / (4 * count**2)) / (1 + z**2 / count)
    return Estimate(mean, max(0.0, float(middle - reach)), min(1.0, float(middle + reach)))


def ratio(above: Floats, below: Floats) -> float:
    return float(above.sum() / below.sum())


def auc(scores: Floats, is_high: Floats) -> float:
    """The chance that a high one scores above a low one; a tie counts half."""
    high, low = scores[is_high > 0], np.sort(scores[is_high == 0])
    if not len(high) or not len(low):
        return 0.5
    below = np.searchsorted(low, high, "left") + np.searchsorted(low, high, "right")
    return float(below.mean() / (2 * len(low)))
