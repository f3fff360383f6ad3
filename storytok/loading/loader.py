"""The DataLoader."""

import dataclasses
import sys
from collections.abc import Iterator, Mapping
from inspect import signature
from typing import Any

import torch
from torch.utils.data import DataLoader, Dataset

from storytok.errors import StorytokError, suggestion
from storytok.loading.batch import Batch, Constant
from storytok.loading.corpus import Corpus
from storytok.loading.options import (
    Datasets,
    Dropout,
    Languages,
    Mix,
    Packing,
    RowOptions,
    Tags,
    whole_number,
)
from storytok.loading.rows import Rows
from storytok.loading.schedule import Schedule, Step
from storytok.loading.state import load_state, save_state
from storytok.tokenizer import Tokenizer

# DataLoader options that would change what the batches hold, with their harmless values.
_FIXED = {
    "sampler": None,
    "batch_sampler": None,
    "collate_fn": None,
    "drop_last": False,
    "in_order": True,
}


class StoryLoader(DataLoader[Batch]):
    """Batches of packed stories. Each pass is one epoch, in a new order.

        for batch in StoryLoader("out", batch_size=32, seq_len=1024):
            loss = model(**batch).loss

    Args:
        folder: A dataset, a list of them, or a dict that gives each a weight in tokens.
        split: Any but "train" is unshuffled and hides no controls.
        batch_size: Rows for each rank. An epoch's last batch may have fewer.
        packing: "stories" fills rows with whole stories and cuts only those longer than a row;
            "stream" lays them end to end; "padded" gives each a row.
        control_dropout: The share of stories whose controls are hidden, or a share by kind.
        control_loss: Whether controls are targets.
        languages: The languages to keep, or a dict that gives each a weight in tokens.
        tags: Keep the stories that have these, such as `{"style": ["poetic", "formal"]}`.
        temperature: Above 1, evens out the shares of the languages, or with `mix="datasets"`
            those of the datasets.
        shuffle: Overrides what the split implies.
        rank, world_size: By default, those of `torch.distributed`.
        loader_options: For `DataLoader`: `num_workers`, `pin_memory` and so on.
    """

    use_stateful_dataloader = True  # has Accelerate's `save_state` keep the loader's state

    def __init__(
        self,
        folder: Datasets,
        split: str = "train",
        *,
        batch_size: int = 32,
        seq_len: int = 1024,
        packing: Packing = "stories",
        seed: int = 0,
        control_dropout: Dropout = 0.1,
        control_loss: bool = True,
        languages: Languages | None = None,
        tags: Tags | None = None,
        temperature: float = 1.0,
        mix: Mix = "languages",
        shuffle: bool | None = None,
        rank: int | None = None,
        world_size: int | None = None,
        **loader_options: Any,
    ) -> None:
        _check_loader_options(loader_options)
        options = RowOptions.checked(locals())
        corpus = Corpus.open(folder, split)
        self._rows = Rows(corpus, options)
        shuffle = corpus.is_train if shuffle is None else bool(shuffle)
        self._schedule = Schedule(self._rows, batch_size, shuffle, rank, world_size)
        self._batches = _Batches(self._rows, len(self._schedule.order))
        self._next = _Place()
        self._accelerated = False
        corpus.hold_if_small()
        # With its own generator, starting workers leaves the model's random numbers alone.
        loader_options.setdefault("generator", torch.Generator())
        sampler: Any = self._schedule
        super().__init__(self._batches, batch_sampler=sampler, collate_fn=_as_is, **loader_options)
        vars(self)["batch_size"] = self._schedule.batch_size  # DataLoader has set it to None

    @property
    def tokenizer(self) -> Tokenizer:
        return self._rows.corpus.datasets[0].tokenizer

    @property
    def epoch(self) -> int:
        """The epoch of the next batch, counted from 0."""
        return self._next.epoch + self._next.step // len(self)

    def set_epoch(self, epoch: int) -> None:
        """Make the next pass that epoch. A state just loaded for that epoch keeps its place.

        So if it was saved after that epoch's last batch, the pass is empty.
        """
        epoch, place = whole_number("epoch", epoch, least=0), self._next
        if place.resuming and (place.epoch, place.step) == (epoch + 1, 0):
            self._next = _Place(epoch, len(self), resuming=True)
        elif not (place.resuming and place.epoch == epoch):
            self._next = _Place(epoch)

    def state_dict(self) -> dict[str, Any]:
        """Return the place after the last batch handed out. It is the same on every rank."""
        return save_state(self.epoch, self._next.step % len(self), self._settings())

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Make the next pass go on from a saved place to the end of its epoch."""
        self._next = _Place(*load_state(state, self._settings(), len(self)), resuming=True)

    def __iter__(self) -> Iterator[Batch]:  # type: ignore[override]
        place = self._next
        if place.step and not place.resuming:  # the last pass is over, or was left early
            place = self._next = _Place(place.epoch + 1)
        if not (self.num_workers or self.pin_memory):
            # DataLoader's own iterator would take a large share of the time.
            steps = self._schedule.steps(place.epoch, place.step)
            return self._counted(map(self._batches.__getitems__, steps), place, place.step)
        self._schedule.start = place.epoch, place.step
        try:
            return self._counted(super().__iter__(), place, place.step)
        finally:
            self._schedule.start = None

    def _counted(
        self, batches: Iterator[Batch], place: "_Place", first_step: int
    ) -> Iterator[Batch]:
        """Count batches as the loop gets them, however far ahead the workers are."""
        device = self._accelerate_device()
        for done, batch in enumerate(batches, start=first_step + 1):
            place.step, place.resuming = done, False
            if self._next is not place:  # a peek or `set_epoch` came between two batches
                self._next = place
            yield batch if device is None else batch.to(device, non_blocking=self.pin_memory)
        place.resuming = False

    @property
    def _is_accelerate_prepared(self) -> bool:
        """`Accelerator.prepare` asks this, and then neither shards nor wraps the loader.

        That leaves it to the loader to put batches on the accelerator's device.
        """
        self._accelerated = True
        return True

    @_is_accelerate_prepared.setter
    def _is_accelerate_prepared(self, prepared: bool) -> None:
        self._accelerated = prepared

    def _accelerate_device(self) -> Any:
        accelerate = sys.modules.get("accelerate")
        if self._accelerated and accelerate and accelerate.state.is_initialized():
            return accelerate.PartialState().device
        return None

    def _settings(self) -> dict[str, Any]:
        corpus = self._rows.corpus
        return dataclasses.asdict(self._rows.options) | {
            "data": corpus.fingerprint,
            "plan": self._rows.plan_digest,
            "shuffle": self._schedule.order.shuffle,
            "remote order": corpus.by_shard,
            "batch_size * world_size": self._schedule.global_batch,
        }


@dataclasses.dataclass(slots=True)
class _Place:
    """Where the next batch stands. `step` reaches the loader's length at the epoch's end."""

    epoch: int = 0
    step: int = 0
    resuming: bool = False  # it was loaded, and no batch has been taken since


class _Batches(Dataset[Batch]):
    """What a worker runs: a step in, a whole batch out."""

    def __init__(self, rows: Rows, length: int) -> None:
        self._rows, self._length = rows, length

    def __len__(self) -> int:
        return self._length

    def __getitems__(self, step: Step) -> Batch:
        tensors, has_target = self._rows.fill(step.epoch, step.rows, trim=True)
        batch = Batch(tensors)
        if "attention_mask" not in batch:
            batch["use_cache"] = Constant(False)
        if not has_target:  # `transformers` then divides by 1, not by 0
            batch["num_items_in_batch"] = Constant(1)
        return batch


def _check_loader_options(given: dict[str, Any]) -> None:
    for name, harmless in _FIXED.items():
        if given.pop(name, harmless) != harmless:
            raise StorytokError(
                f"StoryLoader takes no {name}: it gives every row once, in a seeded order. "
                "For other batches, put a StoryDataset in a DataLoader of your own."
            )
    known = {
        *signature(StoryLoader.__init__).parameters,
        *signature(DataLoader.__init__).parameters,
    }
    for name in given:
        if name not in known:
            raise StorytokError(f"StoryLoader has no option {name!r}.{suggestion(name, known)}")


def _as_is(batch: Any) -> Any:
    return batch
