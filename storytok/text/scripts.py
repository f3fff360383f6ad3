"""Ranges of code points, first and last, of the scripts that put no spaces between words."""

THAI_AND_LAO = (0x0E00, 0x0EFF)
MYANMAR = (0x1000, 0x109F)
KHMER = (0x1780, 0x17FF)
HAN_MARKS = (0x3005, 0x3007)  # 々, 〆 and 〇
KANA_AND_HAN = (0x3041, 0x9FFF)
COMPATIBILITY_HAN = (0xF900, 0xFAFF)
RARE_HAN = (0x20000, 0x3FFFF)
HANGUL = (0xAC00, 0xD7A3)  # has spaces, but is as wide as Han

# A letter in one of these belongs to such a script. The gap is Hangul's own letters.
UNSPACED_LETTERS = (
    *(THAI_AND_LAO, MYANMAR, KHMER, (HAN_MARKS[0], 0x312F), (0x3190, KANA_AND_HAN[1])),
    *(COMPATIBILITY_HAN, (0xFF66, 0xFF9F), RARE_HAN),
)
# Chinese and Japanese with their punctuation: what takes two columns and may break anywhere.
WIDE_UNSPACED = (
    *((0x2E80, KANA_AND_HAN[1]), COMPATIBILITY_HAN, (0xFE30, 0xFE6F), (0xFF00, 0xFFEF), RARE_HAN),
)


def character_class(*ranges: tuple[int, int]) -> str:
    """Return a regular expression for one character of these ranges."""
    return "[" + "".join(f"{chr(first)}-{chr(last)}" for first, last in ranges) + "]"
