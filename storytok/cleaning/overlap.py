"""Finding the stories that share a long passage with an evaluation set.

Texts are compared by their letters and digits, whatever the case, spacing and punctuation. The set
is indexed by a short anchor every few letters; a story's anchor that is found there is extended
both ways, letter by letter, so a match is exact.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from storytok.cleaning import letters
from storytok.cleaning.letters import CLASSES, FOLDED, LAST, MIX, SPACE, codes_of
from storytok.jit import helper, in_place_kernel

Letters = NDArray[np.uint16]
Numbers = NDArray[np.int64]

PASSAGE_LETTERS = 200  # about 50 words; a shorter text of the set must be there whole
_FEWEST_LETTERS = 40
_ANCHOR, _STRIDE = 13, 16
_BITS_A_LETTER = 5  # an anchor is what 64 bits hold of the last letters
_MOST_ALIKE = 32  # anchors kept in one run of the table; the rest are stock phrases
_END = 0  # after each text


class Overlap:
    def __init__(self, texts: Sequence[str], names: Sequence[str]) -> None:
        self._names = names
        self._letters = np.concatenate([_letters_of(text) for text in (*texts, "")])
        self._ends = np.flatnonzero(self._letters == _END)
        anchors = len(self._letters) // _STRIDE + len(self._ends)
        self._table = np.zeros((1 << (4 * anchors).bit_length(), 2), np.int64)
        _index(self._letters, self._table)

    def match(self, text: str) -> str | None:
        """Return the name of a text of the set that shares a passage with this one."""
        place = _find(_letters_of(text), self._letters, self._table, CLASSES)
        return self._names[int(self._ends.searchsorted(place))] if place else None


def _letters_of(text: str) -> Letters:
    kept = np.empty(len(text) + 1, np.uint16)
    return kept[: _keep_letters(codes_of(text), FOLDED, kept)]


@in_place_kernel
def _keep_letters(codes: letters.Codes, folded: letters.Codes, kept: Letters) -> int:
    length = 0
    for code in codes:
        kept[length] = folded[min(code, np.uint32(LAST))]
        length += kept[length] != SPACE
    kept[length] = _END
    return length + 1


@helper
def _slot(anchor: int, table: Numbers) -> int:
    return ((anchor ^ (anchor >> 32)) * MIX >> 32) & (len(table) - 1)


@in_place_kernel
def _index(known: Letters, table: Numbers) -> None:
    """Each row of `table` becomes an anchor and the place of its last letter, or stays 0."""
    anchor = length = 0
    for place, letter in enumerate(known):
        anchor = (anchor << _BITS_A_LETTER) ^ letter
        length = 0 if letter == _END else length + 1
        if length % _STRIDE == _ANCHOR:
            first = _slot(anchor, table)
            for step in range(_MOST_ALIKE):
                slot = (first + step) & (len(table) - 1)
                if not table[slot, 1]:
                    table[slot, 0], table[slot, 1] = anchor, place
                    break


@in_place_kernel
def _find(text: Letters, known: Letters, table: Numbers, classes: NDArray[np.uint16]) -> int:
    """Returns a place in `known` inside a shared passage, or 0."""
    anchor = 0
    for place, letter in enumerate(text):
        anchor = (anchor << _BITS_A_LETTER) ^ letter
        slot = _slot(anchor, table)
        while table[slot, 1]:
            other = table[slot, 1]
            if table[slot, 0] == anchor and _is_passage(text, place, known, other, classes):
                return other  # type: ignore[no-any-return]
            slot = (slot + 1) & (len(table) - 1)
    return 0


@helper
def _is_passage(
    text: Letters, place: int, known: Letters, other: int, classes: NDArray[np.uint16]
) -> bool:
    weight = ends_reached = 0
    for step in (-1, 1):
        here, there = place + (step > 0), other + (step > 0)
        # Index -1 is the end of the last text, so both arrays are closed on both sides.
        while here < len(text) and known[there] != _END and text[here] == known[there]:
            weight += letters.UNSPACED_WEIGHT if classes[text[here]] & letters.UNSPACED else 1
            here, there = here + step, there + step
        ends_reached += known[there] == _END
    return weight >= (_FEWEST_LETTERS if ends_reached == 2 else PASSAGE_LETTERS)
