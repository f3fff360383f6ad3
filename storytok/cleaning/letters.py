"""What each character is to the cleaning kernels, whatever its script, case or width."""

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.uint32]

LAST = 0xFFFF  # every later character is looked up as this one, which is no letter
SPACE = ord(" ")
LETTER, DIGIT, UNSPACED, SYMBOL, BLANK, MARKUP, LEAD_BYTE, NEXT_BYTE = (1 << n for n in range(8))
GARBLED, DOT, LATIN = (1 << n for n in range(8, 11))
# A Han character says about as much as this many letters.
UNSPACED_WEIGHT = 3
MIX = 0x1E3779B97F4A7C15  # an odd multiplier that spreads a hash's bits
# Watermarks are spelled in look-alike letters to get past filters.
_SMALL_CAPITALS = "ᴀʙᴄᴅᴇғɢʜɪᴊᴋʟᴍɴᴏᴘǫʀꜱᴛᴜᴠᴡxʏᴢ"
_MATH_LETTERS = range(0x1D400, 0x1D6A4)  # the alphabet in 13 styles and both cases


def codes_of(text: str) -> Codes:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def plain_codes_of(text: str) -> Codes:
    """Return the codes with mathematical letters as the plain ones that they look like."""
    codes = codes_of(text)
    if codes.max(initial=0) < _MATH_LETTERS.start:
        return codes
    places = codes - np.uint32(_MATH_LETTERS.start)
    plain = np.where(places < len(_MATH_LETTERS), places % 26 + ord("a"), codes)
    plain.flags.writeable = False  # as the others are, so that kernels compile once
    return plain


def _classes() -> NDArray[np.uint16]:
    characters = np.arange(LAST + 1, dtype=np.uint32).view("U1")
    classes = np.strings.isalpha(characters) * np.uint16(LETTER)
    classes[0x900:0xF00] = LETTER  # vowel signs of the Indic scripts and Thai
    classes[codes_of("।॥")] = 0
    classes[np.strings.isdecimal(characters)] = DIGIT
    for start, end in ((0xE00, 0xF00), (0x2E80, 0xD7B0)):  # Korean too: its words take endings
        classes[start:end] |= (classes[start:end] == LETTER) * np.uint16(UNSPACED)
    classes[np.strings.isspace(characters)] = BLANK
    classes[codes_of("{}[]<>=|\\/$#@%^+")] = SYMBOL
    classes[codes_of("<&")] |= MARKUP
    classes[codes_of(".．。点點")] |= DOT
    for first in map(ord, "aａ"):
        classes[first : first + 26] |= LATIN
    classes[codes_of(_SMALL_CAPITALS)] |= LATIN
    # UTF-8 that was read as one of these gives a lead byte's character and then a next byte's.
    for encoding, leads in (("cp1252", range(0xC2, 0xF5)), ("cp1251", b"\xd0\xd1\xe2\xc3")):
        classes[codes_of(bytes(leads).decode(encoding))] |= LEAD_BYTE
        classes[codes_of(bytes(range(0x80, 0xC0)).decode(encoding, "ignore"))] |= NEXT_BYTE
    classes[codes_of("‚√¬")] |= LEAD_BYTE  # Mac Roman
    classes[codes_of("Ä†º∂§\ufffd")] |= NEXT_BYTE
    classes[0x80:0xA0] |= GARBLED
    classes[codes_of("ÃÂ")] |= GARBLED  # the no-break space after these is often lost
    return classes


def _folded() -> Codes:
    folded = np.arange(LAST + 1, dtype=np.uint32)
    folded[:0x590] = codes_of("".join(chr(code).lower()[0] for code in range(0x590)))
    folded[0x1E00:0x1F00:2] += 1  # Vietnamese capitals
    folded[0xFF01:0xFF5F] = folded[0x21:0x7F]
    folded[codes_of(_SMALL_CAPITALS)] = np.arange(ord("a"), ord("z") + 1)
    folded[CLASSES & (LETTER | DIGIT) == 0] = SPACE
    return folded


CLASSES = _classes()
# Letters in lower case and half width, digits as they are, and a space for all else.
FOLDED = _folded()
