"""Rows by number, as arrays: the corpus, its plan and the kernels put together."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.jit import compiled_for
from storytok.loading import planning
from storytok.loading.corpus import Corpus
from storytok.loading.fill import fill_rows
from storytok.loading.hiding import DRAWS, Hiding
from storytok.loading.openings import Form
from storytok.loading.options import RowOptions
from storytok.loading.order import Order
from storytok.loading.plan import Numbers, Plan
from storytok.loading.plan_cache import load_plan
from storytok.loading.shard_plans import ShardPlans, can_wait
from storytok.loading.shuffle import seeded_key
from storytok.loading.spans import LENGTH, USE, list_spans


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
        self._shard_plans = ShardPlans(corpus, options) if can_wait(corpus, options) else None
        if self._shard_plans:
            self.plan, self.plan_digest = self._shard_plans.outline, self._shard_plans.digest
        else:
            settings = planning.plan_settings(corpus, options)
            make = partial(planning.make_plan, corpus, options)
            self.plan, self.plan_digest = load_plan(corpus, settings, make)
        corpus.check_cache_room(pools=len(np.unique(self.plan.blocks["pool"])))
        self._form = self._form_of(self.plan)
        self._longest_opening = 2 + len(corpus.controls)
        for length in ("brief_length", "previous_length"):
            self._longest_opening += int(self.plan.openings[length].max(initial=0))
        self._spans_a_row = 4
        self._list_spans: Callable[..., int] | None = None
        self._fill_rows: Callable[..., tuple[int, int, bool]] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Rows, (self.corpus, self.options)

    def order(self, *, shuffle: bool) -> Order:
        return Order(self.plan, self.corpus, self.options, shuffle=shuffle)

    def fill(self, epoch: int, rows: Numbers, *, trim: bool = False) -> Filled:
        """No rows give one row of padding. `trim` ends rows of one story where the longest does."""
        plan, form = self.plan, self._form
        if self._shard_plans and len(rows):
            plan, rows = self._shard_plans.covering(rows)
            form = self._form_of(plan)
        spans = self._spans(plan, epoch, rows)
        tokens = self.corpus.held
        if tokens is None:
            # In a stream, a row may need the whole row before it.
            tokens = self.corpus.files.read(spans, 2 * len(rows) * self.options.seq_len)
        count, width = max(1, len(rows)), self.options.seq_len
        if trim:
            width = min(width, spans[:, LENGTH].max(initial=0) + self._longest_opening)
        out, lengths = np.empty((3, count, width), np.int64), np.empty(count, np.int64)
        bounds = np.empty(len(spans) + 2 * count + 1, np.int32)
        arguments = out, lengths, bounds, tokens, spans, form, self._hiding
        self._fill_rows = self._fill_rows or compiled_for(fill_rows, *arguments)
        bound_count, longest, has_target = self._fill_rows(*arguments)
        if trim:
            out = np.ascontiguousarray(out[:, :, : max(2, lengths.max())])
        return Filled(out, lengths, bounds[:bound_count], longest, has_target)

    def shards_of(self, rows: Numbers) -> Numbers:
        """Return the shard that each row starts in."""
        if self._shard_plans:
            return self._shard_plans.shards[self._shard_plans.blocks_of(rows)]
        starts = self.plan.segments["start"][self.plan.row_starts[rows]]
        return self.corpus.first_token.searchsorted(starts, side="right") - 1

    def _form_of(self, plan: Plan) -> Form:
        tokenizer = self.corpus.tokenizer
        specials = tokenizer.bos_id, tokenizer.cont_id, tokenizer.pad_id
        return Form(plan.openings, plan.restated, plan.briefs, self.options.control_loss, *specials)

    def _spans(self, plan: Plan, epoch: int, rows: Numbers) -> Numbers:
        key = seeded_key("dropout", self.options.seed, epoch)
        while True:
            spans = np.empty((self._spans_a_row * len(rows), USE + 1), np.int64)
            arguments = spans, plan.segments, plan.row_starts, plan.openings, rows, key
            self._list_spans = self._list_spans or compiled_for(list_spans, *arguments, 0)
            count = self._list_spans(*arguments, self._hiding_below)
            if count >= 0:
                return spans[:count]
            self._spans_a_row *= 2
