"""Merging symbols: the best pair first, the leftmost on a tie.

Each merge waits for the table look-ups of the one before. So many *runs* of symbols are merged
side by side, one merge in each at a time and without a branch, and their waits overlap.

The runs lie end to end in `symbols`, with NO_SYMBOL before and after each, as one linked list.
`pairs` has, for each place, the outcome of merging with what follows, and the place itself
between the rank and the id: the least of a run's pairs is its next merge.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from storytok.jit import helper, hot_helper
from storytok.jit.machine import pointer, select
from storytok.tokenizer.bpe.merge_table import (
    ID_BITS,
    ID_MASK,
    NO_MERGE,
    RANK_SHIFT,
    SYMBOL_BITS,
    MergeTable,
    outcome_of,
)

NO_SYMBOL = 2**SYMBOL_BITS - 1
STRETCH = 64  # symbols; a longer run is merged in parts
_PLACE_MASK = 2 ** (RANK_SHIFT - ID_BITS) - 1
_LANES = 16


class Runs(NamedTuple):
    symbols: NDArray[np.int64]
    links: NDArray[np.int32]  # two for a place: the places before and after it
    pairs: NDArray[np.int64]
    active: NDArray[np.int64]  # two for a run: `first place << 32 | length`, and its best pair


def new_runs(places: int) -> Runs:
    places += 2 * _LANES
    symbols, links = np.empty(places, np.int64), np.empty(2 * places, np.int32)
    symbols[0] = NO_SYMBOL
    return Runs(symbols, links, np.empty(places, np.int64), np.empty(places, np.int64))


@helper
def merge_runs(table: MergeTable, runs: Runs, count: int, places: int, rank_limit: int) -> None:
    """Make every merge below `rank_limit` in the first `count` of the active runs."""
    symbols, links = pointer(runs.symbols), pointer(runs.links)
    pairs, active = pointer(runs.pairs), pointer(runs.active)
    place = 0
    while place < places - 1:
        links[2 * place + 1], links[2 * place + 2] = place + 1, place
        pairs[place] = outcome_of(table, symbols[place], symbols[place + 1]) | place << ID_BITS
        place += 1
    while count:
        kept = number = 0
        while number < count:
            run = active[2 * number]
            first, length = run >> 32, run & 0xFFFFFFFF
            best = _least(pairs, first, length)
            while length > _LANES:
                first, length = first + _LANES, length - _LANES
                other = _least(pairs, first, length)
                best = select(other < best, other, best)
            active[2 * kept], active[2 * kept + 1] = run, best
            kept += best >> RANK_SHIFT < rank_limit
            number += 1
        count, number = kept, 0
        while number < count:
            best = active[2 * number + 1]
            place, merged = best >> ID_BITS & _PLACE_MASK, best & ID_MASK
            before, gone = links[2 * place], links[2 * place + 1]
            after = links[2 * gone + 1]
            symbols[place], links[2 * place + 1], links[2 * after] = merged, after, place
            pairs[before] = outcome_of(table, symbols[before], merged) | before << ID_BITS
            pairs[place] = outcome_of(table, merged, symbols[after]) | place << ID_BITS
            pairs[gone] = NO_MERGE
            number += 1


@helper
def merge_long_run(table: MergeTable, runs: Runs, given: Any, count: int, rank_limit: int) -> int:
    """Merge `count` symbols from `given[0]` on into `given[count:]`. Returns where those end.

    This goes a stretch at a time, in linear time. Each stretch starts again at the last piece kept
    from the one before. If that piece comes out the same, no merge could have crossed between the
    two; if not, all is done again in longer stretches.
    """
    symbols, links = pointer(runs.symbols), pointer(runs.links)
    stretch, start, size, seam = STRETCH, 0, count, NO_SYMBOL
    while True:
        length, place = min(stretch, count - start), 0
        while place < length:
            symbols[place + 1] = given[start + place]
            place += 1
        symbols[length + 1], pointer(runs.active)[0] = NO_SYMBOL, 1 << 32 | length
        merge_runs(table, runs, min(length, 1), length + 2, rank_limit)
        holds, last, place = start == 0 or symbols[1] == seam, start + length == count, 1
        while links[2 * place + 1] <= (length + 1 if last else length * 3 // 4):
            given[size], size, place = symbols[place], size + 1, links[2 * place + 1]
            if place > length:
                break
        if holds and last:
            return size
        start, seam = start + place - 1, symbols[place]
        if not holds or place <= length // 4:
            stretch, start, size = 8 * stretch, 0, count


@hot_helper
def append_symbol(symbol: int, pieces: int, byte_ids: Any, ids: Any, size: int) -> int:
    """Append a piece's id, or the ids of the UTF-8 bytes of a character that has no piece."""
    if symbol < pieces:
        ids[size] = symbol
        return size + 1
    code = symbol - pieces
    following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    lead = 0xFF80 >> following & 0xFF if following else 0
    ids[size] = byte_ids[lead | code >> 6 * following]
    while following:
        size, following = size + 1, following - 1
        ids[size] = byte_ids[0x80 | code >> 6 * following & 0x3F]
    return size + 1


def _least_of_vector(_: Any, words: Any, first: Any, length: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = ir.IntType(64)
        vector = ir.VectorType(word, _LANES)
        address = builder.bitcast(builder.gep(arguments[0], [arguments[1]]), vector.as_pointer())
        lengths = builder.insert_element(vector(None), arguments[2], word(0))
        zeros = ir.VectorType(ir.IntType(32), _LANES)(None)
        lengths = builder.shuffle_vector(lengths, lengths, zeros)
        inside = builder.icmp_signed("<", vector(list(range(_LANES))), lengths)
        values = builder.select(inside, builder.load(address, align=8), vector([NO_MERGE] * _LANES))
        name = f"llvm.vector.reduce.smin.v{_LANES}i64"
        least = builder.module.declare_intrinsic(name, fnty=ir.FunctionType(word, [vector]))
        return builder.call(least, [values])

    return types.int64(words, types.int64, types.int64), generate


# `min(words[first : first + min(length, _LANES)])` in vector instructions. It reads _LANES words.
_least = cast(Callable[[Any, int, int], int], intrinsic(_least_of_vector))
