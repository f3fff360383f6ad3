"""Fits the fast classifier to labelled passages and cue words."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from storytok.jit import in_place_kernel
from storytok.tagging.features import Keys, phrase_features
from storytok.tagging.model import Floats, Model, Scope, feature_values
from storytok.tagging.passages import Passages
from storytok.tagging.regression import fit_softmax
from storytok.text.sentences import Indexes

# By value: words or pairs of words that signal it, each with a strength; 1 is a clear signal.
Cues = Mapping[str, Mapping[str, float]]

DEFAULT_PENALTY = 0.03
_CUE_PRIOR = 20.0  # before any example is seen, one cue raises a passage's log odds by about 2
_CUE_PENALTY = 0.01
_BIAS_FEATURE, _BIAS_PENALTY = 0.1, 1e-4  # as large as other features, which speeds the search
_MANY_FEATURES = 300_000  # among more, one that is seen only once gets no weight


class Example(NamedTuple):
    """A labelled text. The shares in `labels` add up to its weight, usually 1."""

    text: str
    labels: Mapping[str, float]
    lang: str
    work: str | None = None

    @property
    def label(self) -> str:
        return max(self.labels, key=self.labels.__getitem__)


def fit(
    examples: Sequence[Example],
    *,
    kind: str,
    scope: Scope,
    values: Sequence[str],
    langs: Sequence[str],
    cues: Cues | None = None,
    penalty: float = DEFAULT_PENALTY,
) -> Model:
    """Return the model that best explains the examples. A greater `penalty` trusts them less.

    A value's cues share one learned weight on top of their own, so a cue counts even if no
    example holds it.
    """
    passages = Passages([example.text for example in examples])
    keys, offsets = passages.features
    cue_keys, cue_strengths = _cue_strengths(cues or {}, values)
    # The weights have a row for each feature, then one for each value's cues, then the bias.
    known, rows = np.unique(np.append(keys, cue_keys), return_inverse=True)
    strengths = np.zeros((len(known), len(values)))
    np.add.at(strengths, rows[len(keys) :], cue_strengths)
    counts = np.bincount(rows[: len(keys)], minlength=len(known))
    free = counts > (len(keys) > _MANY_FEATURES)
    # Features that get no weight of their own share one row, which stays zero.
    free_row = np.where(free, np.cumsum(free) - 1, free.sum())
    free_rows, cue_rows = free_row[rows], slice(free.sum() + 1, -1)
    # A rare feature says more than a common one, and so is freer to take a large weight.
    rarity = np.log1p(len(passages) / counts[free])
    freedom = np.append(rarity / rarity.max(initial=1), 0)[:, None]

    owners = passages.owners if scope == "story" else np.arange(len(passages))
    scales = feature_values(passages, scope)
    targets = np.array([[example.labels.get(value, 0) for value in values] for example in examples])
    targets = (targets if scope == "story" else targets[passages.owners]).astype(float)
    cue_totals = np.zeros(targets.shape)
    _gather(rows, offsets, owners, scales, strengths, cue_totals)

    def forward(weights: Floats) -> Floats:
        scores: Floats = cue_totals @ weights[cue_rows] + weights[-1] * _BIAS_FEATURE
        _gather(free_rows, offsets, owners, scales, weights[: len(freedom)] * freedom, scores)
        return scores

    def backward(errors: Floats) -> Floats:
        own = np.zeros((len(freedom), len(values)))
        _scatter(free_rows, offsets, owners, scales, np.ascontiguousarray(errors), own)
        return np.vstack([own * freedom, cue_totals.T @ errors, errors.sum(axis=0) * _BIAS_FEATURE])

    prior = np.zeros((len(freedom) + len(values) + 1, len(values)))
    prior[cue_rows] = np.eye(len(values)) * _CUE_PRIOR
    # The penalty is in units of an example's squared length, so that one suits all kinds of text.
    squares = np.repeat(scales, passages.sizes) ** 2 @ freedom[free_rows[: len(keys)], 0] ** 2
    penalties = np.full(len(prior), penalty * squares / len(targets))
    penalties[cue_rows], penalties[-1] = _CUE_PENALTY, _BIAS_PENALTY
    weights = fit_softmax(forward, backward, targets, prior, penalties)

    table = strengths @ weights[cue_rows] + (weights[: len(freedom)] * freedom)[free_row]
    table = table[:, 1:] - table[:, :1]
    step = float(np.abs(table).max()) / 127 or 1.0
    rounded = np.rint(table / step).astype(np.int8)
    # The faintest weights are most of the table and almost none of the evidence.
    used = np.flatnonzero(np.abs(rounded).max(axis=1) > 1)
    return Model(
        kind=kind,
        scope=scope,
        values=tuple(values),
        langs=tuple(langs),
        thresholds=(0.5,) * len(values),
        bias=tuple(((weights[-1, 1:] - weights[-1, 0]) * _BIAS_FEATURE).round(4).tolist()),
        step=step,
        keys=known[used].astype("<u4").tobytes(),
        weights=rounded[used].tobytes(),
    )


def _cue_strengths(cues: Cues, values: Sequence[str]) -> tuple[Keys, Floats]:
    """Return the cues' features, and a row for each that holds its strength under its value."""
    found: dict[tuple[int, int], float] = {}
    for value, phrases in cues.items():
        for own, strength in zip(phrase_features([*phrases]), phrases.values(), strict=True):
            found |= {(key, values.index(value)): strength / len(own) for key in own}
    strengths = np.zeros((len(found), len(values)))
    strengths[range(len(found)), [column for _, column in found]] = [*found.values()]
    return np.array([key for key, _ in found], np.uint32), strengths


@in_place_kernel
def _gather(
    rows: Indexes, offsets: Indexes, owners: Indexes, scales: Floats, weights: Floats, out: Floats
) -> None:
    """Add each passage's scaled weights to its owner's scores."""
    for passage in range(len(owners)):
        scores, scale = out[owners[passage]], scales[passage]
        for row in rows[offsets[passage] : offsets[passage + 1]]:
            for value in range(len(scores)):
                scores[value] += scale * weights[row, value]


@in_place_kernel
def _scatter(
    rows: Indexes, offsets: Indexes, owners: Indexes, scales: Floats, errors: Floats, out: Floats
) -> None:
    """The transpose of `_gather`."""
    for passage in range(len(owners)):
        error, scale = errors[owners[passage]], scales[passage]
        for row in rows[offsets[passage] : offsets[passage + 1]]:
            for value in range(len(error)):
                out[row, value] += scale * error[value]
