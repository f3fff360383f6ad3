"""Cutting a sample into words, and counting them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from storytok.jit import kernel
from storytok.tokenizer.blocks import on_all_cores
from storytok.tokenizer.bpe.merge_table import MIX
from storytok.tokenizer.training.boundaries import Role, as_table, joins_in_word, role_of
from storytok.tokenizer.training.sample import LanguageSample

CUT = "\0"  # marks a place in a passage that no piece may span
LONGEST_WORD = 256
CODE_POINTS = 0x110000
_BATCH_PASSAGES = 256
_MOST_CODES = 16_000_000  # bounds the memory of all later steps, even if no word is ever repeated
_UNLEARNED = int(Role.UNLEARNED)
_GOLDEN_RATIO = (1 + 5**0.5) / 2


class Words(NamedTuple):
    """Distinct words as code points, each ended by a NUL, and how much each counts."""

    codes: NDArray[np.uint32]
    counts: NDArray[np.int64]

    def texts(self) -> list[str]:
        return str(self.codes.data, "utf-32-le").split(CUT)[:-1]

    def lengths(self) -> NDArray[np.int64]:
        """Each word's, with its NUL."""
        return np.diff(np.flatnonzero(self.codes == 0), prepend=-1)

    def recut(self, codes: NDArray[np.uint32], lengths: ArrayLike) -> "Words":
        """Count again, after NULs were put into the words and gave them new `lengths`."""
        cuts_so_far = np.cumsum(codes == 0, dtype=np.int32)[np.cumsum(lengths, dtype=np.int64) - 1]
        parts = np.diff(cuts_so_far, prepend=0)
        return distinct(codes, np.repeat(self.counts.astype(np.float64), parts))

    def thinned(self, most: int) -> "Words":
        """Return about `most` code points of words, by dropping some of the rarest.

        A word counted c times stays with the chance c / floor and then counts as `floor`, which
        leaves every pair's expected count as it was.
        """
        lengths, floor = self.lengths(), 1.0
        while (lengths * np.minimum(self.counts / floor, 1)).sum() > most:
            floor *= 1.1
        if floor == 1:
            return self
        lots = np.arange(len(lengths)) * _GOLDEN_RATIO % 1  # evenly spread, and always the same
        kept = lots * floor < self.counts
        counts = np.maximum(self.counts, np.floor(floor + lots * 1000 % 1).astype(np.int64))
        return Words(self.codes[np.repeat(kept, lengths)], counts[kept])

    def character_counts(self) -> NDArray[np.float64]:
        counts = np.bincount(self.codes, np.repeat(self.counts, self.lengths()), CODE_POINTS)
        counts[0] = 0
        return counts.astype(np.float64)


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def count_words(sample: Sequence[LanguageSample]) -> Words:
    """Return the sample's words under the boundary rule."""
    return count_runs(sample, _split_words)


def count_runs(
    sample: Sequence[LanguageSample], split: Callable[[Sequence[str]], NDArray[np.uint32]]
) -> Words:
    """Count the NUL-ended runs that `split` makes of each language's texts, by its weight."""
    batches = [
        (texts[start : start + _BATCH_PASSAGES], weight)
        for _, texts, weight in sample
        for start in range(0, len(texts), _BATCH_PASSAGES)
    ]
    counted = on_all_cores(lambda batch: distinct(split(batch[0])), batches)
    codes = np.concatenate([runs.codes for runs in counted])
    weights = [runs.counts * weight for runs, (_, weight) in zip(counted, batches, strict=True)]
    del counted
    return distinct(codes, np.concatenate(weights)).thinned(_MOST_CODES)


def _split_words(texts: Sequence[str]) -> NDArray[np.uint32]:
    codes = code_points(CUT.join([*texts, CUT]))
    roles = np.zeros(CODE_POINTS, np.uint8)
    _mark_present(codes, roles)
    present = np.flatnonzero(roles.view(np.bool_))
    roles[present] = [role_of(chr(code)) for code in present.tolist()]
    words = np.empty(2 * len(codes), np.uint32)
    return words[: _split(codes, roles, as_table(joins_in_word), words)]


def distinct(codes: NDArray[np.uint32], weights: NDArray[np.float64] | None = None) -> Words:
    """Count NUL-ended runs, in the order of their first appearance. Empty runs are dropped."""
    ends = np.flatnonzero(codes == 0)
    slots = np.zeros(2 ** (2 * len(ends)).bit_length(), np.int32)
    kept, starts = np.empty(len(codes), np.uint32), np.zeros(len(ends) + 1, np.int64)
    counts = np.zeros(len(ends))
    weights = np.ones(len(ends)) if weights is None else weights
    found = _count(codes, ends, weights, slots, kept, starts, counts)
    return Words(kept[: starts[found]].copy(), np.rint(counts[:found]).astype(np.int64))


@kernel
def _mark_present(codes: NDArray[np.uint32], present: NDArray[np.uint8]) -> None:
    for at in range(len(codes)):
        present[codes[at]] = 1


@kernel
def _split(
    codes: NDArray[np.uint32],
    roles: NDArray[np.uint8],
    joins: NDArray[np.bool_],
    words: NDArray[np.uint32],
) -> int:
    size = length = 0
    for at in range(len(codes) - 2):
        left = roles[codes[at]]
        if left == _UNLEARNED:
            continue
        joined = joins[left, roles[codes[at + 1]], roles[codes[at + 2]]] & (length < LONGEST_WORD)
        words[size], words[size + 1] = codes[at], 0
        size += 2 - joined
        length = (length + 1) * joined
    return size


@kernel
def _count(
    codes: NDArray[np.uint32],
    ends: NDArray[np.int64],
    weights: NDArray[np.float64],
    slots: NDArray[np.int32],
    kept: NDArray[np.uint32],
    starts: NDArray[np.int64],
    counts: NDArray[np.float64],
) -> int:
    found = 0
    for run in range(len(ends)):
        start = ends[run - 1] + 1 if run else 0
        length = ends[run] + 1 - start
        if length == 1:
            continue
        key = 0
        for at in range(start, start + length):
            key = (key + codes[at]) * MIX
        slot = key >> 32 & len(slots) - 1
        while slots[slot]:
            own, step = starts[slots[slot] - 1], 0
            while step < length and kept[own + step] == codes[start + step]:
                step += 1
            if step == length:
                break
            slot = (slot + 1) & len(slots) - 1
        if not slots[slot]:
            for step in range(length):
                kept[starts[found] + step] = codes[start + step]
            starts[found + 1] = starts[found] + length
            found += 1
            slots[slot] = found
        counts[slots[slot] - 1] += weights[run]
    return found
