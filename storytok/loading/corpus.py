"""One split of one or more datasets, as a single run of shards and of tokens."""

import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any, cast

import numpy as np
import xxhash
from numpy.typing import NDArray

from storytok.errors import StorytokError
from storytok.loading.options import Datasets
from storytok.paths import is_url, redacted
from storytok.shards import Shards
from storytok.shards.manifest import TRAIN

SHARDS_AT_A_TIME = 4  # of a remote dataset, whose local cache holds only a few
HELD_BYTES = 256 * 2**20  # a corpus up to this size is read once and kept in memory
_OPEN_FILES = 256


class Corpus:
    """Numbers the shards, stories and tokens of all datasets in turn, and reads tokens.

    Shards are read, not mapped: mapped pages would pile up in the process over an epoch.
    """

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
        self._files: dict[int, _Descriptor] = {}  # by shard, oldest first
        # An open copy of a remote shard keeps its room on the disk.
        most_files = 2 * SHARDS_AT_A_TIME if self.remote else _OPEN_FILES
        self._most_files = min(most_files, os.sysconf("SC_OPEN_MAX") // 4)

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
        """Each id's kind of control, counted from 1; 0 for text and specials.

        One more entry stands for every id past the vocabulary, which a damaged shard may hold.
        """
        kind_of = np.zeros(self.vocab_size + 1, np.uint16)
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
                self._check_size(cast(Any, file).readinto(tokens.data), len(tokens))
            self.datasets[position].check_ids(tokens, number)
        self.held = held

    def read(self, starts: NDArray[np.int64], lengths: NDArray[np.int64]) -> NDArray[Any]:
        """Return some stretches of tokens end to end. Each lies within one shard."""
        shards = self.first_token.searchsorted(starts, side="right") - 1
        offsets = (starts - self.first_token[shards]) * self.dtype.itemsize
        sizes = lengths * self.dtype.itemsize
        files = self._files
        parts = [
            os.pread(files.get(shard) or self._open(shard), size, offset)
            for shard, size, offset in zip(
                shards.tolist(), sizes.tolist(), offsets.tolist(), strict=True
            )
        ]
        data = bytearray().join(parts)
        self._check_size(len(data), lengths.sum())
        tokens = np.frombuffer(data, self.dtype)
        if tokens.max(initial=0) >= self.vocab_size:
            for shard, part in zip(shards, parts, strict=True):
                position, number = self.shards[shard]
                self.datasets[position].check_ids(np.frombuffer(part, self.dtype), number)
        return tokens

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

    def _open(self, shard: int) -> "_Descriptor":
        if len(self._files) >= self._most_files:
            self._files.pop(next(iter(self._files)), None)
        position, number = self.shards[shard]
        with self.datasets[position].open_tokens(number) as file:
            descriptor = self._files[shard] = _Descriptor(os.dup(file.fileno()))
        return descriptor

    def _check_size(self, read_bytes: int, tokens: int) -> None:
        if read_bytes != tokens * self.dtype.itemsize:
            raise StorytokError(f"A shard of {self.name} was cut short while in use. Restore it.")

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


class _Descriptor(int):
    """Closes with its last reference, so never while another thread reads from it."""

    def __del__(self, close: Any = os.close) -> None:  # `os` may be gone at exit
        close(self)
