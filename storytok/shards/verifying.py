"""Checking every byte of a dataset against its manifest."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import msgspec
import numpy as np
from numpy.typing import NDArray

from storytok.cores import cores
from storytok.paths import Location
from storytok.shards.brief_check import BriefCheck
from storytok.shards.folder import Damage, DatasetFolder, array_in
from storytok.shards.index import INDEX, Names, index_fault
from storytok.shards.manifest import MANIFEST, TOKENIZER, Manifest, Shard

_MOST_THREADS = 8
_SUFFIXES = (".npy", ".bin", ".json")


class Verdict(msgspec.Struct):
    files: int
    bytes: int
    stories: int
    tokens: int
    briefs: int  # stories whose brief has a field of text
    faults: dict[str, str]  # what is wrong with each damaged file; empty for a sound dataset


def verify(where: Location) -> Verdict:
    """Read a whole dataset and report every damaged file. Raises if the manifest is unusable."""
    check = _Check(DatasetFolder(where))
    manifest = check.folder.manifest
    shards = [shard for split in manifest.splits.values() for shard in split]
    of_shards = {shard.name + suffix for shard in shards for suffix in _SUFFIXES}
    if fault := _manifest_fault(manifest, shards, of_shards):
        check.faults[MANIFEST] = fault
    for name in manifest.files.keys() - of_shards:
        check.file(name, check.hash_only)
    if not any(name.startswith(TOKENIZER) for name in check.faults):
        check.file(TOKENIZER, check.tokenizer)
    if of_shards <= manifest.files.keys():
        with ThreadPoolExecutor(min(_MOST_THREADS, cores())) as pool:
            list(pool.map(check.shard, shards))
    return Verdict(
        files=len(manifest.files) + 1,
        bytes=sum(file.size for file in manifest.files.values()),
        stories=sum(shard.stories for shard in shards),
        tokens=sum(shard.tokens for shard in shards),
        briefs=sum(check.briefs.values()),
        faults=dict(sorted(check.faults.items())),
    )


def _manifest_fault(manifest: Manifest, shards: list[Shard], of_shards: set[str]) -> str | None:
    ledger, languages = manifest.ledger, manifest.languages.values()
    if unlisted := of_shards - manifest.files.keys():
        return f"has no hash for {min(unlisted)}"
    if ledger.read != ledger.written + sum(ledger.skipped.values()):
        return "does not account for every record that was read"
    stories, tokens = sum(s.stories for s in shards), sum(s.tokens for s in shards)
    counted = sum(lang.stories for lang in languages), sum(lang.tokens for lang in languages)
    if (stories, tokens) != counted or stories != ledger.written:
        return "counts other stories or tokens than its shards hold"
    return None


class _Check:
    """Each method takes a file's name and returns its fault, if it has one."""

    def __init__(self, folder: DatasetFolder) -> None:
        self.folder, self.manifest = folder, folder.manifest
        self.faults: dict[str, str] = {}
        self.ends: dict[str, int] = {}  # BOS and EOS, if the tokenizer is sound
        self.roles: NDArray[np.uint8] | None = None  # by id, if the tokenizer has briefs
        self.briefs: dict[str, int] = {}  # by shard
        self.indexes: dict[str, NDArray[np.void]] = {}  # sound ones, of the shards in hand

    def file(self, name: str, check: Callable[[str], str | None]) -> None:
        try:
            fault = check(name)
        except Damage as damage:
            fault = damage.fault
        if fault:
            self.faults[name] = fault

    def shard(self, shard: Shard) -> None:
        for suffix, check in zip(_SUFFIXES, (self.index, self.tokens, self.names), strict=True):
            self.file(shard.name + suffix, partial(check, shard))
        self.indexes.pop(shard.name, None)

    def hash_only(self, name: str) -> None:
        for _ in self.folder.blocks(name):
            pass

    def tokenizer(self, _: str) -> str | None:
        tokenizer = self.folder.tokenizer
        if (tokenizer.vocab_size, tokenizer.dtype) != (self.manifest.vocab_size, self.folder.dtype):
            return f"has {tokenizer.vocab_size:,} ids, which is not what the manifest says"
        if tokenizer.brief_ids:
            self.roles = tokenizer.brief_ids.roles
        self.ends = {"BOS": tokenizer.bos_id, "EOS": tokenizer.eos_id}
        return None

    def index(self, shard: Shard, name: str) -> str | None:
        data = self.folder.read(name)
        try:
            index = array_in(data)
        except ValueError:
            return "is not a numpy array"
        if fault := index_fault(index, shard, len(self.manifest.languages)):
            return fault
        self.indexes[shard.name] = index
        return None

    def tokens(self, shard: Shard, name: str) -> str | None:
        if self.manifest.files[name].size != shard.tokens * self.folder.dtype.itemsize:
            return f"does not hold {shard.tokens:,} tokens"
        index = self.indexes.get(shard.name, np.empty(0, INDEX))
        # Each story's first and last position, in one rising list.
        edges = np.stack([index["start"], index["start"] + index["length"] - 1], axis=1).ravel()
        at_edges = np.empty(len(edges), self.folder.dtype)
        highest = position = first = 0
        briefs = BriefCheck(self.roles) if self.roles is not None else None
        for block in self.folder.blocks(name):
            ids = np.frombuffer(block, self.folder.dtype, len(block) // at_edges.itemsize)
            highest = max(highest, int(ids.max(initial=0)))
            stop = int(edges.searchsorted(position + len(ids)))
            at_edges[first:stop] = ids[edges[first:stop] - position]
            if briefs and highest < self.manifest.vocab_size:
                briefs.add(ids)
            position, first = position + len(ids), stop
        if highest >= self.manifest.vocab_size:
            return f"holds the id {highest}, past the vocabulary of {self.manifest.vocab_size:,}"
        for side, (special, wanted) in enumerate(self.ends.items()):
            for story in np.flatnonzero(at_edges[side::2] != wanted)[:1]:
                return f"lacks the {special} of its story {story}"
        if briefs and len(index):
            broken, self.briefs[shard.name] = briefs.broken(index["start"])
            for story in broken[:1]:
                return f"has a broken brief in its story {story}"
        return None

    def names(self, shard: Shard, name: str) -> str | None:
        try:
            names = msgspec.json.decode(self.folder.read(name), type=Names)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            return f"cannot be read ({error})"
        if {len(names.id), len(names.work), len(names.part)} != {shard.stories}:
            return f"does not name {shard.stories:,} stories"
        index = self.indexes.get(shard.name)
        if index is not None and index["source"].max() >= len(names.sources):
            return "lacks a source that the index points to"
        return None
