"""Fits the maps from the encoder's vectors to scores, one for each kind."""

from collections.abc import Iterator, Sequence

import numpy as np

from scripts.tagger_fitting.labels import Label
from scripts.tagger_fitting.linear import fit_blocks, one_hot, targets_of, training_rows
from scripts.tagger_fitting.vectors import passage_vectors
from storytok.tagging.judging import VALUES, Head
from storytok.tagging.passages import Passages


class EncoderFit:
    """A label's vector is the mean of the passages that it covers, by the length covered."""

    def __init__(self, kind: str, labels: Sequence[Label], penalty: float) -> None:
        self._kind, self._labels = kind, labels
        covered = list(_covered(labels))
        vectors = passage_vectors([text for texts, _ in covered for text in texts])
        cuts = np.cumsum([len(texts) for texts, _ in covered])[:-1]
        parts = zip(covered, np.split(vectors, cuts), strict=True)
        means = np.array([lengths @ part / lengths.sum() for (_, lengths), part in parts])
        self._mean, self._spread = means.mean(axis=0), means.std(axis=0)
        sources = [label.manner for label in labels]
        self._sources = sorted({*sources, "even"})
        self._blocks = [
            ((means - self._mean) / self._spread, penalty),
            (one_hot(sources, self._sources), 1.0),
        ]

    def head(self, fold: int | None = None) -> Head:
        targets = targets_of(self._labels, VALUES[self._kind])
        weights, biases = fit_blocks(self._blocks, targets, training_rows(self._labels, fold))
        weights = (weights[:, 1:] - weights[:, :1]) / self._spread[:, None]
        bias = biases[self._sources.index("even")]
        bias = bias[1:] - bias[0] - self._mean @ weights
        return Head(np.vstack([weights, bias]).T.round(5).tolist())


def _covered(labels: Sequence[Label]) -> Iterator[tuple[list[str], np.ndarray]]:
    stories = {story: number for number, story in enumerate({one.story: 0 for one in labels})}
    passages = Passages([*stories])
    for label in labels:
        number = stories[label.story]
        own = slice(*passages.firsts[number : number + 2])
        starts, ends = (
            at[own] - passages.text_starts[number] for at in (passages.starts, passages.ends)
        )
        lengths = np.minimum(ends, label.end) - np.maximum(starts, label.start)
        kept = np.flatnonzero(lengths >= min(lengths.max(), 20))
        yield [label.story[starts[at] : ends[at]].strip() for at in kept], lengths[kept]
