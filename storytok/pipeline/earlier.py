"""What an append needs to know of the stories that a dataset already holds."""

from functools import partial
from pathlib import Path

import numpy as np

from storytok.pipeline.executors import Executor
from storytok.pipeline.selection import SUMMARY, work_hashes
from storytok.shards import Shards
from storytok.shards.manifest import SPLITS, Manifest

_TEXTS_AT_ONCE = 1000


def stored_summaries(
    folder: Path, manifest: Manifest, with_bands: bool, executor: Executor
) -> list[tuple[bytes, bytes]]:
    """Return each shard's SUMMARY rows and MinHash bands."""
    splits = {split: Shards(folder, split) for split in manifest.splits}
    shards = [(split, n) for split in splits for n in range(len(manifest.splits[split]))]
    return list(executor.map(partial(_summarise, splits, with_bands), shards))


def _summarise(
    splits: dict[str, Shards], with_bands: bool, where: tuple[str, int]
) -> tuple[bytes, bytes]:
    shards, number = splits[where[0]], where[1]
    index = shards.shard_index(number)
    summaries = np.zeros(len(index), SUMMARY)
    summaries["text_hash"] = index["text_hash"]
    summaries["work_hash"] = work_hashes(shards.names(number).work)
    summaries["split"] = SPLITS.index(shards.split)
    return summaries.tobytes(), _bands(shards, number) if with_bands else b""


def _bands(shards: Shards, number: int) -> bytes:
    from storytok.pipeline.similarity import minhash_bands

    start, stop = shards.first_story[number : number + 2]
    groups = (
        shards[at : min(at + _TEXTS_AT_ONCE, stop)] for at in range(start, stop, _TEXTS_AT_ONCE)
    )
    decode = shards.tokenizer.decode
    return b"".join(minhash_bands([decode(ids) for ids in group]).tobytes() for group in groups)
