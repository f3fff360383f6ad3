"""Where sentences and paragraphs start, in any script.

A missed boundary only makes a longer sentence, while a false one would put a tag in the middle
of a sentence. So every doubtful case is no boundary.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.jit import helper, hot_helper, in_place_kernel
from storytok.text import marks, scripts
from storytok.text.abbreviations import TITLES

# The role of a character. Those up to UPPER make words; UNSPACED is a letter of a script such as
# Han or Thai; WIDE_END ends a sentence with no space after it.
LOWER, CASELESS, UPPER, UNSPACED, SYMBOL, QUOTE, BRACKET, DASH, SPACE, NEWLINE, END, WIDE_END = (
    range(12)
)
LAST_LISTED = 0xFFFF  # later characters all share its role, SYMBOL
ALPHABETS_END = 0x2000

_UNSPACED_RANGES = (
    *(scripts.THAI_AND_LAO, scripts.MYANMAR, scripts.KHMER, scripts.HAN_MARKS),
    *(scripts.KANA_AND_HAN, scripts.COMPATIBILITY_HAN),
    scripts.HANGUL,  # it has spaces, but its words are too inflected to count whole
)
_LETTER_ROLES = {"Ll": LOWER, "Lu": UPPER} | dict.fromkeys(
    ("Lt", "Lm", "Lo", "Mn", "Mc", "Nd"), CASELESS
)
_PACKED_TITLES = tuple(int.from_bytes(title.encode(), "little") for title in TITLES)
_LONGEST_TITLE = max(map(len, TITLES))
_CLOSING_UNSPACED = tuple(map(ord, marks.WIDE_CLOSING_QUOTES + marks.CLOSING_QUOTES))
_QUOTATIVES = tuple(map(ord, "とっ"))  # Japanese goes on after a quotation with these
_STOP, _STRAIGHT_QUOTE, _CLOSING_GUILLEMET, _PRONOUN_I = map(ord, '."»I')
_RUN_ON_CHARACTERS = 600  # past this, any line break ends a sentence: some verse has no stops

Codes = NDArray[np.uint32]
Indexes = NDArray[np.int64]
Roles = NDArray[np.uint8]


class Sentences(NamedTuple):
    """The sentences of many texts, laid end to end. They tile each text that is not blank."""

    codes: Codes  # every code point
    text_starts: Indexes  # text t is codes[text_starts[t] : text_starts[t + 1]]
    firsts: Indexes  # its sentences are those from firsts[t] up to firsts[t + 1]
    starts: Indexes  # where in `codes` each sentence starts
    opens_paragraph: NDArray[np.bool_]


def split_sentences(texts: Sequence[str]) -> Sentences:
    joined = "".join(texts).encode("utf-32-le", "surrogatepass")
    codes = np.frombuffer(joined, np.uint32)
    text_starts = np.cumsum([0, *map(len, texts)], dtype=np.int64)
    firsts = np.empty(len(texts) + 1, np.int64)
    most = len(codes) // 2 + len(texts)
    starts, opens_paragraph = np.empty(most, np.int64), np.empty(most, np.bool_)
    _split(codes, text_starts, roles(), firsts, starts, opens_paragraph)
    count = firsts[-1]
    return Sentences(codes, text_starts, firsts, starts[:count], opens_paragraph[:count])


@cache
def roles() -> Roles:
    """Return the role of each code point up to `LAST_LISTED`."""
    table = np.full(LAST_LISTED + 1, SYMBOL, np.uint8)
    categories = map(unicodedata.category, map(chr, range(ALPHABETS_END)))
    table[:ALPHABETS_END] = [_LETTER_ROLES.get(category, SYMBOL) for category in categories]
    for first, last in _UNSPACED_RANGES:
        table[first : last + 1] = UNSPACED
    table[0x2000:0x200C] = SPACE
    for role, characters in (
        (SPACE, " \t\r\u2060\u3000\ufeff" + marks.NO_BREAK_SPACES),
        (NEWLINE, marks.LINE_BREAKS),
        (QUOTE, marks.QUOTES),
        (BRACKET, marks.CLOSING_BRACKETS + marks.EMPHASIS),
        (DASH, marks.DIALOGUE_DASHES + marks.HYPHEN),
        (END, marks.SENTENCE_ENDS),
        (WIDE_END, marks.WIDE_SENTENCE_ENDS),
    ):
        table[list(map(ord, characters))] = role
    return table


@hot_helper
def role_at(codes: Codes, table: Roles, at: int) -> int:
    return table[min(codes[np.uint64(at)], np.uint32(LAST_LISTED))]  # type: ignore[no-any-return]


@in_place_kernel
def _split(
    codes: Codes,
    text_starts: Indexes,
    table: Roles,
    firsts: Indexes,
    starts: Indexes,
    opens_paragraph: NDArray[np.bool_],
) -> None:
    count = 0
    for text in range(len(text_starts) - 1):
        firsts[text] = count
        start, end = text_starts[text], text_starts[text + 1]
        at, _ = _skip_space(codes, table, start, end)
        new_line = True
        while at < end:
            starts[count], opens_paragraph[count] = start, new_line
            count += 1
            at, new_line = _next_sentence(codes, table, at, end)
            start = at
    firsts[len(text_starts) - 1] = count


@helper
def _next_sentence(codes: Codes, table: Roles, start: int, end: int) -> tuple[int, bool]:
    """Return where the sentence after the one at `start` starts, and whether it opens a line."""
    at = start + 1
    while at < end:
        role = role_at(codes, table, at)
        if role < NEWLINE:
            at += 1
            continue
        mark = at
        if role != NEWLINE:
            at = _skip_closers(codes, table, start, mark, end)
        marks_end = at
        at, line_breaks = _skip_space(codes, table, at, end)
        if at == end or line_breaks > 1:
            return at, True
        if role == NEWLINE:
            ends = mark - start > _RUN_ON_CHARACTERS
        elif role == WIDE_END:
            ends = marks_end == mark + 1 or codes[at] not in _QUOTATIVES
        else:
            ends = at > marks_end and not _abbreviates(codes, table, start, mark)
            following = role_at(codes, table, at)
            if following == LOWER:
                ends = ends and codes[mark] == _STOP and marks_end == mark + 1
            elif not line_breaks and codes[mark] != _STOP and marks_end > mark + 1:
                ends = ends and following == QUOTE  # “Run!” Tom cried.
        if ends and (line_breaks or role_at(codes, table, at) not in (DASH, END, WIDE_END)):
            return at, line_breaks > 0
    return end, True


@helper
def _skip_closers(codes: Codes, table: Roles, start: int, mark: int, end: int) -> int:
    """Return the end of the marks, closing quotes and brackets that follow `mark`."""
    wide = role_at(codes, table, mark) == WIDE_END
    at = mark + 1
    while at < end:
        role = role_at(codes, table, at)
        if role == QUOTE and wide:  # no space tells a closing mark from an opening one
            closes = codes[at] in _CLOSING_UNSPACED
            if codes[at] == _STRAIGHT_QUOTE:
                closes = _straight_quote_closes(codes, table, start, at, end)
        elif role == SPACE and at + 1 < end and codes[at + 1] == _CLOSING_GUILLEMET:
            closes = at + 2 == end or role_at(codes, table, at + 2) >= SPACE  # French: « Oui. »
        else:
            closes = role in (QUOTE, BRACKET, END, WIDE_END)
        if not closes:
            break
        at += 1
    return at


@helper
def _straight_quote_closes(codes: Codes, table: Roles, start: int, quote: int, end: int) -> bool:
    if quote + 1 == end or role_at(codes, table, quote + 1) != UNSPACED:
        return True
    at = quote - 1
    while at >= start and codes[at] != _STRAIGHT_QUOTE:
        at -= 1
    return at >= start


@helper
def _skip_space(codes: Codes, table: Roles, at: int, end: int) -> tuple[int, int]:
    """Return the first place from `at` that is not white space, and the line breaks passed."""
    line_breaks = 0
    while at < end and SPACE <= role_at(codes, table, at) <= NEWLINE:
        line_breaks += role_at(codes, table, at) == NEWLINE
        at += 1
    return at, line_breaks


@helper
def _abbreviates(codes: Codes, table: Roles, start: int, mark: int) -> bool:
    """Whether the mark is the stop of a title or an initial."""
    if codes[mark] != _STOP:
        return False
    at, packed = mark, 0
    while at > start and role_at(codes, table, at - 1) <= UPPER:
        at -= 1
        if mark - at > _LONGEST_TITLE:
            return False
        packed = packed << 8 | np.int64(codes[at]) | 0x20  # type: ignore[assignment]
    if mark - at == 1:
        after_apostrophe = at > start and role_at(codes, table, at - 1) == QUOTE
        return bool(codes[at] != _PRONOUN_I) and not after_apostrophe
    return packed in _PACKED_TITLES
