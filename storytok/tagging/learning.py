"""Learns a tagger from examples, and says how well it does on some that it has not seen."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

import msgspec
import numpy as np
import xxhash
from msgspec.structs import replace

from storytok.config.options import read_yaml
from storytok.errors import StorytokError, suggestion
from storytok.paths import Location, redacted
from storytok.story import control_name
from storytok.tagging.builtin import builtin_model
from storytok.tagging.decisions import RESTING_VALUES, UNSURE, Choice
from storytok.tagging.fitting import DEFAULT_PENALTY, Cues, Example, builtin_prior, fit
from storytok.tagging.model import Floats, Model, Scope
from storytok.tagging.passages import Passages
from storytok.tagging.scores import Score, macro_f1, score_values
from storytok.text.language import UNKNOWN

MOST_VALUES = 256
# A linear model gains little from more text, and each fit reads all of it some hundred times.
MOST_CHARACTERS = 10_000_000
_CHARACTERS_FOR_SETTINGS = 1_000_000
_HELD_OUT_SHARE = 0.2
_FOLDS = 3
_SHIFTS = (0.0, -0.5, 0.5, -1.0, -1.5, -2.0)  # of thresholds, in log odds; the first wins a tie
_PENALTIES = (DEFAULT_PENALTY, 0.3, 3.0)  # the last keeps close to the built-in weights
_FEWEST_WORKS = 5  # with fewer, passages are held out and not whole works
_EXAMPLES_A_LANGUAGE = 20  # a rarer language, unless it is a tenth of all, may be a misreading


class Learned(NamedTuple):
    """The model is fitted on every example. The scores are those of one fitted on the rest."""

    model: Model
    examples: int
    held_out: int
    scores: dict[str, Score]
    macro_f1: float
    baseline_macro_f1: float  # of always answering with the commonest value
    builtin_macro_f1: float | None  # of the built-in classifier, where the model builds on it


def learn(
    examples: Sequence[Example],
    *,
    kind: str,
    scope: Scope,
    cues: Cues | None = None,
) -> Learned:
    given, examples = len(examples), _at_most(examples, MOST_CHARACTERS)
    if len(examples) < given:
        logging.getLogger("storytok").warning(
            f"Learning from an even sample of {len(examples):,} of the {given:,} labelled texts: "
            f"about {MOST_CHARACTERS:,} characters."
        )
    counts = Counter(example.label for example in examples)
    values = sorted(counts, key=lambda value: (-counts[value], value))
    values += sorted({v for e in examples for v, share in e.labels.items() if share} - {*values})
    _check_values(kind, values, cues or {})
    langs = Counter(example.lang for example in examples if example.lang != UNKNOWN)
    enough = min(_EXAMPLES_A_LANGUAGE, langs.total() / 10)
    known = sorted(lang for lang, count in langs.items() if count >= enough)

    on_builtin = _is_built_in(kind, scope, values, known)
    fitted = partial(
        fit, kind=kind, scope=scope, values=values, langs=known, cues=cues, on_builtin=on_builtin
    )

    rest, held = _hold_out(examples)
    penalty, shift = _best_settings(rest, fitted) if on_builtin else (DEFAULT_PENALTY, 0.0)
    trial = fitted(rest, penalty=penalty)
    truths, answers = _answers(_shifted(trial, shift), *_judged(trial, held))
    scores = score_values(truths, answers, trial.values)
    commonest = Counter(truths).most_common(1)[0][0] if truths else None
    baseline = macro_f1(score_values(truths, [commonest] * len(truths), trial.values))
    builtin = None
    if on_builtin:
        nothing = replace(trial, bias=(0.0,) * len(trial.bias), keys=b"", weights=b"")
        builtin = macro_f1(score_values(*_answers(nothing, *_judged(nothing, held)), trial.values))
    model = _shifted(fitted(examples, penalty=penalty), shift)
    return Learned(model, len(examples), len(held), scores, macro_f1(scores), baseline, builtin)


def read_cues(where: Location) -> Cues:
    """Read a YAML file that gives each value a list of cues, or a mapping of cues to strengths."""
    try:
        given = msgspec.convert(read_yaml(where), dict[str, list[str] | dict[str, float]])
    except msgspec.ValidationError as error:
        raise StorytokError(
            f"{redacted(where)} must hold lines like `value: [word, two words]`, with numbers and "
            f'words such as "no" in quotes: {error}.'
        ) from None
    return {
        control_name(value): cues if isinstance(cues, dict) else dict.fromkeys(cues, 1.0)
        for value, cues in given.items()
    }


def _at_most(examples: Sequence[Example], characters: int) -> Sequence[Example]:
    """Take the same share of each value's examples, and so at least one."""
    share = characters / max(1, sum(len(example.text) for example in examples))
    if share >= 1:
        return examples
    by_value = defaultdict(list)
    for example in sorted(examples, key=lambda one: xxhash.xxh3_64_intdigest(one.text.encode())):
        by_value[example.label].append(example)
    return [one for some in by_value.values() for one in some[: math.ceil(share * len(some))]]


def _check_values(kind: str, values: Sequence[str], cues: Cues) -> None:
    if not values:
        raise StorytokError(
            f'No passage is labelled with a {kind}. Give records like {{"text": ..., "{kind}": '
            '"some_value"}, or let a --teacher label them.'
        )
    if len(values) == 1:
        raise StorytokError(
            f"Every passage's {kind} is {values[0]!r}. Add passages with another value; label "
            'them "none" if they should get no tag.'
        )
    if len(values) > MOST_VALUES:
        raise StorytokError(
            f"The passages have {len(values):,} different values of {kind}, and the most is "
            f"{MOST_VALUES}. Merge rare values, or check that --kind names the labels' key."
        )
    for value in cues:
        if value not in values:
            raise StorytokError(
                f"The cues name {value!r}, but no passage has that {kind}."
                + suggestion(value, values)
            )


def _is_built_in(kind: str, scope: Scope, values: Sequence[str], langs: Sequence[str]) -> bool:
    """Whether the labels are of the task that a built-in classifier does, in any language."""
    models = filter(None, (builtin_model(kind, lang) for lang in langs))
    return any(m.scope == scope and {*values} <= {*m.values, *RESTING_VALUES} for m in models)


def _best_settings(
    examples: Sequence[Example], fitted: Callable[..., Model]
) -> tuple[float, float]:
    """Cross-validate the penalty, and how far to move thresholds that were set for other labels."""
    folds: list[list[Example]] = [[] for _ in range(_FOLDS)]
    for number, group in enumerate(_groups(_at_most(examples, _CHARACTERS_FOR_SETTINGS))):
        folds[number % _FOLDS] += group
    if not all(folds):
        return DEFAULT_PENALTY, 0.0
    right, either = Counter[tuple[float, float]](), Counter[tuple[float, float]]()
    for fold, penalty in product(folds, _PENALTIES):
        rest = [example for other in folds if other is not fold for example in other]
        model = fitted(rest, penalty=penalty)
        judged = _judged(model, fold)
        for shift in _SHIFTS:
            scores = score_values(*_answers(_shifted(model, shift), *judged), model.values)
            for score in (scores[value] for value in scores.keys() - RESTING_VALUES):
                right[penalty, shift] += round(score.recall * score.labelled)
                either[penalty, shift] += score.labelled + score.given
    return max(product(_PENALTIES, _SHIFTS), key=lambda pair: right[pair] / max(either[pair], 1))


def _shifted(model: Model, log_odds: float) -> Model:
    scale = math.exp(log_odds)
    thresholds = tuple(round(t * scale / (t * scale + (1 - t)), 4) for t in model.thresholds)
    return replace(model, thresholds=thresholds) if log_odds else model


def _groups(examples: Sequence[Example]) -> list[list[Example]]:
    """Return the examples by work, in an order that depends on nothing else."""
    by_work = len({example.work for example in examples}) >= _FEWEST_WORKS
    groups = defaultdict(list)
    for example in examples:
        groups[(by_work and example.work) or example.text].append(example)
    names = sorted(groups, key=lambda name: xxhash.xxh3_64_intdigest(name.encode()))
    return [groups[name] for name in names]


def _hold_out(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """Return (the rest, about a fifth). A work stays on one side."""
    rest: list[Example] = []
    held: list[Example] = []
    for group in _groups(examples):
        too_many = len(held) + len(group) > len(examples) / 2
        full = too_many or len(held) >= _HELD_OUT_SHARE * len(examples)
        (rest if full else held).extend(group)
    return rest, held


def _judged(model: Model, examples: Sequence[Example]) -> tuple[list[Example], Floats]:
    """Return the example and the model's probabilities for each story or passage."""
    examples = sorted(examples, key=lambda example: example.lang)
    if not examples:
        return [], np.zeros((0, len(model.values)))
    passages = Passages([example.text for example in examples])
    prior = (
        builtin_prior(model.kind, model.scope, model.values, examples) if model.on_builtin else 0
    )
    owners = range(len(examples)) if model.scope == "story" else passages.owners.tolist()
    return [examples[owner] for owner in owners], model.probabilities(passages, prior)


def _answers(
    model: Model, examples: Sequence[Example], probabilities: Floats
) -> tuple[list[str], list[str | None]]:
    """Return the label and the answer for each row. Of several equal labels, any is right."""
    best = Choice(model.kind, model.values, model.thresholds, "").best(probabilities)
    answers = [None if value == UNSURE else model.values[value] for value in best.tolist()]
    truths = [
        answer if answer and one.labels.get(answer) == one.labels[one.label] else one.label
        for one, answer in zip(examples, answers, strict=True)
    ]
    return truths, answers
