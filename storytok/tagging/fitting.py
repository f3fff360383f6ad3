"""Fits the fast classifier to labelled passages and cue words."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from storytok.tagging.builtin import builtin_model, builtin_scores
from storytok.tagging.features import Keys, phrase_features
from storytok.tagging.model import Floats, Model, Scope, feature_values
from storytok.tagging.passages import Passages
from storytok.tagging.regression import fit_softmax

# By value: words or pairs of words that signal it, each with a strength; 1 is a clear signal.
Cues = Mapping[str, Mapping[str, float]]

DEFAULT_PENALTY = 0.03
_THRESHOLD = 0.5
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
    scene: str = ""  # the text around it, if it is part of a longer one
    start: int = 0  # in the scene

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
    on_builtin: bool = False,
) -> Model:
    """Return the model that best explains the examples. A greater `penalty` trusts them less.

    A value's cues share one learned weight on top of their own, so a cue counts even if no
    example holds it. With `on_builtin`, the model learns only what the built-in classifier of its
    kind gets wrong, and keeps that one's other values.
    """
    from scipy import sparse  # half a second, which tagging must not pay

    values, thresholds = _choices(kind, values, langs, on_builtin)
    examples = sorted(examples, key=lambda example: example.lang)
    passages = Passages([example.text for example in examples])
    keys, offsets = passages.features
    cue_keys, cue_strengths = cue_features(cues or {}, values)
    known, columns = np.unique(np.append(keys, cue_keys), return_inverse=True)
    strengths = np.zeros((len(known), len(values)))
    np.add.at(strengths, columns[len(keys) :], cue_strengths)
    counts = np.bincount(columns[: len(keys)], minlength=len(known))
    free = np.flatnonzero(counts > (len(keys) > _MANY_FEATURES))
    # A rare feature says more than a common one, and so is freer to take a large weight.
    rarity = np.log1p(len(passages) / counts[free])
    freedom = rarity / rarity.max(initial=1)

    targets = np.array([[e.labels.get(value, 0.0) for value in values] for e in examples], float)
    if scope == "passage":
        targets = targets[passages.owners]
    else:
        offsets = offsets[passages.firsts]
    scales = np.repeat(feature_values(passages, scope), passages.sizes)
    bags = sparse.csr_array((scales, columns[: len(keys)], offsets), (len(targets), len(known)))
    own = bags[:, free] @ sparse.diags_array(freedom)
    # The weights have a row for each free feature, then one for each value's cues, then the bias.
    biases = np.full((len(targets), 1), _BIAS_FEATURE)
    inputs = sparse.hstack([own, sparse.csr_array(bags @ strengths), biases], "csr")
    cue_rows = slice(len(free), -1)

    prior = np.zeros((inputs.shape[1], len(values)))
    prior[cue_rows] = np.eye(len(values)) * _CUE_PRIOR
    # The penalty is in units of an example's squared length, so that one suits all kinds of text.
    squares = np.bincount(columns[: len(keys)], scales**2, len(known))[free] @ freedom**2
    penalties = np.full(len(prior), penalty * squares / len(targets))
    penalties[cue_rows], penalties[-1] = _CUE_PENALTY, _BIAS_PENALTY
    given: Floats | float = 0.0
    if on_builtin:
        given = builtin_prior(kind, scope, values, examples)
        penalties[-1] = _CUE_PENALTY  # a value that the sample lacks must not vanish
    weights = fit_softmax(lambda w: inputs @ w + given, inputs.T.dot, targets, prior, penalties)

    table = strengths @ weights[cue_rows]
    table[free] += weights[: len(free)] * freedom[:, None]
    model = as_model(kind, scope, values, known, table, weights[-1] * _BIAS_FEATURE)
    return replace(model, langs=tuple(langs), thresholds=thresholds, on_builtin=on_builtin)


def builtin_prior(
    kind: str, scope: Scope, values: Sequence[str], examples: Sequence[Example]
) -> Floats:
    """Return the built-in scores of each example or passage, in its scene as when tagging."""
    found = []
    for lang, group in groupby(examples, lambda example: example.lang):
        some = list(group)
        own = Passages([example.text for example in some])
        if scope == "story":
            found.append(builtin_scores(kind, scope, values, lang, own))
            continue
        numbers: dict[str, int] = {}
        owners = [numbers.setdefault(one.scene or one.text, len(numbers)) for one in some]
        scenes = Passages(list(numbers))
        origins = scenes.text_starts[owners] + [example.start for example in some]
        middles = origins[own.owners] + own.places + (own.ends - own.starts) // 2
        scores = builtin_scores(kind, scope, values, lang, scenes)
        found.append(scores[np.searchsorted(scenes.starts, middles, "right") - 1])
    return np.vstack(found)


def as_model(
    kind: str, scope: Scope, values: Sequence[str], keys: Keys, table: Floats, bias: Floats
) -> Model:
    """Round a table of weights, with a row for each of the ascending keys, to a model's."""
    table = table[:, 1:] - table[:, :1]
    step = float(np.abs(table).max(initial=0)) / 127 or 1.0
    rounded = np.rint(table / step).astype(np.int8)
    # The faintest weights are most of the table and almost none of the evidence.
    used = np.flatnonzero(np.abs(rounded).max(axis=1) > 1)
    return Model(
        kind=kind,
        scope=scope,
        values=tuple(values),
        langs=(),
        thresholds=(_THRESHOLD,) * len(values),
        bias=tuple((bias[1:] - bias[0]).round(4).tolist()),
        step=step,
        keys=keys[used].astype("<u4").tobytes(),
        weights=rounded[used].tobytes(),
    )


def _choices(
    kind: str, values: Sequence[str], langs: Sequence[str], on_builtin: bool
) -> tuple[tuple[str, ...], tuple[float, ...]]:
    """Return the model's values, and the threshold of each."""
    thresholds = dict.fromkeys(values, _THRESHOLD)
    for lang in langs if on_builtin else ():
        if builtin := builtin_model(kind, lang):
            thresholds |= zip(builtin.values, builtin.thresholds, strict=True)
    return tuple(thresholds), tuple(thresholds.values())


def cue_features(cues: Cues, values: Sequence[str]) -> tuple[Keys, Floats]:
    """Return the cues' features, and a row for each that holds its strength under its value."""
    found: dict[tuple[int, int], float] = {}
    for value, phrases in cues.items():
        for own, strength in zip(phrase_features([*phrases]), phrases.values(), strict=True):
            found |= {(key, values.index(value)): strength / len(own) for key in own}
    strengths = np.zeros((len(found), len(values)))
    strengths[range(len(found)), [column for _, column in found]] = [*found.values()]
    return np.array([key for key, _ in found], np.uint32), strengths
