"""A SentencePiece BPE in a `tokenizer.json`, as Gemma, Mistral and Llama 2 have.

storytok's kernel encodes it, with the file's own list of merges.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, cast

import numpy as np

from storytok.config.training import MAX_VOCAB_SIZE
from storytok.tokenizer.blocks import BLOCK_CHARACTERS
from storytok.tokenizer.bpe.encoder import Encoder
from storytok.tokenizer.bpe.merge_table import NEVER
from storytok.tokenizer.bpe.model_file import NORMAL, SPACE_MARK, UNUSED, USER_DEFINED
from storytok.tokenizer.bpe.tables import listed_tables
from storytok.tokenizer.libraries.accelerated import AcceleratedVocabulary
from storytok.tokenizer.libraries.layout import Layout, merge_pairs, model_type, stage_parts
from storytok.tokenizer.vocabulary import Tokens, joined

_REPLACE = {"type": "Replace", "pattern": {"String": " "}, "content": SPACE_MARK}
_PREPEND = {"type": "Prepend", "prepend": SPACE_MARK}
_WORD_FLAGS = ("lstrip", "rstrip", "single_word", "normalized")


class Prefix(NamedTuple):
    """Whether a space goes before a text."""

    before_space: bool
    before_other: bool


def prefix_of(layout: Layout) -> Prefix | None:
    """Return how a file of this shape begins a text, or None for another shape."""
    model, vocab = layout["model"], layout["model"]["vocab"]
    if (
        model_type(model) != "BPE"
        or not model.get("byte_fallback")
        or any(map(model.get, ("ignore_merges", "continuing_subword_prefix", "end_of_word_suffix")))
        or len(vocab) > MAX_VOCAB_SIZE
        or SPACE_MARK not in vocab
        or None in _byte_ids(vocab)
    ):
        return None
    rules, cutters = stage_parts(layout.get("normalizer")), stage_parts(layout.get("pre_tokenizer"))
    if rules in ([_REPLACE], [_PREPEND, _REPLACE]):
        # Gemma's file cuts at spaces after none are left.
        idle = all(one.get("pattern") == {"String": " "} and not one["invert"] for one in cutters)
        return Prefix(_PREPEND in rules, _PREPEND in rules) if idle else None
    if rules or [one.get("replacement") for one in cutters] != [SPACE_MARK]:
        return None
    if cutters[0].get("split", True) and any(SPACE_MARK in piece[1:] for piece in vocab):
        return None
    scheme = cutters[0].get("prepend_scheme", "always")
    return Prefix(False, cutters[0].get("add_prefix_space", True) and scheme != "never")


class ByteFallbackVocabulary(AcceleratedVocabulary):
    def __init__(
        self, data: bytes, config: Mapping[str, Any], layout: Layout | None = None
    ) -> None:
        super().__init__(data, config, layout)
        self._prefix = cast(Prefix, prefix_of(self.layout))
        self.dummy_prefix = self._prefix.before_other
        words = [one for one in self.layout["added_tokens"] if one["id"] not in self._not_text]
        # The library also puts a prefix after a word, and has options for the spaces around it.
        hard = {
            word["content"].replace(SPACE_MARK, " ") if word["normalized"] else word["content"]
            for word in words
            if self.dummy_prefix or " " in word["content"] or any(map(word.get, _WORD_FLAGS))
        }
        self._words = [word["id"] for word in words if SPACE_MARK not in word["content"]]
        self._hard = re.compile("|".join(map(re.escape, sorted({SPACE_MARK, "\0", *hard}))))
        self._hard_starts = {SPACE_MARK, "\0", *(word[0] for word in hard)}

    @property
    def slow_path(self) -> str | None:
        return None if self._encoder else "its merges are too many, or join single bytes"

    @property
    def block_characters(self) -> int:
        return BLOCK_CHARACTERS if self._encoder else super().block_characters

    def encode(self, text: str) -> list[int]:
        if self._encoder is None or self._is_hard(text):
            return super().encode(text)
        return self._encoder.encode(self._prefixed(text))

    def encode_all(self, texts: Sequence[str]) -> Tokens:
        if self._encoder is None:
            return super().encode_all(texts)
        ids, offsets = self._encoder.encode_all(list(map(self._prefixed, texts)))
        hard = [number for number, text in enumerate(texts) if self._is_hard(text)]
        if not hard:
            return Tokens(ids, offsets)
        rows = [ids[start:end] for start, end in pairwise(offsets.tolist())]
        for number in hard:
            rows[number] = np.array(super().encode(texts[number]), np.uint32)
        return joined(rows)

    def _prefixed(self, text: str) -> str:
        wanted = self._prefix.before_space if text[:1] == " " else self._prefix.before_other
        return " " + text if wanted and text else text

    def _is_hard(self, text: str) -> bool:
        """Whether a text has something rare that is left to the library."""
        return any(map(text.__contains__, self._hard_starts)) and bool(self._hard.search(text))

    @cached_property
    def _encoder(self) -> Encoder | None:
        model = self.layout["model"]
        vocab, merges = model["vocab"], merge_pairs(model)
        try:
            ids = [vocab[one] for left, right in merges for one in (left, right, left + right)]
        except KeyError:
            return None  # the library says what is wrong with the file
        listed = np.array(ids, np.int64).reshape(-1, 3)
        byte_pieces = [
            id for byte in range(256) if (id := vocab.get(f"<0x{byte:02X}>")) is not None
        ]
        if len(listed) >= NEVER or np.isin(listed, byte_pieces).any():
            return None
        types = np.full(self.size, UNUSED, np.uint8)
        types[list(vocab.values())] = NORMAL
        types[self._words] = USER_DEFINED
        out_of_reach = [id for id, one in enumerate(self.pieces) if " " in one or "\0" in one]
        types[[*byte_pieces, *self._not_text, *out_of_reach]] = UNUSED
        text = "".join([piece.replace("\0", "?") + "\0" for piece in self.pieces])
        byte_ids = np.array(_byte_ids(vocab), np.uint32)
        return Encoder(*listed_tables(text.replace(SPACE_MARK, " "), types, byte_ids, listed))


def _byte_ids(vocab: Mapping[str, int]) -> list[int | None]:
    """Gemma has a piece for a tab in place of its byte."""
    return [
        vocab.get(f"<0x{byte:02X}>", vocab.get(chr(byte)) if byte < 0x80 else None)
        for byte in range(256)
    ]
