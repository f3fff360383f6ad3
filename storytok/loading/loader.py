"""The DataLoader."""

import dataclasses
import sys
from collections.abc import Iterator, Mapping
from inspect import signature
from typing import Any

import torch
from torch.utils.data import DataLoader, Dataset

from storytok.errors import StorytokError, suggestion
from storytok.loading.batch import Batch, Constant, tensors_of
from storytok.loading.corpus import Corpus
from storytok.loading.fetching import Fetcher
from storytok.loading.options import (
    Datasets,
    Dropout,
    Languages,
    Mix,
    Packing,
    RowOptions,
    Tags,
)
from storytok.loading.passes import Passes, Place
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
        packing: "stories" fills rows with whole stories and parts of long ones;
            "stream" lays them end to end; "padded" gives each a row.
        control_dropout: The share of stories whose controls are hidden, or a share by kind.
        brief_dropout: How often each part of a brief is hidden, or a share by field and kind.
        control_loss: Whether controls are targets. A brief never is.
        context: How many of the tokens before it a part or a chapter shows again, not as targets.
        whole_stories: Never cut a story that fits a row, however much padding that leaves.
        languages: The languages to keep, or a dict that gives each a weight in tokens.
        tags: Keep the stories that have these, such as `{"style": ["poetic", "formal"]}`.
        temperature: Above 1, evens out the shares of the languages, or with `mix="datasets"`
            those of the datasets.
        balance: A kind of control whose values get equal shares, or those of `temperature`.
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
        brief_dropout: Dropout = 0.25,
        control_loss: bool = True,
        context: int = 0,
        whole_stories: bool | None = None,
        languages: Languages | None = None,
        tags: Tags | None = None,
        temperature: float = 1.0,
        mix: Mix = "languages",
        balance: str | None = None,
        shuffle: bool | None = None,
        rank: int | None = None,
        world_size: int | None = None,
        **loader_options: Any,
    ) -> None:
        _check_loader_options(loader_options)
        corpus = Corpus.open(folder, split)
        options = RowOptions.checked(locals(), corpus.predates_briefs)
        corpus.hold_or_check()
        self._rows = Rows(corpus, options)
        shuffle = corpus.is_train if shuffle is None else bool(shuffle)
        self._schedule = Schedule(self._rows, batch_size, shuffle, rank, world_size)
        self._batches = _Batches(self._rows, len(self._schedule.order))
        self._passes = Passes(self._schedule)
        self._accelerated = self._iterated = False
        # With its own generator, starting workers leaves the model's random numbers alone.
        loader_options.setdefault("generator", torch.Generator())
        sampler: Any = self._schedule
        super().__init__(self._batches, batch_sampler=sampler, collate_fn=_as_is, **loader_options)
        # DataLoader refuses these beside a batch sampler, and has no use for them itself.
        vars(self).update(batch_size=self._schedule.batch_size, sampler=self._passes)

    @property
    def tokenizer(self) -> Tokenizer:
        return self._rows.corpus.tokenizer

    @property
    def epoch(self) -> int:
        """The epoch of the next batch, counted from 0."""
        return self._passes.position[0]

    def set_epoch(self, epoch: int) -> None:
        """Make the next pass that epoch. A state just loaded for that epoch keeps its place.

        So if it was saved after that epoch's last batch, the pass is empty.
        """
        self._passes.set_epoch(epoch)

    def state_dict(self) -> dict[str, Any]:
        """Return the place after the last batch handed out. It is the same on every rank."""
        return save_state(*self._passes.position, self._settings())

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Make the next pass go on from a saved place to the end of its epoch."""
        position = load_state(state, self._settings(), len(self._schedule))
        self._passes.place = Place(*position, resuming=True)

    def __len__(self) -> int:
        """The batches of an epoch on each rank, or before `accelerator.prepare` on all of them.

        Accelerate steps a schedule once for each rank, since a DataLoader's length is like that.
        """
        schedule = self._schedule
        if self._accelerated or self._iterated or schedule.given_place or not _accelerate():
            return len(schedule)
        return -(-len(schedule.order) // schedule.batch_size)

    def __iter__(self) -> Iterator[Batch]:  # type: ignore[override]
        self._iterated = True
        return self._one_pass()

    def _one_pass(self) -> Iterator[Batch]:
        """Starts at the first batch and not at `iter`, after which Lightning sets the epoch."""
        passes, place = self._passes, self._passes.begin()
        accelerate = self._accelerated and _accelerate()
        device = accelerate.PartialState().device if accelerate else None
        batches = self._batches_from(place)  # workers are forked before any download begins
        fetcher = self._rows.corpus.remote and Fetcher(self._rows, self._schedule, place)
        # Batches count as the loop gets them, however far ahead the workers are.
        for batch in batches:
            place.step, place.taken, place.resuming = place.step + 1, place.taken + 1, False
            passes.place = place  # a peek or `set_epoch` may have come between two batches
            if fetcher:
                fetcher.fetch_ahead(place)
            yield batch if device is None else batch.to(device, non_blocking=self.pin_memory)
        place.resuming = False

    def _batches_from(self, place: Place) -> Iterator[Batch]:
        start = place.epoch, place.step, place.offset
        if not (self.num_workers or self.pin_memory):
            # DataLoader's own iterator would take a large share of the time.
            return map(self._batches.__getitems__, self._schedule.steps(*start))
        self._schedule.start = start
        try:
            return super().__iter__()
        finally:
            self._schedule.start = None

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

    def _settings(self) -> dict[str, Any]:
        corpus = self._rows.corpus
        return dataclasses.asdict(self._rows.options) | {
            "data": corpus.fingerprint,
            "plan": self._rows.plan_digest,
            "shuffle": self._schedule.order.shuffle,
            "remote order": corpus.by_shard,
            "batch_size * world_size": self._schedule.global_batch,
        }


class _Batches(Dataset[Batch]):
    """What a worker runs: a step in, a whole batch out."""

    def __init__(self, rows: Rows, length: int) -> None:
        self._rows, self._length = rows, length

    def __len__(self) -> int:
        return self._length

    def __getitems__(self, step: Step) -> Batch:
        is_padded = self._rows.options.packing == "padded"
        filled = self._rows.fill(step.epoch, step.rows, trim=is_padded)
        batch = Batch(tensors_of(filled, is_padded))
        if not is_padded:
            batch.keep_apart(torch.from_numpy(filled.bounds), filled.longest)
        if not filled.has_target:  # `transformers` then divides by 1, not by 0
            batch["num_items_in_batch"] = Constant(1)
        return batch


def _accelerate() -> Any:
    """Return the module, if an `Accelerator` has been made."""
    accelerate = sys.modules.get("accelerate")
    return accelerate if accelerate and accelerate.state.is_initialized() else None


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
