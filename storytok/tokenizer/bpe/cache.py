"""The cache of chunks' ids. It is bounded, and keys are compared in full.

A *slot* is four 64-bit words. Three hold the chunk's units, XORed with `FILLER` and then padded
with zeros; no chunk that ends in that surrogate is kept, so equal keys mean equal chunks. The
fourth holds up to three ids and their count. A key has two slots, in one line of the processor's
cache. Once the first is taken, a key enters at the second and a hit there swaps the two, which
keeps frequent words out of reach of those seen once.

A chunk too large for a slot goes to a *row* of a second table: its lengths, its ids, its units.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from storytok.jit import hot_helper
from storytok.jit.machine import load16, load64, pointer, select
from storytok.tokenizer.bpe.tables import ID_BITS, ID_MASK, MIX, slot_of

SLOTS, SLOT_WORDS, SLOT_UNITS, SLOT_IDS = 2**17, 4, 12, 3
ROWS, ROW_WORDS, ROW_UNITS, ROW_IDS = 2**13, 32, 22, 8
MISSING, IN_A_ROW = 0, -1  # in place of packed ids
FILLER = 0xDFFF_DFFF_DFFF_DFFF - 2**64
PADDING = bytes(2 * SLOT_UNITS)  # follows the text, as a key is read whole and then masked
_KEY_MASKS = np.array(
    [[0xFFFF * (unit < length) for unit in range(16)] for length in range(SLOT_UNITS + 1)],
    np.uint16,
).view(np.int64)
_LINE_BYTES = 64
_UNIT_COUNT, _ID_COUNT, _IDS, _UNITS = 0, 1, 2, 2 + ROW_IDS  # the parts of a row

Key = tuple[int, int, int]


def new_cache() -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
    """Return the slots and the rows."""
    slot_bytes, row_bytes = 8 * SLOT_WORDS * SLOTS, 4 * ROW_WORDS * ROWS
    memory = np.zeros(slot_bytes + row_bytes + _LINE_BYTES, np.uint8)
    aligned = memory[-memory.ctypes.data % _LINE_BYTES :]
    return aligned[:slot_bytes].view(np.int64), aligned[slot_bytes:][:row_bytes].view(np.uint32)


@hot_helper
def key_of(text: bytes, start: int, end: int) -> Key:
    masks, row = pointer(_KEY_MASKS), 4 * min(end - start, SLOT_UNITS)
    return (
        (load64(text, 2 * start) ^ FILLER) & masks[row],
        (load64(text, 2 * start + 8) ^ FILLER) & masks[row + 1],
        (load64(text, 2 * start + 16) ^ FILLER) & masks[row + 2],
    )


@hot_helper
def home_of(key: Key) -> int:
    """Return the word at which a key's first slot starts."""
    mixed = (key[0] + key[1] * 0x1F3D5B79 + key[2] * 0x3C6EF372) * MIX
    return mixed >> 42 & SLOT_WORDS * (SLOTS - 2)


@hot_helper
def packed_ids(slots: Any, home: int, text: bytes, start: int, end: int) -> int:
    """Return a chunk's packed ids, `MISSING` or `IN_A_ROW`."""
    key = key_of(text, start, end)
    packed = _value(slots, home, key)
    if packed == MISSING:
        packed = _value(slots, home + SLOT_WORDS, key)
        for word in range(home, home + SLOT_WORDS * (packed != MISSING)):
            slots[word], slots[word + SLOT_WORDS] = slots[word + SLOT_WORDS], slots[word]
    return select(end - start <= SLOT_UNITS, packed, IN_A_ROW)


@hot_helper
def _value(slots: Any, slot: int, key: Key) -> int:
    different = slots[slot] ^ key[0] | slots[slot + 1] ^ key[1] | slots[slot + 2] ^ key[2]
    return select(different == 0, slots[slot + 3], MISSING)


@hot_helper
def unpack(packed: int, ids: Any, size: int) -> int:
    """Append packed ids. Writing all three is quicker than asking how many there are."""
    ids[size] = packed & ID_MASK
    ids[size + 1] = packed >> ID_BITS & ID_MASK
    ids[size + 2] = packed >> 2 * ID_BITS & ID_MASK
    return size + (packed >> SLOT_IDS * ID_BITS)


@hot_helper
def copy_row(rows: Any, text: bytes, start: int, end: int, ids: Any, size: int) -> int:
    """Append a chunk's ids if a row holds them. Returns the new size."""
    if end - start > ROW_UNITS:
        return size
    row = _row_of(text, start, end)
    if rows[row + _UNIT_COUNT] != end - start:
        return size
    for step in range(end - start):
        if rows[row + _UNITS + step] != load16(text, 2 * (start + step)):
            return size
    for step in range(ROW_IDS):
        ids[size + step] = rows[row + _IDS + step]
    return size + int(rows[row + _ID_COUNT])


@hot_helper
def remember(
    slots: Any, rows: Any, text: bytes, start: int, end: int, ids: Any, first: int, count: int
) -> None:
    """Keep the `count` ids from `ids[first]` on as a chunk's, if they fit."""
    if end - start > ROW_UNITS or count > ROW_IDS or load16(text, 2 * end - 2) == FILLER & 0xFFFF:
        return
    packed = count << SLOT_IDS * ID_BITS
    for step in range(SLOT_IDS):
        packed |= (ids[first + step] & ID_MASK) << step * ID_BITS
    if end - start > SLOT_UNITS or count > SLOT_IDS:
        row, packed = _row_of(text, start, end), IN_A_ROW
        rows[row + _UNIT_COUNT], rows[row + _ID_COUNT] = end - start, count
        for step in range(ROW_IDS):
            rows[row + _IDS + step] = ids[first + step]
        for step in range(end - start):
            rows[row + _UNITS + step] = load16(text, 2 * (start + step))
    if end - start <= SLOT_UNITS:
        key = key_of(text, start, end)
        slot = home_of(key)
        slot += SLOT_WORDS * (slots[slot + 3] != MISSING)
        slots[slot], slots[slot + 1], slots[slot + 2] = key
        slots[slot + 3] = packed


@hot_helper
def _row_of(text: bytes, start: int, end: int) -> int:
    head, tail = key_of(text, start, end), key_of(text, max(start, end - 4), end)
    return ROW_WORDS * slot_of((head[0] * MIX + head[1]) * MIX + tail[0] >> 20, ROWS)
