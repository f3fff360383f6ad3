"""A batch, and the other shapes that training loops want it in."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import torch

from storytok.loading.fill import IGNORE


class Constant(int):
    """A plain number that survives `{key: value.to(device) for key, value in batch.items()}`."""

    def to(self, *args: Any, **kwargs: Any) -> "Constant":
        return self

    cuda = cpu = pin_memory = to


class Batch(dict[str, Any]):
    """The arguments of a `transformers` causal model: `model(**batch).loss`.

    `input_ids`, `labels` (unshifted, -100 where there is no target) and `position_ids` are int64
    and have the shape (rows, length). Packed batches add `use_cache=False`, without which
    `transformers` lets the stories of a row see each other; padded ones add `attention_mask`.
    """

    @cached_property
    def num_targets(self) -> int:
        """How many tokens the loss is a mean of."""
        return int(torch.count_nonzero(self["labels"] != IGNORE))

    def to(self, device: torch.device | str | int, non_blocking: bool = False) -> "Batch":
        """Return the batch on `device`."""
        return self._map(lambda value: value.to(device, non_blocking=non_blocking))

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
        positions = self["position_ids"].flatten()
        starts = (positions == 0).nonzero().flatten()
        bounds = torch.cat([starts, starts.new_tensor([len(positions)])]).int()
        longest = int(positions.max()) + 1
        return {
            "cu_seq_lens_q": bounds,
            "cu_seq_lens_k": bounds,
            "max_length_q": longest,
            "max_length_k": longest,
        }

    def _map(self, move: Callable[[torch.Tensor], torch.Tensor]) -> "Batch":
        moved = Batch(
            (key, move(value) if torch.is_tensor(value) else value) for key, value in self.items()
        )
        moved.num_targets = self.num_targets  # counting on a GPU would stall it
        return moved
