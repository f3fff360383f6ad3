"""Which rows one rank takes at each step of an epoch."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import torch.distributed as dist
from numpy.typing import NDArray

from storytok.errors import StorytokError
from storytok.loading.options import whole_number
from storytok.loading.rows import Rows
from storytok.loading.shuffle import permute, seeded_key

_WINDOW_STEPS = 128  # looked up at once; "padded" sorts this many global batches by length


class Step(NamedTuple):
    epoch: int
    rows: NDArray[np.int64]


class Schedule:
    """A DataLoader's batch sampler, which yields the steps from `start` to that epoch's end.

    The epoch is cut into global batches, and the ranks share each one in turn. So a step's rows
    depend on the size of the global batch, and not on how many ranks share it.
    """

    def __init__(
        self, rows: Rows, batch_size: int, shuffle: bool, rank: int | None, world_size: int | None
    ) -> None:
        self.batch_size = whole_number("batch_size", batch_size, least=1)
        self.order = rows.order(shuffle=shuffle)
        self.start: tuple[int, int, int] | None = None  # for `steps`, while a pass is starting
        self._rows = rows
        self.given_place = _checked_place(rank, world_size)

    @property
    def place(self) -> tuple[int, int]:
        """The rank and world size. Asked at each use: the process group may start later."""
        if self.given_place is None and dist.is_available() and dist.is_initialized():
            return dist.get_rank(), dist.get_world_size()
        return self.given_place or (0, 1)

    @property
    def world_size(self) -> int:
        return self.place[1]

    @property
    def global_batch(self) -> int:
        return self.batch_size * self.world_size

    def __len__(self) -> int:
        return -(-len(self.order) // self.global_batch)

    def __iter__(self) -> Iterator[Step]:
        if self.start is None:  # a second DataLoader would repeat an epoch, unknown to the loader
            raise StorytokError(
                "A StoryLoader's batches cannot go through another DataLoader. To resume, drop "
                "skip_first_batches: loader.load_state_dict and accelerator.load_state go on with "
                "the very next batch. For a DataLoader of your own, use a StoryDataset."
            )
        return self.steps(*self.start)

    def steps(self, epoch: int, done: int, offset: int) -> Iterator[Step]:
        """Return the rest of a pass. See `Place`."""
        steps = self._steps_from(epoch, (done + offset) % len(self))
        return islice(chain(steps, self._steps_from(epoch, 0)), len(self) - done)

    def _steps_from(self, epoch: int, first_step: int) -> Iterator[Step]:
        for window in range(first_step - first_step % _WINDOW_STEPS, len(self), _WINDOW_STEPS):
            for rows in self._window(epoch, window)[max(0, first_step - window) :]:
                yield Step(epoch, rows)

    def _window(self, epoch: int, first_step: int) -> list[NDArray[np.int64]]:
        (rank, world_size), size = self.place, self.global_batch
        begin = first_step * size
        count = min(_WINDOW_STEPS * size, len(self.order) - begin)
        full_steps, rest = divmod(count, size)
        # This rank's places in the window; a short last batch is shared as evenly as can be.
        own = np.arange(full_steps)[:, None] * size + rank * self.batch_size
        own = (own + np.arange(self.batch_size)).ravel()
        own = np.append(own, np.array_split(np.arange(count - rest, count), world_size)[rank])
        if self._rows.options.packing == "padded":
            rows = self._by_length(epoch, begin, count)[own]
        else:
            rows = self.order.rows(epoch, begin + own)
        starts = range(0, (full_steps + bool(rest)) * self.batch_size, self.batch_size)
        return [rows[start : start + self.batch_size] for start in starts]

    def _by_length(self, epoch: int, begin: int, count: int) -> NDArray[np.int64]:
        """Return a window's rows, with like lengths in each global batch."""
        rows = self.order.rows(epoch, begin + np.arange(count))
        rows = rows[self._rows.plan.segments["length"][rows].argsort(kind="stable")]
        if self.order.shuffle:
            steps, size = count // self.global_batch, self.global_batch
            key = seeded_key("batches", self.order.seed, epoch, begin)
            full = rows[: steps * size].reshape(steps, size)
            full[:] = full[permute(np.arange(steps), steps, key)]
        return rows


def _checked_place(rank: int | None, world_size: int | None) -> tuple[int, int] | None:
    if rank is None and world_size is None:
        return None
    if rank is None or world_size is None:
        raise StorytokError(
            "Give rank and world_size together, or neither to take them from torch.distributed."
        )
    rank = whole_number("rank", rank, least=0)
    if rank >= whole_number("world_size", world_size, least=1):
        raise StorytokError(f"rank must be below world_size={world_size}, not {rank}.")
    return rank, int(world_size)
