"""Any SentencePiece model that the BPE kernel does not take, Unigram above all."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import xxhash

from storytok.tokenizer.bpe import BpeVocabulary, UnsupportedModelError, model_file
from storytok.tokenizer.bpe.model_base import ModelVocabulary
from storytok.tokenizer.bpe.model_file import BYTE, NORMAL, SPACE_MARK, USER_DEFINED
from storytok.tokenizer.bpe.model_writing import respelled
from storytok.tokenizer.libraries.base import LibraryVocabulary
from storytok.tokenizer.vocabulary import Tokens, joined


def model_vocabulary(model: bytes) -> "BpeVocabulary | SentencePieceVocabulary":
    """Return the fastest vocabulary that can encode with a `.model` file."""
    try:
        return BpeVocabulary(model)
    except UnsupportedModelError:
        return SentencePieceVocabulary(model)


class SentencePieceVocabulary(ModelVocabulary, LibraryVocabulary):
    """Gives sentencepiece's ids, except that a lossless model spells U+2581 in bytes."""

    kind = "sentencepiece"

    def __init__(self, model: bytes) -> None:
        super().__init__(model)
        read = self._read
        trainer, normalizer = read.trainer, read.normalizer
        model_type = trainer.get(model_file.MODEL_TYPE, model_file.UNIGRAM)
        suffix = trainer.get(model_file.SPACE_AS_SUFFIX, 0)
        dummy_space = normalizer.get(model_file.DUMMY_PREFIX, 1)
        self.dummy_prefix = bool(dummy_space and not suffix)
        changes = [
            normalizer.get(model_file.CHARSMAP, b""),
            normalizer.get(model_file.SQUEEZE_SPACES, 1),
        ]
        self.exact = (
            bool(trainer.get(model_file.BYTE_FALLBACK))
            and model_type != model_file.WORD
            and not any([*changes, dummy_space and suffix])
        )
        try:
            texts = b"\0".join(self.piece_bytes)
        except ValueError:
            raise model_file.damaged() from None
        # Not of the file, in which adding a control renames a spare id.
        settings = bytes([model_type, dummy_space, suffix, changes[1]])
        parts = (texts, read.scores, read.types, settings, changes[0])
        self.digest = xxhash.xxh3_128_hexdigest(b"".join(map(bytes, parts)))

    @cached_property
    def piece_bytes(self) -> Sequence[bytes]:
        texts = self._read.spellings.decode().replace(SPACE_MARK, " ").encode().split(b"\0")[:-1]
        for number, kind in enumerate(self._read.types.tolist()):
            if kind not in (NORMAL, USER_DEFINED):
                texts[number] = bytes([int(texts[number][1:-1], 16)]) if kind == BYTE else b""
        return texts

    @property
    def slow_path(self) -> str:
        return "it is not a lossless BPE"

    def encode(self, text: str) -> list[int]:
        processor = self.processor(text) if SPACE_MARK in text else self._stock
        ids: list[int] = processor.encode(text.encode())
        return ids

    def encode_all(self, texts: Sequence[str]) -> Tokens:
        data = [text.encode() for text in texts]
        rows = self._stock.encode(data, return_type="numpy", num_threads=1) if data else []
        for number, text in enumerate(texts):
            if (processor := self.processor(text)) is not self._stock:
                rows[number] = processor.encode(data[number], return_type="numpy")
        return joined(rows)

    def processor(self, text: str) -> Any:
        """Return the `SentencePieceProcessor` that loses least of a text."""
        return self._literal if self.exact and SPACE_MARK in text else self._stock

    def _ids_and_offsets(self, text: str) -> tuple[Sequence[int], Sequence[tuple[int, int]]]:
        found = self._stock.encode(text.encode(), return_type="offset_mapping", return_bytes=False)
        return found["ids"], found["offsets"]

    @cached_property
    def _stock(self) -> Any:
        return _processor(self.model)

    @cached_property
    def _literal(self) -> Any:
        """The same model with real spaces in its pieces, which frees U+2581 to be text."""
        spellings = [piece.replace(SPACE_MARK, " ") for piece in self.pieces]
        return _processor(respelled(self._read, spellings, {model_file.ESCAPE_SPACES: False}))


def _processor(model: bytes) -> Any:
    import sentencepiece

    try:
        return sentencepiece.SentencePieceProcessor(model_proto=model)
    except (RuntimeError, ValueError):
        raise model_file.damaged() from None
