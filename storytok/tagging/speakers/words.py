"""Cuts a batch of stories into words and punctuation, and looks each word up.

The batch is one array of code points with a newline before and after each story. In the array of
words an END stands before and after each story, so that a walk which stops at a BREAK never
leaves its story.
"""

import numpy as np

from storytok.jit import helper, hot_helper, in_place_kernel
from storytok.jit.machine import int64
from storytok.tagging.speakers.kinds import (
    ABBREVIATION,
    ALL_CAPITALS,
    BREAK,
    CAPITAL,
    COLON,
    DASH,
    END,
    JOINED,
    MARK,
    PREFIX,
    PRONOUN,
    STOP,
    WORD,
)
from storytok.tagging.speakers.language import JOINER, NEWLINE, SPACE, UNSPACED, Language
from storytok.tagging.speakers.table import SEED, Array, get, mix

WORD_RECORD = np.dtype([("start", "i4"), ("end", "i4"), ("kind", "i8"), ("key", "i8")])
_PADDING = 4  # ENDs after the last story, for rules that look ahead


def split_words(text: Array, starts: Array, language: Language) -> tuple[Array, Array]:
    """Return the words, and the index of the END before each story and after the last."""
    words = np.empty(len(text) + _PADDING, WORD_RECORD)
    ends = np.empty(len(starts), np.int64)
    unspaced = bool(language.habits & UNSPACED)
    _split(text, starts, language.letters, language.lexicon, unspaced, words, ends)
    return words[: ends[-1] + _PADDING], ends


@in_place_kernel
def _split(
    text: Array,
    starts: Array,
    letters: Array,
    lexicon: Array,
    unspaced: bool,
    words: Array,
    ends: Array,
) -> None:
    count = 0
    for story in range(len(starts) - 1):
        at, stop = starts[story], starts[story + 1] - 1
        ends[story] = count
        _set(words[count], at - 1, at, END | BREAK, 0)
        count += 1
        wrapped = _is_hard_wrapped(text, at, stop, letters)
        while at < stop:
            word, kind = words[count], int64(letters[text[at], 0])
            if kind & SPACE:
                start, newlines = at, 0
                while at < stop and letters[text[at], 0] & SPACE:
                    newlines += letters[text[at], 0] & NEWLINE != 0
                    at += 1
                if newlines and _ends_paragraph(newlines, wrapped, words[count - 1].kind):
                    _set(word, start, at, BREAK, 0)
                    count += 1
                continue
            if kind & WORD and unspaced:
                _read_unspaced(text, at, letters, lexicon, word)
            elif kind & WORD:
                _read_spaced(text, at, letters, lexicon, word)
            elif (
                kind & JOINER
                and not unspaced
                and letters[text[at - 1], 0] & letters[text[at + 1], 0] & WORD
            ):
                _read_spaced(text, at + 1, letters, lexicon, word)
                word.kind |= JOINED
            else:
                end = at + 1
                while kind & (STOP | DASH) and letters[text[end], 0] == kind:
                    end += 1
                _set(word, at, end, kind & ~JOINER, int64(text[at]))
            at = word.end
            count += 1
    ends[-1] = count
    for index in range(count, count + _PADDING):
        _set(words[index], starts[-1] - 1, starts[-1], END | BREAK, 0)


@hot_helper
def _set(word: Array, start: int, end: int, kind: int, key: int) -> None:
    word.start, word.end, word.kind, word.key = start, end, kind, key


@helper
def _is_hard_wrapped(text: Array, start: int, stop: int, letters: Array) -> int:
    """Return 0 if lines are paragraphs; if not, 2 where blank lines part paragraphs, else 1."""
    lines = unfinished = blank = 0
    for at in range(start + 2, stop - 1):
        if text[at] == ord("\n"):
            last = text[at - 2] if text[at - 1] == ord("\r") else text[at - 1]
            if last == ord("\n"):
                blank += 1
            elif not letters[text[at + 1], 0] & NEWLINE and text[at + 1] != ord("\r"):
                lines += 1
                unfinished += letters[last, 0] & WORD
    if 3 * unfinished <= lines:
        return 0
    return 2 if 40 * blank > lines else 1


@helper
def _ends_paragraph(newlines: int, wrapped: int, before: int) -> bool:
    if before & END:
        return False
    return newlines > 1 or wrapped == 0 or (wrapped == 1 and before & (STOP | MARK | COLON) != 0)


@hot_helper
def _read_spaced(text: Array, start: int, letters: Array, lexicon: Array, word: Array) -> None:
    end, key = start, SEED
    while letters[text[end], 0] & WORD:
        key = mix(key, int64(letters[text[end], 1]))
        end += 1
    kind = get(lexicon, key) | letters[text[start], 0]
    if end > start + 1 and letters[text[start], 0] & letters[text[end - 1], 0] & CAPITAL:
        kind |= ALL_CAPITALS
    is_initial = end == start + 1 and kind & CAPITAL and not kind & PRONOUN
    if text[end] == ord(".") and (kind & ABBREVIATION or is_initial):
        end += 1
    _set(word, start, end, kind, key)


@hot_helper
def _read_unspaced(text: Array, start: int, letters: Array, lexicon: Array, word: Array) -> None:
    """Read the longest listed word, or else one character."""
    key = mix(SEED, int64(letters[text[start], 1]))
    kind, end = get(lexicon, key), start + 1
    _set(word, start, end, kind, key)
    while kind & PREFIX and letters[text[end], 0] & WORD:
        key = mix(key, int64(letters[text[end], 1]))
        kind, end = get(lexicon, key), end + 1
        if kind & ~PREFIX:
            _set(word, start, end, kind, key)
    word.kind = word.kind & ~PREFIX | letters[text[start], 0]
