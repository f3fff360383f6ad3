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
    if any(type(item) is str and "\n" in item for item in items):
        return False
    sound = all(is_location(item) or is_dataset(item) for item in items)
    return sound and any(not _may_be_story(item) for item in items)


def _may_be_story(item: Any) -> bool:
    if not isinstance(item, str) or isinstance(item, _Location):
        return False
    if item.strip(".") and os.path.exists(item):  # noqa: PTH110 (`Path` raises on long names)
        return False
    if " " in item or not item.isascii():
        return not (format_by_name(item) and (" " not in item or "/" in item))
    path_like = "/" in item.replace("</", "") or item.startswith(HUB_PREFIX) or is_url(item)
    return not (path_like or format_by_name(item) or item in (STDIN, ".", ".."))
