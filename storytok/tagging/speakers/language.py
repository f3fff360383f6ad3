"""Loads what is known of a language from its file in languages/."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from storytok.jit import in_place_kernel
from storytok.jit.machine import int64
from storytok.tagging.speakers import kinds
from storytok.tagging.speakers.table import SEED, Array, get, mix, new_table, put
from storytok.text import marks

FOLDER = Path(__file__).parent / "languages"
OTHER = "other"  # the file for languages without their own: quotation marks, and no words

# A character's class is a word kind, or one of these.
SPACE = 1 << 13
NEWLINE = 1 << 14
JOINER = 1 << 15  # an apostrophe or hyphen
_CHARACTERS = 0x10000  # all later ones count as the last

# Bits of `Language.habits`, by their names in a language's file.
UNSPACED = 1  # words are found by look-up, not by spaces
DASH_DIALOGUE = 2  # any dash or hyphen that opens a paragraph opens speech
COMMA_TAGS = 4  # a speech tag may stand inside the speech, between commas
CAPITAL_NOUNS = 8
PARTICLES = 16  # a particle marks the subject, and the verb comes last
BARE_NOUNS = 32  # there are no articles
NOUNS_FIRST = 64  # most adjectives follow their noun
SUBJECT_FIRST = 128  # a name that opens a clause is its subject
_HABITS = {
    "unspaced": UNSPACED,
    "dash_dialogue": DASH_DIALOGUE,
    "comma_tags": COMMA_TAGS,
    "capital_nouns": CAPITAL_NOUNS,
    "particles": PARTICLES,
    "subject_first": SUBJECT_FIRST,
    "bare_nouns": BARE_NOUNS,
    "nouns_first": NOUNS_FIRST,
}


@dataclass(frozen=True)
class Language:
    habits: int
    pairs: Array  # rows of (opening mark, closing mark)
    letters: Array  # by code point: (class, the form in which it is looked up)
    lexicon: Array  # table: word -> kind
    self_name: str  # for a narrator whose name is not known


def language_code(lang: str | None) -> str:
    """Return the name of the file that serves this language."""
    return lang if lang and lang in _known_codes() else OTHER


@cache
def _known_codes() -> frozenset[str]:
    return frozenset(path.stem for path in FOLDER.glob("*.toml"))


@cache
def load_language(code: str) -> Language:
    """Return the language of a `language_code`."""
    paths = [FOLDER / f"{code}.toml", FOLDER / "common" / f"{code}.toml"]
    files = [tomllib.loads(path.read_text("utf-8")) for path in paths if path.exists()]
    spec = {key: value for file in files for key, value in file.items()}
    habits = sum(_HABITS[habit] for habit in spec["habits"])
    letters = _letters().copy()
    for first, last in spec.get("name_characters", ()):
        letters[ord(first) : ord(last) + 1, 0] |= kinds.CAPITAL
    variants = code_points("".join(spec.get("variants", "").split()))
    letters[variants[::2], 1] = variants[1::2]

    lists = [item for file in files for item in file.get("words", {}).items()]
    spaces = sum(words.count(" ") + words.count("\n") + words.count("/") + 1 for _, words in lists)
    lexicon = new_table(spaces * 4 // 3 if habits & UNSPACED else spaces)  # with the prefixes
    for key, words in lists:
        listed = code_points(words + " ")
        _add_words(lexicon, listed, kinds.BY_KEY[key], letters, bool(habits & UNSPACED))
    pairs = code_points("".join(spec["marks"])).reshape(-1, 2).astype(np.int64)
    return Language(habits, pairs, letters, lexicon, spec.get("self_name", ""))


def code_points(text: str) -> Array:
    """Return the text as uint16, one for each character."""
    points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    return np.minimum(points, _CHARACTERS - 1).astype(np.uint16)


@cache
def _letters() -> Array:
    points = np.arange(_CHARACTERS, dtype=np.uint32)
    characters = points.view("U1")
    classes = np.where(np.strings.isalnum(characters), kinds.WORD, 0)
    classes[0x300:0x370] = classes[0x900:0x964] = classes[0x966:0xF00] = kinds.WORD  # vowel signs
    classes[-1] = 0
    capitals = np.flatnonzero(np.strings.isupper(characters))
    classes[capitals] |= kinds.CAPITAL
    classes[np.strings.isspace(characters)] = SPACE
    for members, kind in [
        ("\u200b\u2060\ufeff_*", SPACE),  # with the marks of emphasis in plain text
        ("\n\u2028\u2029", SPACE | NEWLINE),
        (marks.SENTENCE_ENDS, kinds.STOP),
        (",;，；、،", kinds.COMMA),
        (":：︰", kinds.COLON),
        (marks.DIALOGUE_DASHES + "-─", kinds.DASH),
        (marks.QUOTES, kinds.MARK),
    ]:
        classes[code_points(members)] = kind
    classes[code_points(marks.APOSTROPHES + "-")] |= JOINER
    lower = points.copy()
    lower[capitals] = [ord(chr(point).lower()[0]) for point in capitals.tolist()]
    return np.stack([classes, lower], axis=1).astype(np.uint16)


@in_place_kernel
def _add_words(lexicon: Array, words: Array, kind: int, letters: Array, prefixes: bool) -> None:
    """Add words that each end with a space. "walk/ed" adds both "walk" and "walked"."""
    key = SEED
    for point in words:
        is_space = letters[point, 0] & SPACE
        if is_space or point == ord("/"):
            if key != SEED:
                put(lexicon, key, get(lexicon, key) | kind)
            if is_space:
                key = SEED
        else:
            if prefixes and key != SEED:
                put(lexicon, key, get(lexicon, key) | kinds.PREFIX)
            key = mix(key, int64(letters[point, 1]))
