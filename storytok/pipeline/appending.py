"""Adding to a dataset: its own settings, and what must be known of the stories that it holds."""

import dataclasses
import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from storytok.config import BuildOptions, Config, TrainOptions
from storytok.errors import StorytokError
from storytok.kinds import CAST
from storytok.paths import as_path, is_url
from storytok.pipeline.executors import Executor
from storytok.pipeline.partitions import (
    NO_PART,
    ROW,
    IdSpans,
    Partition,
    Run,
    is_chapter,
    work_hashes,
)
from storytok.pipeline.settings import recorded
from storytok.pipeline.shuffle import BLOCK_STORIES, table
from storytok.pipeline.store import Store, digest
from storytok.shards import Shards
from storytok.shards.index import Names
from storytok.shards.manifest import SPLITS, Manifest
from storytok.story import Story

_log = logging.getLogger("storytok")
_TEXTS_AT_ONCE = 1000
# These describe the first build's input files or its tokenizer, and not its stories.
_NOT_INHERITED = {
    *("on_error", "input_format", "encoding", "text_field", "join_with", "separator"),
    *("default_lang", "chapter_pattern", "folder_as_work", "tokenizer", "val", "val_inputs"),
    *(field.name for field in dataclasses.fields(TrainOptions)),
} - {"controls", "no_brief"}
_GIVEN_ANEW = ("filter", "llm_url", "llm_model", "llm_key_env")
_FILES = ("cast", "taggers", "exclude")
_FREE_TO_DIFFER = {"controls", "shard_tokens", "tag_field", "ignore_field", "brief_field"}


def with_own_settings(config: Config, dataset: Manifest) -> Config:
    """Give each setting that is at its default the value that the dataset was built with."""
    now, defaults = recorded(config), recorded(Config())
    inherited, unlike = {}, []
    for key, first in dataset.config.items():
        if key in _NOT_INHERITED or key not in now or now[key] == first:
            continue
        if now[key] != defaults[key]:
            if key not in _FREE_TO_DIFFER:
                unlike.append(f"`{key}` was {first!r} and is {now[key]!r}")
        elif _can_be_used(config, key, first):
            inherited[key] = first
        else:
            unlike.append(f"`{key}` was {first!r}, which has to be given again")
    if unlike:
        _log.warning(f"The new stories are not treated like the first ones: {'; '.join(unlike)}.")
    if config.val not in (dataset.config["val"], BuildOptions.val):
        first = dataset.config["val"]
        _log.warning(f"An append keeps the dataset's `val` of {first}, not {config.val}.")
    return Config.load(config, **inherited)


def _can_be_used(config: Config, key: str, value: Any) -> bool:
    """A file may have gone, and a dataset from elsewhere must not run code or call a server."""
    if key in _GIVEN_ANEW or (key == "teachers" and any(t["url"] or t["function"] for t in value)):
        return False
    if key in _FILES:
        names = [value] if isinstance(value, str) else value
        if any(is_url(name) or not (as_path(name).exists() or "*" in name) for name in names):
            return False
    try:
        Config.load(config, **{key: value})
    except StorytokError:
        return False
    return True


def stored_partitions(
    folder: Path,
    store: Store,
    executor: Executor,
    *,
    with_bands: bool,
    continued_by: Sequence[Partition],
) -> list[Partition]:
    """Return the dataset's stories as partitions, to compare the new ones with.

    Only chapters of the works that `continued_by` goes on with have their text, for the tagger.
    """
    rows = (partition.read_rows(store) for partition in continued_by)
    works = frozenset(w for some in rows for w in some["work_hash"][is_chapter(some)].tolist())
    counts = {split: len(shards) for split, shards in Manifest.load(folder).splits.items()}
    splits = {split: Shards(folder, split) for split in counts}
    shards = [(split, number) for split in counts for number in range(counts[split])]
    describe = partial(_partitions_of_shard, store, splits, with_bands, works)
    return [partition for partitions in executor.map(describe, shards) for partition in partitions]


def _partitions_of_shard(
    store: Store,
    splits: dict[str, Shards],
    with_bands: bool,
    works: frozenset[int],
    where: tuple[str, int],
) -> list[Partition]:
    shards, number = splits[where[0]], where[1]
    whole, names, partitions = shards.shard_index(number), shards.names(number), []
    with store.writing(
        f"{digest(shards.manifest.checksum, where, with_bands, sorted(works))}.stored"
    ) as add:
        for start in range(0, len(whole), BLOCK_STORIES):
            some, first = (
                slice(start, start + BLOCK_STORIES),
                int(shards.first_story[number]) + start,
            )
            index = whole[some]
            own = Names(names.sources, names.id[some], names.work[some], names.part[some])
            rows = table(
                ROW,
                text_hash=index["text_hash"],
                work_hash=work_hashes(own.work),
                line=index["line"],
                part=[NO_PART if part is None else part for part in own.part],
                source=index["source"],
                split=SPLITS.index(shards.split),
            )
            is_continued = is_chapter(rows) & np.isin(rows["work_hash"], np.array([*works], "u8"))
            for at in np.flatnonzero(is_continued).tolist():
                span = add(Run(at, [_chapter(shards, first + at)]))
                rows["run"][at] = span.start, span.stop
            lengths = add(index["length"])
            partition = Partition(len(rows), [], add(rows), add(own), tokens=IdSpans(lengths, None))
            partition.bands = add(_bands(shards, first, first + len(rows))) if with_bands else None
            partitions.append(partition)
    return partitions


def _chapter(shards: Shards, number: int) -> Story:
    """Its cast comes from its brief, so that a character keeps its control in new chapters."""
    story, origin = shards.tokenizer.decode_story(shards[number]), shards.origin(number)
    named = story.brief.get(CAST, {})
    cast = [{"name": name, "control": control} for control, name in named.items()]
    return Story(story.text, origin.id, origin.lang, origin.work, origin.part, cast=cast)


def _bands(shards: Shards, start: int, stop: int) -> Any:
    from storytok.pipeline.similarity import minhash_bands

    groups = (
        shards[at : min(at + _TEXTS_AT_ONCE, stop)] for at in range(start, stop, _TEXTS_AT_ONCE)
    )
    decode = shards.tokenizer.decode
    return np.concatenate([minhash_bands([decode(ids) for ids in group]) for group in groups])
