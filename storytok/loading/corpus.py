"""One split of one or more datasets, as a single run of shards and of tokens."""

import os
from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any, BinaryIO, cast

import numpy as np
import xxhash
from numpy.typing import NDArray

from storytok.errors import StorytokError
from storytok.loading.files import Files
from storytok.loading.options import Datasets
from storytok.paths import is_url, redacted
from storytok.shards import Shards
from storytok.shards.manifest import TRAIN

SHARDS_AT_A_TIME = 4  # of a remote dataset, whose local cache holds only a few
HELD_BYTES = 256 * 2**20  # a corpus up to this size is read once and kept in memory
_OPEN_FILES = 256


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
        # An open copy of a remote shard keeps its room on the disk.
        most_open = 2 * SHARDS_AT_A_TIME if self.remote else _OPEN_FILES
        self._files = Files(
            partial(_open_shard, datasets, self.shards), self.first_token, most_open
        )

    @staticmethod
    def open(datasets: Datasets, split: str) -> "Corpus":
        folders = [datasets] if isinstance(datasets, str | os.PathLike) else list(datasets)
        if not folders:
            raise StorytokError("Name at least one dataset folder.")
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
            with self.datasets[position].open_tokens(number) as file:
                if cast(Any, file).readinto(tokens.data) != tokens.nbytes:
                    raise self._cut_short()
            self.datasets[position].check_ids(tokens, number)
        self.held = held

    def read(
        self, starts: NDArray[np.int64], lengths: NDArray[np.int64]
    ) -> tuple[NDArray[Any], NDArray[np.int64]]:
        """Return some stretches, each from one shard, end to end, and where they now start."""
        ends = np.add.accumulate(lengths)
        tokens = np.empty(ends[-1] if len(ends) else 0, self.dtype)
        if not self._files.read_into(tokens, starts, lengths):
            raise self._cut_short()
        if len(tokens) and tokens[highest := tokens.argmax()] >= self.vocab_size:
            start = starts[ends.searchsorted(highest, side="right")]
            position, number = self.shards[self.first_token.searchsorted(start, side="right") - 1]
            self.datasets[position].check_ids(tokens, number)
        return tokens, ends - lengths

    def tokens(self, shard: int) -> NDArray[Any]:
        position, number = self.shards[shard]
        return self.datasets[position].tokens(number)

    def index(self, shard: int) -> NDArray[np.void]:
        """Return a shard's index, checked: kernels trust the positions in it."""
        position, number = self.shards[shard]
        dataset = self.datasets[position]
        index, entry = dataset.shard_index(number), dataset.entries[number]
        bounds = np.cumsum(np.append(0, index["length"]))
        if (
            (len(index), bounds[-1]) != (entry.stories, entry.tokens)
            or (index["start"] != bounds[:-1]).any()
            or (index["length"] < 2).any()
            or (index["lang"] >= len(dataset.languages)).any()
        ):
            raise StorytokError(
                f"{redacted(dataset.folder / entry.name)}.npy does not describe its shard. "
                "Restore it or build again."
            )
        return index

    def unmap(self, shard: int) -> None:
        """Let go of what `tokens` and `index` have mapped of this shard's dataset."""
        dataset = self.datasets[self.shards[shard][0]]
        dataset.tokens.cache_clear()
        dataset.shard_index.cache_clear()

    def _cut_short(self) -> StorytokError:
        return StorytokError(f"A shard of {self.name} was cut short while in use. Restore it.")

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


def _open_shard(datasets: list[Shards], shards: list[tuple[int, int]], shard: int) -> BinaryIO:
    """Not a method: a cycle through `Corpus` would keep a dropped loader's files open."""
    position, number = shards[shard]
    return datasets[position].open_tokens(number)
