"""The built-in classifiers: from evidence about sentences to the probabilities of each kind.

Evidence comes from tables of weights for words, and in the accurate tier from the encoder too.
For each kind a small linear head weighs the evidence of several stretches of text: for emotion a
passage and the scene around it, for an ending the last lines and the whole. There is a head for
each mix of sources that a language can have.
"""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np

from storytok.kinds import BRIEF_KINDS, INLINE_KINDS
from storytok.tagging.model import Floats, Model, feature_value, softmax
from storytok.tagging.passages import Passages
from storytok.text.sentences import Indexes

VALUES: Mapping[str, tuple[str, ...]] = {
    "emotion": tuple(INLINE_KINDS["emotion"]),
    "style": ("none", *INLINE_KINDS["style"]),
    "mood": tuple(BRIEF_KINDS["mood"]),
    "ending": tuple(BRIEF_KINDS["ending"]),
    "climax": ("none", "climax"),
    "antagonist": ("none", "antagonist"),
}
ENCODER = "encoder"
# The tables that each kind draws on, where a language has them.
TABLES: Mapping[str, tuple[str, ...]] = {
    "emotion": ("emotion",),
    "style": ("style",),
    "mood": ("emotion", "mood"),
    "ending": ("emotion", "ending"),
    "climax": ("emotion", "climax"),
    "antagonist": ("emotion", "antagonist"),
}
SHORT_STORY_FEATURES = 4000  # about 1,400 words; in these the climax is one paragraph
ENDING_FEATURES = (20, 45, 100)  # about one, two and five short sentences
ENCODER_REACH = 2  # passages on each side

_REACHES = (1, 3, 12)  # passages on each side
_SAMPLED_PASSAGES = 32  # enough to tell a story's style or mood
_FEWEST_STYLE_FEATURES = 40  # about 20 words: the style of anything shorter is a guess
_FEWEST_PARAGRAPHS = 5  # a story with fewer is judged by sentences
_POSITIONS = np.linspace(0, 1, 7)[:, None]
_ENCODER_STEP = 1 / 256

# Gives a row for each value but the first, and a column for each run of sentences [first, end).
Evidence = Callable[[Indexes, Indexes], Floats]


class Head(msgspec.Struct, frozen=True, dict=True):
    """`weights` has a row for each value, and a column for each input and then for the bias."""

    weights: list[list[float]]
    thresholds: tuple[float, ...] = ()

    @cached_property
    def _matrix(self) -> Floats:
        return np.array(self.weights)

    def scores(self, inputs: Floats) -> Floats:
        """Map a column of inputs for each item to a row of scores for it."""
        scores: Floats = self._matrix[:, :-1] @ inputs + self._matrix[:, -1:]
        return scores.T


class Units(NamedTuple):
    """The paragraphs or sentences among which short stories' climaxes are chosen."""

    owners: Indexes
    firsts: Indexes  # sentences
    ends: Indexes


def head_name(kind: str, sources: Mapping[str, object]) -> str:
    """Name the head for the tables, and the encoder if it is one, among `sources`."""
    return " ".join([f"{kind}:", *(name for name in (*TABLES[kind], ENCODER) if name in sources)])


class Judge:
    """Judges texts of one language. `encoded` has, by kind, the encoder's scores of each passage.

    Running totals hold whole numbers, so that no text's sums depend on the texts before it.
    """

    def __init__(
        self,
        passages: Passages,
        tables: Mapping[str, Model],
        heads: Mapping[str, Head],
        encoded: Mapping[str, Floats] | None = None,
    ) -> None:
        self.passages, self._tables, self._heads = passages, tables, heads
        self._encoded = encoded or {}
        self._sources = {**tables, ENCODER: encoded} if encoded else tables

    def head_name(self, kind: str) -> str:
        return head_name(kind, self._sources)

    def head(self, kind: str) -> Head:
        return self._heads[self.head_name(kind)]

    def probabilities(self, kind: str) -> Floats:
        """Return a row for each passage if the kind is emotion, else one for each text."""
        if kind == "emotion":
            return self._emotion
        found = softmax(self.head(kind).scores(self.inputs(kind)))
        if kind == "style":
            found[self.passages.text_sizes < _FEWEST_STYLE_FEATURES] = 0
        return found

    def inputs(self, kind: str) -> Floats:
        """Return what the kind's head weighs, with a column for each passage, text or unit."""
        return np.vstack(getattr(self, f"_{kind}_inputs")())

    def tension(self) -> Floats:
        """Return a number from 0 to 1 for each passage."""
        if self.head_name("emotion") not in self._heads:
            return np.zeros(len(self.passages))
        return self._emotion[:, VALUES["emotion"].index("tense")]

    @cached_property
    def units(self) -> Units:
        passages, bounds = self.passages, self.passages.text_sentences
        owners = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
        few = np.bincount(owners, passages.opens_paragraph, len(bounds) - 1) < _FEWEST_PARAGRAPHS
        short = passages.text_sizes <= SHORT_STORY_FEATURES
        firsts = np.flatnonzero((passages.opens_paragraph | few[owners]) & short[owners])
        owners = owners[firsts]
        following = np.append(firsts, bounds[-1])[1:]
        return Units(owners, firsts, np.minimum(following, bounds[owners + 1]))

    def last_sentences(self, features: int) -> tuple[Indexes, Indexes]:
        """Return for each text the shortest run at its end that has so many features."""
        offsets, bounds = self.passages.offsets, self.passages.text_sentences
        firsts = np.searchsorted(offsets, offsets[bounds[1:]] - features, "right") - 1
        return np.maximum(firsts, bounds[:-1]), bounds[1:]

    @cached_property
    def sample(self) -> tuple[Indexes, Indexes]:
        """Passages spread evenly over each text, and the number of the text of each."""
        firsts, counts = self.passages.firsts[:-1], np.diff(self.passages.firsts)
        taken = np.minimum(counts, _SAMPLED_PASSAGES)
        owners = np.repeat(np.arange(len(counts)), taken)
        ranks = np.arange(len(owners)) - (np.cumsum(taken) - taken)[owners]
        return firsts[owners] + (2 * ranks + 1) * counts[owners] // (2 * taken[owners]), owners

    @cached_property
    def _emotion(self) -> Floats:
        return softmax(self.head("emotion").scores(self.inputs("emotion")))

    def _emotion_inputs(self) -> list[Floats]:
        passages, bounds = self.passages, self.passages.first_sentences
        numbers = np.arange(len(passages))
        first, end = passages.firsts[passages.owners], passages.firsts[passages.owners + 1]

        def around(evidence: Evidence, reach: int) -> Floats:
            before, after = np.maximum(numbers - reach, first), np.minimum(numbers + reach + 1, end)
            return _capped(evidence(bounds[before], bounds[after]))

        inputs = [np.log1p(passages.sizes) - 4]
        if "emotion" in self._tables:
            own = self._feelings(bounds[:-1], bounds[1:])
            inputs += [own, np.maximum(own, 0)]
            inputs += [around(self._feelings, reach) for reach in _REACHES]
        if self._encoded:
            evidence = self._encoder_evidence("emotion")
            inputs.append(evidence(bounds[:-1], bounds[1:]))
            inputs += [around(evidence, reach) for reach in range(1, ENCODER_REACH + 1)]
        return inputs

    def _style_inputs(self) -> list[Floats]:
        passages = self.passages
        sentences = np.diff(passages.text_sentences)
        lengths = np.log1p(passages.text_sizes / np.maximum(sentences, 1)).clip(2, 5)
        return [lengths, *self._whole("style")]

    def _mood_inputs(self) -> list[Floats]:
        passages, count = self.passages, len(self.passages.texts)
        weighed = self._emotion.T * passages.sizes
        shares = np.array([np.bincount(passages.owners, row, count) for row in weighed])
        shares = np.log((shares + 1) / (passages.text_sizes + len(shares)))
        # A mood that runs through a long story takes up less of it than of a short one.
        length = np.log(passages.text_sizes.clip(200, 8000) / 500)
        return [shares, length, *self._whole("mood")]

    def _ending_inputs(self) -> list[Floats]:
        runs = [self.last_sentences(features) for features in ENDING_FEATURES]
        inputs = [np.log(self.passages.text_sizes.clip(200, 8000) / 500)]
        for evidence in self._evidence("ending", runs[-1][0]):
            inputs += [np.arcsinh(evidence(*run)) for run in runs]
        return inputs

    def _climax_inputs(self) -> list[Floats]:
        passages, (owners, firsts, ends) = self.passages, self.units
        offsets, bounds = passages.offsets, passages.text_sentences
        first, end = bounds[owners], bounds[owners + 1]
        middles = (offsets[firsts] + offsets[ends]) / 2 - offsets[first]
        places = middles / np.maximum(passages.text_sizes[owners], 1)
        inputs = [
            np.maximum(0, 1 - np.abs(places - _POSITIONS) * (len(_POSITIONS) - 1)),
            np.log1p(offsets[ends] - offsets[firsts]),
            np.array([firsts == first, ends == end, passages.opens_paragraph[firsts]], float),
        ]
        before, after = np.maximum(firsts - 2, first), np.minimum(ends + 2, end)
        short = passages.text_sizes <= SHORT_STORY_FEATURES
        for evidence in self._evidence("climax", np.where(short, bounds[:-1], bounds[1:])):
            inputs += [evidence(firsts, ends), evidence(before, firsts), evidence(ends, after)]
        return inputs

    def _antagonist_inputs(self) -> list[Floats]:
        bounds = self.passages.text_sentences
        return [
            evidence(bounds[:-1], bounds[1:])
            for evidence in self._evidence("antagonist", bounds[:-1])
        ]

    def _evidence(self, kind: str, firsts: Indexes) -> list[Evidence]:
        """Return every source on feelings, and on the kind for each text from its `firsts` on."""
        found = [self._feelings] if "emotion" in self._tables else []
        if kind in self._tables:
            offsets, counts = self.passages.offsets, np.diff(self.passages.text_sentences)
            unread = np.arange(len(offsets) - 1) < firsts.repeat(counts)
            found.append(self._table_evidence(self._tables[kind], np.where(unread, 0, offsets[1:])))
        if self._encoded:
            found += map(self._encoder_evidence, ("emotion", kind))
        return found

    def _whole(self, kind: str) -> list[Floats]:
        """Return the evidence of each whole text on a kind, by its table and by the encoder."""
        passages, inputs = self.passages, []
        if table := self._tables.get(kind):
            (chosen, owners), (keys, offsets) = self.sample, passages.features
            sums = table.sums(keys, offsets[chosen], offsets[chosen + 1])
            rows = (passages.sizes[chosen], *sums.T)
            sizes, *totals = (np.bincount(owners, row, len(passages.texts)) for row in rows)
            inputs.append(_scaled(table, np.array(totals), sizes))
        if self._encoded:
            bounds = passages.text_sentences
            inputs.append(self._encoder_evidence(kind)(bounds[:-1], bounds[1:]))
        return inputs

    @cached_property
    def _feelings(self) -> Evidence:
        return self._table_evidence(self._tables["emotion"], self.passages.offsets[1:])

    def _table_evidence(self, table: Model, stops: Indexes) -> Evidence:
        """Each sentence is read up to its entry of `stops`."""
        offsets = self.passages.offsets
        totals = _running(table.sums(self.passages.keys, offsets[:-1], stops).T)
        return lambda firsts, ends: _scaled(
            table, totals.take(ends, 1) - totals.take(firsts, 1), offsets[ends] - offsets[firsts]
        )

    def _encoder_evidence(self, kind: str) -> Evidence:
        """Each sentence has its passage's scores, and a run has their mean by length."""
        offsets, counts = self.passages.offsets, np.diff(self.passages.first_sentences)
        steps = np.rint(self._encoded[kind].T / _ENCODER_STEP).repeat(counts, axis=1)
        totals = _running(steps * np.diff(offsets))

        def evidence(firsts: Indexes, ends: Indexes) -> Floats:
            sums: Floats = totals.take(ends, 1) - totals.take(firsts, 1)
            return sums * _ENCODER_STEP / (offsets[ends] - offsets[firsts] + 10)

        return evidence


def _running(sums: Floats) -> Floats:
    totals = np.zeros((len(sums), sums.shape[1] + 1))
    np.cumsum(sums, axis=1, out=totals[:, 1:])
    return totals


def _scaled(table: Model, sums: Floats, sizes: Indexes) -> Floats:
    scaled: Floats = sums * (table.step * feature_value(sizes, table.scope))
    scaled += np.array(table.bias)[:, None]
    return scaled


def _capped(evidence: Floats) -> Floats:
    """One outburst must not colour all the calm passages around it."""
    return np.minimum(evidence, 1.5, out=evidence)
