"""A batch, and the other shapes that training loops want it in."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import torch

from storytok.loading.fill import IDS, IGNORE, LABELS, POSITIONS
from storytok.loading.rows import Filled

_FLASH_KEYS = "cu_seq_lens_q", "cu_seq_lens_k", "max_length_q", "max_length_k"


class Constant(int):
    """A plain number that survives `{key: value.to(device) for key, value in batch.items()}`."""

    def to(self, *args: Any, **kwargs: Any) -> "Constant":
        return self

    cuda = cpu = pin_memory = to


_NO_CACHE = Constant(False)


class Batch(dict[str, Any]):
    """The arguments of a `transformers` causal model: `model(**batch).loss`.

    `input_ids`, `labels` (unshifted, -100 where there is no target) and `position_ids` are int64
    and have the shape (rows, length). Packed batches add `use_cache=False` and the stories' bounds
    for flash attention, without which `transformers` lets the stories of a row see each other.
    Padded ones add `attention_mask`.
    """

    was_unpacked = False  # see `_FlashLengths`

    def __iter__(self) -> Iterator[str]:
        """Defined so that `**batch` calls `keys`."""
        return super().__iter__()

    def keys(self) -> Any:
        self.was_unpacked = True
        return super().keys()

    def keep_apart(self, bounds: torch.Tensor, longest: int) -> None:
        """Add the arguments that keep packed stories from seeing each other."""
        self["use_cache"] = _NO_CACHE
        self["cu_seq_lens_q"] = self["cu_seq_lens_k"] = bounds
        self["max_length_q"] = self["max_length_k"] = Constant(longest)

    @cached_property
    def num_targets(self) -> int:
        """How many tokens the loss is a mean of."""
        return int(torch.count_nonzero(self["labels"] != IGNORE))

    def to(self, device: torch.device | str | int, non_blocking: bool = False) -> "Batch":
        """Return the batch on `device`."""
        moved = self._map(lambda value: value.to(device, non_blocking=non_blocking))
        if "max_length_q" in moved and not moved["labels"].is_cpu:
            # Flash attention takes any upper bound, and `torch.compile` would compile each anew.
            moved["max_length_q"] = moved["max_length_k"] = Constant(moved["labels"].shape[1])
        return moved

    def pin_memory(self) -> "Batch":
        return self._map(lambda value: value.pin_memory())

    def shifted(self, ignore_index: int = IGNORE) -> tuple[torch.Tensor, torch.Tensor]:
        """Return `(x, y)`, both shaped like `input_ids`, where `y[r, c]` follows `x[r, c]`."""
        targets = self["labels"].roll(-1, dims=1)  # the first column is never a target
        return self["input_ids"], targets.masked_fill_(targets == IGNORE, ignore_index)

    def causal_mask(self) -> torch.Tensor:
        """Return the `attn_mask` for `scaled_dot_product_attention` that keeps stories apart.

        It is boolean, shaped (rows, 1, length, length), and true where a query may see a key.
        """
        segments = (self["position_ids"] == 0).cumsum(dim=1)
        mask: torch.Tensor = segments[:, None, :, None] == segments[:, None, None, :]
        return mask.tril_()

    def flash_lengths(self) -> dict[str, Any]:
        """Return the stories' bounds in the flattened batch, under `transformers`' names."""
        bounds, longest = story_bounds(self["position_ids"])
        return _FlashLengths(self, (bounds, bounds, longest, longest))

    def _map(self, move: Callable[[torch.Tensor], torch.Tensor]) -> "Batch":
        moved = Batch(
            (key, move(value) if torch.is_tensor(value) else value) for key, value in self.items()
        )
        moved.num_targets = self.num_targets  # counting on a GPU would stall it
        return moved


class _FlashLengths(dict[str, Any]):
    """In `model(**batch, **lengths)` it leaves out what the batch has given: Python would refuse
    an argument that comes twice."""

    def __init__(self, batch: Batch, values: tuple[Any, ...]) -> None:
        super().__init__(zip(_FLASH_KEYS, values, strict=True))
        self._batch = batch

    def __iter__(self) -> Iterator[str]:
        return super().__iter__()

    def keys(self) -> Any:
        given = self._batch if self._batch.was_unpacked else ()
        self._batch.was_unpacked = False
        return dict.fromkeys(key for key in self if key not in given).keys()


def story_bounds(position_ids: torch.Tensor) -> tuple[torch.Tensor, int]:
    """Return where stories start in the flattened batch and where it ends, and the longest."""
    positions = position_ids.flatten()
    starts = (positions == 0).nonzero().flatten()
    return torch.cat([starts, starts.new_tensor([len(positions)])]).int(), int(positions.max()) + 1


def tensors_of(filled: Filled, is_padded: bool) -> dict[str, torch.Tensor]:
    out = filled.out
    tensors = {
        "input_ids": torch.from_numpy(out[IDS]),
        "labels": torch.from_numpy(out[LABELS]),
        "position_ids": torch.from_numpy(out[POSITIONS]),
    }
    if is_padded:
        # A row of padding attends to its first token, since attending to nothing gives NaN.
        mask = np.arange(out.shape[2]) < np.maximum(1, filled.lengths)[:, None]
        tensors["attention_mask"] = torch.from_numpy(mask.astype(np.int64))
    return tensors
