"""The classifiers that ship in `weights/`: a table for each kind and language, and their heads."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from storytok.tagging.annotator import fingerprint_of
from storytok.tagging.decisions import RESTING_VALUES
from storytok.tagging.judging import TABLES, VALUES, Head, Judge, head_name
from storytok.tagging.model import Floats, Model, Scope
from storytok.tagging.passages import Passages

WEIGHTS = Path(__file__).parent / "weights"
HEADS = WEIGHTS / "heads.json"
ANY_LANGUAGE = "any"
SCOPES: Mapping[str, Scope] = {
    "style": "story",
    "emotion": "passage",
    "mood": "story",
    "ending": "story",
}
_LEAST_PROBABILITY = 0.01  # a user's labels can overrule anything


class Builtin(NamedTuple):
    """The fast tier's classifier for one kind and language."""

    kind: str
    lang: str
    scope: Scope
    values: tuple[str, ...]
    thresholds: tuple[float, ...]

    def probabilities(self, passages: Passages) -> Floats:
        return Judge(passages, tables(self.lang), heads(self.lang)).probabilities(self.kind)


def builtin_model(kind: str, lang: str) -> Builtin | None:
    if not has_classifier(kind, lang):
        return None
    head = heads(lang)[head_name(kind, tables(lang))]
    return Builtin(kind, lang, SCOPES[kind], VALUES[kind], head.thresholds)


def has_classifier(kind: str, lang: str) -> bool:
    return kind in SCOPES and TABLES[kind][0] in _files().get(lang, ())


def builtin_scores(
    kind: str, scope: Scope, values: Sequence[str], lang: str, passages: Passages
) -> Floats:
    """Return the built-in log probabilities of some values, to add a user's model to.

    A value that is not built in starts as unlikely, or as the resting one if it means that.
    """
    rows = len(passages if scope == "passage" else passages.texts)
    builtin = builtin_model(kind, lang)
    if builtin is None or builtin.scope != scope:
        return np.zeros((rows, len(values)))
    known = dict(zip(builtin.values, builtin.probabilities(passages).T, strict=True))
    unknown = np.zeros(rows)
    resting = next((known[name] for name in RESTING_VALUES if name in known), unknown)
    columns = [known.get(name, resting if name in RESTING_VALUES else unknown) for name in values]
    scores: Floats = np.log(np.column_stack(columns) + _LEAST_PROBABILITY)
    return scores


def model_probabilities(model: Model, lang: str, passages: Passages) -> Floats:
    """Return a user's model's probabilities, on top of the built-in ones if it was so fitted."""
    if not model.on_builtin:
        return model.probabilities(passages)
    below = builtin_scores(model.kind, model.scope, model.values, lang, passages)
    return model.probabilities(passages, below)


def tables(lang: str) -> Mapping[str, Model]:
    """Return a language's tables by kind."""
    return {kind: _loaded(file) for kind, file in _files().get(lang, {}).items()}


@cache
def heads(lang: str) -> Mapping[str, Head]:
    """Return the heads by name: the common ones, but for those that the language has its own."""
    by_lang = msgspec.json.decode(HEADS.read_bytes(), type=dict[str, dict[str, Head]])
    return by_lang[ANY_LANGUAGE] | by_lang.get(lang, {})


@cache
def weights_fingerprint() -> str:
    return fingerprint_of(files=[HEADS, *sorted(WEIGHTS.glob("*.tagger"))])


@cache
def _files() -> dict[str, dict[str, Path]]:
    files: dict[str, dict[str, Path]] = {}
    for file in sorted(WEIGHTS.glob("*.tagger")):
        kind, lang = file.stem.split(".")
        files.setdefault(lang, {})[kind] = file
    return files


_loaded = cache(Model.load)
