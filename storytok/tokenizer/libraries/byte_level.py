"""A byte-level BPE in a `tokenizer.json`, as GPT-2, Llama 3, Qwen and SmolLM2 have.

gigatoken encodes it. What gigatoken does not take, it gets as *stand-ins*, ids past the
vocabulary: bytes that have no piece, and numerals that must each be a word of their own.
"""

import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from storytok.tokenizer.libraries.accelerated import AcceleratedVocabulary
from storytok.tokenizer.libraries.layout import (
    BYTE_LETTERS,
    Layout,
    added_token,
    byte_letters,
    merge_pairs,
    model_type,
    stage_parts,
)
from storytok.tokenizer.vocabulary import Tokens, joined

_POOLED_CHARACTERS = 2**20  # below this, starting gigatoken's pool costs more than it saves
_BLOCK_CHARACTERS = 2**22  # while its pool encodes one block, the next is turned into UTF-8
_SINGLE_DIGITS = {"type": "Digits", "individual_digits": True}
_NUMERALS_END = 0x20000


def is_byte_level(layout: Layout) -> bool:
    """Whether words are cut by one pattern, and nothing is added or dropped around them."""
    model, steps = layout["model"], stage_parts(layout.get("pre_tokenizer"))
    steps = steps[steps[:1] == [_SINGLE_DIGITS] :]
    cutters = [(step["type"], step.get("behavior"), step.get("use_regex", True)) for step in steps]
    words = [token for token in layout.get("added_tokens") or () if not token["special"]]
    return (
        model_type(model) == "BPE"
        and cutters
        in ([("ByteLevel", None, True)], [("Split", "Isolated", True), ("ByteLevel", None, False)])
        and not steps[-1]["add_prefix_space"]
        and stage_parts(layout.get("normalizer")) in ([], [{"type": "NFC"}])
        and not (model.get("continuing_subword_prefix") or model.get("end_of_word_suffix"))
        and not any(word["lstrip"] or word["rstrip"] for word in words)
    )


class ByteLevelVocabulary(AcceleratedVocabulary):
    dummy_prefix = False

    def __init__(
        self, data: bytes, config: Mapping[str, Any], layout: Layout | None = None
    ) -> None:
        super().__init__(data, config, layout)
        layout = self.layout
        self._steps = stage_parts(layout["pre_tokenizer"])
        self._missing = [one for one in BYTE_LETTERS if one not in layout["model"]["vocab"]]
        self._composes = bool(stage_parts(layout.get("normalizer")))
        self._words = [
            one for one in self.layout["added_tokens"] if one["id"] not in self._not_text
        ]
        self.exact = not (self._missing or self._composes)
        self._is_plain = self.exact and self._steps[0] != _SINGLE_DIGITS

    @property
    def slow_path(self) -> str | None:
        return "gigatoken does not know how it cuts words" if self._fast is None else None

    def encode(self, text: str) -> list[int]:
        if self._fast is None:
            return super().encode(text)
        if not self._is_plain:
            return self.encode_all([text]).ids.tolist()  # type: ignore[no-any-return]
        try:  # two Python calls fewer than `_fast_ids`, which counts on one sentence
            ids: list[int] = self._backend.encode(text).tolist()
        except (RuntimeError, TypeError):
            ids = self._fast_ids(text).tolist()
        return ids

    def encode_all(self, texts: Sequence[str]) -> Tokens:
        if self._fast is None:
            return super().encode_all(texts)
        return self._mended(texts, joined(list(map(self._fast_ids, self._composed(texts)))))

    @property
    def block_characters(self) -> int:
        return _BLOCK_CHARACTERS if self._fast is not None else super().block_characters

    def encode_block(self, texts: Sequence[str]) -> Tokens:
        if self._fast is None or sum(map(len, texts)) < _POOLED_CHARACTERS:
            return self.encode_all(texts)
        try:  # it leaves its pool alone after a fork
            rows = self._fast.encode_batch(self._composed(texts)).layout
        except TypeError:  # a lone surrogate, which the other way names
            return self.encode_all(texts)
        tokens = Tokens(np.asarray(rows.content.data), np.asarray(rows.offsets.data))
        return self._mended(texts, tokens)

    def _composed(self, texts: Sequence[str]) -> Sequence[str]:
        return list(map(self._in_nfc, texts)) if self._composes else texts

    def _in_nfc(self, text: str) -> str:
        if unicodedata.is_normalized("NFC", text):
            return text
        text.encode()  # names a lone surrogate
        # The library's Unicode tables are not Python's, and it finds added words first.
        parts = [text]
        for word in (one["content"] for one in self._words if one["content"] in text):
            parts = [
                one for part in parts for one in part.replace(word, word + "\ud800").split("\ud800")
            ]
        return "".join(map(self.library.normalizer.normalize_str, parts))

    def _mended(self, texts: Sequence[str], tokens: Tokens) -> Tokens:
        """Put the vocabulary's own ids in place of stand-ins."""
        if self._is_plain or tokens.ids.max(initial=0) < self.size:
            return tokens
        rows = [tokens.ids[start:end] for start, end in pairwise(tokens.offsets.tolist())]
        for number in np.unique(
            tokens.offsets.searchsorted(np.flatnonzero(tokens.ids >= self.size), "right") - 1
        ):
            rows[number] = self._own_ids(texts[number], rows[number])
        return joined(rows)

    def _own_ids(self, text: str, ids: NDArray[np.uint32]) -> NDArray[np.uint32]:
        places = np.flatnonzero(ids >= self.size)
        numerals = ids[places].astype(np.int64) - self.size - len(self._missing)
        if numerals.min() < 0:  # the library drops the byte, and merges across the gap
            return np.array(super().encode(text), np.uint32)
        spelled = [self._numeral_ids[number] for number in numerals.tolist()]
        counts = np.ones(len(ids), np.int64)
        counts[places] = list(map(len, spelled))
        ids = np.repeat(ids, counts)
        ids[ids >= self.size] = [id for own in spelled for id in own]
        return ids

    def _fast_ids(self, text: str) -> Any:
        try:
            return self._fast.encode(text.encode())
        except RuntimeError:  # gigatoken refuses while another thread's batch is on its pool
            return self._spare.encode(text.encode())

    @cached_property
    def _numeral_ids(self) -> list[list[int]]:
        from tokenizers.models import BPE

        # The whole model takes long to load, and a numeral is a few bytes past ASCII.
        model, letters = self.layout["model"], BYTE_LETTERS[0x80:]
        vocab = {piece: id for piece, id in model["vocab"].items() if not piece.strip(letters)}
        merges = [pair for pair in merge_pairs(model) if pair[0] in vocab and pair[1] in vocab]
        small = BPE(vocab, merges, ignore_merges=bool(model.get("ignore_merges")))
        words = (byte_letters(numeral.encode()) for numeral in _numerals())
        return [[token.id for token in small.tokenize(word)] for word in words]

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

        words, model, cutter = self._words, self.layout["model"], self.layout["pre_tokenizer"]
        if any(word["single_word"] for word in words):
            return None
        vocab = model["vocab"] | {one: id for id, one in enumerate(self._missing, self.size)}
        if self._steps[0] == _SINGLE_DIGITS:  # added words cut a text just as that step does
            ids = {one: id for id, one in enumerate(_numerals(), self.size + len(self._missing))}
            ids |= {digit: vocab[digit] for digit in "0123456789"}
            words = [*words, *(added_token(id, one, special=False) for one, id in ids.items())]
            cutter = {"type": "Sequence", "pretokenizers": self._steps[1:]}
            cutter = cutter if len(self._steps) > 2 else self._steps[1]
        layout = self.layout | {"added_tokens": words, "model": model | {"vocab": vocab}}
        layout |= {"normalizer": None, "pre_tokenizer": cutter, "post_processor": None}
        try:
            return gigatoken.Tokenizer.from_json(msgspec.json.encode(layout))
        except RuntimeError:
            return None


@cache
def _numerals() -> list[str]:
    """Return the characters past ASCII that the library takes for digits."""
    from tokenizers.pre_tokenizers import Digits

    codes = (code for code in range(0x80, _NUMERALS_END) if not 0xD800 <= code <= 0xDFFF)
    parts = Digits(individual_digits=True).pre_tokenize_str("a" + "a".join(map(chr, codes)))
    return [part for part, _ in parts if not part.startswith("a")]
