"""Cuts a batch of stories into words and punctuation, and looks each word up.

The batch is one array of code points with a newline before and after each story. In the array of
words an END stands before and after each story, so that a walk which stops at a BREAK never
leaves its story.
"""

from storytok.jit import in_place_kernel
from storytok.jit.subroutines import hot_subroutine, subroutine
from storytok.tagging.speakers.arrays import Array, empty
from storytok.tagging.speakers.language import JOINER, NEWLINE, SPACE, UNSPACED, Language, Letter
from storytok.tagging.speakers.records import Word
from storytok.tagging.speakers.table import SEED, Table, get, mix
from storytok.tagging.speakers.words.codes import FULL_STOP, LINE_FEED, RETURN
from storytok.tagging.speakers.words.flags import (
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

_PADDING = 4  # ENDs after the last story, for rules that look ahead


def split_words(
    text: Array[int], starts: Array[int], language: Language
) -> tuple[Array[Word], Array[int]]:
    """Return the words, and the index of the END before each story and after the last."""
    words = empty(Word, len(text) + _PADDING)
    ends = empty(int, len(starts))
    unspaced = bool(language.traits & UNSPACED)
    _split(text, starts, language.letters, language.lexicon, unspaced, words, ends)
    return words[: ends[-1] + _PADDING], ends


@in_place_kernel
def _split(
    text: Array[int],
    starts: Array[int],
    letters: Array[Letter],
    lexicon: Table,
    unspaced: bool,
    words: Array[Word],
    ends: Array[int],
) -> None:
    count = 0
    for story in range(len(starts) - 1):
        at, stop = starts[story], starts[story + 1] - 1
        ends[story] = count
        _set(words[count], at - 1, at, END | BREAK, 0)
        count += 1
        wrapped = _is_hard_wrapped(text, at, stop, letters)
        while at < stop:
            word, flags = words[count], letters[text[at]].flags
            if flags & SPACE:
                start, newlines = at, 0
                while at < stop and letters[text[at]].flags & SPACE:
                    newlines += letters[text[at]].flags & NEWLINE != 0
                    at += 1
                if newlines and _ends_paragraph(newlines, wrapped, words[count - 1].flags):
                    _set(word, start, at, BREAK, 0)
                    count += 1
                continue
            if flags & WORD and unspaced:
                _read_unspaced(text, at, letters, lexicon, word)
            elif flags & WORD:
                _read_spaced(text, at, letters, lexicon, word)
            elif (
                flags & JOINER
                and not unspaced
                and letters[text[at - 1]].flags & letters[text[at + 1]].flags & WORD
            ):
                _read_spaced(text, at + 1, letters, lexicon, word)
                word.flags |= JOINED
            else:
                end = at + 1
                while flags & (STOP | DASH) and letters[text[end]].flags == flags:
                    end += 1
                _set(word, at, end, flags & ~JOINER, text[at])
            at = word.end
            count += 1
    ends[-1] = count
    for index in range(count, count + _PADDING):
        _set(words[index], starts[-1] - 1, starts[-1], END | BREAK, 0)


@hot_subroutine
def _set(word: Word, start: int, end: int, flags: int, key: int) -> None:
    word.start, word.end, word.flags, word.key = start, end, flags, key


@subroutine
def _is_hard_wrapped(text: Array[int], start: int, stop: int, letters: Array[Letter]) -> int:
    """Return 0 if lines are paragraphs; if not, 2 where blank lines part paragraphs, else 1."""
    lines = unfinished = blank = 0
    for at in range(start + 2, stop - 1):
        if text[at] == LINE_FEED:
            last = text[at - 2] if text[at - 1] == RETURN else text[at - 1]
            if last == LINE_FEED:
                blank += 1
            elif not letters[text[at + 1]].flags & NEWLINE and text[at + 1] != RETURN:
                lines += 1
                unfinished += letters[last].flags & WORD
    if 3 * unfinished <= lines:
        return 0
    return 2 if 40 * blank > lines else 1


@subroutine
def _ends_paragraph(newlines: int, wrapped: int, before: int) -> bool:
    if before & END:
        return False
    return newlines > 1 or wrapped == 0 or (wrapped == 1 and before & (STOP | MARK | COLON) != 0)


@hot_subroutine
def _read_spaced(
    text: Array[int], start: int, letters: Array[Letter], lexicon: Table, word: Word
) -> None:
    end, key = start, SEED
    while letters[text[end]].flags & WORD:
        key = mix(key, letters[text[end]].folded)
        end += 1
    flags = get(lexicon, key) | letters[text[start]].flags
    if end > start + 1 and letters[text[start]].flags & letters[text[end - 1]].flags & CAPITAL:
        flags |= ALL_CAPITALS
    is_initial = end == start + 1 and flags & CAPITAL and not flags & PRONOUN
    if text[end] == FULL_STOP and (flags & ABBREVIATION or is_initial):
        end += 1
    _set(word, start, end, flags, key)


@hot_subroutine
def _read_unspaced(
    text: Array[int], start: int, letters: Array[Letter], lexicon: Table, word: Word
) -> None:
    """Read the longest listed word, or else one character."""
    key = mix(SEED, letters[text[start]].folded)
    flags, end = get(lexicon, key), start + 1
    _set(word, start, end, flags, key)
    while flags & PREFIX and letters[text[end]].flags & WORD:
        key = mix(key, letters[text[end]].folded)
        flags, end = get(lexicon, key), end + 1
        if flags & ~PREFIX:
            _set(word, start, end, flags, key)
    word.flags = word.flags & ~PREFIX | letters[text[start]].flags
