"""Recognising a dataset's own splits, by the words that `datasets` takes for them."""

import os
import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from storytok.sources.formats import ONE_STORY_FORMATS, stem_and_suffix
from storytok.sources.records import Source

TRAIN = "train"
_SPLITS = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
}
_WORD = re.compile(rf"(?<![^-._ \d])(?:{'|'.join(_SPLITS)})(?![^-._ \d])")
_WORD_IN_PATH = re.compile("train|val|dev|test")
_SHARD = re.compile(r"-\d+-of-\d+(-[0-9a-f]+)?|[-._ \d]+")


class _SplitWord(NamedTuple):
    """A split's word in the name of a file or folder."""

    split: str
    rest: str  # without the word and any numbers: "test_sft-00000-of-00001" -> "sft"


@lru_cache(maxsize=1024)
def split_named(name: str) -> str | None:
    """Return the split that a name such as "eval" or "test_sft" stands for, if only one."""
    splits = {found.split for found in _split_words(name)}
    return splits.pop() if len(splits) == 1 else None


def named_splits(names: list[str]) -> list[str | None]:
    """Return our split for each of a dataset's. A lone "train" is no split: it is everything."""
    splits = list(map(split_named, names))
    return [None] if splits == [TRAIN] else splits


def joined_split(of_source: str | None, of_record: str | None) -> str | None:
    """What either holds out is held out."""
    return of_source if of_source and of_source != TRAIN else of_record or of_source


def with_splits_by_name(sources: list[Source]) -> list[Source]:
    """Mark the files that their names, or their folders' names, put in a split.

    One word alone proves nothing: "night-train.txt" and "the-test.txt" are stories. It counts
    when another name has "train" in its place, or on files of records beside one for training.
    """
    # By the folder that they are in: each name with a split's word, and the files at or under it.
    siblings: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, source in enumerate(sources):
        if source.location and not source.split and _WORD_IN_PATH.search(source.location.lower()):
            *folders, file = source.location.partition("?")[0].replace(os.sep, "/").split("/")
            for depth, name in enumerate([*folders, stem_and_suffix(file)[0]]):
                if _split_words(name):
                    siblings["/".join(folders[:depth])][name].append(index)
                    if depth == len(folders) and _holds_records(source):  # wherever they lie
                        siblings["*"][name].append(index)
    marked = list(sources)
    for names in siblings.values():
        sure = {name for name, at in names.items() if all(_holds_records(sources[n]) for n in at)}
        for name, split in _splits_among(list(names), sure).items():
            for index in names[name]:
                split_so_far = marked[index].split
                marked[index] = replace(sources[index], split=joined_split(split_so_far, split))
    has_others = bool(siblings["*"]) and _has_others(sources)
    for name, indexes in siblings["*"].items():  # "validation.jsonl" beside "stories.jsonl"
        if _is_bare(name) and split_named(name) != TRAIN and has_others:
            for index in indexes:
                marked[index] = replace(sources[index], split=split_named(name))
    return marked


def _splits_among(names: list[str], sure: set[str]) -> dict[str, str]:
    families: dict[str | None, dict[str, str]] = defaultdict(dict)
    for name in names:
        if (split := split_named(name)) and (name in sure or _is_bare(name)):
            families[None][name] = split
    for name in names:
        for split, rest in _split_words(name):
            families[rest][name] = split
    found: dict[str, str] = {}
    for family in families.values():
        if TRAIN in family.values() and len(set(family.values())) > 1:
            found |= family
    return found


@lru_cache(maxsize=4096)
def _split_words(name: str) -> list[_SplitWord]:
    name = name.strip().lower()
    return [
        _SplitWord(_SPLITS[word[0]], _SHARD.sub("", f"{name[: word.start()]}/{name[word.end() :]}"))
        for word in _WORD.finditer(name)
    ]


def _is_bare(name: str) -> bool:
    return any(found.rest == "/" for found in _split_words(name))


def _holds_records(source: Source) -> bool:
    return source.format is not None and source.format not in ONE_STORY_FORMATS


def _has_others(sources: list[Source]) -> bool:
    """Whether anything would be left to train on."""
    stems = (stem_and_suffix(source.name)[0] for source in sources)
    return any(split_named(stem) in (None, TRAIN) or not _is_bare(stem) for stem in stems)
