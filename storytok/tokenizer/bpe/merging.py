"""Merging one chunk's symbols as SentencePiece does: the best pair first, the leftmost on a tie.

The symbols are a linked list of *nodes* at places 1 to n, between two that merge with nothing.
Each pair is a leaf, `rank << 32 | place`, of a tree of minimums whose top level is scanned. A word
needs no more than that level; a chunk of any length costs n log n.
"""

from typing import Any

import numpy as np

from storytok.tokenizer.bpe.tables import (
    NEVER,
    SYMBOL_BITS,
    Tables,
    character_at,
    merged_id,
    text_slot,
)
from storytok.tokenizer.machine import helper, load16, pointer

NODE_WORDS = 4
_SYMBOL, _BEFORE, _AFTER, _MERGED = range(NODE_WORDS)  # _MERGED: with the symbol after it
_SCANNED = 16
_NO_SYMBOL = 2**SYMBOL_BITS - 1
_NO_PAIR = NEVER << 32


@helper
def set_symbol(nodes: Any, place: int, symbol: int) -> None:
    nodes[NODE_WORDS * place + _SYMBOL] = symbol


@helper
def read_symbols(tables: Tables, nodes: Any, text: bytes, at: int, end: int) -> int:
    """Make a node of each user-defined piece and each other character. Returns how many."""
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
        count += 1
        set_symbol(nodes, count, symbol)
        at = after
    return count


@helper
def merge(
    tables: Tables, nodes: Any, tree: Any, count: int, rank_limit: int, ids: Any, size: int
) -> int:
    """Make every merge below `rank_limit`, and append the ids. Returns the new size."""
    set_symbol(nodes, 0, _NO_SYMBOL)
    set_symbol(nodes, count + 1, _NO_SYMBOL)
    leaves = count + 1
    top = min(leaves, _SCANNED)
    for place in range(leaves):
        _link(nodes, place, place + 1)
        tree[leaves + place] = _pair(tables, nodes, place, place + 1)
    for parent in range(leaves - 1, top - 1, -1):
        tree[parent] = min(tree[2 * parent], tree[2 * parent + 1])
    while True:
        best = _NO_PAIR
        for branch in range(top, 2 * top):
            best = min(best, tree[branch])
        if best >> 32 >= rank_limit:
            break
        place = best & 0xFFFFFFFF
        before, gone = nodes[NODE_WORDS * place + _BEFORE], nodes[NODE_WORDS * place + _AFTER]
        after = nodes[NODE_WORDS * gone + _AFTER]
        set_symbol(nodes, place, nodes[NODE_WORDS * place + _MERGED])
        _link(nodes, place, after)
        left, right = _pair(tables, nodes, before, place), _pair(tables, nodes, place, after)
        _set_leaf(tree, leaves + before, left)
        _set_leaf(tree, leaves + place, right)
        _set_leaf(tree, leaves + gone, _NO_PAIR)
    place = 1
    while place <= count:
        size = _append(tables, nodes[NODE_WORDS * place + _SYMBOL], ids, size)
        place = nodes[NODE_WORDS * place + _AFTER]
    return size


@helper
def _link(nodes: Any, left: int, right: int) -> None:
    nodes[NODE_WORDS * left + _AFTER], nodes[NODE_WORDS * right + _BEFORE] = right, left


@helper
def _pair(tables: Tables, nodes: Any, left: int, right: int) -> int:
    """Note what the symbols at two places would merge into; return the pair's leaf."""
    symbols = nodes[NODE_WORDS * left + _SYMBOL], nodes[NODE_WORDS * right + _SYMBOL]
    merged = merged_id(tables, symbols[0], symbols[1])
    nodes[NODE_WORDS * left + _MERGED] = merged
    return int(np.int64(pointer(tables.ranks)[merged]) << 32 | left)


@helper
def _set_leaf(tree: Any, at: int, value: int) -> None:
    tree[at] = value
    while at >= 2 * _SCANNED:
        value = min(value, tree[at ^ 1])
        at >>= 1
        if tree[at] == value:
            break
        tree[at] = value


@helper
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
