"""Reading text as the symbols that merging starts from.

Text is UTF-16, which Python writes at the speed of a copy and which needs no decoding: a *unit*
is 16 bits. A *symbol* is a piece's id, or `size + code point` for a character that has no piece.
A *word* is a user-defined piece, which is found before any merging and takes no part in it.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.jit import helper, hot_helper, in_place_kernel
from storytok.jit.machine import load16, pointer
from storytok.tokenizer.bpe.merge_table import ID_BITS, SYMBOL_BITS, slot_of
from storytok.tokenizer.bpe.model_file import NORMAL, USER_DEFINED

HIGH_SURROGATE, LOW_SURROGATE = 0xD800, 0xDC00
_NO_PIECE = -1


class PieceTable(NamedTuple):
    units: bytes  # every piece's text, each followed by a NUL
    starts: NDArray[np.int64]  # of each id's units
    types: NDArray[np.uint8]
    by_text: NDArray[np.int32]  # hash table of ids
    by_unit: NDArray[np.int32]  # two for a unit: its symbol, and the most units to look up from it


def piece_table(text: str, types: NDArray[np.uint8]) -> PieceTable:
    """`text` is the pieces with real spaces, each ended by NUL."""
    data, size = text.encode("utf-16-le"), len(types)
    units = np.frombuffer(data, np.uint16)
    starts = np.append(0, np.flatnonzero(units == 0) + 1)
    lengths, first_units = np.diff(starts) - 1, units[starts[:-1]]
    by_unit = np.zeros((2**16, 2), np.int32)
    by_unit[:, 0] = np.arange(size, size + 2**16)
    characters = np.flatnonzero((types == NORMAL) & (lengths == 1))
    by_unit[first_units[characters], 0] = characters
    by_unit[HIGH_SURROGATE:LOW_SURROGATE, 1] = 2  # a character of two units is looked up
    words = types == USER_DEFINED
    np.maximum.at(by_unit[:, 1], first_units[words], lengths[words])
    by_text = np.full(1 << (2 * size).bit_length(), _NO_PIECE, np.int32)
    return PieceTable(data, starts, types, by_text, by_unit.ravel())


@in_place_kernel
def index_pieces(table: PieceTable, splits: NDArray[np.int64]) -> int:
    """Fill `by_text`, and list each way to make a piece of two symbols, as `pair << ID_BITS | id`.

    Returns how many ways there are, or lists none if `splits` is empty.
    """
    starts, types, by_text = pointer(table.starts), pointer(table.types), pointer(table.by_text)
    for piece in range(len(table.types)):
        if types[piece] == NORMAL or types[piece] == USER_DEFINED:
            by_text[_text_slot(table, table.units, starts[piece], starts[piece + 1] - 1)] = piece
    count = 0
    for piece in range(len(table.types) if len(splits) else 0):
        start, end = starts[piece], starts[piece + 1] - 1
        for at in range(start + 1, end if types[piece] == NORMAL else 0):
            left = _mergeable(table, start, at)
            right = _mergeable(table, at, end) if left != _NO_PIECE else _NO_PIECE
            if right != _NO_PIECE:
                pointer(splits)[count] = (left << SYMBOL_BITS | right) << ID_BITS | piece
                count += 1
    return count


@hot_helper
def read_symbols(table: PieceTable, text: bytes, at: int, end: int, symbols: Any, size: int) -> int:
    """Append a chunk's words and other characters to `symbols`. Returns the new size."""
    by_unit = pointer(table.by_unit)
    while at < end:
        unit = load16(text, 2 * at)
        symbol, after = by_unit[2 * unit], at + 1
        if by_unit[2 * unit + 1]:
            symbol, after = _longest_symbol(table, text, at, min(at + by_unit[2 * unit + 1], end))
        symbols[size] = symbol
        size += 1
        at = after
    return size


@hot_helper
def is_first_half(unit: int) -> bool:
    return unit & 0xFC00 == HIGH_SURROGATE


@helper
def _longest_symbol(table: PieceTable, text: bytes, at: int, end: int) -> tuple[int, int]:
    """Return the longest word that starts here, or else the character, and where it ends."""
    code, after = _character_at(text, at)
    while end >= after:
        piece = pointer(table.by_text)[_text_slot(table, text, at, end)]
        if piece != _NO_PIECE and (end == after or pointer(table.types)[piece] == USER_DEFINED):
            return piece, end
        end -= 1
    return len(table.types) + code, after


@helper
def _mergeable(table: PieceTable, start: int, end: int) -> int:
    """Return the symbol that a part of a piece is, if it is one that can merge."""
    piece = pointer(table.by_text)[_text_slot(table, table.units, start, end)]
    if piece != _NO_PIECE:
        return int(piece) if pointer(table.types)[piece] == NORMAL else _NO_PIECE
    code, after = _character_at(table.units, start)
    return len(table.types) + code if after == end else _NO_PIECE


@hot_helper
def _character_at(text: bytes, at: int) -> tuple[int, int]:
    """Return the code point that starts at a unit, and where the next one starts."""
    unit = load16(text, 2 * at)
    if not is_first_half(unit):
        return unit, at + 1
    high, low = unit - HIGH_SURROGATE, load16(text, 2 * at + 2) - LOW_SURROGATE
    return 0x10000 + (high << 10 | low), at + 2


@helper
def _text_slot(table: PieceTable, text: bytes, start: int, end: int) -> int:
    """Return the slot of `by_text` that holds these units' piece, or else an empty one."""
    by_text, starts = pointer(table.by_text), pointer(table.starts)
    key, at = 0, start
    while at < end:
        key = key * 65599 + load16(text, 2 * at)
        at += 1
    slot = slot_of(key, len(table.by_text))
    while by_text[slot] != _NO_PIECE:
        shift, at = starts[by_text[slot]] - start, start
        if starts[by_text[slot] + 1] - 1 == end + shift:
            while at < end and load16(text, 2 * at) == load16(table.units, 2 * (at + shift)):
                at += 1
            if at == end:
                break
        slot = (slot + 1) & (len(table.by_text) - 1)
    return int(slot)
