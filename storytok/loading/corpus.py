"""One split of one or more datasets, as a single run of shards and of tokens."""

import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any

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
_OPEN_FILES = 128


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
        self.is_train = self.datasets[0].split == TRAIN
        self.languages = sorted({lang for dataset in self.datasets for lang in dataset.languages})
        self.remote = any(is_url(dataset.folder) for dataset in self.datasets)
        self.by_shard = self.remote and len(self.shards) > SHARDS_AT_A_TIME
        self.held: NDArray[Any] | None = None
        self._files: dict[int, _File] = {}

    @staticmethod
    def open(datasets: Datasets, split: str) -> "Corpus":
        folders = [datasets] if isinstance(datasets, str | os.PathLike) else list(datasets)
        if not folders:
            raise StorytokError("Name at least one dataset folder.")
        return Corpus([Shards(folder, split) for folder in folders])

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self.datasets, self.fingerprint)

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
        kind_of = np.zeros(self.datasets[0].manifest.vocab_size + 1, np.uint16)
        for kind, values in enumerate(self.controls.values(), start=1):
            kind_of[list(values.values())] = kind
        return kind_of

    def hold_if_small(self) -> None:
        if self.remote or self.first_token[-1] * self.dtype.itemsize > HELD_BYTES:
            return
        held = np.empty(self.first_token[-1], self.dtype)
        for shard in range(len(self.shards)):
            room = held[self.first_token[shard] : self.first_token[shard + 1]]
            with open(self._path(shard), "rb") as file:  # noqa: PTH123
                self._check_read(file.readinto(room.data), room.nbytes)
        self.held = held

    def read(self, starts: NDArray[np.int64], lengths: NDArray[np.int64]) -> NDArray[Any]:
        """Return some stretches of tokens end to end. Each lies within one shard."""
        shards = self.first_token.searchsorted(starts, side="right") - 1
        starts = starts - self.first_token[shards]
        if self.remote or not hasattr(os, "pread"):
            stretches = zip(shards.tolist(), starts.tolist(), lengths.tolist(), strict=True)
            # Copied one by one, so that no more shards are mapped than `Shards` keeps.
            parts = [self.tokens(n)[start : start + size].tobytes() for n, start, size in stretches]
        else:
            width, files = self.dtype.itemsize, self._files
            offsets, sizes = (starts * width).tolist(), (lengths * width).tolist()
            parts = [
                os.pread((files.get(shard) or self._open(shard)).descriptor, size, offset)
                for shard, size, offset in zip(shards.tolist(), sizes, offsets, strict=True)
            ]
        data = bytearray().join(parts)
        self._check_read(len(data), int(lengths.sum()) * self.dtype.itemsize)
        return np.frombuffer(data, self.dtype)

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

    def _path(self, shard: int) -> str:
        position, number = self.shards[shard]
        dataset = self.datasets[position]
        return f"{dataset.folder}/{dataset.entries[number].name}.bin"

    def _open(self, shard: int) -> "_File":
        # Visits are random, so which file makes way does not matter.
        if len(self._files) >= _OPEN_FILES:
            self._files.popitem()
        file = _File(os.open(self._path(shard), os.O_RDONLY))
        tokens = int(self.first_token[shard + 1] - self.first_token[shard])
        self._check_read(os.fstat(file.descriptor).st_size, tokens * self.dtype.itemsize)
        self._files[shard] = file
        return file

    def _check_read(self, size: int, expected: int) -> None:
        if size != expected:
            raise StorytokError(f"A shard of {self.name} changed while in use. Open it again.")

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


class _File:
    """A descriptor that closes with its last reference."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self._close = os.close  # `os` may be gone when the interpreter exits

    def __del__(self) -> None:
        self._close(self.descriptor)


def _reopen(datasets: list[Shards], fingerprint: str) -> Corpus:
    corpus = Corpus(datasets)
    if corpus.fingerprint != fingerprint:
        raise StorytokError(f"The stories in {corpus.name} changed while in use. Open it again.")
    return corpus
