"""Fits the heads, on evidence from tables and encoder maps that have not seen the work at hand."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from scripts.tagger_fitting.labels import Label
from scripts.tagger_fitting.linear import fit_blocks, targets_of
from scripts.tagger_fitting.vectors import passage_vectors
from storytok.tagging.antagonists import ANTAGONIST, TEXTS_A_SPEAKER, suspect_inputs
from storytok.tagging.judging import ENCODER_REACH, ENDING_FEATURES, VALUES, Head, Judge
from storytok.tagging.model import Floats, Model
from storytok.tagging.passages import Passages
from storytok.tagging.regression import fit_softmax


class Fold(NamedTuple):
    """What was fitted without one fold of the works, or on all."""

    tables: Mapping[str, Mapping[str, Model]]  # by kind and language
    encoder: Mapping[str, Head]  # by kind


class Group(NamedTuple):
    """The labels of one language and fold, and their stories."""

    labels: list[Label]
    texts: np.ndarray  # the number of each label's story
    passages: Passages
    tables: Mapping[str, Model]
    encoded: Mapping[str, Floats]

    @property
    def lang(self) -> str:
        return self.labels[0].lang

    def judge(self, tables: Sequence[str], encoder: bool, heads: Mapping[str, Head]) -> Judge:
        chosen = {kind: self.tables[kind] for kind in tables}
        return Judge(self.passages, chosen, heads, self.encoded if encoder else None)

    def middles(self) -> np.ndarray:
        """Return the passage in the middle of each label."""
        places = [(label.start + label.end) // 2 for label in self.labels]
        places += self.passages.text_starts[self.texts]
        return np.searchsorted(self.passages.starts, places, "right") - 1


def groups_of(kind: str, labels: Sequence[Label], folds: Sequence[Fold]) -> Iterator[Group]:
    alike = defaultdict(list)
    for label in labels:
        alike[label.lang, label.fold].append(label)
    for (lang, number), some in sorted(alike.items()):
        stories = [label.story for label in some]
        if kind == "emotion":  # the only kind with many labels to a story
            numbers = {story: at for at, story in enumerate(dict.fromkeys(stories))}
            stories, texts = [*numbers], np.array([numbers[story] for story in stories])
        else:
            texts = np.arange(len(some))
        fold = folds[number]
        tables = {name: models[lang] for name, models in fold.tables.items() if lang in models}
        group = Group(some, texts, Passages(stories), tables, {})
        yield group._replace(encoded=_encoded(group, _needed(kind, group), fold.encoder))


def fit_head(
    kind: str,
    groups: Sequence[Group],
    judges: Sequence[Judge],
    weights: Mapping[str, float],
    penalty: float,
) -> Head:
    """`weights` says how much the labels of each source count."""
    if kind == "climax":
        return _fit_choice(groups, judges, penalty)
    pairs = [_examples(kind, *pair) for pair in zip(groups, judges, strict=True)]
    inputs = np.hstack([columns for columns, _ in pairs]).T
    labels = [label for _, some in pairs for label in some]
    targets = targets_of(labels, VALUES[kind]) * [
        [weights.get(label.source, 0)] for label in labels
    ]
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0) + 1e-3
    blocks = [((inputs - mean) / spread, penalty), (np.ones((len(labels), 1)), 0.1)]
    slopes, bias = fit_blocks(blocks, targets, np.arange(len(labels)))
    slopes /= spread[:, None]
    return Head(np.vstack([slopes, bias - mean @ slopes]).T.round(4).tolist())


def _examples(kind: str, group: Group, judge: Judge) -> tuple[Floats, list[Label]]:
    """Return a column of inputs for each of some labels."""
    if kind == ANTAGONIST:
        names = group.labels[::TEXTS_A_SPEAKER]
        # In the tables the innocent count for less, being so many.
        labels = [label._replace(values={label.value: 1.0}) for label in names]
        return suspect_inputs([label.suspect for label in names], judge), labels
    return judge.inputs(kind)[
        :, group.middles() if kind == "emotion" else group.texts
    ], group.labels


def _fit_choice(groups: Sequence[Group], judges: Sequence[Judge], penalty: float) -> Head:
    """Fit a softmax over each story's units."""
    stories = []
    for group, judge in zip(groups, judges, strict=True):
        inputs, units = judge.inputs("climax").T, judge.units
        for label, text in zip(group.labels, group.texts, strict=True):
            own = units.owners == text
            places = (
                group.passages.sentence_starts[units.firsts[own]] - group.passages.text_starts[text]
            )
            stories.append((inputs[own], np.searchsorted(places, label.start + 2, "right") - 1))
    width = max(len(rows) for rows, _ in stories)
    padded = np.array([np.pad(rows, [(0, width - len(rows)), (0, 0)]) for rows, _ in stories])
    absent = np.array([np.arange(width) >= len(rows) for rows, _ in stories]) * -1e3
    targets = np.eye(width)[[right for _, right in stories]]
    prior = np.zeros((padded.shape[2], 1))
    weights = fit_softmax(
        lambda weights: (padded @ weights)[..., 0] + absent,
        lambda errors: np.einsum("su,sui->i", errors, padded)[:, None],
        targets,
        prior,
        np.full(len(prior), penalty),
    )
    return Head([[*weights[:, 0].round(4).tolist(), 0.0]])


def _needed(kind: str, group: Group) -> np.ndarray:
    """Return the passages whose vectors the labels' inputs depend on."""
    passages = group.passages
    if kind == "emotion":
        near = group.middles()[:, None] + np.arange(-ENCODER_REACH, ENCODER_REACH + 1)
        return np.unique(near.clip(0, len(passages) - 1))
    if kind == "ending":
        offsets = passages.features[1]
        left = offsets[passages.firsts[passages.owners + 1]] - offsets[1:]
        return np.flatnonzero(left < max(ENDING_FEATURES))
    return np.arange(len(passages))


def _encoded(group: Group, needed: np.ndarray, encoder: Mapping[str, Head]) -> dict[str, Floats]:
    if not encoder:
        return {}
    strings = group.passages.strings()
    vectors = passage_vectors([strings[number] for number in needed])
    encoded = {kind: np.zeros((len(strings), len(head.weights))) for kind, head in encoder.items()}
    for kind, head in encoder.items():
        encoded[kind][needed] = head.scores(vectors.T)
    return encoded
