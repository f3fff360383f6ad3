"""How long a text is, in words or Han characters."""

from storytok.jit import in_place_kernel

_SPACE = 0x20
# First bytes in UTF-8. U+3000 to U+303F is punctuation, and kana follow it.
_KANA, _LAST_HAN, _PUNCTUATION = 0xE3, 0xE9, 0x80
_THAI, _THAI_LAO = 0xE0, 0xB8 >> 2  # the first byte, and the high bits of the second
_THAI_LETTERS_A_WORD = 4


def count_words(text: str) -> int:
    """Count runs between spaces; in Chinese and Japanese, characters. "A fox, 狐狸。" has 4."""
    return _count(f" {text} ".encode(errors="surrogatepass"))


@in_place_kernel
def _count(data: bytes) -> int:
    words = thai_letters = 0
    for at in range(len(data) - 2):
        before, byte, after = data[at], data[at + 1], data[at + 2]
        han = (byte >= _KANA) & (byte <= _LAST_HAN)
        words += (before <= _SPACE) & (byte > _SPACE) & (not han)
        words += han & ((byte != _KANA) | (after != _PUNCTUATION))
        thai_letters += (byte == _THAI) & (after >> 2 == _THAI_LAO)
    return words + thai_letters // _THAI_LETTERS_A_WORD
