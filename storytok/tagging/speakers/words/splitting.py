"""Cuts a block of chapters into words and punctuation, and looks each word up.

The block is one array of code points with a newline before and after each chapter. In the array of
words, ENDs stand around each chapter. A walk that stops at a BREAK, or a look of up to MARGIN words
to either side, so never reaches another story.
"""

from storytok.jit import helper, hot_helper, in_place_kernel
from storytok.tagging.speakers.arrays import Array, empty
from storytok.tagging.speakers.language import (
    FOLLOWER_MASK,
    JOINER,
    NEWLINE,
    SPACE,
    UNSPACED,
    Language,
    Letter,
)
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

MARGIN = 4
# How a chapter's lines make paragraphs.
_EACH_LINE, _FINISHED_LINES, _BLANK_LINES = range(3)
_LAYOUT_CHARACTERS = 6000  # that are read to tell


def split_words(
    text: Array[int], starts: Array[int], language: Language
) -> tuple[Array[Word], Array[int]]:
    """Return the words, and the last END before each chapter and after the last."""
    words, ends = empty(Word, len(text) + MARGIN * len(starts)), empty(int, len(starts))
    _split(text, starts, language.letters, language.lexicon, language.traits, words, ends)
    return words[: ends[-1] + 1], ends


@in_place_kernel
def _split(
    text: Array[int],
    starts: Array[int],
    letters: Array[Letter],
    lexicon: Table,
    traits: int,
    words: Array[Word],
    ends: Array[int],
) -> None:
    count = 0
    for chapter in range(len(starts)):
        start = starts[chapter]
        for index in range(count, count + MARGIN):
            _set(words[index], start - 1, start, END | BREAK, 0)
        count += MARGIN
        ends[chapter] = count - 1
        if chapter + 1 < len(starts):
            stop = starts[chapter + 1] - 1
            count = _split_chapter(text, start, stop, letters, lexicon, traits, words, count)


@helper
def _split_chapter(
    text: Array[int],
    at: int,
    stop: int,
    letters: Array[Letter],
    lexicon: Table,
    traits: int,
    words: Array[Word],
    count: int,
) -> int:
    paragraphs = _paragraph_rule(text, at, stop, letters)
    while at < stop:
        word, flags = words[count], letters[text[at]].flags
        if flags & WORD:
            if traits & UNSPACED:
                at = read_unspaced_word(text, at, stop, letters, lexicon, word)
            else:
                at = _read_spaced_word(text, at, letters, lexicon, word)
                at += letters[text[at]].flags == SPACE
        elif flags & SPACE:
            start, newlines = at, 0
            while at < stop and letters[text[at]].flags & SPACE:
                newlines += letters[text[at]].flags & NEWLINE != 0
                at += 1
            if not (newlines and _ends_paragraph(newlines, paragraphs, words[count - 1].flags)):
                continue
            _set(word, start, at, BREAK, 0)
        elif (
            flags & JOINER
            and not traits & UNSPACED
            and letters[text[at - 1]].flags & letters[text[at + 1]].flags & WORD
        ):
            at = _read_spaced_word(text, at + 1, letters, lexicon, word)
            word.flags |= JOINED
        else:
            start, at = at, at + 1
            while flags & (STOP | DASH) and letters[text[at]].flags == flags:
                at += 1
            _set(word, start, at, flags & ~JOINER, text[start])
        count += 1
    return count


@hot_helper
def _set(word: Word, start: int, end: int, flags: int, key: int) -> None:
    word.start, word.end, word.flags, word.key = start, end, flags, key


@helper
def _paragraph_rule(text: Array[int], start: int, stop: int, letters: Array[Letter]) -> int:
    """Lines are hard-wrapped where a third of them end in a letter."""
    lines = unfinished = blank = 0
    for at in range(start + 2, stop - 1):
        if text[at] == LINE_FEED:
            last = text[at - 2] if text[at - 1] == RETURN else text[at - 1]
            if last == LINE_FEED:
                blank += 1
            elif not letters[text[at + 1]].flags & NEWLINE and text[at + 1] != RETURN:
                lines += 1
                unfinished += letters[last].flags & WORD
            if at > start + _LAYOUT_CHARACTERS:
                break
    if 3 * unfinished <= lines:
        return _EACH_LINE
    return _BLANK_LINES if 40 * blank > lines else _FINISHED_LINES


@helper
def _ends_paragraph(newlines: int, rule: int, before: int) -> bool:
    if before & END:
        return False
    is_finished = before & (STOP | MARK | COLON) != 0
    return newlines > 1 or rule == _EACH_LINE or (rule == _FINISHED_LINES and is_finished)


@hot_helper
def _read_spaced_word(
    text: Array[int], start: int, letters: Array[Letter], lexicon: Table, word: Word
) -> int:
    """Returns its end."""
    end, key = start, SEED
    while letters[text[end]].flags & WORD:
        key = mix(key, letters[text[end]].folded)
        end += 1
    flags = get(lexicon, key) | letters[text[start]].flags
    if flags & (CAPITAL | ABBREVIATION):
        if end > start + 1 and flags & letters[text[end - 1]].flags & CAPITAL:
            flags |= ALL_CAPITALS
        is_initial = end == start + 1 and not flags & PRONOUN
        if text[end] == FULL_STOP and (flags & ABBREVIATION or is_initial):
            end += 1
    _set(word, start, end, flags, key)
    return end


@hot_helper
def read_unspaced_word(
    text: Array[int], start: int, stop: int, letters: Array[Letter], lexicon: Table, word: Word
) -> int:
    """Read the longest listed word before `stop`, or else one character. Returns its end."""
    first, at = letters[letters[text[start]].folded], start + 1
    key = mix(SEED, first.folded)
    best_key, best_flags, end = key, first.listed, at
    flags = PREFIX * (first.followers >> (letters[text[at]].folded & FOLLOWER_MASK) & 1)
    while flags & PREFIX and at < stop and letters[text[at]].flags & WORD:
        key = mix(key, letters[text[at]].folded)
        flags, at = get(lexicon, key), at + 1
        if flags & ~PREFIX:
            best_key, best_flags, end = key, flags, at
    _set(word, start, end, best_flags & ~PREFIX | letters[text[start]].flags, best_key)
    return end
