"""A lossless SentencePiece BPE model as a `Vocabulary`."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import xxhash
from numpy.typing import NDArray

from storytok.config.training import MAX_VOCAB_SIZE
from storytok.errors import StorytokError
from storytok.tokenizer.bpe import model_file
from storytok.tokenizer.bpe.encoder import Encoder
from storytok.tokenizer.bpe.model_base import ModelVocabulary
from storytok.tokenizer.bpe.model_file import BYTE, NORMAL, SPACE_MARK, UNUSED, USER_DEFINED
from storytok.tokenizer.bpe.tables import scored_tables
from storytok.tokenizer.piece_text import PieceText
from storytok.tokenizer.vocabulary import Tokens


class UnsupportedModelError(StorytokError):
    """A sound SentencePiece model, but not one of lossless BPE."""


class BpeVocabulary(ModelVocabulary):
    """Gives sentencepiece's ids, except that a literal U+2581 is spelled in bytes, not lost."""

    kind = "bpe"

    def __init__(self, model: bytes) -> None:
        super().__init__(model)
        read = self._read
        self.dummy_prefix = bool(read.normalizer.get(model_file.DUMMY_PREFIX, True))
        self._check_supported()
        try:
            self._spellings = read.spellings.decode()
            self._byte_ids = self._find_bytes()
        except ValueError:
            raise model_file.damaged() from None
        # Not of the file, in which adding a control renames a spare id.
        parts = (
            self.piece_text.data,
            self.piece_text.starts,
            read.scores,
            read.types,
            [self.dummy_prefix],
        )
        self.digest = xxhash.xxh3_128_hexdigest(
            b"".join(np.asarray(part).tobytes() for part in parts)
        )

    @cached_property
    def piece_bytes(self) -> Sequence[bytes]:
        return self.piece_text.to_list()

    def encode(self, text: str) -> list[int]:
        return self._encoder.encode(" " + text if self.dummy_prefix and text else text)

    def encode_all(self, texts: Sequence[str]) -> Tokens:
        if self.dummy_prefix:
            texts = [text and " " + text for text in texts]
        return self._encoder.encode_all(texts)

    @cached_property
    def _encoder(self) -> Encoder:
        text = self._spellings.replace(SPACE_MARK, " ")
        return Encoder(*scored_tables(text, self._read.types, self._byte_ids, self._read.scores))

    @cached_property
    def piece_text(self) -> PieceText:
        data = np.frombuffer(self._read.spellings.replace(SPACE_MARK.encode(), b" "), np.uint8)
        ends = np.flatnonzero(data == 0)
        lengths = np.diff(ends, prepend=-1) - 1
        is_text = (self._read.types == NORMAL) | (self._read.types == USER_DEFINED)
        kept = np.repeat(is_text, lengths + 1)
        kept[ends] = False
        # A byte piece keeps its terminator, overwritten with the byte.
        data = data.copy()
        data[ends[self._byte_ids]] = np.arange(256)
        kept[ends[self._byte_ids]] = True
        return PieceText(data[kept], np.where(is_text, lengths, self._read.types == BYTE))

    def _find_bytes(self) -> NDArray[np.uint32]:
        """Return the id of each byte."""
        ids = np.flatnonzero(self._read.types == BYTE)
        pieces = self._spellings.split("\0", ids.max() + 1)
        values = [int(pieces[number][1:-1], 16) for number in ids]
        if sorted(values) != list(range(256)):
            raise ValueError("bytes are missing")
        return ids[np.argsort(values)].astype(np.uint32)

    def _check_supported(self) -> None:
        read = self._read
        faults = {
            "is not BPE": read.trainer.get(model_file.MODEL_TYPE) != model_file.BPE,
            "has no byte fallback": not read.trainer.get(model_file.BYTE_FALLBACK),
            "normalises text": read.normalizer.get(model_file.CHARSMAP)
            or read.denormalizer.get(model_file.CHARSMAP),
            "drops spaces": read.normalizer.get(model_file.SQUEEZE_SPACES, True),
            "appends a space": self.dummy_prefix and read.trainer.get(model_file.SPACE_AS_SUFFIX),
            "does not write spaces as U+2581": not read.normalizer.get(
                model_file.ESCAPE_SPACES, True
            )
            or b" " in read.spellings
            or f"\0{SPACE_MARK}\0".encode() not in read.spellings,
            "has unused pieces": UNUSED in read.types,
            f"has over {MAX_VOCAB_SIZE:,} pieces": self.size > MAX_VOCAB_SIZE,
        }
        if found := [fault for fault, present in faults.items() if present]:
            raise UnsupportedModelError(f"the model {' and '.join(found)}.")
