"""The BPE encoder. It gives the ids that SentencePiece or tokenizers would.

No piece can span two characters that stand side by side in no piece, so the text is cut at every
such pair into *chunks* that encode alone: words, or a few characters of Chinese. A chunk is looked
up in a cache, and merged only on a miss. The text is taken a window at a time, in passes that
hardly branch, so that the processor works on many chunks at once.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.jit import helper, in_place_kernel
from storytok.jit.machine import load16, load32, pointer, prefetch, select
from storytok.tokenizer.bpe import cache
from storytok.tokenizer.bpe.merge_table import NEVER
from storytok.tokenizer.bpe.merging import (
    NO_SYMBOL,
    STRETCH,
    Runs,
    append_symbol,
    merge_long_run,
    merge_runs,
    new_runs,
)
from storytok.tokenizer.bpe.symbols import PieceTable, is_first_half, read_symbols
from storytok.tokenizer.bpe.tables import Phrases, Tables, has_pair

WINDOW = 2048  # units
IDS_A_UNIT = 3  # at most: a unit is up to three bytes of UTF-8
# A window's lists, each with room for an entry a unit, lie end to end in one array.
_ROOM = WINDOW + STRETCH + 8
# Where each chunk starts; its result; the chunks that no first slot holds.
_STARTS, _RESULTS, _MISSES = (_ROOM * number for number in range(3))
# A result is packed ids, or `-(place << 32 | count)` for ids in `spilled`, or one of these.
_TOO_LONG, _NO_IDS = 0, 1


class Workspace(NamedTuple):
    """One thread's memory."""

    slots: NDArray[np.int64]
    lists: NDArray[np.int64]
    spilled: NDArray[np.uint32]
    runs: Runs
    long_run: NDArray[np.int64]
    ids: NDArray[np.uint32]


def new_workspace(units: int, old: Workspace | None = None) -> Workspace:
    """Make room for any text of `units`, keeping `old`'s cache. Untouched pages cost nothing."""
    return Workspace(
        slots=old.slots if old else cache.new_cache(),
        lists=np.empty(3 * _ROOM, np.int64),
        spilled=np.empty(IDS_A_UNIT * _ROOM, np.uint32),
        runs=new_runs(units + 2 * _ROOM),
        long_run=np.empty(2 * units, np.int64),
        ids=np.empty(IDS_A_UNIT * units + cache.SLOT_IDS, np.uint32),
    )


@in_place_kernel
def encode_texts(tables: Tables, work: Workspace, text: bytes, offsets: NDArray[np.int64]) -> int:
    """Encode texts that each open with a byte order mark into `work.ids`; return how many ids.

    `offsets` comes with the texts' bounds in bytes and leaves with their bounds in ids.
    """
    lists, ids, spilled = pointer(work.lists), pointer(work.ids), pointer(work.spilled)
    byte_ids, pieces = pointer(tables.byte_ids), len(tables.pieces.types)
    size = end = number = 0
    while number + 1 < len(offsets):
        number += 1
        window = lists[_STARTS] = end + 1
        end = pointer(offsets)[number] >> 1
        while window < end:
            count = _cut(pointer(tables.word_pairs), lists, text, window, end)
            misses = _look_up(work.slots, lists, text, count)
            slots = pointer(work.slots)
            misses, places, used = _list_runs(
                tables.pieces, slots, work.runs, lists, spilled, text, misses
            )
            merge_runs(tables.merges, work.runs, misses, places, tables.first_phrase)
            _keep_merged(slots, work.runs, lists, spilled, used, text, misses, pieces, byte_ids)
            chunk = 0
            while chunk < count:
                result = lists[_RESULTS + chunk]
                chunk += 1
                if result > 0:
                    size = cache.unpack(result, ids, size)
                elif result != _TOO_LONG:
                    at, stop = -result >> 32, size + (-result & 0xFFFFFFFF)
                    while size < stop:
                        ids[size], size, at = spilled[at], size + 1, at + 1
                else:
                    run, first, stop = (
                        pointer(work.long_run),
                        lists[_STARTS + chunk - 1],
                        lists[_STARTS + chunk],
                    )
                    at = read_symbols(tables.pieces, text, first, stop, run, 0)
                    stop = merge_long_run(tables.merges, work.runs, run, at, tables.first_phrase)
                    while at < stop:
                        size, at = append_symbol(run[at], pieces, byte_ids, ids, size), at + 1
            lists[_STARTS], window = lists[_STARTS + count], window + WINDOW
        pointer(offsets)[number] = size
    return size


@helper
def _cut(pairs: Any, lists: Any, text: bytes, window: int, end: int) -> int:
    """List where the chunks that end in a window do so. Returns how many."""
    count, at, stop = 0, window + 1, min(window + WINDOW + 1, end)
    while at < stop:
        lists[_STARTS + count + 1] = at
        count += 1 - has_pair(pairs, load32(text, 2 * at - 2))
        at += 1
    lists[_STARTS + count + 1] = end
    return count + (end <= window + WINDOW)


@helper
def _look_up(slots: NDArray[np.int64], lists: Any, text: bytes, count: int) -> int:
    """Take each chunk's ids from its first slot. Lists the others, and returns their number."""
    chunk = 0
    while chunk < count:
        home = cache.home_of(cache.key_of(text, lists[_STARTS + chunk], lists[_STARTS + chunk + 1]))
        prefetch(slots, 8 * home)
        lists[_RESULTS + chunk] = home
        chunk += 1
    chunk = misses = 0
    while chunk < count:
        start, end = lists[_STARTS + chunk], lists[_STARTS + chunk + 1]
        packed = cache.packed_at(
            pointer(slots), lists[_RESULTS + chunk], cache.key_of(text, start, end)
        )
        packed = select(end - start <= cache.SLOT_UNITS, packed, cache.MISSING)
        lists[_RESULTS + chunk], lists[_MISSES + misses] = packed, chunk
        misses += packed == cache.MISSING
        chunk += 1
    return misses


@helper
def _list_runs(
    pieces: PieceTable, slots: Any, runs: Runs, lists: Any, spilled: Any, text: bytes, misses: int
) -> tuple[int, int, int]:
    """Look further for the missed chunks, and make a run of each that is still not found.

    Returns the number of those, their places, and how much of `spilled` is used.
    """
    symbols, active = pointer(runs.symbols), pointer(runs.active)
    miss = count = used = 0
    places = 1
    while miss < misses:
        chunk, miss = lists[_MISSES + miss], miss + 1
        start, end = lists[_STARTS + chunk], lists[_STARTS + chunk + 1]
        result, more = cache.look_further(slots, text, start, end)
        if result != cache.MISSING:
            if more != cache.MISSING:
                first, used = used, cache.unpack(more, spilled, cache.unpack(result, spilled, used))
                result = -(first << 32 | used - first)
        elif is_first_half(load16(text, 2 * end - 2)):
            # The character's other half is in no cache either, and takes this chunk along.
            result, lists[_STARTS + chunk + 1] = _NO_IDS, start
        elif end - start > STRETCH:
            result = _TOO_LONG
        else:
            first, places = places, read_symbols(pieces, text, start, end, symbols, places)
            active[2 * count], lists[_MISSES + count] = first << 32 | places - first, chunk
            symbols[places], places, count = NO_SYMBOL, places + 1, count + 1
        lists[_RESULTS + chunk] = result
    return count, places, used


@helper
def _keep_merged(
    slots: Any,
    runs: Runs,
    lists: Any,
    spilled: Any,
    used: int,
    text: bytes,
    count: int,
    pieces: int,
    byte_ids: Any,
) -> None:
    """Make the merged runs their chunks' results, and cache them."""
    symbols, links = pointer(runs.symbols), pointer(runs.links)
    miss = place = 0
    while miss < count:
        chunk, first, place = lists[_MISSES + miss], used, place + 1
        while symbols[place] != NO_SYMBOL:
            used = append_symbol(symbols[place], pieces, byte_ids, spilled, used)
            place = links[2 * place + 1]
        start, end, size = lists[_STARTS + chunk], lists[_STARTS + chunk + 1], used - first
        cache.remember(slots, text, start, end, spilled, first, size)
        packed, far = cache.pack(spilled, first, size), -(first << 32 | size)
        lists[_RESULTS + chunk] = select(size <= cache.SLOT_IDS, packed, far)
        miss += 1


@in_place_kernel
def merge_phrases(
    tables: Tables, phrases: Phrases, work: Workspace, offsets: NDArray[np.int64]
) -> int:
    """Go on merging the texts of `work.ids` in place, across words; return how many ids are left.

    SentencePiece too makes every earlier merge before the first of these, so the ids are its own.
    """
    ids, run, edges = pointer(work.ids), pointer(work.long_run), pointer(phrases.edges)
    size = at = count = 0
    for number in range(1, len(offsets)):
        end = offsets[number]
        while at < end:
            run[count], count, at = ids[at], count + 1, at + 1
            if at < end and edges[ids[at - 1]]:  # a run of bytes could outgrow `run`
                pair = edges[ids[at]] & 0xFFFF0000 | edges[ids[at - 1]] & 0xFFFF
                if has_pair(pointer(phrases.pairs), pair):
                    continue
            first, last = 0, 1
            if count > 1:
                first, last = (
                    count,
                    merge_long_run(tables.merges, work.runs, run, count, NEVER),
                )
            for place in range(first, last):
                ids[size + place - first] = run[place]
            size, count = size + last - first, 0
        offsets[number] = size
    return size
