"""One pass over stories that measures each line, so that slower checks need look at few."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.cleaning import letters
from storytok.cleaning.cues import KEY_MASK, MULTIPLIER, NOTE, SLOTS, STORY, cue_table
from storytok.cleaning.letters import CLASSES, FOLDED, LAST, MIX, SPACE, Codes, plain_codes_of
from storytok.jit import helper, in_place_kernel

LONGEST = 400  # characters; a longer line is prose, unless it opens as a note
_BINS = 12  # of shingles, by their hash; the least in each is kept
LINE = np.dtype(
    [
        ("story", np.int64),
        ("start", np.int64),  # in the story
        ("end", np.int64),
        ("letters", np.int32),
        ("unspaced", np.int32),  # of the letters
        ("digits", np.int32),
        ("symbols", np.int32),
        ("blanks", np.int32),
        ("score", np.int32),  # of its cues
        ("best_cue", np.int32),  # the highest score of one
        ("cue_share", np.float32),  # of its characters
        ("story_words", np.int32),  # which speak against its being an advert
        ("opens_note", np.bool_),
        ("has_dot", np.bool_),  # before a letter, as in an address
        ("has_markup", np.bool_),
        ("may_be_garbled", np.bool_),
        ("exact", np.int64),  # a hash of its letters
    ],
    align=True,
)
_NEWLINE = ord("\n")
_OPENING = 40  # characters of a long line in which cues are looked for
_FEWEST_SPACED = 3  # letters, for a line to count as spelled out
_SHINGLE_BITS = 8  # shifted out for each letter: a shingle is 8 letters or 3 Han characters


class Lines(NamedTuple):
    """The lines that hold a letter or a digit."""

    rows: NDArray[np.void]  # LINE
    # MinHash bands of two shingles each, so that like lines share most. 0 for a long line.
    keys: NDArray[np.int64]

    @property
    def weights(self) -> NDArray[np.int32]:
        """How much each says, in letters."""
        return np.asarray(
            self.rows["letters"] + (letters.UNSPACED_WEIGHT - 1) * self.rows["unspaced"]
        )


def measure(texts: Sequence[str]) -> Lines:
    codes = plain_codes_of("\n".join([*texts, ""]))
    ends = np.cumsum([len(text) + 1 for text in texts], dtype=np.int64)
    most = int(np.count_nonzero(codes == _NEWLINE))
    rows, keys = np.zeros(most, LINE), np.zeros((most, _BINS), np.int64)
    scratch = np.empty(LONGEST + 1, np.uint32)
    count = _measure(codes, ends, CLASSES, FOLDED, cue_table(), scratch, rows, keys)
    return Lines(rows[:count], keys[:count, : _BINS // 2])


@in_place_kernel
def _measure(
    codes: Codes,
    story_ends: NDArray[np.int64],
    classes: NDArray[np.uint16],
    folded: Codes,
    cues: NDArray[np.void],
    words: Codes,
    rows: NDArray[np.void],
    keys: NDArray[np.int64],
) -> int:
    count = story = story_start = start = 0
    while start < len(codes):
        row = rows[count]
        end = start + _count_characters(codes[start:], classes, row)
        if row.letters or row.digits:
            row.story, row.start, row.end = story, start - story_start, end - story_start
            is_short = end - start <= LONGEST
            length = _fold(codes[start : end if is_short else start + _OPENING], folded, words)
            if length == 2 * (row.letters + row.digits) >= 2 * _FEWEST_SPACED:
                length = _close_up(words[:length])
            _score(words[:length], classes, cues, row)
            if is_short:
                row.exact = _hash(words[:length], classes, keys[count])
            count += 1
        start = end + 1
        if start == story_ends[story]:
            story, story_start = story + 1, start
    return count


@helper
def _count_characters(codes: Codes, classes: NDArray[np.uint16], row: np.record) -> int:
    """Returns the length of the first line."""
    length = in_letters = unspaced = digits = symbols = blanks = seen = garbled = dots = before = 0
    for code in codes:
        if code == _NEWLINE:
            break
        kind = classes[min(code, np.uint32(LAST))]
        in_letters += kind & letters.LETTER != 0
        unspaced += kind & letters.UNSPACED != 0
        digits += kind & letters.DIGIT != 0
        symbols += kind & letters.SYMBOL != 0
        blanks += kind & letters.BLANK != 0
        garbled |= (before & letters.LEAD_BYTE != 0) & (kind & letters.NEXT_BYTE != 0)
        dots |= (before & letters.DOT != 0) & (kind & letters.LATIN != 0)
        seen, before = seen | kind, kind
        length += 1
    row.letters, row.unspaced, row.digits = in_letters, unspaced, digits
    row.symbols, row.blanks = symbols, blanks
    row.has_dot = dots != 0
    row.has_markup = seen & letters.MARKUP != 0
    row.may_be_garbled = garbled != 0 or seen & letters.GARBLED != 0
    return length


@helper
def _fold(codes: Codes, folded: Codes, words: Codes) -> int:
    """Write a line's words in lower case with one space after each. Returns the length."""
    length, before = 0, SPACE
    for code in codes:
        words[length] = now = folded[min(code, np.uint32(LAST))]
        length += (now != SPACE) | (before != SPACE)
        before = now
    words[length] = SPACE
    return length + (before != SPACE)


@helper
def _close_up(words: Codes) -> int:
    """Make one word of "n o v e l ". Returns the length."""
    length = len(words) // 2
    for place in range(length):
        words[place] = words[2 * place]
    words[length] = SPACE
    return length + 1


@helper
def _score(
    words: Codes, classes: NDArray[np.uint16], cues: NDArray[np.void], row: np.record
) -> None:
    """Add up the longest cue at each word, and at each character of an unspaced script."""
    start = last_key = 0
    while start < len(words):
        key, score, cue_key, end = 1, 0, 0, start + 1
        for at in range(start, len(words)):
            key = (key * MULTIPLIER + words[at]) & KEY_MASK
            slot = key % SLOTS
            while cues[slot].key and cues[slot].key != key:
                slot = (slot + 1) % SLOTS
            if not cues[slot].key:
                break
            if cues[slot].score:
                score, cue_key, end = cues[slot].score, key, at + 1
        if score == NOTE:
            row.opens_note |= start == 0
        elif score == STORY:
            row.story_words += 1
        elif score and cue_key != last_key:
            row.score += score
            row.cue_share += (end - start) / len(words)
            row.best_cue, last_key = max(row.best_cue, score), cue_key
        start = end
        while start < len(words) and words[start - 1] != SPACE:
            if (classes[words[start]] | classes[words[start - 1]]) & letters.UNSPACED:
                break
            start += 1


@helper
def _hash(words: Codes, classes: NDArray[np.uint16], keys: NDArray[np.int64]) -> int:
    """Fill in a line's keys and return its exact hash. Both ignore digits, as of a countdown."""
    exact = shingle = bits = 0
    for code in words:
        if classes[code] & letters.LETTER:
            exact = (exact + code) * MIX
            step = _SHINGLE_BITS * (
                letters.UNSPACED_WEIGHT if classes[code] & letters.UNSPACED else 1
            )
            shingle, bits = (shingle << step) ^ code, bits + step
            if bits >= 64:
                _keep_least(shingle, keys)
    _keep_least(shingle, keys)
    _pair(keys)
    return exact


@helper
def _pair(keys: NDArray[np.int64]) -> None:
    """Make each key stand for two shingles, since any one may be a common word."""
    for slot in range(2 * _BINS - 2, -1, -1):  # a bin with no shingle borrows the next one's
        keys[slot % _BINS] = keys[slot % _BINS] or keys[(slot + 1) % _BINS]
    for slot in range(_BINS // 2):
        first, second = keys[slot], keys[slot + _BINS // 2]
        keys[slot] = first * MIX + second + slot


@helper
def _keep_least(shingle: int, keys: NDArray[np.int64]) -> None:
    mixed = (shingle ^ (shingle >> 32)) * MIX
    mixed = (mixed ^ (mixed >> 29)) * MIX
    key = (mixed >> 1) | (-1 << 63)  # negative, and so less than none
    slot = (mixed & 0xFFFF0000) * _BINS >> 32
    keys[slot] = min(keys[slot], key)
