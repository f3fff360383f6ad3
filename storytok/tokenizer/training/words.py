"""Cutting a sample into words, and counting them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.jit import kernel
from storytok.tokenizer.training.boundaries import Role, role_of, word_joins
from storytok.tokenizer.training.sample import Passages

CUT = "\0"  # marks a place in a passage that no piece may span
LONGEST_WORD = 256
CODE_POINTS = 0x110000
_SPACE, _UNLEARNED = int(Role.SPACE), int(Role.UNLEARNED)
_MIX = 0x2545F4914F6CDD1D


class Words(NamedTuple):
    """Distinct words as code points, each ended by a NUL, and how much each counts."""

    codes: NDArray[np.uint32]
    counts: NDArray[np.int64]

    def texts(self) -> list[str]:
        return str(self.codes.data, "utf-32-le").split(CUT)[:-1]

    def character_counts(self) -> NDArray[np.float64]:
        lengths = np.diff(np.flatnonzero(self.codes == 0), prepend=-1)
        counts = np.bincount(self.codes, np.repeat(self.counts, lengths), CODE_POINTS)
        counts[0] = 0
        return counts.astype(np.float64)


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def count_words(sample: Sequence[Passages]) -> Words:
    """Return the sample's words under the boundary rule, each counted by its language's weight."""
    codes, counts = [], []
    for _, texts, weight in sample:
        words = distinct(split_words(code_points(CUT.join(texts) + CUT)))
        codes.append(words.codes)
        counts.append(words.counts * weight)
    return distinct(np.concatenate(codes), np.concatenate(counts))


def split_words(codes: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """Return a text that ends in NUL with a NUL after each word."""
    roles = np.zeros(CODE_POINTS, np.uint8)
    _mark_present(codes, roles)
    present = np.flatnonzero(roles)
    roles[present] = [role_of(chr(code)) for code in present.tolist()]
    words = np.empty(2 * len(codes), np.uint32)
    return words[: _split(codes, roles, word_joins(), words)]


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
    for at in range(len(codes) - 1):
        left, right = roles[codes[at]], roles[codes[at + 1]]
        if left == _UNLEARNED:
            continue
        joined = joins[left, right] and length < LONGEST_WORD - 1
        if left == _SPACE and right == _SPACE:
            joined = joined and roles[codes[at + 2]] == _SPACE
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
            key = (key + codes[at]) * _MIX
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
