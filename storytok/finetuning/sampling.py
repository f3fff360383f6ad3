"""Sampling many stories at once, with classifier-free guidance and planned controls.

A guided story has a second row, its contrast: the same text after a prompt that orders nothing.
Among the likeliest tokens, those that the order makes likelier are favoured further.
"""

import inspect
import math
from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import torch

from storytok.errors import StorytokError
from storytok.finetuning.layouts import Layout
from storytok.finetuning.models import most_tokens, output_layer
from storytok.finetuning.preparing import CausalModel, rows_of
from storytok.loading.options import whole_number
from storytok.text import marks
from storytok.text.length import count_words

_ROWS_AT_ONCE = 64
_CACHE_NAMES = "cache", "cache_params", "past_key_values"  # by model and version
_AFTER_A_SENTENCE = marks.QUOTES + marks.CLOSING_BRACKETS + marks.EMPHASIS


@dataclass(frozen=True)
class Sampling:
    guidance: float = 2.0  # 1 is plain sampling
    temperature: float = 0.8
    top_k: int = 50

    def __post_init__(self) -> None:
        whole_number("top_k", self.top_k, least=1)
        if not isinstance(self.guidance, Real) or not 1 <= self.guidance < math.inf:
            raise StorytokError(f"guidance must be 1 (none) or more, not {self.guidance!r}.")
        if not isinstance(self.temperature, Real) or not 0 < self.temperature < math.inf:
            raise StorytokError(
                f"temperature must be above 0, not {self.temperature!r}. For the likeliest token, "
                "use a top_k of 1."
            )


class Cue(NamedTuple):
    """Controls to write at the first start of a sentence after so many words."""

    words: int
    ids: Sequence[int]
    contrast: Sequence[int]  # as many, for the other row


class Closing(NamedTuple):
    """An emotion to hold from where the model winds its story down, or else would end it."""

    sections: Sequence[int]  # that wind it down; the last is written in place of an end
    emotion: int
    contrast: int
    banned: Collection[int]  # from then on


@dataclass(frozen=True)
class Order:
    prompt: list[int]
    contrast: list[int]
    max_tokens: int
    banned: Collection[int] = ()
    cues: Sequence[Cue] = ()  # the story may not end before the last
    closing: Closing | None = None  # a part of guidance


def sample(
    model: CausalModel, layout: Layout, orders: Sequence[Order], sampling: Sampling, seed: int
) -> list[list[int]]:
    """Return the ids written after each order's prompt, with the stop if the story ended."""
    generator = torch.Generator(model.device).manual_seed(seed)
    guided = sampling.guidance != 1 and any(order.prompt != order.contrast for order in orders)
    size, was_training = _ROWS_AT_ONCE // (1 + guided), model.training
    drafts = [_Draft(order, layout, most_tokens(model)) for order in orders]
    for draft in drafts if guided else ():
        draft.closing = draft.order.closing
    alike = sorted(drafts, key=lambda draft: (draft.room, len(draft.order.prompt)))
    model.eval()
    try:
        with torch.no_grad(), output_layer(model):
            for start in range(0, len(alike), size):
                _write(model, layout, alike[start : start + size], sampling, guided, generator)
    finally:
        model.train(was_training)
    return [draft.ids for draft in drafts]


class _Draft:
    """One story as it is written."""

    def __init__(self, order: Order, layout: Layout, limit: int | None) -> None:
        self.order, self._layout = order, layout
        self.room = min(order.max_tokens, (limit or math.inf) - len(order.prompt))
        if self.room < 1:
            raise StorytokError(
                f"The prompt has {len(order.prompt):,} tokens, and the model reads {limit:,} at "
                "most. Shorten it."
            )
        self.ids: list[int] = []
        self.cues = deque(order.cues)
        self.closing: Closing | None = None
        self.newly_banned: list[int] = []
        self._queue: deque[tuple[int, int]] = deque()

    @property
    def is_done(self) -> bool:
        return len(self.ids) >= self.room or self.ids[-1] == self._layout.stop_id

    def add(self, drawn: int) -> tuple[int, int]:
        """Write the drawn token, or a cue in its place. Returns the token for each row."""
        if self.cues and not self._queue and self._cue_is_due(drawn):
            cue = self.cues.popleft()
            self._queue.extend(zip(cue.ids, cue.contrast, strict=True))
        self.newly_banned = []
        if (closing := self.closing) and drawn in (*closing.sections, self._layout.stop_id):
            section = drawn if drawn in closing.sections else closing.sections[-1]
            self._queue.extend([(section, section), (closing.emotion, closing.contrast)])
            self.closing, self.newly_banned = None, list(closing.banned)
        pair = self._queue.popleft() if self._queue else (drawn, drawn)
        self.ids.append(pair[0])
        return pair

    def _cue_is_due(self, drawn: int) -> bool:
        tok = self._layout.tok
        text, coming = tok.decode(self.ids), tok.vocabulary.decoded_bytes[drawn : drawn + 1]
        if count_words(text) < self.cues[0].words or not self._layout.is_text[self.ids[-1:]].all():
            return False
        end = text.rstrip().rstrip(_AFTER_A_SENTENCE)[-1:]
        if not end or end not in marks.SENTENCE_ENDS:
            return False
        piece = b"".join(coming).decode(errors="replace")
        if piece.isspace():  # a control stands after the line break, just before the next word
            return False
        wide = end in marks.WIDE_SENTENCE_ENDS and piece[:1] not in marks.CLOSING_QUOTES + "”’"
        return not piece or piece[0] == " " or text[-1].isspace() or wide


def _write(
    model: CausalModel,
    layout: Layout,
    drafts: list[_Draft],
    sampling: Sampling,
    guided: bool,
    generator: torch.Generator,
) -> None:
    prompts = [draft.order.prompt for draft in drafts]
    if guided:
        prompts += [draft.order.contrast for draft in drafts]
    rows = _Rows(model, prompts, layout.tok.pad_id)
    banned = torch.ones(len(drafts), rows_of(model), dtype=torch.bool)
    banned[:, : len(layout.is_text)] = torch.from_numpy(~layout.is_text)
    banned[:, layout.writable()] = False
    for row, draft in enumerate(drafts):
        banned[row, list(draft.order.banned)] = True
    banned = banned.to(model.device)
    while drafts:
        logits = rows.next_logits()
        ordered = logits[: len(drafts)].masked_fill_(banned, -math.inf)
        ordered[[row for row, draft in enumerate(drafts) if draft.cues], layout.stop_id] = -math.inf
        scores, ids = ordered.topk(min(sampling.top_k, ordered.shape[1]))
        if guided:
            contrast = logits[len(drafts) :].gather(1, ids)
            scores = contrast + sampling.guidance * (scores - contrast)
        chosen = torch.multinomial(
            (scores / sampling.temperature).softmax(1), 1, generator=generator
        )
        drawn = ids.gather(1, chosen).flatten().tolist()
        pairs = [draft.add(id) for draft, id in zip(drafts, drawn, strict=True)]
        for row, draft in enumerate(drafts):
            if draft.newly_banned:
                banned[row, draft.newly_banned] = True
        rows.append([pair[side] for side in range(1 + guided) for pair in pairs])
        going = [row for row, draft in enumerate(drafts) if not draft.is_done]
        if 0 < len(going) < len(drafts):
            rows.keep([side * len(drafts) + row for side in range(1 + guided) for row in going])
            banned = banned[going]
        drafts = [drafts[row] for row in going]


class _Rows:
    """Prompts, padded on the left, and the model's cache of what it has read."""

    def __init__(self, model: CausalModel, prompts: list[list[int]], pad_id: int) -> None:
        width = max(map(len, prompts))
        self._model, self._cache = model, None
        ids = [[pad_id] * (width - len(prompt)) + prompt for prompt in prompts]
        mask = [[0] * (width - len(prompt)) + [1] * len(prompt) for prompt in prompts]
        self._unread = torch.tensor(ids, device=model.device)
        self._mask = torch.tensor(mask, device=model.device)
        base = model.get_base_model() if hasattr(model, "get_base_model") else model
        self._takes = inspect.signature(base.forward).parameters
        self._cache_name = next((name for name in _CACHE_NAMES if name in self._takes), "")
        if not self._cache_name:
            raise StorytokError(
                f"{type(base).__name__} keeps no cache that storytok knows. Use its own generate."
            )
        # A model without attention has no past to mask: it takes the new tokens' mask alone.
        self._is_recurrent = not hasattr(model.config.get_text_config(), "num_attention_heads")

    def next_logits(self) -> torch.Tensor:
        count = self._unread.shape[1]
        positions = (self._mask.cumsum(1) - 1).clamp_(min=0)[:, -count:]
        optional = {"position_ids": positions, "logits_to_keep": 1}
        inputs: dict[str, Any] = {key: optional[key] for key in optional if key in self._takes}
        inputs[self._cache_name] = self._cache
        mask = self._mask[:, -count:] if self._is_recurrent else self._mask
        output = self._model(input_ids=self._unread, attention_mask=mask, use_cache=True, **inputs)
        self._cache = output[self._cache_name]
        logits: torch.Tensor = output.logits[:, -1].float()
        return logits

    def append(self, ids: list[int]) -> None:
        self._unread = self._unread.new_tensor(ids)[:, None]
        self._mask = torch.nn.functional.pad(self._mask, (0, 1), value=1)

    def keep(self, rows: list[int]) -> None:
        index = self._unread.new_tensor(rows)
        self._unread, self._mask = self._unread[index], self._mask[index]
        self._cache.reorder_cache(index)  # type: ignore[attr-defined]
