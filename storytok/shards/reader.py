"""Reading one split of a dataset."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import msgspec
import numpy as np
from numpy.typing import NDArray

from storytok.errors import StorytokError
from storytok.paths import Location, as_path, redacted
from storytok.shards.index import Names, Origin
from storytok.shards.manifest import TOKENIZER, VAL, Manifest, dataset_folder

if TYPE_CHECKING:
    from storytok.tokenizer import Tokenizer

_OPEN_MAPS = 256  # each holds a file descriptor


class Shards(Sequence[NDArray[Any]]):
    """The stories of one split: `shards[i]` is story i's ids, from BOS to EOS."""

    def __init__(self, folder: Location, split: str = "train") -> None:
        self.folder = dataset_folder(as_path(folder).absolute())
        self.manifest = Manifest.load(self.folder)
        self.split = VAL if split == "validation" else split
        if self.split not in self.manifest.splits:
            raise StorytokError(
                f"{redacted(folder)} has no split {split!r}; "
                f"it has {', '.join(self.manifest.splits)}."
            )
        self.entries = self.manifest.splits[self.split]
        self.dtype = np.dtype(self.manifest.dtype).newbyteorder("<")
        self.languages = list(self.manifest.languages)
        # first_story[n] is the number of stories before shard n.
        self.first_story = np.cumsum([0, *(shard.stories for shard in self.entries)])
        self.tokens = lru_cache(_OPEN_MAPS)(self._tokens)
        self.shard_index = lru_cache(_OPEN_MAPS)(self._shard_index)
        self.names = lru_cache(2)(self._names)
        self._check_sizes()

    def __reduce__(self) -> tuple[Any, ...]:
        return Shards, (str(self.folder), self.split)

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
        entry = self.shard_index(shard)[row]
        return self.tokens(shard)[entry["start"] : entry["start"] + entry["length"]]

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

    @cached_property
    def tokenizer(self) -> "Tokenizer":
        from storytok.tokenizer import Tokenizer

        return Tokenizer.load(self.folder / TOKENIZER)

    def _locate(self, story: int) -> tuple[int, int]:
        if not -len(self) <= story < len(self):
            raise IndexError(f"There is no story {story}: {self.split} has {len(self)}.")
        story %= len(self)
        shard = int(self.first_story.searchsorted(story, side="right")) - 1
        return shard, story - int(self.first_story[shard])

    def _file(self, shard: int, suffix: str) -> Path:
        return self.folder / (self.entries[shard].name + suffix)

    def _tokens(self, shard: int) -> NDArray[Any]:
        return np.asarray(np.memmap(self._file(shard, ".bin"), dtype=self.dtype, mode="r"))

    def _shard_index(self, shard: int) -> NDArray[np.void]:
        return np.asarray(np.load(self._file(shard, ".npy"), mmap_mode="r"))

    def _names(self, shard: int) -> Names:
        return msgspec.json.decode(self._file(shard, ".json").read_bytes(), type=Names)

    def _check_sizes(self) -> None:
        for name, file in self.manifest.files.items():
            if not name.startswith((f"{self.split}/", f"{TOKENIZER}/")):
                continue
            if fault := file.fault(self.folder / name):
                where = redacted(self.folder / name)
                raise StorytokError(f"{where} {fault}. Restore it or build again.")
