"""Rows by number, as tensors: the corpus, its plan and the kernels put together."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from storytok.loading.corpus import Corpus
from storytok.loading.fill import DRAWS, LENGTH, fill_rows, list_spans
from storytok.loading.options import RowOptions, check_known
from storytok.loading.order import Order
from storytok.loading.plan_cache import load_plan
from storytok.loading.shuffle import seeded_key


class Rows:
    """Pickles as folders and settings; a worker finds the plan in the cache."""

    def __init__(self, corpus: Corpus, options: RowOptions) -> None:
        self.corpus, self.options = corpus, options
        self._thresholds = _thresholds(corpus, options)
        self._highest_threshold = int(self._thresholds.max())
        tokenizer = corpus.datasets[0].tokenizer
        self._special_ids = tokenizer.cont_id, tokenizer.pad_id
        self.plan, self.plan_digest = load_plan(corpus, options)
        corpus.check_cache_room(pools=len(np.unique(self.plan.blocks["pool"])))

    def __reduce__(self) -> tuple[Any, ...]:
        return Rows, (self.corpus, self.options)

    def order(self, *, shuffle: bool) -> Order:
        return Order(self.plan.blocks, self.corpus, self.options, shuffle=shuffle)

    def fill(
        self, epoch: int, rows: NDArray[np.int64], *, trim: bool = False
    ) -> tuple[dict[str, torch.Tensor], bool]:
        """Return the rows' tensors, and whether they hold any target.

        No rows give one row of padding. `trim` ends "padded" rows where the longest does.
        """
        plan, options = self.plan, self.options
        key = seeded_key("dropout", options.seed, epoch) if self._highest_threshold else 0
        spans = list_spans(plan.segments, plan.row_starts, rows, key, self._highest_threshold)
        tokens = self.corpus.held
        if tokens is None:
            # In a stream, a row may need the whole row before it.
            tokens = self.corpus.files.read(spans, 2 * len(rows) * options.seq_len)

        width, padded = options.seq_len, options.packing == "padded"
        if padded and trim:
            width = min(width, spans[:, LENGTH].max(initial=1) + len(self._thresholds))
        out = np.empty((3, max(1, len(rows)), width), np.int64)
        lengths, has_target = fill_rows(
            out,
            tokens,
            spans,
            plan.restated,
            self.corpus.kind_of,
            self._thresholds,
            options.control_loss,
            *self._special_ids,
        )
        if padded and trim:
            out = np.ascontiguousarray(out[:, :, : max(2, lengths.max())])
        tensors = {
            "input_ids": torch.from_numpy(out[0]),
            "labels": torch.from_numpy(out[1]),
            "position_ids": torch.from_numpy(out[2]),
        }
        if padded:
            # A row of padding attends to its first token, since attending to nothing gives NaN.
            mask = np.arange(out.shape[2]) < np.maximum(1, lengths)[:, None]
            tensors["attention_mask"] = torch.from_numpy(mask.astype(np.int64))
        return tensors, has_target


def _thresholds(corpus: Corpus, options: RowOptions) -> NDArray[np.int64]:
    shares = options.control_dropout
    if not isinstance(shares, dict):
        shares = dict.fromkeys(corpus.controls, shares)
    for kind in shares:
        check_known("kind of control", kind, corpus.controls)
    draws = DRAWS if corpus.is_train else 0
    return np.array([0, *(round(shares.get(kind, 0) * draws) for kind in corpus.controls)])
