"""The cache of chunks' ids. It is bounded, and keys are compared in full.

A *slot* is four 64-bit words. Three hold the chunk's units, XORed with `FILLER` and then padded
with zeros; no chunk that ends in that surrogate is kept, so equal keys mean equal chunks. The
fourth holds up to three *packed* ids and their count. A key has two slots, in one line of the
processor's cache. Once the first is taken, a key enters at the second and a hit there swaps the
two, which keeps frequent words out of reach of those seen once.

A chunk too large for a slot takes both slots of a line among the *wide* ones, which come last.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from storytok.jit import hot_helper
from storytok.jit.machine import load16, load64, pointer, select
from storytok.tokenizer.bpe.merge_table import ID_BITS, ID_MASK, MIX

LINES, WIDE_LINES, LINE_WORDS = 2**16, 2**14, 8
SLOT_WORDS, SLOT_UNITS, SLOT_IDS = 4, 12, 3
MISSING = 0  # in place of packed ids
FILLER = 0xDFFF_DFFF_DFFF_DFFF - 2**64
PADDING = bytes(4 * SLOT_UNITS)  # follows the text, as keys are read whole and then masked
_KEY_MASKS = np.array(
    [[0xFFFF * (unit < length) for unit in range(16)] for length in range(SLOT_UNITS + 1)],
    np.uint16,
).view(np.int64)

Key = tuple[int, int, int]


def new_cache() -> NDArray[np.int64]:
    memory = np.zeros((LINES + WIDE_LINES + 1) * LINE_WORDS, np.int64)
    return memory[-memory.ctypes.data // 8 % LINE_WORDS :]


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
    return mixed >> 41 & LINE_WORDS * (LINES - 1)


@hot_helper
def packed_at(slots: Any, slot: int, key: Key) -> int:
    different = slots[slot] ^ key[0] | slots[slot + 1] ^ key[1] | slots[slot + 2] ^ key[2]
    return select(different == 0, slots[slot + 3], MISSING)


@hot_helper
def look_further(slots: Any, text: bytes, start: int, end: int) -> tuple[int, int]:
    """Return the packed ids of a chunk that is not in its first slot, and any that follow them."""
    key = key_of(text, start, end)
    home = home_of(key)
    packed = packed_at(slots, home + SLOT_WORDS, key)
    if packed != MISSING and end - start <= SLOT_UNITS:
        _fill(
            slots,
            home + SLOT_WORDS,
            (slots[home], slots[home + 1], slots[home + 2]),
            slots[home + 3],
        )
        _fill(slots, home, key, packed)
        return packed, MISSING
    tail = key_of(text, min(start + SLOT_UNITS, end), end)
    line = _wide_line(home, tail)
    more = packed_at(slots, line + SLOT_WORDS, tail)
    found = (more != MISSING) & (end - start <= 2 * SLOT_UNITS)
    return select(found, packed_at(slots, line, key), MISSING), more


@hot_helper
def remember(slots: Any, text: bytes, start: int, end: int, ids: Any, at: int, count: int) -> None:
    """Keep the `count` ids from `ids[at]` on as a chunk's, if they fit."""
    if (
        end - start > 2 * SLOT_UNITS
        or count > 2 * SLOT_IDS
        or load16(text, 2 * end - 2) == FILLER & 0xFFFF
    ):
        return
    key, packed = key_of(text, start, end), pack(ids, at, min(count, SLOT_IDS))
    slot = home_of(key)
    if end - start > SLOT_UNITS or count > SLOT_IDS:
        tail = key_of(text, min(start + SLOT_UNITS, end), end)
        slot = _wide_line(slot, tail)
        # The lowest bit keeps no ids at all from reading as MISSING.
        more = pack(ids, at + SLOT_IDS, max(count - SLOT_IDS, 0)) | (count <= SLOT_IDS)
        _fill(slots, slot + SLOT_WORDS, tail, more)
    else:
        slot += SLOT_WORDS * (slots[slot + 3] != MISSING)
    _fill(slots, slot, key, packed)


@hot_helper
def pack(ids: Any, at: int, count: int) -> int:
    three = ids[at] & ID_MASK | (ids[at + 1] & ID_MASK) << ID_BITS
    return int(three | (ids[at + 2] & ID_MASK) << 2 * ID_BITS | count << SLOT_IDS * ID_BITS)


@hot_helper
def unpack(packed: int, ids: Any, size: int) -> int:
    """Append packed ids. Writing all three is quicker than asking how many there are."""
    ids[size] = packed & ID_MASK
    ids[size + 1] = packed >> ID_BITS & ID_MASK
    ids[size + 2] = packed >> 2 * ID_BITS & ID_MASK
    return size + (packed >> SLOT_IDS * ID_BITS)


@hot_helper
def _wide_line(home: int, tail: Key) -> int:
    return LINE_WORDS * LINES + ((home ^ home_of(tail)) & LINE_WORDS * (WIDE_LINES - 1))


@hot_helper
def _fill(slots: Any, slot: int, key: Key, packed: int) -> None:
    slots[slot], slots[slot + 1], slots[slot + 2] = key
    slots[slot + 3] = packed
