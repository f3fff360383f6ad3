"""Extra losses that teach a model to heed its brief within a short run.

A mood or a length tells almost nothing about most words, and a keyword is one word in hundreds, so
the plain loss hardly rewards looking back at them. Each of these is read off the model's own output
layer, so nothing is added to the model.
"""

from collections.abc import Iterable, Iterator

import torch
from torch.nn import functional

from storytok.kinds import CAST, KEYWORDS, MARKER, NARRATOR
from storytok.loading.batch import Batch
from storytok.loading.fill import IGNORE
from storytok.tokenizer import Tokenizer
from storytok.tokenizer.brief_ids import BriefIds

# Each counts so many times a target's plain loss.
_NEXT_CONTROL, _OPENING, _FIRST_USE, _RECALL, _SPEAKER = 3.0, 3.0, 3.0, 0.3, 2.0
_OPENING_TOKENS = 3  # they settle the language
_SPEECH_TAG_TOKENS = 2  # after `narrator`, that far on a speech tag has its name
_CHANGING = "emotion", "structure", "character", MARKER
_NO_NAME = -1


class Emphasis:
    """For one batch, flattened. `log_chances` has a column for each of the ascending `ids`."""

    def __init__(
        self, tok: Tokenizer, batch: Batch, ids: torch.Tensor, log_chances: torch.Tensor
    ) -> None:
        self._tok, self._ids, self._log_chances = tok, ids, log_chances
        inputs: torch.Tensor = batch["input_ids"]
        positions = batch.get("position_ids", torch.arange(inputs.shape[1]).expand_as(inputs))
        self._inputs, self._targets = inputs.flatten(), batch.shifted()[1].flatten()
        self._opens = positions.flatten() == 0
        self._controls = [tok.eos_id, *tok.controls.by_id]
        self._is_text = (self._targets != IGNORE) & ~_among(self._targets, self._controls)
        counted = self._is_text.cumsum(0) - self._is_text.long()
        self._texts_before = counted - counted[self._last(())]  # in the same story

    def total(self, losses: torch.Tensor) -> torch.Tensor:
        """`losses` are the plain ones, of each position."""
        total = _NEXT_CONTROL * self._next_control(losses)
        if briefs := self._tok.brief_ids:
            total += _OPENING * losses[self._is_text & (self._texts_before < _OPENING_TOKENS)].sum()
            total += _FIRST_USE * losses[list(self._first_uses(briefs))].sum()
            kinds = (ids for kind, ids in self._tok.controls.items() if kind not in _CHANGING)
            total += _RECALL * sum(self._recall(ids.values()) for ids in kinds)
            total += _SPEAKER * self._choice(dict(self._speakers(briefs)))
        return total

    def _next_control(self, losses: torch.Tensor) -> torch.Tensor:
        """Which control comes next, the end, or any text. It leaves their frequencies true."""
        any_control = self._log_chances[:, _among(self._ids, self._controls)].exp().sum(1)
        as_text = -torch.log1p(-any_control.clamp(max=0.999))
        return torch.where(self._is_text.to(losses.device), as_text, losses).sum()

    def _first_uses(self, briefs: BriefIds) -> Iterator[int]:
        """Yield where each name and keyword is first a target. That makes them likelier."""
        fields = self._fields(briefs)
        listed = _among(fields, [briefs.fields[CAST], briefs.fields[KEYWORDS]])
        listed &= ~_among(self._inputs, self._controls)
        stories = self._opens.cumsum(0)
        waiting = set(zip(stories[listed].tolist(), self._inputs[listed].tolist(), strict=True))
        for at, key in enumerate(zip(stories.tolist(), self._targets.tolist(), strict=True)):
            if key in waiting:
                waiting.remove(key)
                yield at

    def _recall(self, controls: Iterable[int]) -> torch.Tensor | float:
        """Through a story's text, which value of a kind it opened with, until another comes."""
        values = torch.tensor(sorted(controls), dtype=torch.int64)
        places = self._last(values.tolist())
        given, is_opening = self._inputs[places], self._texts_before[places] == 0
        rows = (torch.isin(given, values) & is_opening & self._is_text).nonzero()
        if not len(rows):
            return 0.0
        chances = self._log_chances[rows, torch.searchsorted(self._ids, values)]
        right = torch.searchsorted(values, given[rows[:, 0]]).to(chances.device)
        return functional.cross_entropy(chances, right, reduction="sum")

    def _speakers(self, briefs: BriefIds) -> Iterator[tuple[int, list[int]]]:
        """Yield each place in a speech with the first ids of the cast's names, its own first."""
        voices, scored = set(briefs.characters.values()), set(self._ids.tolist())
        inputs, narrator = self._inputs.tolist(), briefs.characters.get(NARRATOR)
        in_cast = self._fields(briefs) == briefs.fields[CAST]
        cast: dict[int, int] = {}
        speaker, until = _NO_NAME, 0
        flags = zip(self._opens.tolist(), in_cast.tolist(), strict=True)
        for at, (opens, is_listed) in enumerate(flags):
            if opens:
                cast, speaker = {}, _NO_NAME
            elif is_listed and inputs[at - 1] in voices and inputs[at] in scored:
                cast[inputs[at - 1]] = inputs[at]
            elif inputs[at] == narrator:
                until = at + _SPEECH_TAG_TOKENS
            elif inputs[at] in voices and not is_listed:
                speaker, until = cast.get(inputs[at], _NO_NAME), len(inputs)
            if speaker != _NO_NAME and at < until:
                yield at, list(dict.fromkeys([speaker, *cast.values()]))

    def _choice(self, choices: dict[int, list[int]]) -> torch.Tensor | float:
        """The loss of choosing, at some places, the first of a few ids."""
        if not choices:
            return 0.0
        width = max(map(len, choices.values()))
        ids = torch.tensor([some + [_NO_NAME] * (width - len(some)) for some in choices.values()])
        rows = torch.tensor(list(choices))[:, None]
        chances = self._log_chances[rows, torch.searchsorted(self._ids, ids)]
        chances = chances.masked_fill((ids == _NO_NAME).to(chances.device), -torch.inf)
        return -chances.log_softmax(1)[:, 0].sum()

    def _fields(self, briefs: BriefIds) -> torch.Tensor:
        """Return the marker that is in force at each position."""
        return self._inputs[self._last([briefs.story, *briefs.fields.values()])]

    def _last(self, ids: Iterable[int]) -> torch.Tensor:
        """Return for each position where its story last had one of `ids`, or else its start."""
        is_set = _among(self._inputs, ids) | self._opens
        places: torch.Tensor = (torch.arange(len(is_set)) * is_set).cummax(0).values
        return places


def _among(ids: torch.Tensor, some: Iterable[int]) -> torch.Tensor:
    return torch.isin(ids, torch.tensor(list(some), dtype=torch.int64))
