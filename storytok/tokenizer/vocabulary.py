"""What a `Tokenizer` needs from a vocabulary: text to ids and back, with no controls."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.tokenizer.blocks import BLOCK_CHARACTERS


class Tokens(NamedTuple):
    """Several texts' ids, end to end: text i has `ids[offsets[i]:offsets[i + 1]]`."""

    ids: NDArray[np.uint32]
    offsets: NDArray[np.int64]


class Vocabulary(ABC):
    """A fixed set of pieces. Safe from several threads and after a fork; can be pickled.

    Encoding never reads text as a special, and raises `UnicodeEncodeError` on a lone surrogate.
    """

    kind: ClassVar[str]  # its name in a saved folder
    size: int
    digest: str  # changes with what the ids mean, but not with the names given to `files`
    special_ids: Mapping[str, int]  # those of "pad", "bos", "eos" and "unk" that it has
    dummy_prefix: bool  # encoding puts a space before a text, and decoding takes it off

    @property
    @abstractmethod
    def pieces(self) -> Sequence[str]:
        """Each id's spelling in the vocabulary's own files."""

    @property
    @abstractmethod
    def piece_bytes(self) -> Sequence[bytes]:
        """Each id's text; empty for an id that is not text."""

    @property
    def decoded_bytes(self) -> Sequence[bytes]:
        """What `decode` writes for each id: its text, and a sign for UNK if a text can need it."""
        return self.piece_bytes

    @abstractmethod
    def encode(self, text: str) -> list[int]: ...

    @abstractmethod
    def encode_all(self, texts: Sequence[str]) -> Tokens:
        """Encode on this thread alone, with the GIL released where possible."""

    @abstractmethod
    def encode_spans(self, texts: Sequence[str]) -> tuple[Tokens, NDArray[np.int32]]:
        """Like `encode_all`, with each token's (start, end) in characters of its text.

        A token that holds part of a character spans all of it, so neighbours may overlap.
        """

    @abstractmethod
    def decode(self, ids: NDArray[np.int64]) -> str:
        """Return the text of ids below `size`."""

    @abstractmethod
    def files(self, names: Mapping[int, str]) -> dict[str, bytes]:
        """Return its files by name, with the spare ids among `names` spelled as given."""

    @property
    def block_characters(self) -> int:
        """How much text `encode_block` should get at a time."""
        return BLOCK_CHARACTERS

    def encode_block(self, texts: Sequence[str]) -> Tokens:
        """Like `encode_all`, for a part of a batch: it may use a library's own threads."""
        return self.encode_all(texts)

    def losses(self, texts: Sequence[str], tokens: Tokens) -> dict[str, int]:
        """Count what `tokens` do not keep of `texts`, by what was lost."""
        return {}

    @cached_property
    def piece_ids(self) -> Mapping[str, int]:
        return {piece: number for number, piece in enumerate(self.pieces)}

    @cached_property
    def marks(self) -> Mapping[int, str]:
        """The spellings of the ids that are not text."""
        return {id: self.pieces[id] for id, text in enumerate(self.piece_bytes) if not text}

    def has_piece(self, piece: str) -> bool:
        return piece in self.piece_ids

    def __deepcopy__(self, memo: object) -> "Vocabulary":
        return self  # it never changes
