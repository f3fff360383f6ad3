"""A model's loss on held-out rows, story by story, with their controls true, changed or hidden."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from transformers import LlamaForCausalLM

from steering.intervals import Estimate, Floats, estimate, ratio
from storytok import Shards, StoryDataset, Tokenizer

_ROWS_AT_ONCE = 16


class Rows(NamedTuple):
    """Rows as the loader cuts them, each within one story and padded on the right."""

    ids: torch.Tensor
    stories: np.ndarray  # each row's story, by its number in the split
    tok: Tokenizer

    @property
    def is_text(self) -> torch.Tensor:
        return torch.tensor([bool(text) for text in self.tok.piece_bytes])[self.ids]

    def holds(self, controls: Collection[int]) -> torch.Tensor:
        return torch.isin(self.ids, torch.tensor(list(controls)))

    def where(self, chosen: torch.Tensor) -> "Rows":
        return Rows(self.ids[chosen], self.stories[chosen.numpy()], self.tok)

    def by_story(self, values: torch.Tensor) -> Floats:
        """Add up one value a token into one a story."""
        _, owners = np.unique(self.stories, return_inverse=True)
        return np.bincount(owners, values.double().sum(dim=1).numpy())

    def shuffled(self, controls: Collection[int]) -> "Rows":
        """Deal these controls out again among their places in all rows."""
        ids, places = self.ids.clone(), self.holds(controls)
        ids[places] = torch.from_numpy(np.random.default_rng(0).permutation(ids[places].numpy()))
        return self._replace(ids=ids)

    def hidden(self) -> "Rows":
        """Take all controls out."""
        places = self.holds(self.tok.controls.by_id)
        order = places.int().argsort(dim=1, stable=True)
        return self._replace(ids=self.ids.masked_fill(places, self.tok.pad_id).gather(1, order))


def held_out_stories(shards: Shards, most_of_a_work: int) -> list[int]:
    """Return story numbers, with so few of each work that no one book decides a figure."""
    works = defaultdict(list)
    for story in range(len(shards)):
        works[shards.origin(story).work or story].append(story)
    rng = np.random.default_rng(0)
    return sorted(int(n) for work in works.values() for n in rng.permutation(work)[:most_of_a_work])


def held_out_rows(
    dataset: Path, stories: list[int], seq_len: int, most_of_a_story: int | None = None
) -> Rows:
    every = StoryDataset(dataset, "val", seq_len=seq_len, packing="padded")
    ids = torch.stack([every[row]["input_ids"] for row in range(len(every))])
    owners = (ids[:, 0] == every.tokenizer.bos_id).cumsum(dim=0).numpy() - 1
    rng = np.random.default_rng(0)
    chosen = np.concatenate(
        [rng.permutation(np.flatnonzero(owners == story))[:most_of_a_story] for story in stories]
    )
    return Rows(ids[chosen], owners[chosen], every.tokenizer)


@torch.no_grad()
def token_losses(
    model: LlamaForCausalLM, rows: Rows, ruled_out: Collection[int] = ()
) -> torch.Tensor:
    """Return the nats of each token, shaped like the rows; those of a row's first are 0."""
    losses = [torch.zeros(0, rows.ids.shape[1] - 1)]
    for ids in rows.ids.split(_ROWS_AT_ONCE) if len(rows.ids) else ():
        logits = model(ids[:, :-1], use_cache=False).logits
        logits[..., list(ruled_out)] = -1e9
        losses.append(-logits.log_softmax(dim=-1).gather(2, ids[:, 1:, None])[..., 0])
    return torch.nn.functional.pad(torch.cat(losses), (1, 0))


def text_losses(model: LlamaForCausalLM, rows: Rows, ruled_out: Collection[int] = ()) -> Floats:
    """Return each story's nats on its text tokens."""
    return rows.by_story(token_losses(model, rows, ruled_out) * rows.is_text)


def cost_of_shuffling(
    model: LlamaForCausalLM, rows: Rows, true_losses: torch.Tensor, controls: Collection[int]
) -> Estimate:
    """Return the nats that shuffling adds to a text token, in the rows that hold `controls`."""
    holding = rows.holds(controls).any(dim=1)
    true, losses = rows.where(holding), true_losses[holding]
    shuffled = true.shuffled(controls)
    changed = (shuffled.ids != true.ids).any(dim=1)
    added = torch.zeros_like(losses)
    added[changed] = token_losses(model, shuffled.where(changed)) - losses[changed]
    return estimate(ratio, true.by_story(added * true.is_text), true.by_story(true.is_text))
