"""Where a loader stands, from one pass to the next.

A pass that ends, or is left early, is followed by the next epoch. With several ranks, though, a
short pass may have been a look at the data on one rank alone. Asking the others could hang, so
such a pass leaves the epoch as it is, and every rank keeps its own share of the rows. A single
batch changes nothing. After more, the next pass starts with the batches not yet seen, and comes
round to the others at its end.
"""

from dataclasses import dataclass

from torch.utils.data import DistributedSampler

from storytok.loading.options import whole_number
from storytok.loading.schedule import Schedule

_LONGEST_PEEK = 8  # batches


@dataclass(slots=True)
class Place:
    """Where the next batch stands. `step` reaches the epoch's length at its end."""

    epoch: int = 0
    step: int = 0
    offset: int = 0  # step n takes the epoch's batch n + offset, counted round
    resuming: bool = False  # it was loaded, and no batch has been taken since
    taken: int = 0  # batches, in this pass
    follows_peek: bool = False


class Passes(DistributedSampler[int]):
    """Stands as the loader's `sampler`. Lightning then knows that the ranks have their shares,
    and it and hand-written loops find `set_epoch` where they look for it."""

    def __init__(self, schedule: Schedule) -> None:
        super().__init__(range(len(schedule.order)), num_replicas=1, rank=0)  # type: ignore[arg-type]
        self._schedule, self.place = schedule, Place()

    @property
    def position(self) -> tuple[int, int, int]:
        """The epoch, step and offset of the next batch."""
        place = self.place
        if place.step == len(self._schedule):
            return place.epoch + 1, 0, 0
        return place.epoch, place.step, place.offset

    def begin(self) -> Place:
        """Return the place that a new pass starts from."""
        self._undo_peek()
        if self.place.step and not self.place.resuming:
            self.place = Place(self.place.epoch + 1)
        return self.place

    def set_epoch(self, epoch: int) -> None:
        self._undo_peek()
        epoch, place = whole_number("epoch", epoch, least=0), self.place
        if place.resuming and (place.epoch, place.step) == (epoch + 1, 0):
            self.place = Place(epoch, len(self._schedule), resuming=True)
        elif not (place.resuming and place.epoch == epoch):
            self.place = Place(epoch)

    def _undo_peek(self) -> None:
        place, steps = self.place, len(self._schedule)
        is_short = 0 < place.taken <= min(_LONGEST_PEEK, max(1, steps // 2)) and place.step < steps
        if not is_short or self._schedule.world_size == 1:
            return
        # Passes of one batch in a row are someone's way to train, and must move on.
        moved = 0 if place.taken == 1 and not place.follows_peek else place.taken
        step, offset = place.step - place.taken, place.offset + moved
        if offset < steps:
            self.place = Place(place.epoch, step, offset, step > 0, follows_peek=place.taken == 1)
