"""Finds the words of a text that could be keywords: whole ones, and not names."""

import numpy as np
from numpy.typing import NDArray

from storytok.jit import helper, hot_helper
from storytok.tagging.keywords.lexicon import (
    ABSENT,
    AFTER_NOUN,
    BYTE,
    CAPITAL,
    CLASS_SHIFT,
    COST_SHIFT,
    JOINER,
    LETTER,
    SPOILER,
    UNSPACED,
    Lexicon,
    hashed,
    key_of,
    letter_at,
    look_up,
)
from storytok.text.sentences import Codes

LONGEST = 20  # letters; in a script without spaces, more would be a clause
WORD = np.dtype([("key", np.uint32), ("start", np.int32), ("length", np.int32)])
# The cheapest way from a place to the end of its run of unspaced letters, and its first word.
STEP = np.dtype([("key", np.uint32), ("entry", np.int32), ("length", np.int32), ("cost", np.int32)])

_UNKNOWN_COST = BYTE  # of a letter that begins no word
_STRAY_COST = 90  # a letter that is so seldom a word alone is more likely part of a name
_SPACE = ord(" ")

Words = NDArray[np.void]
Steps = NDArray[np.void]


@helper
def find_words(
    codes: Codes, start: int, end: int, lexicon: Lexicon, steps: Steps, words: Words
) -> int:
    """Write the words of `codes[start:end]`, and return how many. `codes[end]` must be a break.

    `steps` is scratch space. It and `words` need a row for each letter, and one more.
    """
    letters, at, count = lexicon.letters, start, 0
    while at < end:
        letter = letter_at(codes, letters, at)
        first_class, first = letter >> CLASS_SHIFT, at
        if first_class == UNSPACED:
            while letter_at(codes, letters, at) >> CLASS_SHIFT == UNSPACED:
                at += 1
            count = _divide(codes, first, at, lexicon, steps, words, count)
            continue
        at += 1
        if first_class > SPOILER:
            continue
        state, clean = hashed(np.uint64(0), letter), True
        while True:
            letter = letter_at(codes, letters, at)
            if letter >> CLASS_SHIFT != LETTER:
                if letter >> CLASS_SHIFT > JOINER:
                    break
                clean = False
            state = hashed(state, letter)
            at += 1
        if lexicon.spaces_part_syllables and codes[at] == _SPACE:
            at, state = _with_next_syllable(codes, lexicon, at, state)
        if lexicon.nouns_have_capitals:
            clean &= first_class == CAPITAL and _follows_a_word(codes, lexicon, start, first)
        else:
            clean &= first_class == LETTER
        words[count].key, words[count].start, words[count].length = key_of(state), first, at - first
        long_enough = (at - first >= lexicon.shortest) | (letter >> CLASS_SHIFT == AFTER_NOUN)
        count += clean & long_enough & (at - first <= LONGEST)
    return count


@helper
def _with_next_syllable(
    codes: Codes, lexicon: Lexicon, space: int, state: np.uint64
) -> tuple[int, np.uint64]:
    """Return the end and hash of the word, with the syllable after the space if that is in it."""
    at, longer = space + 1, hashed(state, _SPACE)
    while letter_at(codes, lexicon.letters, at) >> CLASS_SHIFT <= SPOILER:
        longer = hashed(longer, letter_at(codes, lexicon.letters, at))
        at += 1
    if look_up(lexicon.own, key_of(longer)) == ABSENT:
        return space, state
    return at, longer


@hot_helper
def _follows_a_word(codes: Codes, lexicon: Lexicon, start: int, at: int) -> bool:
    if at < start + 2 or codes[at - 1] != _SPACE:
        return False
    return letter_at(codes, lexicon.letters, at - 2) >> CLASS_SHIFT == LETTER


@helper
def _divide(
    codes: Codes, start: int, end: int, lexicon: Lexicon, steps: Steps, words: Words, count: int
) -> int:
    """Write the likeliest division of a run of unspaced letters, and return the new count."""
    size = end - start
    steps[size].cost = steps[size].entry = steps[size].length = 0
    for at in range(size - 1, -1, -1):
        step = steps[at]
        step.entry, step.length, step.cost = ABSENT, 1, steps[at + 1].cost + _UNKNOWN_COST
        state = np.uint64(0)
        for after in range(at + 1, size + 1):
            state = hashed(state, letter_at(codes, lexicon.letters, start + after - 1))
            entry = look_up(lexicon.own, key_of(state))
            if entry == ABSENT:
                break
            cost = entry >> COST_SHIFT
            if cost and cost + steps[after].cost <= step.cost:
                step.key, step.entry, step.length = key_of(state), entry, after - at
                step.cost = cost + steps[after].cost
    at, after_stray = 0, False
    while at < size:
        step = steps[at]
        # Beside a letter that the dictionary cannot place, a word may be part of a longer one.
        beside_stray = after_stray or _is_stray(steps, at + step.length)
        if step.length >= lexicon.shortest and not beside_stray:
            words[count].key, words[count].start = step.key, start + at
            words[count].length = step.length
            count += 1
        at, after_stray = at + step.length, _is_stray(steps, at)
    return count


@hot_helper
def _is_stray(steps: Steps, at: int) -> bool:
    entry = steps[at].entry
    return bool(steps[at].length == 1 and (entry == ABSENT or entry >> COST_SHIFT > _STRAY_COST))
