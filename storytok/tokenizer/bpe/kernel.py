"""The BPE encoder. It gives SentencePiece's ids.

No piece can span two characters that stand side by side in no piece, so the text is cut at every
such pair into *chunks* that encode alone: words, or a few characters of Chinese. A chunk is looked
up in a cache, and merged only on a miss. The text is taken a window at a time, in three passes
(cut, look up, write), so that the cache's memory is on its way before it is needed.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.jit import hot_helper, in_place_kernel
from storytok.jit.machine import load16, load32, pointer, prefetch, trailing_zeros
from storytok.tokenizer.bpe import cache
from storytok.tokenizer.bpe.merging import Scratch, merge, new_scratch, read_symbols
from storytok.tokenizer.bpe.tables import NEVER, Tables, has_pair, is_first_half

STRIP = 62  # units whose cuts are gathered as the bits of one word
WINDOW = 8 * STRIP
IDS_A_UNIT = 3  # at most: a unit is up to three bytes of UTF-8


class Workspace(NamedTuple):
    """One thread's memory."""

    slots: NDArray[np.int64]
    rows: NDArray[np.uint32]
    chunks: NDArray[np.int64]  # a window's chunks: each one's end, then its home or packed ids
    scratch: Scratch
    ids: NDArray[np.uint32]


def new_workspace(units: int, old: Workspace | None = None) -> Workspace:
    """Make room for any text of `units`, keeping `old`'s cache. Untouched pages cost nothing."""
    slots, rows = (old.slots, old.rows) if old else cache.new_cache()
    most_ids = IDS_A_UNIT * units + cache.ROW_IDS
    return Workspace(
        slots=slots,
        rows=rows,
        chunks=np.empty(2 * WINDOW, np.int64),
        scratch=new_scratch(units),
        ids=np.empty(most_ids, np.uint32),
    )


@in_place_kernel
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


@hot_helper
def _encode_words(
    tables: Tables, work: Workspace, text: bytes, start: int, end: int, size: int
) -> int:
    chunks, ids = pointer(work.chunks), pointer(work.ids)
    for window in range(start + 1, end + 1, WINDOW):
        count = _cut(tables, work, text, start, window, end)
        at = start
        for chunk in range(count):
            stop, home = chunks[2 * chunk], chunks[2 * chunk + 1]
            chunks[2 * chunk + 1] = cache.packed_ids(pointer(work.slots), home, text, at, stop)
            at = stop
        for chunk in range(count):
            stop, packed = chunks[2 * chunk], chunks[2 * chunk + 1]
            if packed > 0:
                size = cache.unpack(packed, ids, size)
            elif is_first_half(load16(text, 2 * stop - 2)):
                continue  # the character's other half is in no cache either, and takes this along
            else:
                size = _encode_chunk(tables, work, text, start, stop, packed, size)
            start = stop
    return size


@hot_helper
def _cut(tables: Tables, work: Workspace, text: bytes, start: int, window: int, end: int) -> int:
    """List the chunks that end in a window, and start to fetch their slots. Returns how many."""
    chunks, pairs = pointer(work.chunks), pointer(tables.word_pairs)
    count = 0
    for strip in range(window, min(window + WINDOW, end + 1), STRIP):
        length = min(STRIP, end - strip)
        joined = 0
        for step in range(length):  # backwards, so that the first unit gets the lowest bit
            joined = 2 * joined + has_pair(pairs, load32(text, 2 * (strip + length - step) - 4))
        cuts = ~joined & (2 << length) - 1 & 2**STRIP - 1  # the text's end is one too
        while cuts:
            stop = strip + trailing_zeros(cuts)
            home = cache.home_of(cache.key_of(text, start, stop))
            prefetch(work.slots, 8 * home)
            chunks[2 * count], chunks[2 * count + 1] = stop, home
            count, start, cuts = count + 1, stop, cuts & cuts - 1
    return count


@hot_helper
def _encode_chunk(
    tables: Tables, work: Workspace, text: bytes, start: int, end: int, packed: int, size: int
) -> int:
    """Append the ids of a chunk that no slot holds."""
    ids, rows = pointer(work.ids), pointer(work.rows)
    grown = cache.copy_row(rows, text, start, end, ids, size) if packed == cache.IN_A_ROW else size
    if grown == size:
        count = read_symbols(tables, work.scratch, text, start, end)
        grown = merge(tables, work.scratch, count, tables.first_phrase, ids, size)
        cache.remember(pointer(work.slots), rows, text, start, end, ids, size, grown - size)
    return grown


@hot_helper
def _merge_phrases(tables: Tables, work: Workspace, start: int, end: int) -> int:
    """Go on merging `work.ids[start:end]` in place, across words; return where they now end.

    SentencePiece too makes every earlier merge before the first of these, so the ids are its own.
    """
    ids, symbols, edges = pointer(work.ids), pointer(work.scratch.symbols), pointer(tables.edges)
    size, count = start, 0
    for at in range(start, end):
        symbols[count] = ids[at]
        count += 1
        if at + 1 < end and edges[ids[at]]:  # a run of bytes could outgrow `symbols`
            pair = edges[ids[at + 1]] & 0xFFFF0000 | edges[ids[at]] & 0xFFFF
            if has_pair(pointer(tables.phrase_pairs), pair):
                continue
        size, count = merge(tables, work.scratch, count, NEVER, ids, size), 0
    return size
