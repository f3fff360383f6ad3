"""Choosing cuts so that rows come out full.

Each step is taken only while the padding would be over 3% with the default dropouts:

1. Long stories are cut at the last sentence end that fits, and all parts are packed.
   If hiding their restated casts leaves much room, it is settled now which parts do so.
2. A part that ends well short of its row ends near the middle instead, and shares a row.
3. Some parts are taken out, the rest is packed again, and they are poured into the gaps. First
   come parts of long stories, cut at sentence ends. Then come whole stories longer than half a
   row, and last other whole chapters, both cut at paragraph ends. The emptiest rows give theirs.
"""

import math
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from storytok.loading.bins import pack
from storytok.loading.boundaries import LINE, PARAGRAPH, SENTENCE, find_starts
from storytok.loading.cuts import controls_in_force
from storytok.loading.parts import CHAPTER_TOKENS, PART, Cutter, Parts
from storytok.loading.plan import Numbers

_MOST_PADDING, _AIM = 0.029, 0.026
_LEAST_GAPS = 0.002  # no cut is made for less, however much the dropouts leave
# By the default dropouts. Thinned lists add to a brief's 0.25, and the opening controls to 0.1.
_HIDDEN_OF_BRIEFS, _SETTLED_OF_CASTS, _HIDDEN_OF_CONTROLS = 0.3, 0.25, 0.13
_MOST_FOR_CASTS = 0.008  # of the rows
_SHORT_ROW = 256  # below this, a sentence is more than the padding that is aimed at
_SAMPLE_TOKENS = 100_000
_ROUNDS = 4
_SHORTEST_PIECE = 16  # tokens of text
_LONG_PARAGRAPH = 300  # tokens; blank lines that are further apart part scenes, not paragraphs


class Packed(NamedTuple):
    parts: Parts
    rows: Numbers  # of each part

    @property
    def row_count(self) -> int:
        return int(self.rows.max(initial=-1)) + 1


def full_rows(cutter: Cutter, cast_threshold: int, row_count: int | None) -> Packed:
    """Return the stories' parts in stored order, and their rows.

    With a `row_count`, the aim is to need no more rows than that, whatever the padding.
    """
    return _Packer(cutter, row_count).run(cast_threshold)


class _Packer:
    def __init__(self, cutter: Cutter, row_count: int | None) -> None:
        self.row_count = row_count
        self.cutter, self.stories, self.seq_len = cutter, cutter.stories, cutter.seq_len
        self.small_gap = max(12, self.seq_len // 40)
        tokens = cutter.stretch.tokens
        sample = tokens[:: 1 + len(tokens) // _SAMPLE_TOKENS]
        self.hidden_of_text = _HIDDEN_OF_CONTROLS * (cutter.corpus.kind_of[sample] > 0).mean()
        self._pieces: dict[tuple[int, int], tuple[list[int], list[int]]] = {}

    def run(self, cast_threshold: int) -> Packed:
        best = self._packed(self.cutter.cut(self.seq_len))
        if self.seq_len >= _SHORT_ROW and len(best.parts) > len(self.stories):
            best = self._recut(best, cast_threshold)
        parts, poured = best.parts, list[int]()
        row_sizes = np.bincount(best.rows, parts["size"])[best.rows]
        rows_freed = parts["size"] / row_sizes
        for candidates in self._candidates(parts, row_sizes):
            if self._rows_over(best, _MOST_PADDING) <= 0:
                break
            waiting = self._fitting_first(parts, candidates, self.seq_len - row_sizes)
            wanted, freed, taken = 0.0, 0.0, poured.copy()
            for _ in range(_ROUNDS if self.seq_len >= _SHORT_ROW else 1):
                over, count = self._rows_over(best, _AIM), len(taken)
                wanted += max(math.ceil(over), wanted / 8)
                for part in waiting if over > 0 else ():
                    taken.append(part)
                    if (freed := freed + rows_freed[part]) >= wanted - 1e-6:
                        break
                if len(taken) == count:
                    break
                tried = self._poured(parts, np.array(taken))
                if tried.row_count < best.row_count:
                    best, poured = tried, taken.copy()
        return best

    def _recut(self, best: Packed, cast_threshold: int) -> Packed:
        if self._rows_over(best, _MOST_PADDING) <= 0:
            return best
        room = _HIDDEN_OF_BRIEFS * self._restated_casts(best.parts) / best.parts["size"].sum()
        if cast_threshold and (room > _MOST_FOR_CASTS or self.row_count):
            self.cutter.cast_threshold = cast_threshold
            best = self._packed(self.cutter.cut(self.seq_len))
            if self._rows_over(best, _MOST_PADDING) <= 0:
                return best
        paired = self._packed(self.cutter.cut(self.small_gap))
        less_padding = self._rows_over(paired, _AIM) < self._rows_over(best, _AIM)
        return paired if less_padding and paired.row_count <= 1.03 * best.row_count else best

    def _packed(self, parts: Parts) -> Packed:
        return Packed(parts, pack(parts["size"], self.seq_len))

    def _rows_over(self, packed: Packed, padding: float) -> float:
        """How many rows too many there are for this share of padding; 0 if none can be saved."""
        if self.row_count:
            return packed.row_count - self.row_count
        parts = packed.parts
        filled = int(parts["size"].sum())
        if packed.row_count == -(-filled // self.seq_len):
            return 0
        stories, later_parts = self.stories, np.bincount(parts["story"]) - 1
        briefs = stories["brief_length"].sum() + stories["restated_length"] @ later_parts
        hidden = _HIDDEN_OF_BRIEFS * briefs
        if self.cutter.cast_threshold:
            hidden -= _SETTLED_OF_CASTS * self._restated_casts(parts)
        gaps = max(_LEAST_GAPS, padding - self.hidden_of_text - hidden / filled)
        return float(packed.row_count - filled / (1 - gaps) / self.seq_len)

    def _restated_casts(self, parts: Parts) -> int:
        return int(self.stories["cast"] @ (np.bincount(parts["story"]) - 1))

    def _candidates(self, parts: Parts, row_sizes: Numbers) -> list[Numbers]:
        """Return the three ranks of parts to pour, each with those of the emptiest rows first."""
        sizes, is_whole = parts["size"], np.bincount(parts["story"])[parts["story"]] == 1
        is_long, leaves_gap = 2 * sizes > self.seq_len, sizes < self.seq_len - self.small_gap
        worth_filling = self.small_gap if self.seq_len >= _SHORT_ROW else 3 * _SHORTEST_PIECE
        ranks = (
            ~is_whole & (row_sizes < self.seq_len - worth_filling),
            is_whole & is_long & leaves_gap,
            is_whole & ~is_long & (sizes > CHAPTER_TOKENS),
        )
        order = row_sizes.argsort(kind="stable")
        return [order[rank[order]] for rank in ranks]

    def _fitting_first(self, parts: Parts, candidates: Numbers, gaps: Numbers) -> Iterator[int]:
        """A part with a paragraph too long for the usual gap would only open another row."""
        usual_gap, later = np.median(gaps[candidates]) if len(candidates) else 0, []
        for part in candidates.tolist():
            story, start, end, _ = parts[part].tolist()
            if np.diff([start, *self._cuts(story, start, end)[0], end]).max() <= usual_gap:
                yield part
            else:
                later.append(part)
        yield from later

    def _poured(self, parts: Parts, taken: Numbers) -> Packed:
        kept = self._packed(np.delete(parts, taken))
        sizes = np.bincount(kept.rows, kept.parts["size"]).astype(np.int64)
        gaps = _Gaps(self.seq_len - sizes, self.seq_len)
        pieces = [piece for part in parts[taken].tolist() for piece in self._pour(gaps, *part)]
        parts = np.concatenate([kept.parts, np.array([piece[:4] for piece in pieces], PART)])
        order = parts["start"].argsort()
        poured = Packed(parts[order], np.append(kept.rows, [piece[4] for piece in pieces])[order])
        return min(poured, self._packed(poured.parts), key=lambda packed: packed.row_count)

    def _pour(
        self, gaps: "_Gaps", story: int, start: int, end: int, size: int
    ) -> list[tuple[int, ...]]:
        """Return a part's pieces, as parts with their rows after them."""
        cuts, openings = self._cuts(story, start, end)
        opening, pieces = size - (end - start), []
        while opening + end - start > gaps.largest:
            origin = start - opening
            first = bisect_left(cuts, start + max(_SHORTEST_PIECE, opening))
            last = bisect_right(cuts, origin + gaps.largest) - 1
            chosen = self._best_cut(gaps, cuts, origin, first, last)
            if chosen < 0 or openings[chosen] + end - cuts[chosen] > self.seq_len:
                break
            size = cuts[chosen] - origin
            pieces.append((story, start, cuts[chosen], size, gaps.take(size)))
            start, opening = cuts[chosen], openings[chosen]
        size = opening + end - start
        return [*pieces, (story, start, end, size, gaps.take(size))]

    def _best_cut(self, gaps: "_Gaps", cuts: list[int], origin: int, first: int, last: int) -> int:
        """Return the longest piece that all but fills a gap, or else the one that comes nearest."""
        best, least = -1, self.seq_len
        for cut in range(last, first - 1, -1):
            waste = gaps.waste(cuts[cut] - origin)
            if 2 * waste <= self.small_gap:
                return cut
            if waste < least:
                best, least = cut, waste
        # Half a gap is worth more than a scrap: the more sizes there are, the more pieces fit.
        return (first + last) // 2 if least > self.small_gap and last - first > 1 else best

    def _cuts(self, story: int, start: int, end: int) -> tuple[list[int], list[int]]:
        """Return where a part may be cut, and the size of the opening after each cut."""
        if (start, end) in self._pieces:
            return self._pieces[start, end]
        cutter, corpus, entry = self.cutter, self.cutter.corpus, self.stories[story]
        tokens, text, story_end = cutter.stretch.tokens, int(entry["text"]), int(entry["end"])
        found = find_starts(tokens, text - 1, start, end - 1, story_end, corpus.alphabet)
        found = found[:-_SHORTEST_PIECE]
        level = SENTENCE
        if (start, end) == (text, story_end):
            if np.count_nonzero(found == PARAGRAPH) * _LONG_PARAGRAPH >= len(found):
                level = PARAGRAPH
            elif end - start <= CHAPTER_TOKENS or (found[1:] >= LINE).any():
                level = LINE
        cuts = start + np.flatnonzero(found >= level)
        shown_from = np.maximum(text, cuts - cutter.context)
        in_force = controls_in_force(tokens, np.full(len(cuts), text), shown_from, corpus.kind_of)
        briefs = cutter.brief_lengths(np.full(len(cuts), story), cuts)
        openings = 1 + briefs + (in_force >= 0).sum(axis=1) + cuts - shown_from
        self._pieces[start, end] = cuts.tolist(), openings.tolist()
        return self._pieces[start, end]


class _Gaps:
    """The room that rows have left."""

    def __init__(self, gaps: Numbers, seq_len: int) -> None:
        self._seq_len, self._row_count = seq_len, len(gaps)
        rows = gaps.argsort(kind="stable")[np.count_nonzero(gaps == 0) :]
        sizes, firsts = np.unique(gaps[rows], return_index=True)
        self._sizes: list[int] = sizes.tolist()
        by_size = (these.tolist() for these in np.split(rows, firsts[1:]))
        self._rows: dict[int, list[int]] = dict(zip(self._sizes, by_size, strict=False))

    @property
    def largest(self) -> int:
        return self._sizes[-1] if self._sizes else 0

    def waste(self, size: int) -> int:
        """What the smallest gap that holds `size` would have left."""
        return self._sizes[bisect_left(self._sizes, size)] - size

    def take(self, size: int) -> int:
        """Put so many tokens in the smallest gap that holds them, or a new row; return the row."""
        if size > self.largest:
            row, gap = self._row_count, self._seq_len
            self._row_count += 1
        else:
            gap = size + self.waste(size)
            row = self._rows[gap].pop()
            if not self._rows[gap]:
                del self._rows[gap], self._sizes[bisect_left(self._sizes, gap)]
        if gap > size:
            if gap - size not in self._rows:
                insort(self._sizes, gap - size)
            self._rows.setdefault(gap - size, []).append(row)
        return row
