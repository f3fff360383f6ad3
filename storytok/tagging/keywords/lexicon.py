"""What is known of a language's letters and words. `scripts/weigh_words.py` makes the word tables.

A word's key is a 32-bit hash of its folded letters. A table is an ordered hash table of 64-bit
slots: the key, then the word's cost, then its weight. The weight says how much the word tells of
a story. The cost is its negative log probability, by which unspaced text is divided into words.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.jit import hot_helper
from storytok.tagging.features import lower_case
from storytok.text import marks, scripts, sentences

TABLES = Path(__file__).parent / "words.npz"
ANY_LANGUAGE = "any"  # the table of words that a language's own table lacks

# A letter's class. Those up to SPOILER make one word together, which a SPOILER bars from being a
# keyword. So does a JOINER, as in "didn't". UNSPACED letters need a dictionary. AFTER_NOUN is a
# BREAK before which even one letter is a word.
LETTER, CAPITAL, SPOILER, JOINER, UNSPACED, BREAK, AFTER_NOUN = range(7)
CLASS_SHIFT, FOLDED = 16, 0xFFFF
COST_SHIFT, BYTE = 8, 0xFF
ABSENT = -1  # no entry. An entry with no cost is only the beginning of some words.

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_EMPTY = 0xFFFFFFFF_FFFFFFFF
_JOINERS = marks.APOSTROPHES + marks.HYPHEN + "\xad\xb7\u0f0b\u2010\u2011\u200c\u200d\u2060"
# Japanese nouns end before these. The second sort also stand within verbs, as in 転がる.
_NOUN_PARTICLES, _OTHER_PARTICLES = "をはのへ", "がにともでや"
_HIRAGANA, _HAN, _THAI = (0x3041, 0x309F), (0x3400, 0x9FFF), (0x0E01, 0x0E4E)
_READ_AS = {"yue": "zh", "lzh": "zh", "cmn": "zh", "wuu": "zh"}
_DICTIONARY_SCRIPTS = {"zh": _HAN, "th": _THAI}
_CAPITALISED_NOUNS = ("de", "lb")
_SHORTEST = {"ja": 2, "ko": 2, "zh": 2}

Slots = NDArray[np.uint64]
Letters = NDArray[np.uint32]


class Table(NamedTuple):
    slots: Slots
    shift: int  # a key lies at `key >> shift`, or right after the smaller keys that crowd it out


class Lexicon(NamedTuple):
    letters: Letters  # by code point: its class, then its lower-case or simplified form
    own: Table
    general: Table
    shortest: int  # a keyword's fewest letters
    nouns_have_capitals: bool  # in other languages a capital marks a name
    spaces_part_syllables: bool  # two of them are one word if the language's table has the pair


@cache
def load_lexicon(lang: str) -> Lexicon:
    lang = _READ_AS.get(lang, lang)
    with np.load(TABLES) as stored:
        traditional = stored["traditional"] if lang == "zh" else np.zeros((2, 0), np.uint16)
    return make_lexicon(lang, _stored_table(lang), _stored_table(ANY_LANGUAGE), traditional)


def make_lexicon(lang: str, own: Table, general: Table, traditional: NDArray[np.uint16]) -> Lexicon:
    """`traditional` has a row of Han characters, and a row of their simplified forms."""
    classes, folded = _classes(lang), lower_case().copy()
    folded[traditional[0]] = traditional[1]
    letters = (classes << CLASS_SHIFT | folded).astype(np.uint32)
    shortest = _SHORTEST.get(lang, 3)
    return Lexicon(letters, own, general, shortest, lang in _CAPITALISED_NOUNS, lang == "vi")


def make_table(keys: NDArray[np.uint32], entries: NDArray[np.uint16]) -> Table:
    """`keys` ascend. The last slot stays empty, so every search ends."""
    bits = (2 * len(keys)).bit_length()
    ranks = np.arange(len(keys))
    places = np.maximum.accumulate((keys.astype(np.int64) >> 32 - bits) - ranks) + ranks
    slots = np.full(max(1 << bits, places.max(initial=0) + 1) + 1, _EMPTY, np.uint64)
    slots[places] = keys.astype(np.uint64) << _HALF | entries
    return Table(slots, 32 - bits)


@hot_helper
def letter_at(codes: sentences.Codes, letters: Letters, at: int) -> int:
    last = np.uint32(sentences.LAST_LISTED)
    return np.int64(letters[min(codes[np.uint64(at)], last)])  # type: ignore[return-value]


@hot_helper
def hashed(state: np.uint64, letter: int) -> np.uint64:
    """Return a word's hash, from that of all its letters but the last. It starts at 0."""
    return (state + np.uint64(letter & FOLDED)) * _MIXER


@hot_helper
def key_of(state: np.uint64) -> np.uint64:
    return state >> _HALF


@hot_helper
def look_up(table: Table, key: np.uint64) -> int:
    slot = key >> np.uint64(table.shift)
    while table.slots[slot] >> _HALF < key:
        slot += np.uint64(1)
    found = table.slots[slot]
    return np.int64(np.uint16(found)) if found >> _HALF == key else ABSENT  # type: ignore[return-value]


@cache
def _stored_table(name: str) -> Table:
    with np.load(TABLES) as stored:
        if f"{name}.steps" not in stored:
            return make_table(np.zeros(0, np.uint32), np.zeros(0, np.uint16))
        keys = np.cumsum(stored[f"{name}.steps"], dtype=np.uint32)  # steps compress; keys do not
        return make_table(keys, stored[f"{name}.entries"])


def _classes(lang: str) -> Letters:
    roles = sentences.roles()
    classes = np.full(len(roles), BREAK, np.uint32)
    classes[roles <= sentences.UNSPACED] = LETTER
    classes[roles == sentences.UPPER] = CAPITAL
    classes[list(map(ord, _JOINERS))] = JOINER
    for first, last in (_HIRAGANA if lang == "ja" else scripts.KANA_AND_HAN, _THAI):
        classes[first : last + 1] = SPOILER
    classes[list(map(ord, "0123456789_"))] = classes[sentences.LAST_LISTED] = SPOILER
    classes[list(map(ord, "・။၊។៕"))] = BREAK
    if lang == "ja":
        classes[list(map(ord, _NOUN_PARTICLES))] = AFTER_NOUN
        classes[list(map(ord, _OTHER_PARTICLES))] = BREAK
    if lang in _DICTIONARY_SCRIPTS:
        first, last = _DICTIONARY_SCRIPTS[lang]
        classes[first : last + 1] = UNSPACED
    return classes
