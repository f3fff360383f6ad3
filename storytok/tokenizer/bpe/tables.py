"""The tables that the encoder reads, built from a model's pieces."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.jit import hot_helper
from storytok.tokenizer.bpe.merge_table import (
    ID_BITS,
    ID_MASK,
    NEVER,
    RANK_SHIFT,
    SYMBOL_BITS,
    MergeTable,
    merge_table,
    slot_of,
)
from storytok.tokenizer.bpe.model_file import NORMAL, USER_DEFINED
from storytok.tokenizer.bpe.symbols import PieceTable, index_pieces, piece_table

_PAIR_BITS = 2**20
_SPACE = 0x20
_FEWEST_PHRASES = 0.01  # of the pieces; a few are quicker to merge as if they were words


class Tables(NamedTuple):
    """A merge of rank `first_phrase` or later waits until the words around it are encoded."""

    pieces: PieceTable
    merges: MergeTable
    byte_ids: NDArray[np.uint32]
    word_pairs: NDArray[np.int64]  # hashed bit set of the units side by side in an earlier piece
    first_phrase: int


class Phrases(NamedTuple):
    edges: NDArray[np.uint32]  # each id's first unit, then its last; 0 if it is not text
    pairs: NDArray[np.int64]  # like `word_pairs`, for every piece


def scored_tables(
    text: str, types: NDArray[np.uint8], byte_ids: NDArray[np.uint32], scores: NDArray[np.float32]
) -> tuple[Tables, Phrases | None]:
    """For SentencePiece, where any two parts of a piece merge into it, at the piece's rank."""
    pieces = piece_table(text, types)
    splits = np.empty(len(pieces.units), np.int64)
    splits = splits[: index_pieces(pieces, splits)]
    # Equal scores get equal ranks: SentencePiece then takes the leftmost pair.
    ranks = np.searchsorted(np.sort(-scores), -scores)
    keys = splits >> ID_BITS
    merges = merge_table(keys, splits & ID_MASK, ranks << RANK_SHIFT | np.arange(len(types)))
    # A character with no piece is spelled in bytes before phrases could use it.
    largest = np.maximum(keys >> SYMBOL_BITS, keys & 2**SYMBOL_BITS - 1).max(initial=0)
    return _tables(pieces, merges, byte_ids, ranks, may_wait=largest < len(types))


def listed_tables(
    text: str, types: NDArray[np.uint8], byte_ids: NDArray[np.uint32], listed: NDArray[np.int64]
) -> tuple[Tables, Phrases | None]:
    """For tokenizers, whose merges are rows of left, right and merged id, best first."""
    pieces = piece_table(text, types)
    index_pieces(pieces, np.empty(0, np.int64))
    left, right, merged = listed[(types[listed] == NORMAL).all(axis=1)].T
    keys, from_end = np.unique((left << SYMBOL_BITS | right)[::-1], return_index=True)
    numbers = np.arange(len(merged))  # of a pair that is listed twice, the later counts
    merges = merge_table(keys, numbers[::-1][from_end], numbers << RANK_SHIFT | merged)
    ranks = np.full(len(types), NEVER)
    np.minimum.at(ranks, merged, numbers)
    return _tables(pieces, merges, byte_ids, ranks, may_wait=True)


@hot_helper
def has_pair(pairs: Any, pair: int) -> int:
    """Of a pair's two units, the first is in the low 16 bits."""
    bit = slot_of(pair, _PAIR_BITS)
    return int(pairs[bit >> 6] >> (bit & 63) & 1)


def _tables(
    pieces: PieceTable,
    merges: MergeTable,
    byte_ids: NDArray[np.uint32],
    ranks: NDArray[np.int64],
    *,
    may_wait: bool,
) -> tuple[Tables, Phrases | None]:
    """`ranks` has the rank of the first merge that makes each piece."""
    units, starts, types = np.frombuffer(pieces.units, np.uint16), pieces.starts, pieces.types
    is_text = (types == NORMAL) | (types == USER_DEFINED)
    ranks = np.where(types == USER_DEFINED, -1, np.where(is_text, ranks, NEVER))
    left, right = units[:-1], units[1:]
    pair_ranks = np.repeat(ranks.astype(np.int32), np.diff(starts))[:-1]
    pair_ranks[(left == 0) | (right == 0)] = NEVER
    spanning = pair_ranks[(right == _SPACE) & (left != _SPACE)]
    spanning = spanning[(spanning >= 0) & (spanning < NEVER)]
    waits = may_wait and len(spanning) > _FEWEST_PHRASES * len(types)
    first_phrase = int(spanning.min()) if waits else NEVER

    def pairs_before(rank: int) -> NDArray[np.int64]:
        bits, kept = np.zeros(_PAIR_BITS, np.bool_), pair_ranks < rank
        bits[slot_of(right[kept].astype(np.int64) << 16 | left[kept], _PAIR_BITS)] = True
        return np.packbits(bits, bitorder="little").view(np.int64)

    tables = Tables(pieces, merges, byte_ids, pairs_before(first_phrase), first_phrase)
    if not waits:
        return tables, None
    edges = units[starts[:-1]].astype(np.uint32) << 16 | units[starts[1:] - 2]
    return tables, Phrases(edges * is_text, pairs_before(NEVER))
