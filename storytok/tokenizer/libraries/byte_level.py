"""A lossless byte-level BPE in a `tokenizer.json`, encoded by gigatoken where it can."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from storytok.tokenizer.libraries.base import joined
from storytok.tokenizer.libraries.layout import (
    BYTE_LETTERS,
    Layout,
    model_type,
    read_layout,
    stage_parts,
)
from storytok.tokenizer.libraries.tokenizer_json import JsonVocabulary, damaged
from storytok.tokenizer.vocabulary import Tokens

_POOLED_CHARACTERS = 2**20  # below this, starting gigatoken's pool costs more than it saves
_BLOCK_CHARACTERS = 2**22  # while its pool encodes one block, the next is turned into UTF-8


def json_vocabulary(data: bytes, config: Mapping[str, Any]) -> JsonVocabulary:
    """Return the fastest vocabulary that can encode with a `tokenizer.json`."""
    try:
        layout = read_layout(data)
        kind = ByteLevelVocabulary if _is_plain_byte_level(layout) else JsonVocabulary
        return kind(data, layout, config)
    except KeyError as error:
        raise damaged(f"it lacks {error}") from None
    except (ValueError, TypeError, AttributeError) as error:
        raise damaged(error) from None


class ByteLevelVocabulary(JsonVocabulary):
    exact = True
    dummy_prefix = False

    def encode(self, text: str) -> list[int]:
        if self._fast is None:
            return super().encode(text)
        try:  # two Python calls fewer than `_fast_ids`, which counts on one sentence
            ids: list[int] = self._backend.encode(text).tolist()
        except (RuntimeError, TypeError):
            ids = self._fast_ids(text).tolist()
        return ids

    def encode_all(self, texts: Sequence[str]) -> Tokens:
        if self._fast is None:
            return super().encode_all(texts)
        return joined(list(map(self._fast_ids, texts)))

    @property
    def block_characters(self) -> int:
        return _BLOCK_CHARACTERS if self._fast is not None else super().block_characters

    def encode_block(self, texts: Sequence[str]) -> Tokens:
        if self._fast is None or sum(map(len, texts)) < _POOLED_CHARACTERS:
            return self.encode_all(texts)
        try:
            rows = self._fast.encode_batch(texts).layout  # it leaves its pool alone after a fork
        except TypeError:  # a lone surrogate, which the other way names
            return self.encode_all(texts)
        return Tokens(np.asarray(rows.content.data), np.asarray(rows.offsets.data))

    def _fast_ids(self, text: str) -> Any:
        try:
            return self._fast.encode(text.encode())
        except RuntimeError:  # gigatoken refuses while another thread's batch is on its pool
            return self._spare.encode(text.encode())

    @cached_property
    def _fast(self) -> Any:
        return self._new_encoder()

    @cached_property
    def _backend(self) -> Any:
        return self._fast.backend

    @cached_property
    def _spare(self) -> Any:
        return self._new_encoder()

    def _new_encoder(self) -> Any:
        """Return gigatoken's tokenizer, or None if it does not know this way to cut words."""
        import gigatoken

        words = [one for one in self.layout["added_tokens"] if one["id"] not in self._not_text]
        if any(word["single_word"] for word in words):
            return None
        layout = self.layout | {"added_tokens": words, "post_processor": None}
        try:
            return gigatoken.Tokenizer.from_json(msgspec.json.encode(layout))
        except RuntimeError:
            return None


def _is_plain_byte_level(layout: Layout) -> bool:
    """Whether words are cut by one pattern, and nothing is normalised, added or dropped."""
    model, steps = layout["model"], stage_parts(layout.get("pre_tokenizer"))
    cutters = [(step["type"], step.get("behavior"), step.get("use_regex", True)) for step in steps]
    words = [token for token in layout.get("added_tokens") or () if not token["special"]]
    return (
        model_type(model) == "BPE"
        and cutters
        in ([("ByteLevel", None, True)], [("Split", "Isolated", True), ("ByteLevel", None, False)])
        and not steps[-1]["add_prefix_space"]
        and not stage_parts(layout.get("normalizer"))
        and not (model.get("continuing_subword_prefix") or model.get("end_of_word_suffix"))
        and not any(word["lstrip"] or word["rstrip"] for word in words)
        and all(letter in model["vocab"] for letter in BYTE_LETTERS)
    )
