"""Telling what a caller's `inputs` are: locations, datasets or stories."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from storytok.errors import StorytokError
from storytok.paths import is_url
from storytok.sources.datasets import HUB_PREFIX, is_dataset
from storytok.sources.formats import format_by_name
from storytok.story import Story
from storytok.text.marks import QUOTES, SENTENCE_ENDS

STDIN = "-"
_ITEMS_LOOKED_AT = 100


class _Location(str):
    """A string that is known to name an input, and not to be a story."""

    __slots__ = ()


def locations(arguments: Iterable[Any]) -> list[Any]:
    """Mark a command's arguments as locations, so that a typo is never taken for a story."""
    return [_Location(item) if type(item) is str else item for item in arguments]


def is_location(item: object) -> bool:
    return isinstance(item, str | os.PathLike) or hasattr(item, "storage_options")  # a UPath


def classify_inputs(inputs: Any) -> tuple[list[Any], Iterable[Any] | None]:
    """Return the locations, open files and datasets in `inputs`; or else its stories."""
    if is_location(inputs) or is_dataset(inputs) or hasattr(inputs, "read"):
        return [inputs], None
    if isinstance(inputs, Story | Mapping):
        return [], [inputs]
    if isinstance(inputs, Iterator):
        head = list(itertools.islice(inputs, 1))
        inputs = itertools.chain(head, inputs)
        if head and is_location(head[0]) and _are_inputs(head):  # such as `Path.glob`'s results
            return sorted(inputs, key=str), None
    elif isinstance(inputs, set | frozenset):
        return classify_inputs(sorted(inputs, key=str))
    elif isinstance(inputs, list | tuple):
        if _are_inputs(inputs[:_ITEMS_LOOKED_AT]):
            return list(inputs), None
    elif not hasattr(inputs, "__iter__") and not hasattr(inputs, "__getitem__"):
        raise StorytokError(
            f"Cannot read stories from {type(inputs).__name__}. Give a path, a dataset, or a list "
            "of paths, strings, dicts or Story objects."
        )
    return [], inputs


def _are_inputs(items: Any) -> bool:
    """Strings are paths if one is surely a path, or if one looks like it and none is a sentence."""
    if not all(is_location(item) or is_dataset(item) for item in items):
        return False
    if any(type(item) is str and "\n" in item for item in items):
        return False
    if any(not isinstance(item, str) or isinstance(item, _Location) for item in items):
        return True
    if any(map(os.path.isfile, items)):
        return True
    return any(map(_looks_like_path, items)) and not any(map(_is_sentence, items))


def _looks_like_path(item: str) -> bool:
    if _exists(item) or item in (STDIN, ".", ".."):
        return True
    if format_by_name(item):
        return " " not in item or "/" in item
    if " " in item:
        return False
    first, slash, rest = item.partition("/")
    is_rooted = first in ("", ".", "..", "~") or _exists(first) or rest.endswith("*")
    return bool(slash and is_rooted) or item.startswith(HUB_PREFIX) or is_url(item)


def _is_sentence(item: str) -> bool:
    ends_like_one = item.rstrip(QUOTES).endswith(tuple(SENTENCE_ENDS))
    return ends_like_one and "/" not in item[-3:] and item.strip(".") != "" and not _exists(item)


def _exists(item: str) -> bool:
    return bool(item.strip(".")) and os.path.exists(item)  # noqa: PTH110 (`Path` raises on long names)
