"""Teachers: slow labellers that tag directly, or label a sample for `storytok learn`."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from storytok.config.tagging import TagOptions, Teacher
from storytok.errors import StorytokError, import_function, suggestion
from storytok.kinds import BRIEF_KINDS, INLINE_KINDS
from storytok.story import control_name
from storytok.tagging.annotator import Annotations, Annotator, Batch, Needs, fingerprint_of
from storytok.tagging.builtin import Builtin, builtin_model
from storytok.tagging.decisions import Choice, decide, given_values
from storytok.tagging.model import Floats, softmax
from storytok.tagging.server import Server
from storytok.tagging.teachers.chat import Chat
from storytok.tagging.teachers.hub import HubModel, hub_judge

_LEAST_PROBABILITY = 0.02
_TINY = 1e-12

# Returns a row of probabilities for each text. Zeros are "cannot say"; NaN is no answer.
Judge = Callable[[list[str]], Floats]


class Labeller(Annotator):
    """A teacher's settings, checked."""

    built_in = False

    def __init__(self, teacher: Teacher) -> None:
        self.teacher = teacher
        self.needs = Needs.GPU if teacher.model and not teacher.url else Needs.SERVER
        self.kind = control_name(teacher.kind)
        self.scope = teacher.scope or ("passage" if self.kind == "emotion" else "story")
        known = dict({**INLINE_KINDS, **BRIEF_KINDS}.get(self.kind, {}))
        if self.kind in BRIEF_KINDS and not {*map(control_name, teacher.examples)} <= {*known}:
            known = {}  # a kind of the user's own, under the same name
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

    @cached_property
    def fingerprint(self) -> str:
        teacher = self.teacher
        if teacher.model is None:
            source: object = _description(self._function)
        else:
            source = (teacher.model, teacher.url) if teacher.url else self._hub_model.version
        task = (self.kind, self.scope, self.meanings, self.examples, teacher.min_confidence)
        return fingerprint_of(task, source)

    def is_local(self, name: str) -> bool:
        return self.scope == "passage"

    def annotate(self, batch: Batch, wanted: Collection[str]) -> Annotations:
        passages = batch.passages
        answers = self.judge(self._texts(batch))
        # A flat "no" on either side would otherwise smooth away a passage's confident "yes".
        probabilities = np.fmax(answers, min(_LEAST_PROBABILITY, self.thresholds[0] / 2))
        if partner := self.partner(batch.lang):
            probabilities = self.blend(probabilities, partner, partner.probabilities(passages))
        choice = Choice(self.kind, self.choices, self.thresholds, "teacher")
        tags = decide(choice, self.scope, passages, probabilities)
        unanswered = int(np.isnan(answers[:, 0]).sum())
        return Annotations({self.kind: tags}, {}, {f"texts asked for {self.kind}": unanswered})

    def estimate(self, batch: Batch, wanted: Collection[str]) -> Mapping[str, int]:
        return self._chat.estimate(self._texts(batch)) if self.teacher.url else {}

    def _texts(self, batch: Batch) -> list[str]:
        return batch.texts if self.scope == "story" else batch.passages.strings()

    def partner(self, lang: str) -> Builtin | None:
        """Return the built-in classifier whose answers are to be blended with this teacher's.

        A sentence encoder gets the gist and blurs single words; the classifier does the reverse.
        """
        model, teacher = builtin_model(self.kind, lang), self.teacher
        if model is None or teacher.model is None or teacher.url is not None:
            return None
        same_task = self.scope == model.scope and set(self.choices) <= set(model.values)
        return model if same_task and not self._hub_model.is_classifier else None

    def blend(self, own: Floats, partner: Builtin, others: Floats) -> Floats:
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
        if self.teacher.model is None:
            return lambda texts: np.array([self._row(self._function(text)) for text in texts])
        if self.teacher.url is not None:
            return self._chat
        return hub_judge(self._hub_model, self.meanings, self.examples)

    @cached_property
    def _chat(self) -> Chat:
        teacher = self.teacher
        server = Server(teacher.url or "", teacher.model or "", teacher.key_env)
        return Chat(server, self.kind, self.meanings, self.examples)

    @cached_property
    def _hub_model(self) -> HubModel:
        return HubModel(self.teacher.model or "")

    @cached_property
    def _function(self) -> Callable[[str], Any]:
        function = self.teacher.function
        if isinstance(function, str):
            function = import_function(function, f"The teacher for {self.teacher.kind!r}")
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


def _description(function: Callable[..., Any]) -> tuple[str, str]:
    """Return what tells one function from another in any process: its name and its source."""
    name = getattr(function, "__qualname__", type(function).__qualname__)
    try:
        return name, inspect.getsource(function)
    except (OSError, TypeError):
        return name, ""
