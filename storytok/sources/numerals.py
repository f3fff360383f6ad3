"""Numbers as file names and headings spell them: in digits, Han or Roman numerals."""

import re

HAN_DIGITS = "〇○零一二三四五六七八九十百千两兩"
# In a file's name. Han numerals are words too, so they count only after 第.
NUMBER = re.compile(rf"(\d{{1,18}}|(?<=第)[{HAN_DIGITS}]{{1,18}})")
_HAN_UNITS = {"十": 10, "百": 100, "千": 1000}
_HAN = {"○": 0, "零": 0, "两": 2, "兩": 2} | {c: n for n, c in enumerate("〇一二三四五六七八九")}
_ROMAN = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100}


def value(numeral: str) -> int:
    """ "12", "十二" and "XII" -> 12"""
    if numeral.isdecimal():
        return int(numeral)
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
