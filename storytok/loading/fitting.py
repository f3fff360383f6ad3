"""Making a remote shard's stories take exactly the number of rows that was settled for it.

That number is an estimate with room to spare, so as a rule a few rows are divided. Where it is too
small, stories are cut between words; where even that is not enough, anywhere, and with no brief.
"""

import numpy as np
from numpy.typing import NDArray

from storytok.loading.bins import pack
from storytok.loading.boundaries import CHARACTER, SENTENCE, WORD, find_starts
from storytok.loading.cuts import controls_in_force
from storytok.loading.gaps import Packed
from storytok.loading.parts import PART, Cutter

SHORTEST_ROW = 32
_REACH = 16  # tokens searched for a word's start


def rows_always_enough(tokens: int, kinds: int, seq_len: int) -> int:
    """A row spends at most CONT and a control of each kind, and a place too small for a story."""
    return -(-tokens // (seq_len - 2 - kinds))


def in_rows(cutter: Cutter, packed: Packed, row_count: int) -> Packed:
    """Return the stories in `row_count` rows, or in fewer if they are too few to fill each."""
    if packed.row_count > row_count:
        packed = _whole(cutter) or packed
    if packed.row_count > row_count:
        packed = _end_to_end(cutter, at_words=True) or packed
    if packed.row_count > row_count:
        cutter.stories["restated_length"] = cutter.stories["cast"] = 0
        packed = _end_to_end(cutter, at_words=False) or packed
    assert packed.row_count <= row_count
    return _divided(cutter, packed, row_count)


def _whole(cutter: Cutter) -> Packed | None:
    """Pack the stories by their stored lengths, as the estimate did, if none is too long."""
    lengths = cutter.stories["end"] - cutter.starts
    if lengths.max() > cutter.seq_len:
        return None
    return Packed(cutter.cut(cutter.seq_len), pack(lengths, cutter.seq_len))


def _divided(cutter: Cutter, packed: Packed, row_count: int) -> Packed:
    parts, rows = packed.parts.copy(), packed.rows.copy()
    while (missing := row_count - int(rows.max()) - 1) > 0:
        sharing = np.ones(len(rows), bool)
        sharing[np.unique(rows, return_index=True)[1]] = False
        if sharing.any():
            moved = np.flatnonzero(sharing)
            moved = moved[(-parts["size"][moved]).argsort(kind="stable")[:missing]]
            rows[moved] = rows.max() + 1 + np.arange(len(moved))
            continue
        halves, kinds = [], _kinds_in(cutter)
        for place in (-parts["size"]).argsort(kind="stable")[:missing].tolist():
            story, start, end, _ = parts[place].tolist()
            cut = _cut(cutter, story, (3 * start + end) // 4 + 1, (start + end) // 2, SENTENCE)
            size = _opening(cutter, story, cut, kinds) + end - cut
            if cut > start and size <= cutter.seq_len:
                halves.append((story, cut, end, size))
                parts["end"][place] = cut
                parts["size"][place] -= end - cut
        if not halves:
            break
        parts = np.concatenate([parts, np.array(halves, PART)])
        rows = np.append(rows, rows.max() + 1 + np.arange(len(halves)))
    order = parts["start"].argsort()
    return Packed(parts[order], rows[order])


def _end_to_end(cutter: Cutter, *, at_words: bool) -> Packed | None:
    stories, kinds = cutter.stories, _kinds_in(cutter)
    parts: list[tuple[int, int, int, int]] = []
    rows, row, room = [], 0, cutter.seq_len
    for story, (start, end, opening) in enumerate(stories[["text", "end", "head"]].tolist()):
        if opening >= room and not at_words:
            opening = stories["head"][story] = 1
            stories["brief"][story] = stories["brief_length"][story] = 0
        while start < end:
            cut = min(end, start + room - opening)
            if at_words and start < cut < end:
                found = _cut(cutter, story, max(start + 1, cut - _REACH), cut, WORD)
                cut = cut if found < 0 and room == cutter.seq_len else found
            if cut > start:
                parts.append((story, start, cut, opening + cut - start))
                rows.append(row)
                room -= opening + cut - start
                start, opening = cut, _opening(cutter, story, cut, kinds) if cut < end else 0
            elif room == cutter.seq_len:  # its opening fills a row
                return None
            if start < end or room < 2:
                row, room = row + 1, cutter.seq_len
    return Packed(np.array(parts, PART), np.array(rows))


def _kinds_in(cutter: Cutter) -> NDArray[np.int64]:
    """How many kinds of control each story has: no cut restates more."""
    tokens, stories = cutter.stretch.tokens, cutter.stories
    in_force = controls_in_force(tokens, stories["text"], stories["end"], cutter.corpus.kind_of)
    counts: NDArray[np.int64] = (in_force >= 0).sum(axis=1)
    return counts


def _opening(cutter: Cutter, story: int, cut: int, kinds: NDArray[np.int64]) -> int:
    return int(1 + kinds[story] + cutter.brief_lengths(np.array([story]), np.array([cut]))[0])


def _cut(cutter: Cutter, story: int, lowest: int, highest: int, level: int) -> int:
    """Return the last start of `level` in a range, or else of the next best thing, or -1."""
    text, end = cutter.stories[["text", "end"]][story].tolist()
    found = find_starts(
        cutter.stretch.tokens, text - 1, lowest, highest, end, cutter.corpus.alphabet
    )
    best = min(level, found.max(initial=0))
    return lowest + int(np.flatnonzero(found >= best)[-1]) if best >= CHARACTER else -1
