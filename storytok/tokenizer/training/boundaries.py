"""The boundary rule: which neighbours a learned piece may hold.

No piece joins a newline to other text, goes on past a sentence's end or a closing quotation mark,
or has anything but one space before an opening one. The rule looks at two characters at a time,
so it holds for a piece wherever that piece is later used, whatever the language.
"""

import unicodedata
from enum import IntEnum
from functools import cache

import numpy as np
from numpy.typing import NDArray

from storytok.text import marks


class Role(IntEnum):
    UNLEARNED = 0  # always spelled in bytes
    LETTER = 1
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


# Later entries win.
_MARKS = {
    Role.WIDE_END: marks.SENTENCE_ENDS,
    Role.OPEN: marks.QUOTES,
    Role.CLOSE: marks.CLOSING_QUOTES + "”»›",
    Role.APOSTROPHE: marks.APOSTROPHES,
    Role.STRAIGHT: '"',
    Role.DASH: marks.DIALOGUE_DASHES,
    Role.DOT: ".",
    Role.ELLIPSIS: "…",
    Role.EXCLAIM: "!?",
    Role.COMMA: ",",
    Role.WIDE_COMMA: "，、",
    Role.COLON: ":：",
    Role.HYPHEN: "-",
    Role.SPACE: " ",
    Role.NEWLINE: "\n\r\v\f\x85\u2028\u2029",
    Role.UNLEARNED: "\0▁",  # a SentencePiece model can hold neither as text
}
_ROLES = {mark: role for role, listed in _MARKS.items() for mark in listed}
# Thai and Lao, Myanmar, Khmer, kana and Han, compatibility Han, half-width kana, rare Han.
_UNSPACED = (
    (0x0E00, 0x0EFF),
    (0x1000, 0x109F),
    (0x1780, 0x17FF),
    (0x3005, 0x312F),
    (0x3190, 0x9FFF),
    (0xF900, 0xFAFF),
    (0xFF66, 0xFF9F),
    (0x20000, 0x3FFFF),
)
_LETTERS = (Role.LETTER, Role.UNSPACED, Role.ACCENT)
_ENDS = (Role.DOT, Role.ELLIPSIS, Role.EXCLAIM, Role.WIDE_END)


def role_of(character: str) -> Role:
    if character in _ROLES:
        return _ROLES[character]
    category = unicodedata.category(character)
    if category[0] in "LM" and any(low <= ord(character) <= high for low, high in _UNSPACED):
        return Role.UNSPACED
    if category[0] == "M" or character in "\u200c\u200d":
        return Role.ACCENT
    if character.isspace():
        return Role.BLANK
    return {"L": Role.LETTER, "N": Role.DIGIT}.get(category[0], Role.SYMBOL)


def joins_in_word(left: Role, right: Role) -> bool:
    """Whether two characters belong to one word. A run of spaces leaves its last to the next."""
    if Role.UNLEARNED in (left, right):
        return False
    if left == Role.SPACE:
        return right not in (Role.NEWLINE, Role.BLANK)
    if left == right:
        return left not in (Role.OPEN, Role.CLOSE, Role.STRAIGHT, Role.APOSTROPHE, Role.COLON)
    if right == Role.ACCENT:
        return left in (Role.LETTER, Role.SYMBOL)
    if right == Role.LETTER:
        return left in (Role.ACCENT, Role.APOSTROPHE)
    if right == Role.CLOSE:
        return left in (*_ENDS, Role.COMMA, Role.WIDE_COMMA)
    if right in (Role.STRAIGHT, Role.APOSTROPHE):  # after a full-width mark, these may open
        return left in (Role.DOT, Role.EXCLAIM, Role.COMMA)
    return False


def joins_in_phrase(left: Role, right: Role, after: Role) -> bool:
    """Whether a piece that ends in `left` may join one that starts with `right`, then `after`."""
    if right == Role.SPACE:  # between unspaced letters, a space ends a sentence
        return left in (Role.LETTER, Role.ACCENT, Role.DIGIT, Role.COMMA) and after == Role.LETTER
    if joins_in_word(left, right):
        return True
    if right in _LETTERS:
        return left in (*_LETTERS, Role.OPEN, Role.WIDE_COMMA, Role.HYPHEN)
    closing = (*_ENDS, Role.COMMA, Role.WIDE_COMMA, Role.COLON, Role.HYPHEN, Role.CLOSE)
    if right == Role.APOSTROPHE:
        return left in (Role.LETTER, Role.ACCENT)
    return left in _LETTERS and right in closing


@cache
def word_joins() -> NDArray[np.bool_]:
    """`joins_in_word` as a table."""
    return np.array([[joins_in_word(left, right) for right in Role] for left in Role])
