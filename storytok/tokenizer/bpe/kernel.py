"""The BPE encoder. It gives SentencePiece's ids.

No piece can span two characters that stand side by side in no piece, so the text is cut at every
such pair into *chunks* that encode alone: words, or a few characters of Chinese. A chunk is looked
up in a cache, and merged only on a miss. The cost is linear in the text, and n log n in a chunk.

A cache slot is four 64-bit words. Three hold the chunk's units, XORed with `FILLER` and then
zero-padded; no text ends in that lone surrogate, so equal keys mean equal chunks. The fourth holds
up to three ids and their count.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.tokenizer.bpe.machine import bare, helper, load16, load32, load64, pointer, prefetch
from storytok.tokenizer.bpe.tables import (
    EDGES,
    ID_BITS,
    ID_MASK,
    LOW_SURROGATE,
    MIX,
    NEVER,
    RANK,
    Tables,
    character_at,
    merged_id,
    pair_bit,
    text_slot,
)

CACHE_BITS = 18
KEY_UNITS, SLOT_IDS, SLOT_WORDS = 12, 3, 4
FILLER = 0xDBFF_DBFF_DBFF_DBFF - 2**64
PADDING = bytes(2 * KEY_UNITS)  # follows the text, as a key is read whole and then masked
WINDOW = 1024  # units cut at a time: their slots are fetched while the rest are hashed
SCANNED = 16  # so few pairs are quicker to scan than to keep in a tree
NO_PAIR = NEVER << 32
KEY_MASKS = np.array(
    [[0xFFFF * (unit < length) for unit in range(16)] for length in range(KEY_UNITS + 1)], np.uint16
).view(np.int64)


class Workspace(NamedTuple):
    """One thread's memory, for blocks of up to `len(tree) // 2` units."""

    cache: NDArray[np.int64]
    ends: NDArray[np.int64]  # of a window's chunks
    nodes: NDArray[np.int32]  # for each symbol being merged: it, its neighbours, what it may become
    tree: NDArray[np.int64]  # rank << 32 | place for each pair, under a tree of minimums
    ids: NDArray[np.uint32]


SYMBOL, BEFORE, AFTER, MERGED = range(4)
NODE = 4


def new_cache() -> NDArray[np.int64]:
    words = SLOT_WORDS << CACHE_BITS
    memory = np.zeros(words + 8, np.int64)
    start = -memory.ctypes.data % 64 // 8  # no slot may lie across two cache lines
    return memory[start : start + words]


def new_workspace(cache: NDArray[np.int64], units: int) -> Workspace:
    """Sized for the worst case. Pages that are never touched cost nothing."""
    return Workspace(
        cache=cache,
        ends=np.empty(WINDOW + 2, np.int64),
        nodes=np.empty(NODE * 3 * units, np.int32),
        tree=np.empty(2 * 3 * units, np.int64),
        ids=np.empty(3 * units + SLOT_IDS, np.uint32),  # a unit is at most three bytes
    )


@bare
def encode_texts(tables: Tables, work: Workspace, text: bytes, offsets: NDArray[np.int64]) -> int:
    """Encode texts that each open with a byte order mark into `work.ids`; return how many ids.

    `offsets` comes with the texts' bounds in bytes and leaves with their bounds in ids.
    """
    size = start = 0
    for number in range(1, len(offsets)):
        end, first = offsets[number] // 2, size
        size = _encode_words(tables, work, text, start + 1, end, size)
        if tables.first_phrase != NEVER:
            size = _merge_phrases(tables, work, first, size)
        offsets[number], start = size, end
    return size


@helper
def _encode_words(
    tables: Tables, work: Workspace, text: bytes, start: int, end: int, size: int
) -> int:
    cache, ends, ids = pointer(work.cache), pointer(work.ends), pointer(work.ids)
    pairs = pointer(tables.word_pairs)
    for window in range(start + 1, end + 1, WINDOW):
        chunks = 0
        for at in range(window, min(window + WINDOW, end)):
            pair = load32(text, 2 * at - 2)
            ends[chunks] = at
            chunks += 1 - (_has(pairs, pair) | (pair >> 26 == LOW_SURROGATE >> 10))
        if window + WINDOW > end:
            ends[chunks] = end
            chunks += 1
        at = start
        for chunk in range(chunks):
            prefetch(work.cache, 8 * _key(text, at, ends[chunk])[0])
            at = ends[chunk]
        for chunk in range(chunks):
            stop = ends[chunk]
            slot, low, middle, high = _key(text, start, stop)
            fits = stop - start <= KEY_UNITS
            if (
                fits
                & (cache[slot] == low)
                & (cache[slot + 1] == middle)
                & (cache[slot + 2] == high)
            ):
                packed = cache[slot + 3]
                ids[size] = packed & ID_MASK
                ids[size + 1] = packed >> ID_BITS & ID_MASK
                ids[size + 2] = packed >> 2 * ID_BITS & ID_MASK
                size += packed >> 3 * ID_BITS
            else:
                first = size
                count = _read_symbols(tables, work, text, start, stop)
                size = _merge(tables, work, count, tables.first_phrase, size)
                if fits and size - first <= SLOT_IDS:
                    packed = size - first << 3 * ID_BITS
                    for place in range(size - first):
                        packed |= np.int64(ids[first + place]) << place * ID_BITS
                    cache[slot], cache[slot + 1], cache[slot + 2] = low, middle, high
                    cache[slot + 3] = packed
            start = stop
    return size


@helper
def _has(pairs: Any, pair: int) -> int:
    bit = pair_bit(pair)
    return int(np.int64(pairs[bit >> 3]) >> (bit & 7) & 1)


@helper
def _key(text: bytes, start: int, end: int) -> tuple[int, int, int, int]:
    """Return a chunk's slot in the cache, and its key."""
    masks, row = pointer(KEY_MASKS), 4 * min(end - start, KEY_UNITS)
    low = (load64(text, 2 * start) ^ FILLER) & masks[row]
    middle = (load64(text, 2 * start + 8) ^ FILLER) & masks[row + 1]
    high = (load64(text, 2 * start + 16) ^ FILLER) & masks[row + 2]
    mixed = (low + middle * 0x1F3D5B79 + high * 0x3C6EF372FE95) * MIX
    return SLOT_WORDS * (mixed >> 64 - CACHE_BITS & 2**CACHE_BITS - 1), low, middle, high


@helper
def _read_symbols(tables: Tables, work: Workspace, text: bytes, at: int, end: int) -> int:
    """Put a chunk's user-defined pieces and other characters in `work.nodes`; return how many."""
    nodes, count = pointer(work.nodes), 0
    while at < end:
        unit = load16(text, 2 * at)
        code, after = character_at(text, at)
        symbol = pointer(tables.unit_symbols)[unit] if after == at + 1 else tables.size + code
        longest = max(pointer(tables.longest_word)[unit], 2 * (after - at - 1))
        for stop in range(min(at + longest, end), after - 1, -1):
            piece = tables.by_text[text_slot(tables, text, at, stop)] - 1
            if piece >= 0 and (stop == after or tables.pieces[piece, RANK] < 0):
                symbol, after = piece, stop
                break
        nodes[NODE * count + SYMBOL] = symbol
        count += 1
        at = after
    return count


@helper
def _merge(tables: Tables, work: Workspace, count: int, rank_limit: int, size: int) -> int:
    """Merge the symbols in `work.nodes`, best pair first, and append their ids."""
    nodes, tree = pointer(work.nodes), pointer(work.tree)
    top = min(count, SCANNED)
    for place in range(count):
        nodes[NODE * place + BEFORE], nodes[NODE * place + AFTER] = place - 1, place + 1
        tree[count + place] = _pair(tables, nodes, place, count)
    for parent in range(count - 1, top - 1, -1):
        tree[parent] = min(tree[2 * parent], tree[2 * parent + 1])
    while True:
        best = NO_PAIR
        for branch in range(top, 2 * top):
            best = min(best, tree[branch])
        if best >> 32 >= rank_limit:
            break
        place = best & 0xFFFFFFFF
        gone, before = nodes[NODE * place + AFTER], nodes[NODE * place + BEFORE]
        after = nodes[NODE * gone + AFTER]
        nodes[NODE * place + SYMBOL] = nodes[NODE * place + MERGED]
        nodes[NODE * place + AFTER] = after
        if after < count:
            nodes[NODE * after + BEFORE] = place
        _set_leaf(tree, count + gone, NO_PAIR)
        _set_leaf(tree, count + place, _pair(tables, nodes, place, count))
        if before >= 0:
            _set_leaf(tree, count + before, _pair(tables, nodes, before, count))
    place = 0
    while place < count:
        size = _append(tables, pointer(work.ids), size, nodes[NODE * place + SYMBOL])
        place = nodes[NODE * place + AFTER]
    return size


@helper
def _pair(tables: Tables, nodes: Any, place: int, count: int) -> int:
    """Note what a symbol and the next would merge into; return the pair's leaf."""
    after = nodes[NODE * place + AFTER]
    if after >= count:
        return NO_PAIR
    merged = merged_id(tables, nodes[NODE * place + SYMBOL], nodes[NODE * after + SYMBOL])
    if merged < 0:
        return NO_PAIR
    nodes[NODE * place + MERGED] = merged
    return int(np.int64(pointer(tables.pieces)[3 * merged + RANK]) << 32 | place)


@helper
def _set_leaf(tree: Any, at: int, value: int) -> None:
    tree[at] = value
    while at >= 2 * SCANNED:
        value = min(value, tree[at ^ 1])
        at >>= 1
        if tree[at] == value:
            break
        tree[at] = value


@helper
def _append(tables: Tables, ids: Any, size: int, symbol: int) -> int:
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


@helper
def _merge_phrases(tables: Tables, work: Workspace, start: int, end: int) -> int:
    """Go on merging `work.ids[start:end]` in place, across words; return where they now end.

    SentencePiece too makes every earlier merge before the first of these, so the ids are its own.
    """
    ids, nodes, pieces = pointer(work.ids), pointer(work.nodes), pointer(tables.pieces)
    size, count = start, 0
    for at in range(start, end):
        nodes[NODE * count + SYMBOL] = ids[at]
        count += 1
        if at + 1 < end:
            last, first = pieces[3 * ids[at] + EDGES], pieces[3 * ids[at + 1] + EDGES]
            if _has(pointer(tables.phrase_pairs), first & 0xFFFF0000 | last & 0xFFFF):
                continue
        size, count = _merge(tables, work, count, NEVER, size), 0
    return size
