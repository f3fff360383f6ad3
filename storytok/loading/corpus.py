"""One split of one or more datasets, as a single run of shards and of tokens."""

import math
import os
from collections.abc import Iterable, Mapping, Set
from functools import cached_property
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from storytok.errors import StorytokError
from storytok.loading.files import Files
from storytok.loading.options import Datasets
from storytok.paths import is_url, redacted
from storytok.shards import Shards, cache
from storytok.shards.index import index_fault
from storytok.shards.manifest import TRAIN

SHARDS_AT_A_TIME = 4  # of a remote dataset, whose local cache holds only a few
_OPEN_REMOTE = 2 * SHARDS_AT_A_TIME  # an open copy of a remote shard keeps its room on the disk
HELD_BYTES = 256 * 2**20  # a corpus up to this size is read once and kept in memory


class Corpus:
    """Numbers the shards, stories and tokens of all datasets in turn, and reads tokens."""

    def __init__(self, datasets: list[Shards]) -> None:
        self.datasets = datasets
        self._check_datasets()
        # Each shard as (position of its dataset, its number there).
        self.shards = [
            (position, number)
            for position, dataset in enumerate(self.datasets)
            for number in range(len(dataset.entries))
        ]
        entries = [entry for dataset in self.datasets for entry in dataset.entries]
        self.first_token = np.cumsum([0, *(entry.tokens for entry in entries)])
        self.first_story = np.cumsum([0, *(entry.stories for entry in entries)])
        self.dtype = self.datasets[0].dtype
        self.vocab_size = self.datasets[0].manifest.vocab_size
        self.is_train = self.datasets[0].split == TRAIN
        self.languages = sorted({lang for dataset in self.datasets for lang in dataset.languages})
        self.remote = any(is_url(dataset.folder) for dataset in self.datasets)
        self.by_shard = self.remote and len(self.shards) > SHARDS_AT_A_TIME
        self.held: NDArray[Any] | None = None

    @staticmethod
    def open(datasets: Datasets, split: str) -> "Corpus":
        folders: list[Any] = [datasets]
        if isinstance(datasets, Set):  # its own order would differ from rank to rank
            folders = sorted(datasets, key=str)
        elif isinstance(datasets, Iterable) and not isinstance(datasets, str | Shards):
            folders = list(datasets)
        if not folders:
            raise StorytokError("Name at least one dataset folder.")
        for folder in folders:
            is_location = isinstance(folder, str | os.PathLike) or is_url(folder)
            if not is_location or isinstance(folder, Shards):  # which may print a URL
                raise StorytokError(
                    "Name a dataset by its folder or URL, such as 'out', not by a "
                    f"{type(folder).__name__}."
                )
        return Corpus([Shards(folder, split) for folder in folders])

    def __reduce__(self) -> tuple[Any, ...]:
        return Corpus, (self.datasets,)

    @property
    def name(self) -> str:
        folders = ", ".join(redacted(dataset.folder) for dataset in self.datasets)
        return f"the {self.datasets[0].split} split of {folders}"

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the content, wherever it lies."""
        content = xxhash.xxh3_64()
        for dataset in self.datasets:
            files = dataset.manifest.files
            content.update(repr((dataset.manifest.tokenizer_hash, dataset.languages)).encode())
            for entry in dataset.entries:
                for suffix in (".bin", ".npy"):
                    content.update(files[entry.name + suffix].xxh3.encode())
        return content.hexdigest()

    @cached_property
    def controls(self) -> Mapping[str, Mapping[str, int]]:
        controls = self.datasets[0].tokenizer.controls
        return {kind: dict(values) for kind, values in controls.items()}

    @cached_property
    def kind_of(self) -> NDArray[np.uint16]:
        """Each id's kind of control, counted from 1; 0 for text and specials."""
        kind_of = np.zeros(self.vocab_size, np.uint16)
        for kind, values in enumerate(self.controls.values(), start=1):
            kind_of[list(values.values())] = kind
        return kind_of

    def hold_if_small(self) -> None:
        if self.remote or self.first_token[-1] * self.dtype.itemsize > HELD_BYTES:
            return
        held = np.empty(self.first_token[-1], self.dtype)
        for shard, (position, number) in enumerate(self.shards):
            tokens = held[self.first_token[shard] : self.first_token[shard + 1]]
            self.datasets[position].read_tokens(number, tokens)
        self.held = held

    @cached_property
    def files(self) -> Files:
        """Reads the tokens of a corpus that is not held."""
        shards = [(self.datasets[position], number) for position, number in self.shards]
        return Files(shards, self.first_token, _OPEN_REMOTE if self.remote else len(shards))

    def check_cache_room(self, pools: int) -> None:
        """Refuse a remote mixture whose parts would push each other's shards out of the cache."""
        remote = [dataset for dataset in self.datasets if dataset.files.remote]
        tokens = sorted(entry.tokens for dataset in remote for entry in dataset.entries)
        in_use = tokens[-pools * SHARDS_AT_A_TIME :]
        needed = sum(in_use) * self.dtype.itemsize
        if len(in_use) > _OPEN_REMOTE and needed > cache.limit_bytes():
            raise StorytokError(
                f"This mixture of {pools} parts reads {len(in_use)} shards of {self.name} at a "
                "time. The cache holds fewer, so most batches would download a shard again. Set "
                f"{cache.LIMIT_VARIABLE} to {math.ceil(needed / 1e9)} or more, or copy the data "
                "to a local disk."
            )

    def tokens(self, shard: int) -> NDArray[Any]:
        position, number = self.shards[shard]
        return self.datasets[position].tokens(number)

    def index(self, shard: int) -> NDArray[np.void]:
        """Return a shard's index, checked: kernels trust the positions in it."""
        position, number = self.shards[shard]
        dataset = self.datasets[position]
        index, entry = dataset.shard_index(number), dataset.entries[number]
        if fault := index_fault(index, entry, len(dataset.languages)):
            raise dataset.files.damage(f"{entry.name}.npy", fault)
        return index

    def unmap(self, shard: int) -> None:
        """Let go of what `tokens` and `index` have mapped of this shard's dataset."""
        dataset = self.datasets[self.shards[shard][0]]
        dataset.tokens.cache_clear()
        dataset.shard_index.cache_clear()

    def _check_datasets(self) -> None:
        first = self.datasets[0]
        for dataset in self.datasets:
            if not len(dataset):
                raise StorytokError(
                    f"The {dataset.split} split of {redacted(dataset.folder)} has no stories. "
                    "Build it again with more stories or another --val."
                )
            if dataset.manifest.tokenizer_hash != first.manifest.tokenizer_hash:
                raise StorytokError(
                    f"{redacted(first.folder)} and {redacted(dataset.folder)} have different "
                    "tokenizers, so their ids cannot be mixed. Build the second with "
                    f"--tokenizer {redacted(first.folder)}."
                )
