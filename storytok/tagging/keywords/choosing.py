"""Chooses the words that a text uses most, for how telling they are."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from storytok.jit import helper, in_place_kernel
from storytok.tagging.keywords.lexicon import (
    ABSENT,
    BYTE,
    CLASS_SHIFT,
    FOLDED,
    SPOILER,
    UNSPACED,
    Lexicon,
    letter_at,
    look_up,
)
from storytok.tagging.keywords.words import LONGEST, STEP, WORD, Steps, Words, find_words
from storytok.text.sentences import Codes, Indexes

UNLISTED_WEIGHT = 40  # of a word in no table, which may as well be a slip or a rare ending
_MANY_WORDS = 400  # among more, a word that is used once is not worth looking up
_FULL_LETTERS = 6  # an unlisted word that is shorter weighs less
_ENDING_LETTERS = 3  # two words that differ only in so many last letters are forms of one
_SHORTEST_STEM = 3
_HAN = 0x3000  # from here on a letter is a syllable, and names are parts of words
_COMMA, _NEWLINE = map(ord, ",\n")

Scores = NDArray[np.float32]


def choose_keywords(
    texts: Sequence[str], names: Sequence[str], counts: Sequence[int], lexicon: Lexicon
) -> list[list[str]]:
    """Return up to `counts[t]` words of each text, best first, and none that is in `names[t]`."""
    spans = [span for pair in zip(texts, names, strict=True) for span in pair]
    codes = np.frombuffer("\n".join([*spans, ""]).encode("utf-32-le", "surrogatepass"), np.uint32)
    starts = np.cumsum([0, *map(len, spans)]) + np.arange(len(spans) + 1)
    room = max(map(len, texts), default=0) + 1
    slots = np.empty(4 * room, np.int32)
    scratch = np.empty(room, STEP), np.empty(room, WORD), slots, np.empty(room, np.float32)
    chosen = np.empty(sum(counts) * (LONGEST + 1) + len(texts), np.uint32)
    size = _choose_all(codes, starts, np.array(counts, np.int64), lexicon, *scratch, chosen)
    lines = chosen[:size].tobytes().decode("utf-32-le").split("\n")
    return [line.split(",")[:-1] for line in lines[:-1]]


@in_place_kernel
def _choose_all(
    codes: Codes,
    starts: Indexes,
    counts: Indexes,
    lexicon: Lexicon,
    steps: Steps,
    words: Words,
    slots: NDArray[np.int32],
    scores: Scores,
    chosen: Codes,
) -> int:
    """Write a line for each text, with a comma after each word. Returns the length of all."""
    size = 0
    for text in range(len(counts)):
        start, names_start, names_end = starts[2 * text], starts[2 * text + 1], starts[2 * text + 2]
        found = find_words(codes, start, names_start - 1, lexicon, steps, words)
        distinct = _score(words, found, lexicon, slots, scores)
        line_start, missing = size, counts[text]
        while missing and distinct:
            best = 0
            for word in range(distinct):
                best = word if scores[word] > scores[best] else best
            if scores[best] <= 0:
                break
            scores[best] = 0
            first, length = words[best].start, words[best].length
            if _is_among(codes, first, length, codes, names_start, names_end, lexicon):
                continue
            if _is_among(codes, first, length, chosen, line_start, size, lexicon):
                continue
            for at in range(length):
                chosen[size + at] = codes[first + at]
            chosen[size + length] = _COMMA
            size, missing = size + length + 1, missing - 1
        chosen[size] = _NEWLINE
        size += 1
    return size


@helper
def _score(
    words: Words, found: int, lexicon: Lexicon, slots: NDArray[np.int32], scores: Scores
) -> int:
    """Move each word's first use to the front of `words`, and score it. Returns how many."""
    mask = 1
    while mask < 2 * found:
        mask = 2 * mask + 1
    for slot in range(mask + 1):
        slots[slot] = ABSENT
    distinct = 0
    for word in range(found):
        key = words[word].key
        slot = key & mask
        while slots[slot] != ABSENT and words[slots[slot]].key != key:
            slot = (slot + 1) & mask
        if slots[slot] == ABSENT:
            slots[slot], words[distinct], scores[distinct] = distinct, words[word], 0
            distinct += 1
        scores[slots[slot]] += 1
    for word in range(distinct):
        if scores[word] == 1 and found > _MANY_WORDS:
            continue
        key = np.uint64(words[word].key)
        entry = look_up(lexicon.own, key)
        if entry == ABSENT:
            entry = look_up(lexicon.general, key)
        weight = entry & BYTE
        if entry == ABSENT:
            letters = words[word].length + _FULL_LETTERS // 2 * (lexicon.shortest < _SHORTEST_STEM)
            weight = UNLISTED_WEIGHT * min(letters, _FULL_LETTERS) // _FULL_LETTERS
        root = math.sqrt(scores[word])
        scores[word] = weight * root * math.sqrt(root)  # each further use counts a little less
    return distinct


@helper
def _is_among(
    codes: Codes, first: int, length: int, others: Codes, start: int, end: int, lexicon: Lexicon
) -> bool:
    """Whether a word, or another form of it, is in `others[start:end]`, which ends in a break."""
    letters, after_break = lexicon.letters, True
    unspaced = codes[first] >= _HAN or letter_at(codes, letters, first) >> CLASS_SHIFT == UNSPACED
    for at in range(start, end):
        same = 0
        while same < length and at + same < end:
            mine = letter_at(codes, letters, first + same)
            if (mine ^ letter_at(others, letters, at + same)) & FOLDED:
                break
            same += 1
        if unspaced and same >= min(length, lexicon.shortest):
            return True
        if after_break and same >= _SHORTEST_STEM:
            other = same
            while letter_at(others, letters, at + other) >> CLASS_SHIFT <= SPOILER:
                other += 1
            is_stem = same > _SHORTEST_STEM or same == min(length, other)
            if is_stem and max(length, other) - same <= _ENDING_LETTERS:
                return True
        after_break = letter_at(others, letters, at) >> CLASS_SHIFT > SPOILER
    return False
