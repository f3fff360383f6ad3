"""Loads what is known of a language from its file in languages/."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from storytok.jit import in_place_kernel
from storytok.tagging.speakers.arrays import Array, Int16, Record, empty, grid, ints, zeros
from storytok.tagging.speakers.records import CUES, LAYOUTS
from storytok.tagging.speakers.table import SEED, Table, get, mix, new_table, put
from storytok.tagging.speakers.words.codes import SLASH
from storytok.tagging.speakers.words.flags import (
    ABBREVIATION,
    BY_KEY,
    CAPITAL,
    COLON,
    COMMA,
    DASH,
    MARK,
    PREFIX,
    STOP,
    WORD,
)
from storytok.text import marks
from storytok.text.abbreviations import abbreviations

FOLDER = Path(__file__).parent / "languages"
OTHER = "other"  # the file for languages without their own: quotation marks, and no words
_VARIETIES = {"nb": "no", "nn": "no"}

# Flags that only letters have.
SPACE = 1 << 13
NEWLINE = 1 << 14
JOINER = 1 << 15  # an apostrophe or hyphen
FOLLOWER_MASK = 63
_CHARACTERS = 0x10000  # all later ones count as the last

# Bits of `Language.traits`, by their names in a language's file.
UNSPACED = 1  # words are found by look-up, not by spaces
DASH_DIALOGUE = 2  # any dash or hyphen that opens a paragraph opens speech
COMMA_TAGS = 4  # a speech tag may stand inside the speech, between commas
CAPITAL_NOUNS = 8
PARTICLES = 16  # a particle marks the subject, and the verb comes last
NO_ARTICLES = 32  # there are no articles
NOUNS_FIRST = 64  # most adjectives follow their noun
SUBJECT_FIRST = 128  # a name that opens a clause is its subject
VERB_FIRST = 256  # a speech tag that follows speech opens with its verb
CASES = 512  # a name changes with its part in the sentence
_TRAITS = {
    "unspaced": UNSPACED,
    "dash_dialogue": DASH_DIALOGUE,
    "comma_tags": COMMA_TAGS,
    "capital_nouns": CAPITAL_NOUNS,
    "particles": PARTICLES,
    "subject_first": SUBJECT_FIRST,
    "no_articles": NO_ARTICLES,
    "nouns_first": NOUNS_FIRST,
    "verb_first": VERB_FIRST,
    "cases": CASES,
}


class Letter(Record):
    flags: Int16  # those of a word that starts with it, or SPACE, NEWLINE and JOINER
    folded: Int16  # the form in which it is looked up
    # These spare most look-ups in an unspaced script.
    listed: int  # its flags as a word by itself
    followers: int  # a bit for each letter that follows it in a listed word, modulo 64


class Pair(Record):
    opener: Int16
    closer: Int16


@dataclass(frozen=True)
class Language:
    traits: int
    pairs: Array[Pair]  # of quotation marks
    letters: Array[Letter]  # by code point
    lexicon: Table  # flags by word
    cue_odds: Array[Array[float]]  # by layout and cue
    same_speaker_odds: float  # of two lines in a row, where each sentence has its own quotation
    model_weight: float  # how far the network counts beside the cues
    self_name: str  # for a narrator whose name is not known


def language_code(lang: str | None) -> str:
    """Return the name of the file that serves this language."""
    code = _VARIETIES.get(lang or "", lang)
    return code if code and code in _known_codes() else OTHER


@cache
def _known_codes() -> frozenset[str]:
    return frozenset(path.stem for path in FOLDER.glob("*.toml"))


@cache
def load_language(code: str) -> Language:
    """Return the language of a `language_code`."""
    paths = [FOLDER / f"{OTHER}.toml", FOLDER / f"{code}.toml", FOLDER / "common" / f"{code}.toml"]
    files = [tomllib.loads(path.read_text("utf-8")) for path in paths if path.exists()]
    spec = {key: value for file in files for key, value in file.items()}
    traits = sum(_TRAITS[trait] for trait in spec["traits"])
    letters = _letters().copy()
    for first, last in spec.get("name_characters", ()):
        letters["flags"][ord(first) : ord(last) + 1] |= CAPITAL
    variants = code_points("".join(spec.get("variants", "").split()))
    letters["folded"][variants[::2]] = variants[1::2]

    lists = [item for file in files for item in file.get("words", {}).items()]
    spaces = sum(words.count(" ") + words.count("\n") + words.count("/") + 1 for _, words in lists)
    lexicon = new_table(2 * spaces)  # with room for prefixes, and few collisions
    for key, words in lists:
        listed = code_points(words + " ")
        _add_words(lexicon, listed, BY_KEY[key], letters, bool(traits & UNSPACED))
    _add_words(
        lexicon, code_points(" ".join([*abbreviations(code), ""])), ABBREVIATION, letters, False
    )
    pairs = empty(Pair, len(spec["marks"]))
    pairs[:] = [tuple(map(ord, pair)) for pair in spec["marks"]]
    odds = grid(float, LAYOUTS, len(CUES), dtype=np.float32)
    for cue, name in enumerate(CUES):
        odds[:, cue] = spec["cues"].get(name, 1)
    return Language(
        traits,
        pairs,
        letters,
        lexicon,
        odds,
        spec.get("same_speaker_odds", 0.0),
        spec.get("model_weight", 1.0),
        spec.get("self_name", ""),
    )


def code_points(text: str) -> Array[int]:
    """Return the text as read-only uint16, one for each character."""
    units = text.encode("utf-16-le", "surrogatepass")
    if len(units) > 2 * len(text):
        points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
        units = np.minimum(points, _CHARACTERS - 1).astype(np.uint16).tobytes()
    return ints(np.frombuffer(units, np.uint16), np.uint16)


@cache
def _letters() -> Array[Letter]:
    points = np.arange(_CHARACTERS, dtype=np.uint32)
    characters = points.view("U1")
    classes = np.where(np.strings.isalnum(characters), WORD, 0)
    classes[0x300:0x370] = classes[0x900:0x964] = classes[0x966:0xF00] = WORD  # vowel signs
    classes[-1] = 0
    capitals = np.flatnonzero(np.strings.isupper(characters))
    classes[capitals] |= CAPITAL
    classes[np.strings.isspace(characters)] = SPACE
    for members, flags in [
        ("\u200b\u2060\ufeff" + marks.EMPHASIS, SPACE),
        (marks.LINE_BREAKS, SPACE | NEWLINE),
        (marks.SENTENCE_ENDS, STOP),
        (marks.COMMAS, COMMA),
        (marks.COLONS + "︰", COLON),
        (marks.DIALOGUE_DASHES + "-─", DASH),
        (marks.QUOTES, MARK),
    ]:
        classes[code_points(members)] = flags
    classes[code_points(marks.APOSTROPHES + "-")] |= JOINER
    lower = points.copy()
    lower[capitals] = [ord(chr(point).lower()[0]) for point in capitals.tolist()]
    letters = zeros(Letter, _CHARACTERS)
    letters["flags"], letters["folded"] = classes, lower
    return letters


@in_place_kernel
def _add_words(
    lexicon: Table, words: Array[int], flags: int, letters: Array[Letter], prefixes: bool
) -> None:
    """Add words that each end with a space. "walk/ed" adds both "walk" and "walked"."""
    key, length, first = SEED, 0, 0
    for at in range(len(words)):
        letter = letters[words[at]]
        if letter.flags & SPACE or words[at] == SLASH:
            if length:
                put(lexicon, key, get(lexicon, key) | flags)
            if length == 1:
                letters[first].listed |= flags
            if letter.flags & SPACE:
                key, length = SEED, 0
        else:
            if length == 0:
                first = letter.folded
            elif length == 1:
                letters[first].followers |= 1 << (letter.folded & FOLLOWER_MASK)
            elif prefixes:
                put(lexicon, key, get(lexicon, key) | PREFIX)
            key, length = mix(key, letter.folded), length + 1
