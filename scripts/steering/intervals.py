"""Figures with 95% bootstrap intervals. Whole stories are resampled, never their tokens."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
RESAMPLES = 2000


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    stories: int

    def __format__(self, spec: str) -> str:
        if not self.stories:
            return "no such story"
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}}), n = {self.stories}"


def estimate(statistic: Callable[..., float], *columns: ArrayLike) -> Estimate:
    """Each column has one entry a story, and `statistic` takes them all."""
    table = np.array(columns, float)
    stories = table.shape[1]
    if not stories:
        return Estimate(np.nan, np.nan, np.nan, 0)
    draws = np.random.default_rng(0).integers(stories, size=(RESAMPLES, stories))
    low, high = np.percentile([statistic(*table[:, draw]) for draw in draws], [2.5, 97.5])
    return Estimate(float(statistic(*table)), float(low), float(high), stories)


def ratio(above: Floats, below: Floats) -> float:
    return float(above.sum() / below.sum())


def auc(high: Floats, low: Floats) -> float:
    """The chance that one of `high` is above one of `low`; a tie counts half."""
    return float(np.sign(high[:, None] - low).mean() + 1) / 2
