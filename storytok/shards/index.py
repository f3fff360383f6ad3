"""What stands beside a shard's tokens: a row of numbers and an origin for each story."""

import msgspec
import numpy as np
from numpy.typing import NDArray

from storytok.shards.manifest import Shard

# `NNNNN.npy`
INDEX = np.dtype(
    [
        ("start", "<i8"),  # in tokens, from the start of the shard
        ("length", "<i8"),  # in tokens, BOS and EOS included
        ("line", "<i8"),  # in its source, from 1; the row, where the format has no lines
        ("text_hash", "<u8", (2,)),  # xxh3-128 of the UTF-16: how an append knows duplicates
        ("source", "<u4"),  # position in `Names.sources`
        ("lang", "<u4"),  # position in the manifest's `languages`
    ]
)


def index_fault(index: NDArray[np.void], shard: Shard, languages: int) -> str | None:
    """Say why an array does not describe the shard, if it does not."""
    if index.dtype != INDEX or index.shape != (shard.stories,) or not shard.stories:
        return f"is not an index of {shard.stories:,} stories"
    starts, stops = index["start"], index["start"] + index["length"]
    if starts[0] or stops[-1] != shard.tokens or (starts[1:] != stops[:-1]).any():
        return f"does not lay its stories end to end over {shard.tokens:,} tokens"
    if index["length"].min() < 2:
        return "has a story too short for BOS and EOS"
    if index["lang"].max() >= languages:
        return "names a language that the manifest lacks"
    return None


class Names(msgspec.Struct):
    """`NNNNN.json`: the shard's source files, then columns with one entry a story."""

    sources: list[str]
    id: list[str | None]
    work: list[str | None]
    part: list[int | None]


class Origin(msgspec.Struct, frozen=True):
    """Where a stored story came from."""

    source: str
    line: int
    id: str | None
    lang: str
    work: str | None
    part: int | None
