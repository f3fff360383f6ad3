"""Where to cut a story that is longer than a row, and which controls hold at a cut."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from storytok.jit import helper, hot_helper, in_place_kernel
from storytok.loading.boundaries import CHARACTER, SENTENCE, WORD, Alphabet, mark_starts
from storytok.loading.plan import Numbers
from storytok.loading.shuffle import scramble

_FIRST_REACH = 48  # tokens searched for a sentence's end, before the whole range is
_ENDLESS_CHARACTER = 32  # with no character's start in so many tokens, a longer row won't help


@in_place_kernel
def cut_stories(
    cuts: Numbers,
    tokens: NDArray[Any],
    stories: NDArray[np.void],
    seq_len: int,
    context: int,
    most_waste: int,
    cast_threshold: int,
    kind_of: NDArray[np.uint16],
    alphabet: Alphabet,
    found: NDArray[np.uint8],
    seen: Numbers,
) -> tuple[int, int]:
    """Cut `stories` into parts that fit a row, each at the last sentence end that does.

    A part that would leave more than `most_waste` tokens of its row unused ends near the row's
    middle instead, to share a row with another. `found` and `seen` are scratch, with an entry
    for each column and each kind.

    Writes the story, the position and the size of the next part's opening for each cut, until
    `cuts` is full. Returns their number, and the story that cannot be cut or -1.
    """
    count = 0
    for number in range(len(stories)):
        story = stories[number]
        text, end = story["text"], story["end"]
        start = scanned = text - 1  # BOS is the first part's first token
        room, kinds_in_force = seq_len - story["head"] + 1, 0
        while end - start > room:
            if count == len(cuts):
                return count, -1
            cut = _find_cut(found, tokens, text - 1, start, start + room, end, alphabet)
            if cut < 0:
                return count, number
            if start + room - cut > most_waste:
                # Parts of 0.3 to 0.6 of a row: any two or three that add up will do.
                highest = start + room - seq_len * (40 + scramble(cut) % 32) // 100
                lowest = max(start + room // 8, text + 1)
                earlier = _last_sentence(found, tokens, text - 1, lowest, highest, end, alphabet)
                cut = cut if earlier < 0 else earlier
            shown_from = max(text, cut - context)
            for position in range(max(text, scanned), shown_from):
                kind = kind_of[tokens[np.uint64(position)]]
                if kind and seen[kind] != number:
                    seen[kind], kinds_in_force = number, kinds_in_force + 1
            brief = story["restated_length"] - story["cast"] * hides_cast(cut, cast_threshold)
            opening = 1 + brief + kinds_in_force + cut - shown_from
            cuts[count, 0], cuts[count, 1], cuts[count, 2] = number, cut, opening
            start, scanned, room, count = cut, shown_from, seq_len - opening, count + 1
    return count, -1


@hot_helper
def hides_cast(cut: Any, threshold: int) -> Any:
    """Whether the part after a cut is planned without its cast. Python may pass an array."""
    return scramble(cut) < threshold


@helper
def _find_cut(
    found: NDArray[np.uint8],
    tokens: NDArray[Any],
    begin: int,
    start: int,
    limit: int,
    end: int,
    alphabet: Alphabet,
) -> int:
    """Return where the part of the story `begin..end` that opens at `start` ends, or -1."""
    first = max(start, begin + 1) + 1  # BOS alone is no row
    middle = max(first, (start + limit) // 2)
    cut = _last_sentence(found, tokens, begin, middle, limit, end, alphabet)
    if cut >= 0:
        return cut
    for level in (WORD, CHARACTER):
        cut = _last(found, middle, limit, level)
        if cut >= 0:
            return cut
    mark_starts(found, tokens, begin, first, limit, end, alphabet)
    cut = _last(found, first, limit, CHARACTER)
    return limit if cut < 0 and limit - start >= _ENDLESS_CHARACTER else cut


@helper
def _last_sentence(
    found: NDArray[np.uint8],
    tokens: NDArray[Any],
    begin: int,
    lowest: int,
    highest: int,
    end: int,
    alphabet: Alphabet,
) -> int:
    """Return the last sentence's start in a range. If it is -1, `found` has the whole range."""
    for near in (max(lowest, highest - _FIRST_REACH), lowest):
        mark_starts(found, tokens, begin, near, highest, end, alphabet)
        cut = _last(found, near, highest, SENTENCE)
        if cut >= 0:
            return cut
    return -1


@helper
def _last(found: NDArray[np.uint8], lowest: int, highest: int, level: int) -> int:
    for position in range(highest, lowest - 1, -1):
        if found[position - lowest] >= level:
            return position
    return -1


def controls_in_force(
    tokens: NDArray[Any], texts: Numbers, positions: Numbers, kind_of: NDArray[np.uint16]
) -> NDArray[np.int32]:
    """Return the last id of each kind in each `texts[n]..positions[n]`, or -1.

    Positions that follow each other in one story take one walk through it.
    """
    in_force = np.full((len(texts), 1 + int(kind_of.max())), -1, np.int32)
    if len(texts):
        _note_controls(in_force, tokens, texts.copy(), positions.copy(), kind_of)
    return in_force[:, 1:]


@in_place_kernel
def _note_controls(
    in_force: NDArray[np.int32],
    tokens: NDArray[Any],
    texts: Numbers,
    positions: Numbers,
    kind_of: NDArray[np.uint16],
) -> None:
    for line in range(len(texts)):
        start = texts[line]
        if line and start == texts[line - 1]:
            start = positions[line - 1]
            for kind in range(in_force.shape[1]):
                in_force[line, kind] = in_force[line - 1, kind]
        for position in range(start, positions[line]):
            token = tokens[np.uint64(position)]
            if kind_of[token]:
                in_force[line, kind_of[token]] = token
