"""Where characters, words, sentences and paragraphs start among a story's tokens.

They are judged on the text's characters, not on pieces, since a tokenizer may split a full stop
into bytes or join it to a quotation mark.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.jit import helper, hot_helper, in_place_kernel
from storytok.text import marks
from storytok.text.abbreviations import LONGEST_GUESSED_TITLE
from storytok.text.scripts import THAI_AND_LAO

# What starts at a token. Each implies those before it, as far as cutting goes. A LINE is a
# sentence after a line break, and a PARAGRAPH one after a blank line.
NOTHING, CHARACTER, WORD, SENTENCE, LINE, PARAGRAPH = range(6)

# The role of a character.
OTHER = 0
CAPITAL = 1
FOLLOWER = 2  # opens no sentence: a small letter, a comma
SPACE = 3
NEWLINE = 4
PERIOD = 5  # may end an abbreviation instead
END = 6
WIDE_END = 7  # needs no space after it
CLOSER = 8
QUOTE = 9  # closes when it touches the end of a sentence, else opens
WIDE_OPENER = 10  # a QUOTE that opens even then, after a WIDE_END
UNMARKED = 11  # of a script that ends its sentences with a space alone
DASH = 12  # the word after it tells whether a sentence opens

_MARGIN = 12  # tokens read on each side of a search


class Alphabet(NamedTuple):
    """The text of id i is `text[offsets[i] : offsets[i + 1]]`; `roles` is by code point."""

    text: NDArray[np.uint8]
    offsets: NDArray[np.int64]
    roles: NDArray[np.uint8]

    @staticmethod
    def of(piece_bytes: Sequence[bytes]) -> "Alphabet":
        offsets = np.cumsum([0, *map(len, piece_bytes)])
        return Alphabet(np.frombuffer(b"".join(piece_bytes), np.uint8), offsets, _roles())

    def is_mid_character(self, token: int) -> bool:
        start, stop = self.offsets[int(token) : int(token) + 2]
        return bool(start < stop and self.text[start] >> 6 == 0b10)


@cache
def _roles() -> NDArray[np.uint8]:
    by_category = {"Lu": CAPITAL, "Ll": FOLLOWER, "Zs": SPACE, "Pe": CLOSER}
    categories = map(unicodedata.category, map(chr, range(0x10000)))
    roles = np.array([by_category.get(category, OTHER) for category in categories], np.uint8)
    roles[THAI_AND_LAO[0] : THAI_AND_LAO[1] + 1] = UNMARKED
    roles[0x10D0:0x1100] = OTHER  # Georgian opens sentences with what Unicode calls small letters
    for characters, role in (
        (marks.COMMAS + marks.COLONS, FOLLOWER),
        ("\t", SPACE),
        (marks.LINE_BREAKS + "\r", NEWLINE),
        (marks.SENTENCE_ENDS, END),
        (marks.FULL_STOP, PERIOD),
        (marks.WIDE_SENTENCE_ENDS + marks.WIDE_FULL_STOP, WIDE_END),
        (marks.TWO_WAY_QUOTES + marks.EMPHASIS, QUOTE),
        (marks.OPENING_QUOTES, OTHER),
        (marks.CLOSING_QUOTES + "”»", CLOSER),
        (marks.WIDE_OPENING_QUOTES, WIDE_OPENER),
        (marks.DIALOGUE_DASHES, DASH),
    ):
        roles[[ord(character) for character in characters]] = role
    return roles


def find_starts(
    tokens: NDArray[Any], begin: int, lowest: int, highest: int, end: int, alphabet: Alphabet
) -> NDArray[np.uint8]:
    """`mark_starts` for Python."""
    found = np.empty(max(0, highest - lowest + 1), np.uint8)
    _find_starts(found, tokens, (begin, lowest, highest, end), alphabet)
    return found


@in_place_kernel
def _find_starts(
    found: NDArray[np.uint8], tokens: NDArray[Any], places: tuple[int, ...], alphabet: Alphabet
) -> None:
    mark_starts(found, tokens, places[0], places[1], places[2], places[3], alphabet)


@helper
def mark_starts(
    found: NDArray[np.uint8],
    tokens: NDArray[Any],
    begin: int,
    lowest: int,
    highest: int,
    end: int,
    alphabet: Alphabet,
) -> None:
    """Write to `found[n]` what starts at `lowest + n`, up to `highest`.

    The tokens in `begin..end` may be read. A start lies before the controls that stand there.
    """
    text, offsets, roles = alphabet
    for place in range(highest - lowest + 1):
        found[place] = NOTHING
    pending = -1  # a start that only white space has followed so far
    ending = OTHER  # the mark that the text ends in, closers and white space aside
    spaced = dashed = False
    newlines = title_length = code = missing_bytes = 0
    start = max(begin, lowest - _MARGIN)
    for position in range(start, min(end, highest + _MARGIN)):
        token: Any = np.int64(tokens[position])
        if offsets[token] == offsets[token + 1]:
            continue
        if text[offsets[token]] >> 6 != 0b10 and lowest <= start <= highest:
            found[start - lowest], pending = CHARACTER, pending if dashed else start
        start = position + 1
        for byte_position in range(offsets[token], offsets[token + 1]):
            byte: Any = np.int64(text[byte_position])
            if byte >> 6 == 0b10:
                code, missing_bytes = code << 6 | byte & 0x3F, missing_bytes - 1
            else:
                missing_bytes = (byte >= 0xC0) + (byte >= 0xE0) + (byte >= 0xF0)
                code = byte & 0x7F >> missing_bytes
            if missing_bytes:
                continue
            role: Any = np.int64(roles[code]) if code < len(roles) else OTHER
            if role == SPACE or role == NEWLINE:  # noqa: SIM109
                spaced, newlines = True, newlines + (role == NEWLINE and code != 0x0D)
                continue
            if role == DASH and spaced and not newlines:
                dashed = True
                continue
            closes = not newlines and _closes(role, ending, spaced)
            if pending >= 0:
                if not closes and _opens_sentence(role, ending, spaced, newlines):
                    found[pending - lowest] = SENTENCE + min(newlines, 2)
                elif spaced:
                    found[pending - lowest] = WORD
            if role == PERIOD and not spaced and 0 < title_length <= LONGEST_GUESSED_TITLE:
                ending = OTHER
            elif not closes:
                ending = role if PERIOD <= role <= WIDE_END or role == UNMARKED else OTHER
            if role == CAPITAL:
                title_length = 1
            else:
                in_title = title_length and role == FOLLOWER and not spaced
                title_length = title_length + 1 if in_title else 0
            pending, spaced, dashed, newlines = -1, False, False, 0


@hot_helper
def _closes(role: int, ending: int, spaced: bool) -> bool:
    touching = role == QUOTE or (role == WIDE_OPENER and ending != WIDE_END)
    return role == CLOSER or (touching and not spaced)


@hot_helper
def _opens_sentence(role: int, ending: int, spaced: bool, newlines: int) -> bool:
    if newlines > 1 or (newlines == 1 and ending != OTHER):
        return True
    if role == FOLLOWER or PERIOD <= role <= WIDE_END:
        return False
    return newlines == 1 or ending == WIDE_END or (spaced and ending != OTHER)
