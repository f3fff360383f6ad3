"""Any `tokenizer.json`, encoded by the `tokenizers` library."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import xxhash

from storytok.errors import StorytokError
from storytok.tokenizer.file_names import BASE, BASE_CONFIG
from storytok.tokenizer.libraries.base import LibraryVocabulary
from storytok.tokenizer.libraries.layout import (
    BYTE_LETTERS,
    Layout,
    model_type,
    read_layout,
    stage_parts,
    with_specials,
)
from storytok.tokenizer.vocabulary import Tokens, joined

# For each role: the keys of `tokenizer_config.json` that name it, and its usual spellings.
_ROLES = {
    "pad": (["pad_token"], ["<pad>", "[PAD]", "<PAD>"]),
    "bos": (["bos_token", "cls_token"], ["<s>", "[CLS]", "<bos>", "<BOS>", "<|begin_of_text|>"]),
    "eos": (
        ["eos_token", "sep_token"],
        ["</s>", "[SEP]", "<eos>", "<EOS>", "<|end_of_text|>", "<|endoftext|>"],
    ),
    "unk": (["unk_token"], ["<unk>", "[UNK]", "<UNK>"]),
}
_BLOCK_CHARACTERS = 2**15  # the library is slow, so threads would end far apart on larger ones
_BYTE_PIECE = re.compile("<0x[0-9A-Fa-f]{2}>")
_FROM_BYTE_LETTERS = {ord(letter): byte for byte, letter in enumerate(BYTE_LETTERS)}


class JsonVocabulary(LibraryVocabulary):
    """`config` holds the settings of `tokenizer_config.json` that came with the file."""

    kind = "tokenizers"
    exact = False

    def __init__(
        self, data: bytes, config: Mapping[str, Any], layout: Layout | None = None
    ) -> None:
        layout = layout or read_layout(data)
        self._data, self.config = data, config
        self.digest = xxhash.xxh3_128_hexdigest(data)
        self.algorithm = model_type(layout["model"])
        model = layout["model"] | ({"dropout": None} if self.algorithm == "BPE" else {})
        added = layout.get("added_tokens") or []
        # Files often ask for the truncation or dropout that their model was trained with.
        self.layout: Layout = layout | {"truncation": None, "padding": None}
        self.layout |= {"added_tokens": added, "model": model}
        vocab = model["vocab"]
        last = max(vocab.values()) if isinstance(vocab, dict) else len(vocab) - 1
        self.size = max([last, *(token["id"] for token in added)]) + 1
        self._marks = {token["content"]: token["id"] for token in added if token["special"]}
        self.special_ids = self._find_specials()
        self._not_text = {*self._marks.values(), *self.special_ids.values()}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._data, self.config)

    @cached_property
    def dummy_prefix(self) -> bool:  # type: ignore[override]
        return b"".join(self.piece_bytes[id] for id in self.encode("a")).startswith(b" ")

    @cached_property
    def pieces(self) -> Sequence[str]:
        return [self._spellings.get(id) or f"<UNUSED_{id}>" for id in range(self.size)]

    @cached_property
    def piece_bytes(self) -> Sequence[bytes]:
        text_of, texts = self._piece_reader(), [b""] * self.size
        for id, piece in self._spellings.items():
            if id not in self._not_text:
                texts[id] = text_of(piece)
        for token in self.layout["added_tokens"]:
            if token["id"] not in self._not_text and self._is_byte_level:
                texts[token["id"]] = token["content"].encode()
        return texts

    @property
    def slow_path(self) -> str | None:
        if self.algorithm == "BPE":
            return "it normalises text or cuts words in an unusual way"
        return f"it is {self.algorithm}, not BPE"

    @property
    def block_characters(self) -> int:
        return _BLOCK_CHARACTERS

    def encode(self, text: str) -> list[int]:
        ids: list[int] = self._call(self.library.encode_batch_fast, text).ids
        return ids

    def encode_all(self, texts: Sequence[str]) -> Tokens:
        return joined([np.array(self.encode(text), np.uint32) for text in texts])

    def files(self, names: Mapping[int, str]) -> dict[str, bytes]:
        config = {BASE_CONFIG: msgspec.json.encode(self.config)} if self.config else {}
        return {BASE: self._data} | config

    @cached_property
    def library(self) -> Any:
        """A `tokenizers.Tokenizer` that adds no specials and finds none in a text."""
        import tokenizers

        # Only BPE cannot reach a special's entry from text. The others get spellings that their
        # pre-tokenizers would cut up, or that no story holds.
        hidden = {
            id: self.pieces[id] if self.algorithm == "BPE" else f"\uffff {id} \uffff"
            for id in self._not_text
        }
        layout = with_specials(self.layout, hidden) | {"post_processor": None}
        try:
            library = tokenizers.Tokenizer.from_str(msgspec.json.encode(layout).decode())
        except Exception as error:  # the library has no error class
            raise damaged(error) from None
        library.encode_special_tokens = True
        return library

    def _ids_and_offsets(self, text: str) -> tuple[Sequence[int], Sequence[tuple[int, int]]]:
        found = self._call(self.library.encode_batch, text)
        return found.ids, found.offsets

    def _call(self, encode_batch: Callable[..., Any], text: str) -> Any:
        """A batch of one runs on this thread without the GIL, and needs no pool after a fork."""
        try:
            return encode_batch([text], add_special_tokens=False)[0]
        except Exception as error:
            text.encode()  # names a lone surrogate
            raise StorytokError(
                f"This tokenizer.json cannot encode {text[:30]!r} ({error}). Use one that has an "
                "unknown token or a piece for every byte."
            ) from None

    @cached_property
    def _spellings(self) -> dict[int, str]:
        vocab = self.layout["model"]["vocab"]
        if isinstance(vocab, dict):
            own = dict(zip(vocab.values(), vocab, strict=True))
        else:
            own = {id: piece for id, (piece, _) in enumerate(vocab)}
        return own | {token["id"]: token["content"] for token in self.layout["added_tokens"]}

    @cached_property
    def _is_byte_level(self) -> bool:
        stages = (self.layout.get(stage) for stage in ("normalizer", "pre_tokenizer", "decoder"))
        return any(part["type"] == "ByteLevel" for stage in stages for part in stage_parts(stage))

    def _piece_reader(self) -> Callable[[str], bytes]:
        """Return the function that gives a piece's bytes as they are in the middle of a text."""
        if self._is_byte_level:
            suffix = self.layout["model"].get("end_of_word_suffix")
            return lambda piece: (
                (piece.replace(suffix, " ") if suffix else piece)
                .translate(_FROM_BYTE_LETTERS)
                .encode("latin-1", "replace")
            )
        decoder = self.library.decoder
        decode = decoder.decode if decoder else " ".join
        before = len(decode(["x"]))
        after = len(decode(["x", "x"])) - before
        has_bytes = self.layout["model"].get("byte_fallback")

        def text_of(piece: str) -> bytes:
            if has_bytes and _BYTE_PIECE.fullmatch(piece):
                return bytes.fromhex(piece[3:5])
            return str(decode(["x", piece, "x"]))[before:-after].encode()

        return text_of

    def _find_specials(self) -> dict[str, int]:
        model, found = self.layout["model"], {}
        for role, (keys, usual) in _ROLES.items():
            named = [self.config.get(key) for key in keys]
            if role == "unk":
                named.insert(0, model.get("unk_token"))
            ids = [self._id_of(name) for name in named if name]
            ids += [self._marks.get(spelling) for spelling in usual]
            if role == "unk":
                ids.insert(0, model.get("unk_id"))
            if known := [id for id in ids if id is not None]:
                found[role] = known[0]
        return found

    def _id_of(self, token: str | Mapping[str, Any]) -> int | None:
        spelling = token if isinstance(token, str) else token["content"]
        return self._marks[spelling] if spelling in self._marks else self.piece_ids.get(spelling)


def damaged(reason: object) -> StorytokError:
    return StorytokError(
        f"it is damaged, or not a tokenizer.json ({reason}). Restore or fetch it again."
    )
