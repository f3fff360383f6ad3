"""One split of one or more datasets, as a single run of shards and of tokens."""

import math
import os
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from functools import cached_property
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from storytok.errors import StorytokError
from storytok.kinds import MARKER
from storytok.loading.boundaries import Alphabet
from storytok.loading.checks import check_once
from storytok.loading.files import Files
from storytok.loading.options import Datasets
from storytok.paths import is_url, redacted
from storytok.shards import Shards, cache
from storytok.shards.index import Origin, index_fault
from storytok.shards.manifest import TRAIN
from storytok.tokenizer import Tokenizer
from storytok.tokenizer.brief_ids import BriefIds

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
        self.predates_briefs = all(
            dataset.manifest.format_version == 1 and "no_brief" not in dataset.manifest.config
            for dataset in datasets
        )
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

    @property
    def tokenizer(self) -> Tokenizer:
        return self.datasets[0].tokenizer

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the content, wherever it lies."""
        return self._hash(".bin", ".npy")

    @property
    def names_fingerprint(self) -> str:
        """A hash of the stories' works and parts."""
        return self._hash(".json")

    def _hash(self, *suffixes: str) -> str:
        content = xxhash.xxh3_64()
        for dataset in self.datasets:
            files = dataset.manifest.files
            content.update(repr((dataset.manifest.tokenizer_hash, dataset.languages)).encode())
            for entry in dataset.entries:
                for suffix in suffixes:
                    content.update(files[entry.name + suffix].xxh3.encode())
        return content.hexdigest()

    @cached_property
    def controls(self) -> Mapping[str, Mapping[str, int]]:
        """Ids by kind and value. A brief's markers are left out."""
        controls = self.tokenizer.controls
        markers = MARKER if self.brief_ids else None
        return {kind: dict(values) for kind, values in controls.items() if kind != markers}

    @property
    def whole_story_kinds(self) -> Collection[str]:
        return self.brief_ids.kinds if self.brief_ids else ()

    @cached_property
    def brief_ids(self) -> BriefIds | None:
        return self.tokenizer.brief_ids

    @cached_property
    def alphabet(self) -> Alphabet:
        return Alphabet.of(self.tokenizer.piece_bytes)

    @cached_property
    def kind_of(self) -> NDArray[np.uint16]:
        """Each id's kind of control, counted from 1; 0 for text and specials."""
        kind_of = np.zeros(self.vocab_size, np.uint16)
        for kind, values in enumerate(self.controls.values(), start=1):
            kind_of[list(values.values())] = kind
        return kind_of

    def hold_or_check(self) -> None:
        """Check local shards against their hashes, and keep them in memory if they are small."""
        if self.remote or self.first_token[-1] * self.dtype.itemsize > HELD_BYTES:
            for dataset in self.datasets:
                if not dataset.files.remote:
                    check_once(dataset)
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

    def tokens(self, shards: Sequence[int]) -> NDArray[Any]:
        """Return the tokens of shards in a row, checked: kernels look each up in tables."""
        first_token = self.first_token[shards[0] : shards[-1] + 2]
        if self.held is not None:
            tokens = self.held[first_token[0] : first_token[-1]]
        elif len(shards) == 1:
            tokens = self._mapped(shards[0])
        else:
            tokens = np.empty(first_token[-1] - first_token[0], self.dtype)
            for shard, start in zip(shards, first_token - first_token[0], strict=False):
                mapped = self._mapped(shard)
                tokens[start : start + len(mapped)] = mapped
        tokens.flags.writeable = False  # as a mapped file is, so that kernels compile once
        return tokens

    def _mapped(self, shard: int) -> NDArray[Any]:
        position, number = self.shards[shard]
        tokens = self.datasets[position].tokens(number)
        self.datasets[position].check_ids(tokens, number)
        return tokens

    def fetch(self, shard: int, suffix: str) -> None:
        """Bring a remote shard's file into the cache."""
        position, number = self.shards[shard]
        dataset = self.datasets[position]
        if dataset.files.remote:
            dataset.files.open(dataset.entries[number].name + suffix).close()

    def origin(self, story: int) -> Origin:
        position = self.shards[self.first_story.searchsorted(story, side="right") - 1][0]
        first = self.first_story[self.shards.index((position, 0))]
        return self.datasets[position].origin(story - int(first))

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
