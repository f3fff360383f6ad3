"""A record's own title, prompt, summary, keywords and named fields -> its story's brief."""

import contextlib
import re
from collections.abc import Mapping
from typing import Any

from storytok.briefs import checked_brief
from storytok.errors import StorytokError
from storytok.kinds import KEYWORDS
from storytok.sources.cells import NO_VALUE, as_name, at_path, bad_field, parsed, shown
from storytok.sources.field_names import BRIEF_NAMES, REQUEST_NAMES
from storytok.sources.records import BadInput, Tally
from storytok.sources.talks import request_in
from storytok.story import control_name

_COMMAS = re.compile("[,;|，；、]")
_QUOTED_ITEM = re.compile(r"'([^']*)'|\"([^\"]*)\"")
_PLAIN_NAMES = {"title", "prompt", "summary"}
_MOST_WORDS = 12  # a longer `words` is the text cut into words


class BriefFields:
    """Where the brief is in records with these keys. The fields also stay in `Story.meta`.

    `keys` has the keys that mean nothing else, by `control_name`. `chosen` pairs the paths that
    the user named with their fields in the brief.
    """

    def __init__(
        self, keys: Mapping[str, Any], chosen: list[tuple[list[Any], str]], has_reply: bool
    ) -> None:
        self._chosen = chosen
        taken = {field for _, field in chosen}
        names = dict.fromkeys(REQUEST_NAMES if has_reply else (), "prompt")
        self._usual = [
            (keys[name], name, field)
            for name, field in (BRIEF_NAMES | names).items()
            if name in keys and field not in taken
        ]
        self._whole = keys.get("brief")
        self._input = keys.get("input")  # Alpaca's second half of an instruction
        # SimpleStories says what a story is about in these two.
        has_subjects = {"topic", "persona"} <= keys.keys() and KEYWORDS not in taken
        self._subjects = [
            keys[name] for name in ("topic", "theme") if has_subjects and name in keys
        ]
        self.exist = bool(chosen or self._usual or self._whole or self._subjects)

    def brief(self, record: dict[Any, Any], tally: Tally) -> dict[str, Any]:
        brief = self._given_whole(record, tally) if self._whole else {}
        used = tally.used_fields
        for path, field in self._chosen:
            given = at_path(record, path)
            if (value := _content(given, field)) is None:
                raise BadInput(
                    "bad field",
                    f"{path[-1]!r} holds {shown(given)}, and a brief is text. Name a field inside "
                    f"it, as in --brief-field {path[0]}.NAME.",
                )
            if value:
                brief[field] = value
            used.append(path[0])
        for key, name, field in self._usual:
            given = record.get(key)
            if (
                type(given) is str
                and name in _PLAIN_NAMES
                and field not in brief
                and "\r" not in given
            ):
                if (value := given.strip()) and value not in NO_VALUE:  # the commonest case
                    brief[field] = value
                used.append(key)
            elif key in record and (
                given is None or self._add(brief, record, key, name, field, tally)
            ):
                used.append(key)
        if self._subjects and KEYWORDS not in brief:
            subjects = [record[key] for key in self._subjects if record.get(key)]
            if words := _content(subjects, KEYWORDS):
                brief[KEYWORDS] = words
                used += self._subjects
        return brief

    def _add(
        self,
        brief: dict[str, Any],
        record: dict[Any, Any],
        key: Any,
        name: str,
        field: str,
        tally: Tally,
    ) -> bool:
        """Return whether the brief now says all that the field does."""
        given = record[key]
        if name == "instruction" and type(given) is dict and "words" in given:  # TinyStories' JSON
            inner = {"prompt": given.get("prompt:"), KEYWORDS: given["words"]}
            for part, value in inner.items():
                if value := _content(value, part):
                    brief.setdefault(part, value)
            return True
        if field == "prompt" and type(given) is list and given and type(given[0]) is dict:
            with contextlib.suppress(BadInput):
                given = request_in(given, key)
        value = _content(given, field)
        if name == "words" and not (value and _are_keywords(value)):
            return False
        if value is None:
            tally.notice(f"The field {key!r} is not text, so it is no part of the brief.")
            return False
        if name == "instruction" and value and (more := _content(record.get(self._input), field)):
            value = f"{value}\n\n{more}"
        if name == "input" and value and brief.get(field, "").endswith(value):
            return True
        return not value or bool(brief.setdefault(field, value) == value)

    def _given_whole(self, record: dict[Any, Any], tally: Tally) -> dict[str, Any]:
        """Read the object that `storytok tag` writes. Other data may have a `brief` of its own."""
        given = record.get(self._whole)
        with contextlib.suppress(BadInput):
            given = parsed(given)
        if given and type(given) is not dict:
            notice = (
                f'The field {self._whole!r} is not text by field, as in {{"title": ...}}, so it is '
                f"no part of the brief. For a prompt, pass --brief-field {self._whole}=prompt."
            )
            tally.notice(notice)
            return {}
        record.pop(self._whole, None)
        try:
            brief = checked_brief(given or {})
        except StorytokError as error:
            raise bad_field(self._whole, f"is wrong. {str(error).rstrip('.')}") from None
        usual = {key for key, _, _ in self._usual}
        tally.used_fields += [
            key for key in record if key not in usual and control_name(str(key)) in brief
        ]
        return brief


def _content(given: Any, field: str) -> Any:
    """Return the text, or for keywords the list, that a value holds; None if it is not text."""
    if type(given) is str and field == KEYWORDS:
        given = _listed(given.strip())
    items = given if type(given) is list else [given]
    if not all(item is None or type(item) in (str, int, float) for item in items):
        return None
    texts = [text.replace("\r\n", "\n") for item in items if (text := as_name(item, field))]
    texts = [text for text in texts if text not in NO_VALUE]
    if field == KEYWORDS:
        return texts
    return (" " if field in BRIEF_NAMES else ", ").join(texts)


def _listed(cell: str) -> list[str]:
    """A table has a list as "a, b", as JSON, or as Python prints it."""
    if cell.startswith("[") and cell.endswith("]"):
        with contextlib.suppress(BadInput):
            if type(items := parsed(cell)) is list:
                return items
        cell = cell[1:-1]
        if quoted := _QUOTED_ITEM.findall(cell):
            return [single or double for single, double in quoted]
    return _COMMAS.split(cell)


def _are_keywords(words: list[str]) -> bool:
    return len(words) <= _MOST_WORDS and not words[0].replace(".", "").isdecimal()
