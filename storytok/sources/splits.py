"""Recognising a dataset's own splits."""

import re
from collections import defaultdict

from msgspec.structs import replace

from storytok.sources.records import Source

_NAMES = {"train": "train", "training": "train", "test": "test"}
_NAMES |= dict.fromkeys(("val", "valid", "validation", "dev"), "val")
_WORD = "|".join(_NAMES)
_SHARD = r"(?:[-_.]?\d+(?:-of-\d+(?:-[0-9a-f]+)?)?)?"
# "TinyStories-valid.txt" or "train-00001-of-00004.parquet"; else the innermost folder so named.
_IN_FILE_NAME = rf"(?i)(.*[-_./\\]|)({_WORD}){_SHARD}(\.[\w.]+)"
_IN_FOLDER_NAME = rf"(?i)(.*[/\\]|)({_WORD})[/\\]().*"


def named_splits(names: list[str]) -> list[str | None]:
    """Return our split for each of a dataset's. A lone "train" is no split: it is everything."""
    return [_NAMES.get(name.lower()) if names != ["train"] else None for name in names]


def with_splits_by_name(sources: list[Source]) -> list[Source]:
    """Mark files whose paths differ only in "train" against "valid" or "test".

    Either word alone proves nothing: "night-train.txt" is a story.
    """
    if not any("train" in (source.location or "").lower() for source in sources):
        return sources
    marked = list(sources)
    for pattern in map(re.compile, (_IN_FOLDER_NAME, _IN_FILE_NAME)):
        families: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
        for index, source in enumerate(sources):
            where = (source.location or "").partition("?")[0]
            if not source.split and (match := pattern.fullmatch(where)):
                families[match[1], match[3]][index] = _NAMES[match[2].lower()]
        for family in families.values():
            if "train" in family.values() and len(set(family.values())) > 1:
                for index, split in family.items():
                    marked[index] = replace(sources[index], split=split)
    return marked
