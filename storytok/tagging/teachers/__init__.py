"""Teachers: slow labellers that tag directly, or label a sample for `storytok learn`."""

import pkgutil
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from storytok.config.tagging import TagOptions, Teacher
from storytok.errors import StorytokError, suggestion
from storytok.kinds import INLINE_KINDS
from storytok.story import control_name
from storytok.tagging.annotator import Annotations, Annotator, Batch, Needs, fingerprint_of
from storytok.tagging.builtin import builtin_model
from storytok.tagging.decisions import Choice, decide, given_values
from storytok.tagging.model import Floats, Model, softmax
from storytok.tagging.passages import Passages
from storytok.tagging.teachers.hub import HubModel, hub_judge

_LEAST_PROBABILITY = 0.02
_TINY = 1e-12

# Takes texts, and returns a row of probabilities for each. A row of zeros is "cannot say".
Judge = Callable[[list[str]], Floats]


class Labeller(Annotator):
    """A teacher's settings, checked."""

    built_in = False

    def __init__(self, teacher: Teacher) -> None:
        self.teacher = teacher
        self.needs = Needs.GPU if teacher.model and not teacher.url else Needs.SERVER
        self.kind = control_name(teacher.kind)
        self.scope = teacher.scope or ("passage" if self.kind == "emotion" else "story")
        known = dict(INLINE_KINDS.get(self.kind, {}))
        given = teacher.values or known or tuple(teacher.examples)
        if not isinstance(given, dict):
            given = {value: known.get(value, value.replace("_", " ")) for value in given}
        self.meanings = {control_name(value): meaning for value, meaning in given.items()}
        self.choices = tuple(self.meanings)
        self.thresholds = (teacher.min_confidence,) * len(self.choices)
        if not self.kind or len(self.choices) < 2 or "" in self.choices:
            raise self._error("needs a `kind`, and two or more `values` to choose from.")
        if (teacher.function is None) == (teacher.model is None):
            raise self._error("needs either a `model` or a `function`; a `url` needs a `model`.")
        self.examples = {self._known(value): texts for value, texts in teacher.examples.items()}

    @classmethod
    def chosen_by(cls, options: TagOptions) -> Sequence[Annotator]:
        return [cls(teacher) for teacher in options.teachers]

    @property
    def values(self) -> Mapping[str, Sequence[str]]:
        return {self.kind: given_values(self.choices, self.scope)}

    def annotate(self, batch: Batch, wanted: Collection[str]) -> Annotations:
        passages = batch.passages
        probabilities = self.probabilities(passages)
        if partner := self.partner(batch.lang):
            probabilities = self.blend(probabilities, partner, partner.probabilities(passages))
        choice = Choice(self.kind, self.choices, self.thresholds, "teacher")
        return Annotations({self.kind: decide(choice, self.scope, passages, probabilities)})

    @property
    def fingerprint(self) -> str:
        """Changes with the settings; a function counts by its name."""
        teacher, function = self.teacher, self.teacher.function
        name = getattr(function, "__qualname__", function if isinstance(function, str) else "")
        parts = (self.scope, self.meanings, self.examples, teacher.model, teacher.url, name)
        return fingerprint_of(self.kind, teacher.min_confidence, *parts)

    def probabilities(self, passages: Passages) -> Floats:
        texts = list(passages.texts) if self.scope == "story" else passages.strings()
        # A flat "no" on either side would otherwise smooth away a passage's confident "yes".
        return np.maximum(self.judge(texts), min(_LEAST_PROBABILITY, self.thresholds[0] / 2))

    def partner(self, lang: str) -> Model | None:
        """Return the built-in classifier whose answers are to be blended with this teacher's.

        A sentence encoder gets the gist and blurs single words; the classifier does the reverse.
        """
        model, teacher = builtin_model(self.kind, lang), self.teacher
        if model is None or teacher.model is None or teacher.url is not None:
            return None
        same_task = self.scope == model.scope and set(self.choices) <= set(model.values)
        return model if same_task and not self._hub_model.is_classifier else None

    def blend(self, own: Floats, partner: Model, others: Floats) -> Floats:
        columns = [partner.values.index(value) for value in self.choices]
        return softmax(np.log(own * others[:, columns] + _TINY) / 2)

    def judge(self, texts: list[str]) -> Floats:
        rows = np.zeros((len(texts), len(self.choices)))
        asked = [number for number, text in enumerate(texts) if text.strip()]
        if asked:
            # Rounding hides the last bits, which depend on what else is in a model's batch.
            rows[asked] = self._judge([texts[number] for number in asked]).round(3)
        return rows

    @cached_property
    def _judge(self) -> Judge:
        teacher = self.teacher
        if teacher.model is None:
            function = self._function()
            return lambda texts: np.array([self._row(function(text)) for text in texts])
        if teacher.url is not None:
            from storytok.tagging.teachers.chat import Chat

            return Chat(teacher, self.meanings, self.examples)
        return hub_judge(self._hub_model, self.meanings, self.examples)

    @cached_property
    def _hub_model(self) -> HubModel:
        return HubModel(self.teacher.model or "")

    def _function(self) -> Callable[[str], Any]:
        function = self.teacher.function
        if isinstance(function, str):
            if str(Path.cwd()) not in sys.path:  # as `python -m` would have it
                sys.path.append(str(Path.cwd()))
            try:
                function = pkgutil.resolve_name(function)
            except (ImportError, AttributeError, ValueError) as error:
                raise self._error(f'cannot find "module:name" {function!r}: {error}.') from error
        if not callable(function):
            raise self._error(f"has a `function` that cannot be called: {function!r}.")
        return function  # type: ignore[no-any-return]

    def _row(self, answer: Any) -> list[float]:
        if not isinstance(answer, Mapping):
            answer = {} if answer is None else {answer: 1.0}
        given = {self._known(value): share for value, share in answer.items()}
        if not all(0 <= share <= 1 for share in given.values()):
            raise self._error(f"gave {answer!r}, but probabilities lie between 0 and 1.")
        return [float(given.get(value, 0)) for value in self.choices]

    def _known(self, spelling: object) -> str:
        value = control_name(str(spelling))
        if value not in self.meanings:
            raise self._error(
                f"gave {spelling!r}, which is not among its `values`: {', '.join(self.choices)}."
                + suggestion(value, self.choices)
            )
        return value

    def _error(self, what: str) -> StorytokError:
        return StorytokError(f"The teacher for {self.teacher.kind!r} {what}")
