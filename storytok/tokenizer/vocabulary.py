"""What a `Tokenizer` needs from a vocabulary: text to ids and back, with no controls."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.tokenizer.blocks import BLOCK_CHARACTERS
from storytok.tokenizer.piece_text import PieceText


class Tokens(NamedTuple):
    """Several texts' ids, end to end: text i has `ids[offsets[i]:offsets[i + 1]]`."""

    ids: NDArray[np.uint32]
    offsets: NDArray[np.int64]


class Widths(NamedTuple):
    """How far tokens reach in their texts: token i has `table[keys[i]]`.

    That is twice the characters that it adds, plus 1 if it starts inside the character before.
    """

    table: NDArray[np.int32]
    keys: NDArray[np.uint32]
    prefix: int  # characters that encoding put before each text


def joined(rows: Sequence[NDArray[Any]]) -> Tokens:
    offsets = np.fromiter(accumulate(map(len, rows), initial=0), np.int64, len(rows) + 1)
    ids = np.concatenate([np.empty(0, np.uint32), *rows], dtype=np.uint32, casting="unsafe")
    return Tokens(ids, offsets)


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

    def encode_widths(self, texts: Sequence[str]) -> tuple[Tokens, Widths]:
        """Like `encode_all`, with where each token lies in its text."""
        tokens = self.encode_all(texts)
        return tokens, Widths(self.piece_text.widths, tokens.ids, int(self.dummy_prefix))

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Return each token's (start, end). One that holds part of a character spans all of it."""
        _, (table, keys, prefix) = self.encode_widths([text])
        added, inside = np.divmod(table[keys], 2)
        ends = np.cumsum(added) - prefix
        starts = np.maximum(ends - added - inside, 0)
        # A prefix alone belongs to the first character.
        return list(zip(starts.tolist(), np.maximum(ends, 1).tolist(), strict=True))

    def decode(self, ids: NDArray[np.int64]) -> str:
        """Return the text of ids below `size`."""
        text = self.piece_text.decode(ids)
        return text.removeprefix(" ") if self.dummy_prefix else text

    @abstractmethod
    def files(self, names: Mapping[int, str]) -> dict[str, bytes]:
        """Return its files by name, with the spare ids among `names` spelled as given."""

    @property
    def slow_path(self) -> str | None:
        """Why neither the kernel nor gigatoken encodes with it, if that is so."""
        return None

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
    def piece_text(self) -> PieceText:
        return PieceText.from_list(self.decoded_bytes)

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
