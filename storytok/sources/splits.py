"""Recognising a dataset's own splits, by the words that `datasets` takes for them."""

import os
import re
from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from storytok.sources.formats import ONE_STORY_FORMATS, stem_and_suffix
from storytok.sources.records import Source

TRAIN = "train"
_SPLITS = {
    **dict.fromkeys(("train", "training", "训练集"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "dev", "验证集"), "val"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation", "测试集"), "test"),
    **dict.fromkeys(("heldout", "holdout", "held_out", "held-out"), "test"),
}
_WORD = re.compile(rf"(?<![^-._ \d])({'|'.join(_SPLITS)})(?:set|data)?(?![^-._ \d])")
_WORD_IN_PATH = re.compile("|".join(_SPLITS))
_CAMEL_CASE = re.compile("(?<=[a-z])(?=[A-Z])")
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
    when another name has "train" or nothing in its place, or on files of records beside one for
    training. A name that is only the word counts beside any other input.
    """
    # By the folder that they are in: each name with a split's word, and the files at or under it.
    siblings: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, source in enumerate(sources):
        if source.location and not source.split and _WORD_IN_PATH.search(source.location.lower()):
            *folders, file = _path(source).split("/")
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
    others = _other_names(sources, siblings.keys()) if siblings else {}
    for folder, names in siblings.items():
        for name, indexes in names.items():
            has_records = all(_holds_records(sources[n]) for n in indexes)
            is_system_folder = name == "dev" and folder != "*"  # as in /dev/fd/63 and ~/dev/
            if not is_system_folder and _is_held_out_beside(name, others[folder], has_records):
                for index in indexes:
                    held_out = joined_split(marked[index].split, split_named(name))
                    marked[index] = replace(sources[index], split=held_out)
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
    name = _CAMEL_CASE.sub("_", name.strip()).lower()
    return [
        _SplitWord(_SPLITS[word[1]], _SHARD.sub("", f"{name[: word.start()]}/{name[word.end() :]}"))
        for word in _WORD.finditer(name)
    ]


def _is_bare(name: str) -> bool:
    return any(found.rest == "/" for found in _split_words(name))


def _holds_records(source: Source) -> bool:
    return source.format is not None and source.format not in ONE_STORY_FORMATS


def _is_held_out_beside(name: str, others: set[str], has_records: bool) -> bool:
    """Whether it is as "validation.jsonl" or "tales_test.txt" is beside "tales.txt"."""
    if split_named(name) in (None, TRAIN):
        return False
    if _is_bare(name):  # "test.txt" is anybody's scratch file, and "Val.txt" a story
        return bool(others) and (has_records or name.startswith("val"))
    is_title = not has_records and " " in name  # "Blood Test.txt" beside "Blood.txt"
    return not is_title and any(one.rest.replace("/", "") in others for one in _split_words(name))


def _other_names(sources: list[Source], folders: Collection[str]) -> dict[str, set[str]]:
    """Return by folder the names in it that would be left to train on, without their numbers."""
    others: dict[str, set[str]] = defaultdict(set)
    for source in sources:
        *parents, file = _path(source).split("/")
        places = [("*", file)] + [
            (folder, name)
            for depth, name in enumerate([*parents, file])
            if (folder := "/".join(parents[:depth])) in folders
        ]
        for folder, name in places:
            stem = stem_and_suffix(name)[0]
            if split_named(stem) in (None, TRAIN) or not _is_bare(stem):
                others[folder].add(_SHARD.sub("", stem.lower()))
    return others


def _path(source: Source) -> str:
    return (source.location or source.name).partition("?")[0].replace(os.sep, "/")
