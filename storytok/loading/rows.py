"""Rows by number, as arrays: the corpus, its plan and the kernels put together."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.jit import compiled_for
from storytok.loading.corpus import Corpus
from storytok.loading.fill import fill_rows
from storytok.loading.hiding import DRAWS, Hiding
from storytok.loading.openings import Form
from storytok.loading.options import RowOptions
from storytok.loading.order import Order
from storytok.loading.plan_cache import load_plan
from storytok.loading.shuffle import seeded_key
from storytok.loading.spans import LENGTH, USE, list_spans

Numbers = NDArray[np.int64]


class Filled(NamedTuple):
    """See `fill_rows`."""

    out: Numbers
    lengths: Numbers
    bounds: NDArray[np.int32]
    longest: int
    has_target: bool


class Rows:
    """Pickles as folders and settings; a worker finds the plan in the cache."""

    def __init__(self, corpus: Corpus, options: RowOptions) -> None:
        self.corpus, self.options = corpus, options
        self._hiding = hiding = Hiding.of(corpus, options)
        self._hiding_below = DRAWS if hiding.hides_briefs else hiding.highest_threshold
        self.plan, self.plan_digest = load_plan(corpus, options)
        corpus.check_cache_room(pools=len(np.unique(self.plan.blocks["pool"])))
        plan, tokenizer = self.plan, corpus.tokenizer
        special_ids = tokenizer.bos_id, tokenizer.cont_id, tokenizer.pad_id
        self._form = Form(
            plan.openings, plan.restated, plan.briefs, options.control_loss, *special_ids
        )
        self._longest_opening = 2 + len(corpus.controls)
        for length in ("brief_length", "previous_length"):
            self._longest_opening += int(plan.openings[length].max(initial=0))
        self._spans_a_row = 4
        self._list_spans: Callable[..., int] | None = None
        self._fill_rows: Callable[..., tuple[int, int, bool]] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Rows, (self.corpus, self.options)

    def order(self, *, shuffle: bool) -> Order:
        return Order(self.plan, self.corpus, self.options, shuffle=shuffle)

    def fill(self, epoch: int, rows: Numbers, *, trim: bool = False) -> Filled:
        """No rows give one row of padding. `trim` ends rows of one story where the longest does."""
        spans = self._spans(epoch, rows)
        tokens = self.corpus.held
        if tokens is None:
            # In a stream, a row may need the whole row before it.
            tokens = self.corpus.files.read(spans, 2 * len(rows) * self.options.seq_len)
        count, width = max(1, len(rows)), self.options.seq_len
        if trim:
            width = min(width, spans[:, LENGTH].max(initial=0) + self._longest_opening)
        out, lengths = np.empty((3, count, width), np.int64), np.empty(count, np.int64)
        bounds = np.empty(len(spans) + 2 * count + 1, np.int32)
        arguments = out, lengths, bounds, tokens, spans, self._form, self._hiding
        self._fill_rows = self._fill_rows or compiled_for(fill_rows, *arguments)
        bound_count, longest, has_target = self._fill_rows(*arguments)
        if trim:
            out = np.ascontiguousarray(out[:, :, : max(2, lengths.max())])
        return Filled(out, lengths, bounds[:bound_count], longest, has_target)

    def _spans(self, epoch: int, rows: Numbers) -> Numbers:
        plan, key = self.plan, seeded_key("dropout", self.options.seed, epoch)
        while True:
            spans = np.empty((self._spans_a_row * len(rows), USE + 1), np.int64)
            arguments = spans, plan.segments, plan.row_starts, plan.openings, rows, key
            self._list_spans = self._list_spans or compiled_for(list_spans, *arguments, 0)
            count = self._list_spans(*arguments, self._hiding_below)
            if count >= 0:
                return spans[:count]
            self._spans_a_row *= 2
