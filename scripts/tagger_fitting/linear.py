"""Logistic regression over blocks of inputs that each have their own penalty."""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy import sparse

from scripts.tagger_fitting.labels import Label
from storytok.tagging.model import Floats
from storytok.tagging.regression import fit_softmax

Block = tuple[Floats | sparse.csr_array, float]


def fit_blocks(blocks: Sequence[Block], targets: Floats, rows: np.ndarray) -> list[Floats]:
    """Return each block's weights, fitted on some of the rows."""
    # With the penalties folded into the inputs, the search takes far fewer steps.
    inputs = [(block[rows] / np.sqrt(penalty)).astype(np.float32) for block, penalty in blocks]
    cuts = np.cumsum([block.shape[1] for block in inputs])

    def forward(weights: Floats) -> Floats:
        parts = np.split(weights.astype(np.float32), cuts[:-1])
        return sum(block @ part for block, part in zip(inputs, parts, strict=True)).astype(float)

    def backward(errors: Floats) -> Floats:
        return np.vstack([block.T @ errors.astype(np.float32) for block in inputs])

    prior = np.zeros((cuts[-1], targets.shape[1]))
    weights = fit_softmax(forward, backward, targets[rows], prior, np.ones(len(prior)))
    parts = np.split(weights, cuts[:-1])
    return [part / np.sqrt(penalty) for part, (_, penalty) in zip(parts, blocks, strict=True)]


def targets_of(labels: Sequence[Label], values: Sequence[str]) -> Floats:
    return np.array([[label.values.get(value, 0.0) for value in values] for label in labels])


def one_hot(names: Sequence[Hashable], known: Sequence[Hashable]) -> Floats:
    return np.array([[name == one for one in known] for name in names], float)


def training_rows(labels: Sequence[Label], fold: int | None) -> np.ndarray:
    """Return the rows outside a fold, or all of them."""
    return np.flatnonzero([label.fold != fold for label in labels])
