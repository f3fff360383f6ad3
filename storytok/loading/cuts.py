"""Where to cut a story that is longer than a row, and which controls to restate after the cut.

Cuts are judged on the text's characters, not on pieces, since a tokenizer may split a full stop
into bytes or join it to a quotation mark.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.jit import kernel
from storytok.text import marks
from storytok.text.abbreviations import LONGEST_GUESSED_TITLE
from storytok.text.scripts import THAI_AND_LAO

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

_FIRST_REACH = 48  # tokens searched for a sentence's end, before half the row is
_CONTEXT = 12  # tokens read on each side of the search
_ENDLESS_CHARACTER = 32  # with no character's start in so many tokens, a longer row won't help


class Alphabet(NamedTuple):
    """The text of id i is `text[offsets[i] : offsets[i + 1]]`; `roles` is by code point."""

    text: NDArray[np.uint8]
    offsets: NDArray[np.int64]
    roles: NDArray[np.uint8]

    @staticmethod
    def of(piece_bytes: Sequence[bytes]) -> "Alphabet":
        offsets = np.cumsum([0, *map(len, piece_bytes), 0])  # ids past the last have no text
        return Alphabet(np.frombuffer(b"".join(piece_bytes), np.uint8), offsets, _roles())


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


@kernel
def _last_starts(
    tokens: NDArray[Any], begin: int, lowest: int, highest: int, end: int, alphabet: Alphabet
) -> tuple[int, int, int]:
    """Return the last starts of a sentence, a word and a character in `lowest..highest`, or -1.

    The tokens in `begin..end` may be read. A start lies before the controls that stand there.
    """
    text, offsets, roles = alphabet
    sentence = word = character = -1
    pending = -1  # a start that only white space has followed so far
    ending = OTHER  # the mark that the text ends in, closers and white space aside
    spaced = dashed = False
    newlines = title_length = code = missing_bytes = 0
    start = max(begin, lowest - _CONTEXT)
    for position in range(start, min(end, highest + _CONTEXT)):
        token: Any = min(np.int64(tokens[position]), len(offsets) - 2)
        if offsets[token] == offsets[token + 1]:
            continue
        if text[offsets[token]] >> 6 != 0b10 and lowest <= start <= highest:
            character, pending = start, pending if dashed else start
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
                    sentence = pending
                if spaced:
                    word = pending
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
    return sentence, word, character


@kernel
def _closes(role: int, ending: int, spaced: bool) -> bool:
    touching = role == QUOTE or (role == WIDE_OPENER and ending != WIDE_END)
    return role == CLOSER or (touching and not spaced)


@kernel
def _opens_sentence(role: int, ending: int, spaced: bool, newlines: int) -> bool:
    if newlines > 1 or (newlines == 1 and ending != OTHER):
        return True
    if role == FOLLOWER or PERIOD <= role <= WIDE_END:
        return False
    return newlines == 1 or ending == WIDE_END or (spaced and ending != OTHER)


@kernel
def _find_cut(
    tokens: NDArray[Any], begin: int, start: int, limit: int, end: int, alphabet: Alphabet
) -> int:
    """Return where the part of the story `begin..end` that opens at `start` ends, or -1."""
    first = max(start, begin + 1) + 1  # BOS alone is no row
    middle = max(first, (start + limit) // 2)
    near = max(middle, limit - _FIRST_REACH)
    sentence, word, character = _last_starts(tokens, begin, near, limit, end, alphabet)
    if sentence < 0 and middle < near:
        sentence, word, character = _last_starts(tokens, begin, middle, limit, end, alphabet)
    if sentence >= 0:
        return sentence
    if word >= 0:
        return word
    if character < 0:
        character = _last_starts(tokens, begin, first, limit, end, alphabet)[2]
    if character < 0 and limit - start >= _ENDLESS_CHARACTER:
        return limit
    return character


@kernel
def cut_stories(
    tokens: NDArray[Any],
    starts: NDArray[np.int64],
    lengths: NDArray[np.int64],
    seq_len: int,
    kind_of: NDArray[np.uint16],
    kinds: int,
    alphabet: Alphabet,
) -> tuple[list[int], int]:
    """Cut stories into parts that fit `seq_len` with CONT and the controls in force.

    Returns a flat list with `2 + kinds` numbers a cut: the story, the position, and the id in
    force for each kind (-1 for none); and the first story that cannot be cut, or -1.
    """
    cuts = [0 for _ in range(0)]
    in_force = np.empty(kinds + 1, np.int64)  # entry 0 takes the text, which spares a branch
    for story in range(len(starts)):
        begin = start = starts[story]
        end, room = begin + lengths[story], seq_len
        in_force.fill(-1)
        while end - start > room:
            cut = _find_cut(tokens, begin, start, start + room, end, alphabet)
            if cut < 0:
                return cuts, story
            for token in tokens[start:cut]:
                if token < len(kind_of):  # a damaged id is reported when it is loaded
                    in_force[kind_of[token]] = token
            cuts.append(story)
            cuts.append(cut)
            start, room = cut, seq_len - 1
            for control in in_force[1:]:
                cuts.append(control)
                room -= control >= 0
    return cuts, -1
