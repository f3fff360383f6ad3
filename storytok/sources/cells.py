"""Single values of a record, as programs and spreadsheets write them."""

import contextlib
import math
import reprlib
from typing import Any

import msgspec

from storytok.sources.records import BadInput

NO_VALUE = frozenset(("N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"))  # fill empty cells


def at_path(record: dict[Any, Any], path: list[Any]) -> Any:
    value: Any = record
    for key in path:
        value = value.get(key) if type(value) is dict else None
    return value


def as_name(value: Any, key: Any) -> str | None:
    """Return a name or number as text. Tables spell 7 as 7.0, and nothing as NaN."""
    if type(value) is float:
        value = None if math.isnan(value) else int(value) if value.is_integer() else value
    if isinstance(value, dict | list):
        raise bad_field(key, f"holds {shown(value)}, not one name")
    return None if value is None else str(value).strip() or None


def as_part(value: Any) -> int | None:
    word = as_name(value, "part")
    if word is None:
        return None
    with contextlib.suppress(ValueError):
        if (number := float(word)).is_integer() and 0 <= number < 1 << 31:
            return int(number)
    raise bad_field("part", f"holds {shown(value)}, not a chapter's number")


def parsed(value: Any) -> Any:
    """Return the list or object that a table's cell spells in JSON, or else the value."""
    if type(value) is float and math.isnan(value):
        return None
    if type(value) is not str or not value.startswith(("[{", "[]", '["', '{"', "{}")):
        return value
    try:
        return msgspec.json.decode(value)
    except (ValueError, RecursionError) as error:
        raise BadInput("bad field", f"{shown(value)} is not JSON: {error}.") from None


def bad_field(key: Any, cause: str) -> BadInput:
    return BadInput("bad field", f"{key!r} {cause}. Mend it, or pass --ignore-field {key}.")


def shown(value: Any) -> str:
    return "null" if value is None else reprlib.repr(value)
