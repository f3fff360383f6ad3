"""Reading batches back, and datasets written straight from ids."""

from collections import Counter

import numpy as np
import torch

from storytok import Shards, StoryLoader
from storytok.shards.index import INDEX, Names
from storytok.shards.manifest import LanguageCounts, Ledger, Manifest, Shard
from storytok.shards.writer import write_file, writing_shard

PACKINGS = ("stories", "stream", "padded")


def write_dataset(folder, tokenizer, stories, per_shard=1000, langs=None, chapters=None):
    """Write lists of ids as a train split. Far quicker than a build, and the ids are free.

    `chapters` gives each story's work and part.
    """
    works, parts = map(list, zip(*chapters or [(None, None)] * len(stories), strict=True))
    langs = langs or ["en"] * len(stories)
    languages = sorted(set(langs))
    tokenizer.save(folder / "tokenizer")
    shards, files = [], {}
    for path in list((folder / "tokenizer").iterdir()):
        files[f"tokenizer/{path.name}"] = write_file(path, [path.read_bytes()])
    for first in range(0, len(stories), per_shard):
        name, these = f"train/{len(shards):05}", stories[first : first + per_shard]
        index = np.zeros(len(these), INDEX)
        index["length"] = [len(story) for story in these]
        index["start"] = index["length"].cumsum() - index["length"]
        index["lang"] = [languages.index(lang) for lang in langs[first : first + per_shard]]
        index["line"] = first + 1 + np.arange(len(these))
        tokens = np.concatenate(these).astype(tokenizer.dtype)
        own = slice(first, first + per_shard)
        names = Names(["made.jsonl"], [None] * len(these), works[own], parts[own])
        shards.append(Shard(name, len(these), len(tokens)))
        with writing_shard(folder, shards[-1]) as writer:
            writer.add(tokens, index, names)
        files |= writer.files
    Manifest(
        dtype=tokenizer.dtype.name,
        vocab_size=tokenizer.vocab_size,
        tokenizer_hash=tokenizer.fingerprint,
        config={},
        builds=[],
        ledger=Ledger(),
        languages={lang: LanguageCounts() for lang in languages},
        splits={"train": shards, "val": []},
        files=files,
    ).save(folder)
    return folder


def numbered_stories(tokenizer, count, length):
    """Stories of one length that their first two tokens tell apart."""
    return [
        [tokenizer.bos_id, 1000 + n // 1000, *[1000 + n % 1000] * (length - 3), tokenizer.eos_id]
        for n in range(count)
    ]


def control_ids(tokenizer, *kinds):
    controls = tokenizer.controls
    return {id for kind in kinds or controls for id in controls[kind].values()}


def targets(batches):
    """Count the ids that a model would be asked to predict."""
    labels = torch.cat([batch["labels"][:, 1:].flatten() for batch in batches])
    return Counter(labels[labels != -100].tolist())


def stored_targets(folder, split="train"):
    return Counter(id for story in Shards(folder, split) for id in story[1:].tolist())


def story_targets(folder):
    """Count the ids after each story's brief."""
    shards = Shards(folder)
    text_starts = shards.tokenizer.brief_ids.text_starts
    return Counter(id for ids in shards for id in ids[text_starts(ids)[0] :].tolist())


def rows_of(batches):
    """Return each row that has a target as (ids, labels, positions), without its padding."""
    rows = []
    for batch in batches:
        columns = [batch[key].tolist() for key in ("input_ids", "labels", "position_ids")]
        for row in zip(*columns, strict=True):
            if end := max((n + 1 for n, label in enumerate(row[1]) if label != -100), default=0):
                rows.append(tuple(tuple(values[:end]) for values in row))
    return rows


def segments_of(batches):
    """Return (ids, labels) for each run of positions that starts at 0."""
    segments = []
    for ids, labels, positions in rows_of(batches):
        starts = [n for n, position in enumerate(positions) if position == 0]
        for start, end in zip(starts, [*starts[1:], len(ids)], strict=True):
            assert positions[start:end] == tuple(range(end - start))
            segments.append((ids[start:end], labels[start:end]))
    return segments


def contents(batches):
    return [{key: np.asarray(value).tolist() for key, value in b.items()} for b in batches]


def on_all_ranks(folder, world_size, **options):
    return [
        StoryLoader(folder, rank=rank, world_size=world_size, **options)
        for rank in range(world_size)
    ]
