"""Multinomial logistic regression by L-BFGS, over any linear map from weights to scores."""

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
    from scipy.optimize import minimize  # half a second, which tagging must not pay

    importance = targets.sum(axis=1, keepdims=True)

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(prior.shape)
        probabilities = softmax(forward(weights))
        pull = penalties[:, None] * (weights - prior)
        loss = np.vdot(pull, weights - prior) / 2 - np.vdot(targets, np.log(probabilities + 1e-30))
        return float(loss), (backward(probabilities * importance - targets) + pull).ravel()

    options = {"maxiter": _MOST_STEPS, "maxcor": _REMEMBERED_STEPS, "ftol": _SETTLED}
    found = minimize(loss_and_gradient, prior.ravel(), method="L-BFGS-B", jac=True, options=options)
    weights: Floats = found.x.reshape(prior.shape)
    return weights
