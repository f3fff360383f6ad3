"""One step of fine-tuning: the loss, and what it changes.

A small model spends half its time in the output layer, and a dense gradient of the embeddings
costs a CPU as much again. So a step scores only some ids, and touches only their rows.
"""

from typing import Any

import torch
from torch.nn import functional

from storytok.finetuning.emphasis import Emphasis
from storytok.finetuning.models import output_layer
from storytok.finetuning.preparing import CausalModel, rows_of
from storytok.loading.batch import Batch
from storytok.loading.fill import IGNORE
from storytok.tokenizer import Tokenizer

_ALWAYS_SCORED = 1536  # the commonest ids; of GPT-2's others, about 5,000 are drawn
# Of the spread of the embeddings: a control has to move as far as two words lie apart.
_CONTROLS_RATE = 0.03
_BETAS = 0.9, 0.98
_WARM_UP, _DECAY = 0.04, 0.6  # shares of the steps


class Updates:
    """Trains a model's unfrozen weights, and in any case the rows of the controls."""

    def __init__(
        self, model: CausalModel, tok: Tokenizer, steps: int, rate: float, whole: bool
    ) -> None:
        self._model, self._tok, self._counts = model, tok, torch.zeros(rows_of(model))
        embeddings = model.get_input_embeddings()
        embeddings.sparse = True
        self._tables = list({embeddings.weight: 0, model.get_output_embeddings().weight: 0})
        self._dense = [
            weight
            for weight in model.parameters()
            if weight.requires_grad and not any(weight is table for table in self._tables)
        ]
        own = {tok.bos_id, tok.eos_id, tok.cont_id, *tok.controls.by_id}
        self._own = torch.tensor(sorted(own), device=model.device)
        # Copies with a rate of their own, which go back into the tables after each step.
        self._rows = [table.detach()[self._own].float() for table in self._tables]
        groups: list[dict[str, Any]] = [{"params": self._dense}]
        for table, rows in zip(self._tables, self._rows, strict=True):
            table.requires_grad_()
            spread = float(table.detach()[:_ALWAYS_SCORED].float().std())
            groups.append({"params": [rows], "lr": max(rate, _CONTROLS_RATE * spread)})
        self._optimizers: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(groups, rate, _BETAS, weight_decay=0, fused=True)
        ]
        if whole:
            self._optimizers.append(torch.optim.SparseAdam(self._tables, rate, _BETAS))

        def warm_up_then_decay(step: int) -> float:
            return min((step + 1) / (_WARM_UP * steps), 1, (steps - step) / (_DECAY * steps))

        self._schedules = [
            torch.optim.lr_scheduler.LambdaLR(one, warm_up_then_decay) for one in self._optimizers
        ]

    def step(self, batch: Batch) -> float:
        """Learn from a batch, and return its loss."""
        loss, extra = self.losses(batch)
        (loss + extra).backward()  # type: ignore[no-untyped-call]
        for table, rows in zip(self._tables, self._rows, strict=True):
            table.grad = table.grad.coalesce()
            rows.grad = table.grad.index_select(0, self._own).to_dense().float()
        torch.nn.utils.clip_grad_norm_(self._dense + self._rows, 1.0)
        for optimizer, schedule in zip(self._optimizers, self._schedules, strict=True):
            optimizer.step()
            schedule.step()
        with torch.no_grad():
            for table, rows in zip(self._tables, self._rows, strict=True):
                table[self._own] = rows.to(table.dtype)
        self._model.zero_grad()
        return loss.item()

    def losses(self, batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the plain loss and the emphasis, by a sampled softmax.

        An id that is drawn with chance p stands for 1/p ids like it.
        """
        targets = batch.shifted()[1].flatten()
        seen = targets[targets != IGNORE]
        self._counts += torch.bincount(seen, minlength=len(self._counts))
        ranks = self._counts.argsort(descending=True, stable=True).argsort()
        chances = (_ALWAYS_SCORED / (ranks + 1)).clamp_(max=1).index_fill_(0, seen, 1)
        chances[self._own.cpu()] = 1
        scored = (torch.rand(len(chances)) < chances).nonzero().flatten()
        places = torch.searchsorted(scored, targets).masked_fill_(targets == IGNORE, IGNORE)
        device = self._model.device
        inputs = batch.to(device)
        del inputs["labels"]
        inputs.pop("num_items_in_batch", None)
        inputs["use_cache"] = False
        with output_layer(self._model, scored.to(device)):
            logits = self._model(**inputs).logits.flatten(0, 1).float()
        log_chances = (logits - chances[scored].log().to(device)).log_softmax(1)
        losses = functional.nll_loss(log_chances, places.to(device), reduction="none")
        extra = Emphasis(self._tok, batch, scored, log_chances).total(losses)
        return losses.sum() / max(1, len(seen)), extra / max(1, len(seen))
