"""Reading one split of a dataset."""

import mmap
import os
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, BinaryIO, overload

import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

from storytok.paths import Location, redacted
from storytok.shards.folder import DatasetFolder, array_in
from storytok.shards.index import Names, Origin

if TYPE_CHECKING:
    from storytok.tokenizer import Tokenizer

_OPEN_MAPS = 256  # of tokens, and of indexes
_DESCRIPTORS_PER_MAP = 16  # a map holds one, and so many must be allowed for each
_OPEN_REMOTE_MAPS = 8  # each holds its room on the disk, even once the cache has let it go


class Shards(Sequence[NDArray[Any]]):
    """The stories of one split: `shards[i]` is story i's ids, from BOS to EOS.

    It goes on showing the stories that it was opened with when more are appended, and raises
    rather than mix them with those of a replacement. `folder` may be a URL.
    """

    def __init__(self, folder: Location, split: str = "train") -> None:
        self.files = DatasetFolder(folder)
        self.folder, self.manifest = self.files.path, self.files.manifest
        self.split = self.files.split_named(split)
        self.dtype = self.files.dtype
        self._show(len(self.manifest.splits[self.split]), len(self.manifest.languages))
        maps = _OPEN_REMOTE_MAPS if self.files.remote else _OPEN_MAPS
        maps = min(maps, os.sysconf("SC_OPEN_MAX") // _DESCRIPTORS_PER_MAP)
        self.tokens = lru_cache(maps)(self._tokens)
        self.shard_index = lru_cache(maps)(self._shard_index)
        self.names = lru_cache(2)(self._names)
        self.files.check_sizes(self.split)
        self.files.tokenizer_files  # noqa: B018 (reading them checks their hashes)

    def __reduce__(self) -> tuple[Any, ...]:
        shown = len(self.entries), len(self.languages), self._digest()
        return Shards, (self.files.given, self.split), shown

    def __setstate__(self, shown: tuple[int, int, str]) -> None:
        self._show(*shown[:2])
        if self._digest() != shown[2]:
            raise self.files.replaced()

    def __repr__(self) -> str:
        return f"<Shards: {len(self):,} {self.split} stories in {redacted(self.folder)}>"

    def __len__(self) -> int:
        return int(self.first_story[-1])

    @overload
    def __getitem__(self, story: int) -> NDArray[Any]: ...
    @overload
    def __getitem__(self, story: slice) -> list[NDArray[Any]]: ...
    def __getitem__(self, story: int | slice) -> NDArray[Any] | list[NDArray[Any]]:
        if isinstance(story, slice):
            return [self[number] for number in range(len(self))[story]]
        shard, row = self._locate(story)
        start, length = self.shard_index(shard).item(row)[:2]
        ids = self.tokens(shard)[start : start + length]
        self.check_ids(ids, shard)
        return ids

    def origin(self, story: int) -> Origin:
        """Return the file and line that a story came from, with its id, language and work."""
        shard, row = self._locate(story)
        entry, names = self.shard_index(shard)[row], self.names(shard)
        return Origin(
            source=names.sources[entry["source"]],
            line=int(entry["line"]),
            id=names.id[row],
            lang=self.languages[entry["lang"]],
            work=names.work[row],
            part=names.part[row],
        )

    @property
    def tokenizer(self) -> "Tokenizer":
        return self.files.tokenizer

    def open_tokens(self, shard: int) -> BinaryIO:
        """Open a shard's `.bin` file, or for a remote dataset its local copy."""
        return self.files.open(f"{self.entries[shard].name}.bin")

    def read_tokens(self, shard: int, out: NDArray[Any]) -> None:
        """Fill `out` with a whole shard's ids, checked against their hash."""
        name, rest = f"{self.entries[shard].name}.bin", out.data.cast("B")
        for block in self.files.blocks(name):
            rest[: len(block)] = block[: len(rest)]  # a file of another size raises at its end
            rest = rest[len(block) :]
        self.check_ids(out, shard)

    def check_ids(self, ids: NDArray[Any], shard: int) -> None:
        """Raise if some ids that were read from a shard are past the vocabulary."""
        if len(ids) and (highest := ids[ids.argmax()]) >= self.manifest.vocab_size:
            fault = f"holds the id {highest}, past the vocabulary of {self.manifest.vocab_size:,}"
            raise self.files.damage(f"{self.entries[shard].name}.bin", fault)

    def _show(self, shards: int, languages: int) -> None:
        self.entries = self.manifest.splits[self.split][:shards]
        self.languages = list(self.manifest.languages)[:languages]
        # first_story[n] is the number of stories before shard n.
        self.first_story = np.cumsum([0, *(shard.stories for shard in self.entries)])

    def _digest(self) -> str:
        names = [shard.name + suffix for shard in self.entries for suffix in (".bin", ".npy")]
        hashes = [self.manifest.files[name].xxh3 for name in names]
        return xxhash.xxh3_64_hexdigest("".join([self.manifest.tokenizer_hash, *hashes]).encode())

    def _locate(self, story: int) -> tuple[int, int]:
        count = len(self)
        if not -count <= story < count:
            raise IndexError(f"There is no story {story}: {self.split} has {count}.")
        story %= count
        shard = int(self.first_story.searchsorted(story, side="right")) - 1
        return shard, story - int(self.first_story[shard])

    def _tokens(self, shard: int) -> NDArray[Any]:
        with self.open_tokens(shard) as file:
            return np.frombuffer(_mapped(file), self.dtype)

    def _shard_index(self, shard: int) -> NDArray[np.void]:
        with self.files.open(f"{self.entries[shard].name}.npy") as file:
            return array_in(_mapped(file))

    def _names(self, shard: int) -> Names:
        with self.files.open(f"{self.entries[shard].name}.json") as file:
            return msgspec.json.decode(file.read(), type=Names)


def _mapped(file: BinaryIO) -> mmap.mmap:
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
