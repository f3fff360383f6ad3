"""A user's classifier, as `storytok learn` wrote it."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

import msgspec

from storytok.config import TagOptions
from storytok.tagging.annotator import Annotations, Annotator, Batch, fingerprint_of
from storytok.tagging.builtin import model_probabilities, weights_fingerprint
from storytok.tagging.decisions import Choice, decide, given_values
from storytok.tagging.model import Model
from storytok.text.language import UNKNOWN


class TaggerFile(Annotator):
    built_in = False

    def __init__(self, model: Model) -> None:
        self._model = model

    @classmethod
    def chosen_by(cls, options: TagOptions) -> Sequence[Annotator]:
        return [cls(Model.load(file)) for file in options.taggers]

    @property
    def values(self) -> Mapping[str, Sequence[str]]:
        return {self._model.kind: given_values(self._model.values, self._model.scope)}

    @cached_property
    def fingerprint(self) -> str:
        below = self._model.on_builtin and weights_fingerprint()
        return fingerprint_of(msgspec.msgpack.encode(self._model), below)

    def covers(self, name: str, lang: str) -> bool:
        return lang in (*self._model.langs, UNKNOWN) or not self._model.langs

    def is_local(self, name: str) -> bool:
        return self._model.scope == "passage"

    def annotate(self, batch: Batch, wanted: Collection[str]) -> Annotations:
        model, passages = self._model, batch.passages
        choice = Choice(model.kind, model.values, model.thresholds, "classifier", model.on_builtin)
        probabilities = model_probabilities(model, batch.lang, passages)
        return Annotations({model.kind: decide(choice, model.scope, passages, probabilities)})
