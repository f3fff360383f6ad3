"""A setting as people type it -> a value of its declared type."""

import os
import re
import types
import typing
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec

from storytok.errors import suggestion

_SWITCHES = dict.fromkeys(("true", "yes", "on"), True)
_SWITCHES |= dict.fromkeys(("false", "no", "off"), False)
_GROUPED = re.compile(r"[1-9]\d{0,2}([,_' \xa0\u202f])\d{3}(\1\d{3})*")
_COMMAS = re.compile("[,，、]")
# Here "a, b" is two items. Elsewhere it is one, since a path or a passage may hold a comma.
_LISTS_OF_NAMES = ("tag", "controls", "words", "values")


def converted(key: str, value: Any, hint: Any) -> Any:
    """Return `value` as the type `hint`, or raise a ValueError that says what would be right."""
    return msgspec.convert(_understood(value, hint, key in _LISTS_OF_NAMES), hint, strict=False)


def comma_parts(text: str) -> list[str]:
    return [name for part in _COMMAS.split(text) if (name := part.strip())]


def _understood(value: Any, hint: Any, split_commas: bool) -> Any:
    origin, inner = typing.get_origin(hint), typing.get_args(hint)
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if origin is Annotated or (origin in (typing.Union, types.UnionType) and value is not None):
        return _understood(value, inner[0], split_commas)
    if origin is tuple:
        if isinstance(value, str):
            value = comma_parts(value) if split_commas else [value]
        if isinstance(value, list | tuple | None):
            return [_understood(item, inner[0], split_commas) for item in value or ()]
    elif origin is dict and isinstance(value, Mapping):
        named = {str(key) if inner[0] is Any else key: item for key, item in value.items()}
        return {key: _understood(item, inner[1], split_commas) for key, item in named.items()}
    elif hasattr(hint, "__struct_fields__") and isinstance(value, Mapping | None):
        return _fields(value or {}, hint)
    elif origin is Literal:
        return _choice(value, inner)
    elif isinstance(value, str) and hint in _SCALARS:
        return _SCALARS[hint](value.strip())
    return value


def _fields(given: Mapping[str, Any], struct: type) -> dict[str, Any]:
    hints, fields = typing.get_type_hints(struct), {}
    for spelling, value in given.items():
        key = str(spelling).replace("-", "_")
        if key not in hints:
            advice = suggestion(key, hints) or f" The keys are {', '.join(hints)}."
            raise ValueError(f"Unknown key {spelling!r}.{advice}")
        if value is not None:
            fields[key] = _understood(value, hints[key], key in _LISTS_OF_NAMES)
    return fields


def _choice(value: Any, choices: tuple[str, ...]) -> str:
    for choice in choices:
        if str(value).lower().replace("-", "_") == choice.lower():
            return choice
    raise ValueError(f"Choose one of {', '.join(choices)}")


def _switch(text: str) -> bool | str:
    if text.lower() not in (*_SWITCHES, "0", "1"):
        raise ValueError("Write true or false")
    return _SWITCHES.get(text.lower(), text)


def _whole_number(text: str) -> int:
    if _GROUPED.fullmatch(text):
        return int(re.sub(r"\D", "", text))
    if re.fullmatch(r"[-+]?\d+", text):
        return int(text)
    # Not "8.000", which is 8 to some and 8,000 to others.
    if re.fullmatch(r"\d+(\.0|(\.\d+)?[eE]\+?\d\d?)", text) and float(text).is_integer():
        return int(float(text))
    raise ValueError("Write a whole number in full, such as 8000")


def _number(text: str) -> float:
    try:
        return float(text[:-1].rstrip() + "e-2" if text.endswith("%") else text)
    except ValueError:
        raise ValueError("Write a number with a decimal point, such as 0.05") from None


_SCALARS: dict[Any, Any] = {bool: _switch, int: _whole_number, float: _number}
