"""The fast tier: style, emotion and sections from the shipped classifiers."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

import numpy as np

from storytok.kinds import INLINE_KINDS
from storytok.story import Tag
from storytok.tagging.annotator import Annotations, Annotator, Batch, by_story, fingerprint_of
from storytok.tagging.builtin import WEIGHTS, builtin_files, builtin_model
from storytok.tagging.decisions import Choice, decide
from storytok.tagging.model import Floats, Model
from storytok.tagging.structure import structure_tags

_FEWEST_STYLE_FEATURES = 40  # about 20 words: the style of anything shorter is a guess


class FastTier(Annotator):
    @property
    def values(self) -> Mapping[str, Sequence[str]]:
        return {kind: list(INLINE_KINDS[kind]) for kind in _FINDERS}

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint_of(files=sorted(WEIGHTS.glob("*.tagger")))

    def covers(self, name: str, lang: str) -> bool:
        return name == "structure" or lang in builtin_files(name)

    def annotate(self, batch: Batch, wanted: Collection[str]) -> Annotations:
        return Annotations({kind: _FINDERS[kind](batch) for kind in wanted})


def _style(batch: Batch) -> list[list[Tag]]:
    model, passages = _model("style", batch), batch.passages
    sizes = np.bincount(passages.owners, passages.sizes, len(batch.stories))
    too_short = sizes[:, None] < _FEWEST_STYLE_FEATURES
    return _decided(model, batch, np.where(too_short, 0, model.probabilities(passages)))


def _emotion(batch: Batch) -> list[list[Tag]]:
    return _decided(_model("emotion", batch), batch, batch.shared(_emotion_probabilities))


def _structure(batch: Batch) -> list[list[Tag]]:
    tension = np.zeros(len(batch.passages))
    if model := builtin_model("emotion", batch.lang):
        tension[:] = batch.shared(_emotion_probabilities)[:, model.values.index("tense")]
    sections = by_story(*structure_tags(batch.passages, tension), len(batch.stories))
    return [tags if s.part is None else [] for s, tags in zip(batch.stories, sections, strict=True)]


def _emotion_probabilities(batch: Batch) -> Floats:
    return _model("emotion", batch).probabilities(batch.passages)


def _model(kind: str, batch: Batch) -> Model:
    model = builtin_model(kind, batch.lang)
    assert model is not None  # `covers` said so
    return model


def _decided(model: Model, batch: Batch, probabilities: Floats) -> list[list[Tag]]:
    choice = Choice(model.kind, model.values, model.thresholds, "classifier")
    return decide(choice, model.scope, batch.passages, probabilities)


_FINDERS = {"style": _style, "structure": _structure, "emotion": _emotion}
