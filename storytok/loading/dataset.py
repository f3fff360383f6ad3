"""Rows one at a time, for loops that do their own batching."""

import operator
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch.utils.data import Dataset

from storytok.loading.batch import Batch, tensors_of
from storytok.loading.collating import Row, collate, no_cache
from storytok.loading.corpus import Corpus
from storytok.loading.options import (
    Datasets,
    Dropout,
    Languages,
    Mix,
    Packing,
    RowOptions,
    Tags,
    whole_number,
)
from storytok.loading.rows import Rows
from storytok.tokenizer import Tokenizer


class StoryDataset(Dataset[Row]):
    """A map-style dataset of rows, each a dict of tensors of length `seq_len`.

    Use it with the `transformers` Trainer or a DataLoader of your own; `StoryLoader` is faster
    and describes the arguments. Controls are hidden only if `control_dropout` is given.
    """

    def __init__(
        self,
        folder: Datasets,
        split: str = "train",
        *,
        seq_len: int = 1024,
        packing: Packing = "stories",
        seed: int = 0,
        control_dropout: Dropout = 0.0,
        brief_dropout: Dropout = 0.25,
        control_loss: bool = True,
        context: int = 0,
        whole_stories: bool | None = None,
        languages: Languages | None = None,
        tags: Tags | None = None,
        temperature: float = 1.0,
        mix: Mix = "languages",
        balance: str | None = None,
    ) -> None:
        corpus = Corpus.open(folder, split)
        options = RowOptions.checked(locals(), corpus.predates_briefs)
        corpus.hold_or_check()
        self._rows = Rows(corpus, options)
        # A mixture may take part of a pool, and that must not always be its first part.
        self._order = self._rows.order(shuffle=corpus.is_train and options.is_mixture)
        # Shared, so that `set_epoch` reaches workers that are already running.
        self._epoch = torch.tensor(0, device="cpu").share_memory_()  # type: ignore[no-untyped-call]

    @property
    def tokenizer(self) -> Tokenizer:
        return self._rows.corpus.tokenizer

    def set_epoch(self, epoch: int) -> None:
        """Hide the controls of other stories, and go on through a mixture's rows."""
        self._epoch.fill_(whole_number("epoch", epoch, least=0))

    def __len__(self) -> int:
        return len(self._order)

    def __getitem__(self, row: int) -> Row:
        return self.__getitems__([row])[0]

    def __getitems__(self, rows: Sequence[int]) -> list[Row]:
        positions = np.array([range(len(self))[operator.index(row)] for row in rows], np.int64)
        epoch = int(self._epoch)
        filled = self._rows.fill(epoch, self._order.rows(epoch, positions))
        is_padded = self._rows.options.packing == "padded"
        tensors = tensors_of(filled, is_padded)
        found = [
            Row((key, value[row]) for key, value in tensors.items()) for row in range(len(rows))
        ]
        if not is_padded:
            flag = no_cache(self._rows.options.seq_len)
            for row in found:
                row["use_cache"] = flag
        return found

    @staticmethod
    def collate(rows: Sequence[Mapping[str, torch.Tensor]]) -> Batch:
        """Return rows as `StoryLoader` would. A plain DataLoader does this by itself."""
        return collate(rows)
