"""How long a text is, in words or Han characters."""

from collections.abc import Sequence

import numpy as np

from storytok.jit import in_place_kernel
from storytok.text.sentences import Codes, Indexes

_SPACE = np.uint32(0x20)
_WIDE_MARKS, _KANA, _PAST_HAN = np.uint32(0x3000), np.uint32(0x3040), np.uint32(0xA000)
_THAI, _PAST_LAO = np.uint32(0x0E00), np.uint32(0x0F00)
_THAI_LETTERS_A_WORD = 4


def count_words(text: str) -> int:
    """Count runs between spaces; in Chinese and Japanese, characters. "A fox, 狐狸。" has 4."""
    return word_counts([text])[0]


def word_counts(texts: Sequence[str]) -> list[int]:
    codes = np.frombuffer(" ".join(["", *texts]).encode("utf-32-le", "surrogatepass"), np.uint32)
    counts = np.array([len(text) for text in texts], np.int64)
    _count(codes, counts)
    return counts.tolist()  # type: ignore[no-any-return]


@in_place_kernel
def _count(codes: Codes, sizes: Indexes) -> None:
    """Replace each text's length with its words. A space stands before each."""
    start = 0
    for text in range(len(sizes)):
        own, words, thai_letters = codes[start : start + sizes[text] + 1], 0, 0
        for at in range(len(own) - 1):
            before, code = own[at], own[at + 1]
            is_wide = (code >= _WIDE_MARKS) & (code < _PAST_HAN)
            words += (before <= _SPACE) & (code > _SPACE) & (not is_wide)
            words += is_wide & (code >= _KANA)
            thai_letters += (code >= _THAI) & (code < _PAST_LAO)
        start += len(own)
        sizes[text] = words + thai_letters // _THAI_LETTERS_A_WORD
