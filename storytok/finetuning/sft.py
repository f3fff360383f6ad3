"""Rows with labels, which TRL's `SFTTrainer` trains on as they are."""

import logging
from collections.abc import Iterator

import pyarrow as pa

from storytok.finetuning.layouts import Layout, has_own_template, layout_of
from storytok.loading import StoryLoader
from storytok.loading.options import whole_number
from storytok.paths import Location
from storytok.shards import Shards

_TOKENS_A_TABLE = 1 << 20  # with the padding that is then dropped
_TRL_MAX_LENGTH = 1024
_log = logging.getLogger("storytok")


class SftRows:
    """Each row is one story, or a part of a long one. Every text token is a target once."""

    def __init__(self, dataset: Location, seq_len: int, chat: bool) -> None:
        self._dataset, self._seq_len = dataset, whole_number("seq_len", seq_len, least=2)
        self._layout: Layout = layout_of(Shards(dataset).tokenizer, chat)
        if has_own_template(self._layout.tok) and not chat:
            _log.warning("This tokenizer has a chat template. For rows in it, pass --chat.")
        if seq_len > _TRL_MAX_LENGTH:
            _log.warning(f"TRL cuts rows this long unless you set SFTConfig(max_length={seq_len}).")

    def __call__(self, split: str) -> Iterator[pa.Table]:
        loader = StoryLoader(
            self._dataset,
            split,
            batch_size=max(1, _TOKENS_A_TABLE // self._seq_len),
            packing="padded",
            shuffle=False,
            rank=0,
            world_size=1,
            **self._layout.loader_options(self._seq_len),
        )
        for batch in loader:
            if rows := list(self._layout.rows(batch, self._seq_len)):
                columns = [
                    pa.array(lists, pa.list_(pa.int32())) for lists in zip(*rows, strict=True)
                ]
                yield pa.table(columns, ["input_ids", "labels"])
