"""Multinomial logistic regression by L-BFGS, over any linear map from weights to scores."""

from collections import deque
from collections.abc import Callable

import numpy as np

from storytok.tagging.model import Floats, softmax

_MOST_STEPS = 200
_REMEMBERED_STEPS = 6
_SETTLED = 1e-5  # a step that lowers the loss by less than this share is the last


def fit_softmax(
    forward: Callable[[Floats], Floats],
    backward: Callable[[Floats], Floats],
    targets: Floats,
    prior: Floats,
    penalties: Floats,
) -> Floats:
    """Return the weights that minimise cross-entropy plus a quadratic pull towards `prior`.

    `forward` maps weights [feature, value] to scores [example, value], and `backward` is its
    transpose. A row of `targets` sums to that example's weight. `penalties` has one per feature.
    """
    importance = targets.sum(axis=1, keepdims=True)

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        probabilities = softmax(forward(weights))
        pull = penalties[:, None] * (weights - prior)
        loss = np.vdot(pull, weights - prior) / 2 - np.vdot(targets, np.log(probabilities + 1e-30))
        return float(loss), backward(probabilities * importance - targets) + pull

    weights = prior
    loss, gradient = loss_and_gradient(weights)
    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=_REMEMBERED_STEPS)
    for _ in range(_MOST_STEPS):
        step = -_curved(gradient, history)
        for _ in range(30):
            new_loss, new_gradient = loss_and_gradient(weights + step)
            if new_loss <= loss + 1e-4 * np.vdot(gradient, step):
                break
            step /= 2
        change = new_gradient - gradient
        curvature = float(np.vdot(step, change))
        settled = curvature <= 0 or loss - new_loss < _SETTLED * loss
        weights, loss, gradient = weights + step, new_loss, new_gradient
        if settled:
            break
        history.append((step, change, curvature))
    return weights


def _curved(gradient: Floats, history: deque[tuple[Floats, Floats, float]]) -> Floats:
    """Multiply the gradient by the inverse Hessian that the last steps suggest."""
    if not history:
        return gradient / max(float(np.linalg.norm(gradient)), 1.0)
    direction, shares = gradient.copy(), []
    for step, change, curvature in reversed(history):
        shares.append(np.vdot(step, direction) / curvature)
        direction -= shares[-1] * change
    _, change, curvature = history[-1]
    direction *= curvature / np.vdot(change, change)
    for step, change, curvature in history:
        direction += (shares.pop() - np.vdot(change, direction) / curvature) * step
    return direction
