"""The settings that decide what rows hold, checked and in one spelling."""

import math
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal

from storytok.errors import StorytokError, suggestion
from storytok.paths import Location, redacted
from storytok.story import control_name

Datasets = Location | Sequence[Location] | Mapping[str, float] | Mapping[os.PathLike[str], float]
Packing = Literal["stories", "stream", "padded"]
Dropout = float | Mapping[str, float]
Languages = str | Collection[str] | Mapping[str, float]
Tags = Mapping[str, str | int | Collection[str | int]]
Mix = Literal["languages", "datasets"]


@dataclass(frozen=True)
class RowOptions:
    """`StoryLoader` describes the fields. Build one with `checked`."""

    seq_len: int
    packing: Packing
    seed: int
    control_dropout: float | dict[str, float]
    brief_dropout: float | dict[str, float]
    control_loss: bool
    context: int
    whole_stories: bool
    languages: list[str] | None
    tags: dict[str, list[str]]
    mix: Mix | None  # what the pools are, unless they are those of `balance`
    weights: list[float] | None  # of `languages`, or of the datasets
    temperature: float
    balance: str | None

    @property
    def is_mixture(self) -> bool:
        """Otherwise an epoch has every row once."""
        return bool(self.mix or self.balance)

    @staticmethod
    def checked(given: Mapping[str, Any], predates_briefs: bool) -> "RowOptions":
        """Take the arguments of `StoryLoader` or `StoryDataset`, by name.

        Datasets from before briefs keep their stories whole by default, so their saved runs resume.
        """
        datasets, languages, tags, mix = (given[n] for n in ("folder", "languages", "tags", "mix"))
        check_known("packing", given["packing"], ("stories", "stream", "padded"))
        check_known("mix", mix, ("languages", "datasets"))
        temperature = _positive("temperature", given["temperature"])
        balance, whole_stories = given["balance"], given["whole_stories"]
        if not isinstance(balance, str | None):
            raise StorytokError(
                f"balance takes a kind of control, like 'emotion', not {balance!r}."
            )
        evens_out = temperature != 1 or balance is not None
        if isinstance(datasets, Mapping) + isinstance(languages, Mapping) + evens_out > 1:
            raise StorytokError(
                "Ask for one mixture at a time: weights for datasets, weights for languages, "
                "or a temperature or balance."
            )
        seq_len = whole_number("seq_len", given["seq_len"], least=2)
        if not isinstance(tags, Mapping | None):
            raise StorytokError(f"tags must look like {{'style': 'poetic'}}, not {tags!r}.")
        weights = None
        if isinstance(datasets, Mapping):
            mix, weights = "datasets", [_weight(*item) for item in datasets.items()]
        elif isinstance(languages, Mapping):
            mix, weights = "languages", [_weight(*item) for item in sorted(languages.items())]
        return RowOptions(
            seq_len=seq_len,
            packing=given["packing"],
            seed=whole_number("seed", given["seed"]),
            control_dropout=_dropout("control_dropout", given["control_dropout"]),
            brief_dropout=_dropout("brief_dropout", given["brief_dropout"]),
            context=_context(given["context"], seq_len, given["packing"]),
            whole_stories=predates_briefs if whole_stories is None else bool(whole_stories),
            control_loss=bool(given["control_loss"]),
            languages=None if languages is None else sorted(set(_listed(languages))),
            tags={control_name(kind): _values(values) for kind, values in (tags or {}).items()},
            mix=mix if weights or (temperature != 1 and balance is None) else None,
            balance=None if balance is None else control_name(balance),
            weights=weights,
            temperature=temperature,
        )


def whole_number(name: str, value: object, least: int | None = None) -> int:
    if not isinstance(value, Integral) or (least is not None and int(value) < least):
        bound = "" if least is None else f", {least} or more"
        raise StorytokError(f"{name} must be a whole number{bound}, not {value!r}.")
    return int(value)


def check_known(what: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise StorytokError(
            f"There is no {what} {name!r}.{suggestion(str(name), known)} "
            f"Choose from: {', '.join(known) or '(none)'}."
        )


def _listed(names: str | Collection[str]) -> Collection[str]:
    listed = [names] if isinstance(names, str) or not isinstance(names, Iterable) else list(names)
    for name in listed:
        if not isinstance(name, str):
            raise StorytokError(f"languages and tags take a name or a list of names, not {name!r}.")
    return listed


def _values(values: Any) -> list[str]:
    """A value may be given as a number, such as a length."""
    given = [values] if isinstance(values, str) or not isinstance(values, Iterable) else values
    names = _listed([str(one) if isinstance(one, Integral) else one for one in given])
    return sorted(set(map(control_name, names)))


def _positive(name: str, value: object) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise StorytokError(f"{name} must be a number above 0, not {value!r}.")
    return float(value)


def _weight(name: object, weight: object) -> float:
    return _positive(f"The weight of {redacted(name)}", weight)


def _context(context: object, seq_len: int, packing: Packing) -> int:
    tokens = whole_number("context", context, least=0)
    if tokens and packing == "stream":
        raise StorytokError('packing="stream" restates nothing. For context, use "stories".')
    if tokens > seq_len // 2:
        raise StorytokError(
            f"context={tokens} leaves too little of seq_len={seq_len} to learn from. "
            f"Use at most {seq_len // 2}."
        )
    return tokens


def _dropout(name: str, dropout: Dropout) -> float | dict[str, float]:
    if isinstance(dropout, Mapping):
        return {control_name(kind): _share(name, share) for kind, share in dropout.items()}
    return _share(name, dropout)


def _share(name: str, share: object) -> float:
    if not isinstance(share, Real) or not 0 <= float(share) <= 1:
        raise StorytokError(f"{name} must be a share from 0 to 1, not {share!r}.")
    return float(share)
