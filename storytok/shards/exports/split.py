"""One split of a dataset, read once from start to end."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from storytok.shards.folder import DatasetFolder, array_in
from storytok.shards.index import Names
from storytok.shards.manifest import Shard


@dataclass(frozen=True)
class Split:
    folder: DatasetFolder
    name: str

    @property
    def shards(self) -> list[Shard]:
        return self.folder.manifest.splits[self.name]

    def blocks(self, shard: Shard | None = None) -> Iterator[memoryview]:
        """Yield the bytes of one shard's ids, or of all. Each block overwrites the last."""
        for one in [shard] if shard else self.shards:
            yield from self.folder.blocks(f"{one.name}.bin")

    def ids(self, shard: Shard) -> NDArray[Any]:
        return np.frombuffer(self.folder.read(f"{shard.name}.bin"), self.folder.dtype)

    def index(self, shard: Shard) -> NDArray[np.void]:
        return array_in(self.folder.read(f"{shard.name}.npy"))

    def names(self, shard: Shard) -> Names:
        return msgspec.json.decode(self.folder.read(f"{shard.name}.json"), type=Names)
