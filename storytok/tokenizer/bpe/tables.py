"""The tables that the encoder reads, built from a model's pieces.

Text is UTF-16, which Python writes at the speed of a copy and which needs no decoding: a *unit*
is 16 bits. A *symbol* is a piece's id, or `size + code point` for a character that has no piece.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.jit import hot_helper, in_place_kernel
from storytok.jit.machine import load16, load32, pointer, select
from storytok.tokenizer.bpe.model_file import NORMAL, USER_DEFINED

PAIR_BITS = 20
ID_BITS, SYMBOL_BITS = 20, 21
ID_MASK = 2**ID_BITS - 1
NEVER = 2**31 - 1  # the rank of what is no merge
MIX = 0x2545F4914F6CDD1D  # odd, so that multiplying by it spreads a key over the high bits
SPACE, HIGH_SURROGATE, LOW_SURROGATE = 0x20, 0xD800, 0xDC00
_EMPTY = -1  # a slot of `Tables.merges`

Units = bytes | NDArray[np.uint16]


class Tables(NamedTuple):
    """A merge of rank `first_phrase` or later waits until the words around it are encoded."""

    size: int
    first_phrase: int
    units: NDArray[np.uint16]  # every piece's text, each followed by a NUL
    starts: NDArray[np.int64]  # of each id's units
    ranks: NDArray[np.int32]  # the order of merging; -1 for a user-defined piece
    edges: NDArray[np.uint32]  # each id's first unit, then its last; 0 if it is not text
    by_text: NDArray[np.int32]  # hash table of id + 1
    merges: NDArray[np.int64]  # hash table of left symbol, right symbol and merged id
    merge_pairs: NDArray[np.int64]  # hashed bit set of its keys, small enough to stay at hand
    word_pairs: NDArray[np.int64]  # the same of units side by side in an earlier piece
    phrase_pairs: NDArray[np.int64]  # the same for every piece
    unit_symbols: NDArray[np.int32]  # the symbol of each one-unit character
    longest_word: NDArray[np.int32]  # in units, of the user-defined pieces that start with a unit
    byte_ids: NDArray[np.uint32]


def build_tables(
    text: str, scores: NDArray[np.float32], types: NDArray[np.uint8], byte_ids: NDArray[np.uint32]
) -> Tables:
    """`text` is the pieces with real spaces, each ended by NUL."""
    size = len(types)
    units = np.frombuffer(text.encode("utf-16-le"), np.uint16).copy()
    # Equal scores get equal ranks: SentencePiece then takes the leftmost pair.
    ranks = np.searchsorted(np.sort(-scores), -scores)
    tables = Tables(
        size=size,
        first_phrase=NEVER,
        units=units,
        starts=np.append(0, np.flatnonzero(units == 0) + 1),
        ranks=np.append(ranks, NEVER).astype(np.int32),
        edges=np.zeros(size, np.uint32),
        by_text=np.zeros(_table_size(size), np.int32),
        merges=np.zeros(1, np.int64),
        merge_pairs=np.zeros(2**PAIR_BITS // 64, np.int64),
        word_pairs=np.zeros(2**PAIR_BITS // 64, np.int64),
        phrase_pairs=np.zeros(2**PAIR_BITS // 64, np.int64),
        unit_symbols=np.arange(size, size + 2**16, dtype=np.int32),
        longest_word=np.zeros(2**16, np.int32),
        byte_ids=byte_ids,
    )
    found = np.empty(len(units), np.int64)
    count, first_phrase = _index_pieces(tables, types, found)
    merges = np.full(_table_size(count), _EMPTY, np.int64)
    _insert_merges(found[:count], merges)
    return tables._replace(first_phrase=first_phrase, merges=merges)


def _table_size(entries: int) -> int:
    return 1 << (2 * entries).bit_length()


@hot_helper
def slot_of(key: int, slots: int) -> int:
    return (key * MIX >> 36) & (slots - 1)


@hot_helper
def _pair_bit(pair: int) -> int:
    """Return a pair's place in a bit set. Of two units, the first is in the low 16 bits."""
    return (pair * MIX >> 64 - PAIR_BITS) & (1 << PAIR_BITS) - 1


@hot_helper
def has_pair(pairs: Any, pair: int) -> int:
    bit = _pair_bit(pair)
    return int(pairs[bit >> 6] >> (bit & 63) & 1)


@hot_helper
def _add_pair(pairs: NDArray[np.int64], pair: int) -> None:
    bit = _pair_bit(pair)
    pairs[bit >> 6] |= 1 << (bit & 63)


@hot_helper
def is_first_half(unit: int) -> bool:
    return unit & 0xFC00 == HIGH_SURROGATE


@hot_helper
def character_at(text: Units, at: int) -> tuple[int, int]:
    """Return the code point that starts at a unit, and where the next one starts."""
    unit = load16(text, 2 * at)
    if not is_first_half(unit):
        return unit, at + 1
    high, low = unit - HIGH_SURROGATE, load16(text, 2 * at + 2) - LOW_SURROGATE
    return 0x10000 + (high << 10 | low), at + 2


@hot_helper
def text_slot(tables: Tables, text: Units, start: int, end: int) -> int:
    """Return the slot of `by_text` that holds these units' piece, or else an empty one."""
    by_text, starts = pointer(tables.by_text), pointer(tables.starts)
    key = 0
    for at in range(start, end):
        key = key * 65599 + load16(text, 2 * at)
    slot = slot_of(key, len(tables.by_text))
    while by_text[slot]:
        own = starts[by_text[slot] - 1]
        if starts[by_text[slot]] - 1 - own == end - start:
            at = start
            while at < end and load16(text, 2 * at) == load16(tables.units, 2 * (own + at - start)):
                at += 1
            if at == end:
                break
        slot = (slot + 1) & (len(tables.by_text) - 1)
    return slot


@hot_helper
def merged_id(tables: Tables, left: int, right: int) -> int:
    """Return the piece that two symbols merge into, or `size`."""
    merges, key = pointer(tables.merges), left << SYMBOL_BITS | right
    if not has_pair(pointer(tables.merge_pairs), key):
        return tables.size
    slot = slot_of(key, len(tables.merges)) & ~1
    while True:  # two slots at a time, as no processor could guess which one holds the key
        first, second = merges[slot], merges[slot + 1]
        entry = select(first >> ID_BITS == key, first, second)
        found = entry >> ID_BITS == key
        if found | (second == _EMPTY):
            return select(found, entry & ID_MASK, tables.size)
        slot = (slot + 2) & (len(tables.merges) - 1)


@in_place_kernel
def _index_pieces(
    tables: Tables, types: NDArray[np.uint8], merges: NDArray[np.int64]
) -> tuple[int, int]:
    """Fill the tables and list the merges. Returns their number and the first phrase's rank."""
    units, starts, ranks = tables.units, tables.starts, tables.ranks
    first_phrase = NEVER
    for piece in range(tables.size):
        start, end = starts[piece], starts[piece + 1] - 1
        if types[piece] not in (NORMAL, USER_DEFINED) or start == end:
            continue
        tables.by_text[text_slot(tables, units, start, end)] = piece + 1
        tables.edges[piece] = units[start] << 16 | units[end - 1]
        if types[piece] == USER_DEFINED:
            ranks[piece] = -1
            tables.longest_word[units[start]] = max(tables.longest_word[units[start]], end - start)
            continue
        if end - start == 1:
            tables.unit_symbols[units[start]] = piece
        for at in range(start + 1, end):
            if units[at] == SPACE and units[at - 1] != SPACE:
                first_phrase = min(first_phrase, ranks[piece])
    count = 0
    for piece in range(tables.size):
        start, end = starts[piece], starts[piece + 1] - 1
        for at in range(start + 1, end if types[piece] == NORMAL else 0):
            left = _symbol(tables, start, at)
            right = _symbol(tables, at, end) if left >= 0 else -1
            if right >= 0:
                merges[count] = (left << SYMBOL_BITS | right) << ID_BITS | piece
                count += 1
                _add_pair(tables.merge_pairs, left << SYMBOL_BITS | right)
                if max(left, right) >= tables.size:  # spelled in bytes before phrases could use it
                    first_phrase = NEVER
    for piece in range(tables.size):
        start, end = starts[piece], starts[piece + 1] - 1
        for at in range(start + 1, end if types[piece] in (NORMAL, USER_DEFINED) else 0):
            pair = load32(units, 2 * at - 2)
            _add_pair(tables.phrase_pairs, pair)
            if ranks[piece] < first_phrase:
                _add_pair(tables.word_pairs, pair)
    return count, first_phrase


@hot_helper
def _symbol(tables: Tables, start: int, end: int) -> int:
    """Return the symbol that a part of a piece is, or -1 if it is none that can merge."""
    piece = tables.by_text[text_slot(tables, tables.units, start, end)] - 1
    if piece >= 0:
        return piece if tables.ranks[piece] >= 0 else -1
    code, after = character_at(tables.units, start)
    return tables.size + code if after == end else -1


@in_place_kernel
def _insert_merges(entries: NDArray[np.int64], merges: NDArray[np.int64]) -> None:
    for number in range(len(entries)):
        slot = slot_of(entries[number] >> ID_BITS, len(merges)) & ~1
        while merges[slot] != _EMPTY:
            slot = (slot + 1) & (len(merges) - 1)
        merges[slot] = entries[number]
