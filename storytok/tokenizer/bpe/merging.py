"""Merging one chunk's symbols as SentencePiece does: the best pair first, the leftmost on a tie.

Symbols being merged are a linked list of *nodes* at places 1 to n, between two that merge with
nothing. Each pair is a leaf, `rank << 32 | place`, of a tree of minimums whose top level is
scanned. A word needs no more than that level.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.jit import hot_helper
from storytok.jit.machine import load16, load_alone, pointer, select
from storytok.tokenizer.bpe.tables import (
    NEVER,
    SYMBOL_BITS,
    Tables,
    character_at,
    merged_id,
    text_slot,
)

_NODE_WORDS = 4
_SYMBOL, _BEFORE, _AFTER, _MERGED = range(_NODE_WORDS)  # _MERGED: with the symbol after it
_SCANNED = 16
_STRETCH = 128
_NO_SYMBOL = 2**SYMBOL_BITS - 1
_NO_PAIR = NEVER << 32


class Scratch(NamedTuple):
    symbols: NDArray[np.int32]
    nodes: NDArray[np.int32]
    tree: NDArray[np.int64]


def new_scratch(symbols: int) -> Scratch:
    places = symbols + 3
    return Scratch(
        np.empty(places, np.int32),
        np.empty(_NODE_WORDS * places, np.int32),
        np.empty(2 * places, np.int64),
    )


@hot_helper
def read_symbols(tables: Tables, scratch: Scratch, text: bytes, at: int, end: int) -> int:
    """List a chunk's user-defined pieces and other characters as symbols. Returns how many."""
    count = 0
    while at < end:
        unit = load16(text, 2 * at)
        code, after = character_at(text, at)
        symbol = pointer(tables.unit_symbols)[unit] if after == at + 1 else tables.size + code
        # A character of two units has no entry of its own, so it is looked up like a word.
        longest = max(pointer(tables.longest_word)[unit], 2 * (after - at - 1))
        for stop in range(min(at + longest, end), after - 1, -1):
            piece = tables.by_text[text_slot(tables, text, at, stop)] - 1
            if piece >= 0 and (stop == after or tables.ranks[piece] < 0):
                symbol, after = piece, stop
                break
        pointer(scratch.symbols)[count] = symbol
        count += 1
        at = after
    return count


@hot_helper
def merge(
    tables: Tables, scratch: Scratch, count: int, rank_limit: int, ids: Any, size: int
) -> int:
    """Make every merge below `rank_limit` among the symbols, and append the ids.

    A long chunk is merged a stretch at a time, in linear time. Each stretch starts again at the
    last piece kept from the one before. If that piece comes out the same, no merge could have
    crossed between the two; if not, all is done again in longer stretches. Returns the new size.
    """
    nodes, first_size = pointer(scratch.nodes), size
    stretch, start, seam = _STRETCH, 0, _NO_SYMBOL
    while True:
        length = min(stretch, count - start)
        _merge_stretch(tables, scratch, start, length, rank_limit)
        holds = start == 0 or nodes[_NODE_WORDS + _SYMBOL] == seam
        last, place = start + length == count, 1
        while nodes[_NODE_WORDS * place + _AFTER] <= (length + 1 if last else length * 3 // 4):
            size = _append(tables, nodes[_NODE_WORDS * place + _SYMBOL], ids, size)
            place = nodes[_NODE_WORDS * place + _AFTER]
        if holds and last:
            return size
        start, seam = start + place - 1, nodes[_NODE_WORDS * place + _SYMBOL]
        if not holds or place <= length // 4:
            stretch, start, size = 8 * stretch, 0, first_size


@hot_helper
def _merge_stretch(
    tables: Tables, scratch: Scratch, start: int, count: int, rank_limit: int
) -> None:
    symbols, nodes, tree = pointer(scratch.symbols), pointer(scratch.nodes), pointer(scratch.tree)
    leaves = count + 1
    top = min(leaves, _SCANNED)
    nodes[_SYMBOL] = _NO_SYMBOL
    for place in range(leaves):
        following = select(place < count, symbols[start + place], _NO_SYMBOL)
        nodes[_NODE_WORDS * (place + 1) + _SYMBOL] = following
        _link(nodes, place, place + 1)
        tree[leaves + place] = _pair(tables, nodes, place, place + 1)
    _link(nodes, leaves, leaves + 1)
    for parent in range(leaves - 1, top - 1, -1):
        tree[parent] = min(tree[2 * parent], tree[2 * parent + 1])
    while True:
        best = _NO_PAIR
        for branch in range(top, 2 * top):
            best = min(best, load_alone(tree, branch))
        if best >> 32 >= rank_limit:
            break
        place = best & 0xFFFFFFFF
        before, gone = nodes[_NODE_WORDS * place + _BEFORE], nodes[_NODE_WORDS * place + _AFTER]
        after = nodes[_NODE_WORDS * gone + _AFTER]
        nodes[_NODE_WORDS * place + _SYMBOL] = nodes[_NODE_WORDS * place + _MERGED]
        _link(nodes, place, after)
        left, right = _pair(tables, nodes, before, place), _pair(tables, nodes, place, after)
        _set_leaf(tree, leaves + before, left)
        _set_leaf(tree, leaves + place, right)
        _set_leaf(tree, leaves + gone, _NO_PAIR)


@hot_helper
def _link(nodes: Any, left: int, right: int) -> None:
    nodes[_NODE_WORDS * left + _AFTER], nodes[_NODE_WORDS * right + _BEFORE] = right, left


@hot_helper
def _pair(tables: Tables, nodes: Any, left: int, right: int) -> int:
    """Note what the symbols at two places would merge into; return the pair's leaf."""
    symbols = nodes[_NODE_WORDS * left + _SYMBOL], nodes[_NODE_WORDS * right + _SYMBOL]
    merged = merged_id(tables, symbols[0], symbols[1])
    nodes[_NODE_WORDS * left + _MERGED] = merged
    return int(np.int64(pointer(tables.ranks)[merged]) << 32 | left)


@hot_helper
def _set_leaf(tree: Any, at: int, value: int) -> None:
    tree[at] = value
    while at >= 2 * _SCANNED:
        value = min(value, tree[at ^ 1])
        at >>= 1
        if tree[at] == value:
            break
        tree[at] = value


@hot_helper
def _append(tables: Tables, symbol: int, ids: Any, size: int) -> int:
    """Append a piece's id, or the ids of the UTF-8 bytes of a character that has no piece."""
    if symbol < tables.size:
        ids[size] = symbol
        return size + 1
    code, byte_ids = symbol - tables.size, pointer(tables.byte_ids)
    following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    lead = 0xFF80 >> following & 0xFF if following else 0
    ids[size] = byte_ids[lead | code >> 6 * following]
    for place in range(following):
        ids[size + following - place] = byte_ids[0x80 | code >> 6 * place & 0x3F]
    return size + following + 1
