"""Numbers as file names and headings spell them: in digits, Han or Roman numerals, or English."""

import re
from typing import Any

HAN_DIGITS = "〇○零一二三四五六七八九十百千两兩"
# In a file's name. Han numerals are words too, so they count only after 第.
NUMBER = re.compile(rf"(\d{{1,18}}|(?<=第)[{HAN_DIGITS}]{{1,18}})")
_UNITS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_WORDS = {w: n for n, w in enumerate(_UNITS, 1)} | {w: 10 * n for n, w in enumerate(_TENS, 2)}
IN_HEADING = re.compile(
    rf"(?<!\d)\d{{1,5}}(?!\d)|[{HAN_DIGITS}]{{1,8}}|[①-⑳]|\b[IVXLC]{{1,8}}\b"
    rf"|\b(?a:(?i:(?:{'|'.join(_TENS)})(?:-(?:{'|'.join(_UNITS[:9])}))?|{'|'.join(_UNITS)}))\b"
)
_HAN_UNITS = {"十": 10, "百": 100, "千": 1000}
_HAN = {"○": 0, "零": 0, "两": 2, "兩": 2} | {c: n for n, c in enumerate("〇一二三四五六七八九")}
_ROMAN = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100}


def natural_order(name: str) -> list[Any]:
    """Return a key that sorts "2" before "10", and "第二章" before "第十章"."""
    pieces: list[Any] = NUMBER.split(name.lower())
    pieces[1::2] = map(value, pieces[1::2])
    return pieces


def value(numeral: str) -> int:
    """Return 12 for "12", "十二", "XII" and "Twelve"."""
    if numeral.isdecimal():
        return int(numeral)
    if "①" <= numeral <= "⑳":
        return ord(numeral) - ord("①") + 1
    if numeral.partition("-")[0].lower() in _WORDS:
        return sum(_WORDS[word] for word in numeral.lower().split("-"))
    if numeral[0] in _ROMAN:
        values = [_ROMAN[letter] for letter in numeral]
        return sum(-a if a < b else a for a, b in zip(values, [*values[1:], 0], strict=True))
    total = digits = 0
    for character in numeral:
        if character in _HAN_UNITS:
            total, digits = total + (digits or 1) * _HAN_UNITS[character], 0
        else:
            digits = 10 * digits + _HAN[character]
    return total + digits
