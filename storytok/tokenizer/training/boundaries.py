"""The boundary rule: which neighbours a learned piece may hold.

No piece joins a newline to other text, goes on past a sentence's end or a closing quotation mark,
or has anything but one space before an opening one. The rule looks only at neighbouring characters,
so it holds for a piece wherever that piece is later used, whatever the language.
"""

import unicodedata
from collections.abc import Callable
from enum import IntEnum
from functools import cache
from itertools import product, starmap

import numpy as np
from numpy.typing import NDArray

from storytok.text import marks
from storytok.text.scripts import UNSPACED_LETTERS


class Role(IntEnum):
    UNLEARNED = 0  # always spelled in bytes
    CASED = 1  # a letter of Latin, Cyrillic and the like
    UNSPACED = 2  # a letter of a script written without spaces
    ACCENT = 3
    DIGIT = 4
    SYMBOL = 5
    COMMA = 6
    SPACE = 7
    BLANK = 8  # any other white space
    NEWLINE = 9
    DOT = 10
    ELLIPSIS = 11
    EXCLAIM = 12  # ! and ?
    WIDE_END = 13  # the other marks that end a sentence
    OPEN = 14  # a mark that opens a quotation in some language, with no space before it
    CLOSE = 15  # one that closes, or else follows a space
    STRAIGHT = 16  # "
    APOSTROPHE = 17
    DASH = 18
    COLON = 19
    WIDE_COMMA = 20
    HYPHEN = 21
    UNCASED = 22  # any other letter
    NO_BREAK = 23  # a no-break space


# Later entries win.
_MARKS = {
    Role.WIDE_END: marks.SENTENCE_ENDS,
    Role.OPEN: marks.QUOTES,
    Role.CLOSE: marks.CLOSING_QUOTES + "”»›",
    Role.APOSTROPHE: marks.APOSTROPHES,
    Role.STRAIGHT: marks.STRAIGHT_QUOTES,
    Role.DASH: marks.DIALOGUE_DASHES,
    Role.DOT: marks.FULL_STOP,
    Role.ELLIPSIS: marks.ELLIPSIS,
    Role.EXCLAIM: marks.EXCLAMATIONS,
    Role.COMMA: marks.NARROW_COMMAS,
    Role.WIDE_COMMA: marks.WIDE_COMMAS,
    Role.COLON: marks.COLONS,
    Role.HYPHEN: marks.HYPHEN,
    Role.SPACE: " ",
    Role.NO_BREAK: marks.NO_BREAK_SPACES,
    Role.NEWLINE: marks.LINE_BREAKS + "\r\v\f\x85",
    Role.UNLEARNED: "\0▁",  # a SentencePiece model can hold neither as text
}
_ROLES = {mark: role for role, listed in _MARKS.items() for mark in listed}
SPACED_LETTERS = (Role.CASED, Role.UNCASED, Role.ACCENT)
_LETTERS = (*SPACED_LETTERS, Role.UNSPACED)
_OTHER_SPACES = (Role.NEWLINE, Role.BLANK, Role.NO_BREAK)
_AFTER_NO_BREAK = (Role.EXCLAIM, Role.COLON, Role.COMMA, Role.CLOSE)
_ENDS = (Role.DOT, Role.ELLIPSIS, Role.EXCLAIM, Role.WIDE_END)


@cache
def role_of(character: str) -> Role:
    if character in _ROLES:
        return _ROLES[character]
    category = unicodedata.category(character)
    if category[0] in "LM" and any(low <= ord(character) <= high for low, high in UNSPACED_LETTERS):
        return Role.UNSPACED
    if category[0] == "M" or character in "\u200c\u200d":
        return Role.ACCENT
    if character.isspace():
        return Role.BLANK
    if category[0] == "L":
        return Role.UNCASED if category == "Lo" else Role.CASED
    return Role.DIGIT if category[0] == "N" else Role.SYMBOL


def joins_in_word(left: Role, right: Role, after: Role) -> bool:
    """Whether `left` and `right` belong to one word, given what comes after them."""
    if Role.UNLEARNED in (left, right):
        return False
    if left == Role.SPACE:  # a run of spaces leaves its last to the next word
        return after == left if right == left else right not in _OTHER_SPACES
    if left == right:
        return left not in (Role.OPEN, Role.CLOSE, Role.STRAIGHT, Role.APOSTROPHE, Role.COLON)
    if right == Role.ACCENT:
        return left in (Role.CASED, Role.UNCASED, Role.SYMBOL)
    if right in (Role.CASED, Role.UNCASED):  # a Korean particle may follow a closing ’
        return left == Role.ACCENT or (left, right) == (Role.APOSTROPHE, Role.CASED)
    if right == Role.CLOSE:
        return left in (*_ENDS, Role.COMMA, Role.WIDE_COMMA) and after not in SPACED_LETTERS
    if right in (Role.STRAIGHT, Role.APOSTROPHE):  # after a full-width mark, these may open
        return left in (Role.DOT, Role.EXCLAIM, Role.COMMA) and after not in _LETTERS
    return False


def joins_in_phrase(left: Role, right: Role, after: Role) -> bool:
    """The same for a piece that may span words."""
    if Role.SPACE in (left, right):  # between unspaced letters, a space ends a sentence
        return left in (*SPACED_LETTERS, Role.DIGIT, Role.COMMA) and after in SPACED_LETTERS
    if joins_in_word(left, right, after):
        return True
    if right == Role.NO_BREAK:  # as French sets them: « Oui ! »
        return left == Role.CASED and after in _AFTER_NO_BREAK
    if left == Role.NO_BREAK:
        return right in _AFTER_NO_BREAK or right == Role.CASED
    if right in _LETTERS:
        # These may close too, but then no cased letter follows at once.
        opens = left in (Role.STRAIGHT, Role.DASH, Role.SYMBOL) and right == Role.CASED
        return opens or left in (*_LETTERS, Role.OPEN, Role.WIDE_COMMA, Role.HYPHEN)
    if right in (Role.APOSTROPHE, Role.SYMBOL):
        return left == Role.CASED
    closing = (*_ENDS, Role.COMMA, Role.WIDE_COMMA, Role.COLON, Role.HYPHEN, Role.CLOSE)
    return left in _LETTERS and right in closing


@cache
def as_table(joins: Callable[[Role, Role, Role], bool]) -> NDArray[np.bool_]:
    return np.array(list(starmap(joins, product(Role, repeat=3)))).reshape([len(Role)] * 3)
