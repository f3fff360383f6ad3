"""Rows that keep their stories apart, whoever makes a batch of them.

`transformers` does so only if it is told `use_cache=False`. PyTorch's collator can be taught a
type of row, and gives a `Batch`. The Trainer's and hand-written ones just stack each key, so a
row's `use_cache` is a tensor that stacks to one plain False.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch.utils.data import default_collate
from torch.utils.data._utils.collate import default_collate_fn_map  # as its docs say

from storytok.loading.batch import Batch, Constant, story_bounds


class Row(dict[str, torch.Tensor]):
    """`input_ids`, `labels` and `position_ids`, with `use_cache` or `attention_mask`."""


class _NoCache(torch.Tensor):
    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch.stack:
            return Constant(False)
        if func is torch.Tensor.__bool__:
            return False
        return super().__torch_function__(func, types, args, kwargs)  # type: ignore[no-untyped-call]


def no_cache(seq_len: int) -> torch.Tensor:
    return torch.zeros(seq_len, dtype=torch.int64, device="cpu").as_subclass(_NoCache)


def collate(rows: Sequence[Mapping[str, Any]], **options: Any) -> Batch:
    batch = Batch(
        (key, default_collate([row[key] for row in rows])) for key in rows[0] if key != "use_cache"
    )
    if "position_ids" in batch and "attention_mask" not in batch:
        batch.keep_apart(*story_bounds(batch["position_ids"]))
    if "labels" in batch and not batch.num_targets:
        batch["num_items_in_batch"] = Constant(1)
    return batch


default_collate_fn_map[Row] = collate
