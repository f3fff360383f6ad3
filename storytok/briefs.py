"""A brief's fields: what each may hold."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from storytok.errors import StorytokError
from storytok.kinds import CAST, KEYWORDS, STORY
from storytok.story import control_name
from storytok.text.scripts import UNSPACED_LETTERS, character_class

_TYPED_COMMA = re.compile("[,，、]")
_UNSPACED = re.compile(character_class(*UNSPACED_LETTERS))


def checked_brief(brief: object) -> dict[str, Any]:
    """Return a brief in its plain form: fields by `control_name`, and empty ones left out.

    `keywords` may be one string, as in "lamp, river". Callers say where an error is.
    """
    if not isinstance(brief, Mapping):
        raise StorytokError(
            f"A brief is text by field, as in {{'title': 'The Lamp'}}, not {brief!r:.80}."
        )
    checked = {}
    for key, value in brief.items():
        field = control_name(_text(key, "A brief's field name"))
        if field in (STORY, ""):
            raise StorytokError(f"A brief cannot have a field named {key!r}. Rename it.")
        if value is None:
            continue
        if field == KEYWORDS:
            value = _keywords(value)
        elif field == CAST:
            value = _cast(value)
        else:
            value = str(_text(value, f"The brief's {field}"))
        if value:
            checked[field] = value
    return checked


def spaced(word: str) -> str:
    """Return a name or keyword as it stands in running text, so that it gets the same tokens."""
    return word if not word.isascii() and _UNSPACED.match(word) else " " + word


def split_keywords(typed: str) -> list[str]:
    return [word for word in map(str.strip, _TYPED_COMMA.split(typed)) if word]


def _keywords(value: object) -> list[str]:
    if isinstance(value, str):
        return split_keywords(value)
    if isinstance(value, Mapping | bytes) or not isinstance(value, Iterable):
        raise StorytokError(
            f"The brief's keywords must be a list, as in ['lamp', 'river'], not {value!r:.80}."
        )
    words = [word for word in value if _text(word, "Each of the brief's keywords")]
    return sorted(words) if isinstance(value, set | frozenset) else words


def _cast(value: object) -> dict[str, str]:
    if not isinstance(value, Mapping):
        raise StorytokError(
            "The brief's cast must give names by control, as in {'protagonist': 'Mimi'}, not "
            f"{value!r:.80}."
        )
    return {
        control_name(_text(control, "A control in the brief's cast")): name
        for control, name in value.items()
        if name is not None and _text(name, f"The name of the brief's {control}")
    }


def _text(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise StorytokError(f"{what} must be text, not {type(value).__name__}: {value!r:.80}.")
    return value
