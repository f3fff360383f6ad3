"""Text as hashed features: the one reading of it that both fitting and tagging use.

A token is a word, a mark, or one character of a script without spaces. Each gives a feature alone
and one with the token before it. A long word also gives its stem, and an unspaced character the
three characters that end with it. Case and the shapes of quotes and dashes are folded away, so
that a model learns the writing and not the edition.

A feature's key is a 32-bit hash. Stored models depend on every detail here: a change
needs a new `model.FORMAT_VERSION`.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from storytok.jit import hot_helper, in_place_kernel
from storytok.text import sentences
from storytok.text.marks import APOSTROPHES
from storytok.text.sentences import LAST_LISTED, Codes, Indexes, Roles, role_at

STEM_LETTERS = 5
VERSE_BREAK = "¶"  # the token of a line break that neither a sentence's end nor wrapping explains
_VERSE_LINE_WIDTH = 58  # prose is wrapped at greater widths
_MOST_PER_CHARACTER = 3

_VERSE_BREAK = ord(VERSE_BREAK)
_APOSTROPHES = tuple(map(ord, APOSTROPHES))
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_WORD_SEED, _STEM_SEED, _JOIN_SEED = np.uint64(1 << 32), np.uint64(1 << 33), np.uint64(1 << 34)
_NO_TOKEN = np.uint64(0)

Keys = NDArray[np.uint32]


def hash_features(
    codes: Codes, starts: Indexes, ends: Indexes, opens: NDArray[np.bool_]
) -> tuple[Keys, Indexes]:
    """Return all spans' features, and offsets: span s has `keys[offsets[s]:offsets[s + 1]]`.

    A span goes on from the one before unless it `opens` a passage.
    """
    keys = np.empty(_MOST_PER_CHARACTER * len(codes), np.uint32)
    offsets = np.zeros(len(starts) + 1, np.int64)
    _hash_spans(codes, starts, ends, opens, sentences.roles(), _folded(), keys, offsets)
    return keys[: offsets[-1]], offsets


def text_features(texts: list[str]) -> tuple[Keys, Indexes]:
    """Return the features of texts that are each one passage, and their offsets."""
    codes, bounds = sentences.split_sentences(texts)[:2]
    return hash_features(codes, bounds[:-1], bounds[1:], np.ones(len(texts), np.bool_))


def phrase_features(phrases: list[str]) -> list[list[int]]:
    """Return for each phrase the features that are most particular to it."""
    keys, offsets = text_features(phrases)
    found = []
    for phrase, first, last in zip(phrases, offsets[:-1], offsets[1:], strict=True):
        own = keys[first:last].tolist()
        unspaced = all(
            sentences.roles()[min(ord(letter), LAST_LISTED)] == sentences.UNSPACED
            for letter in phrase
        )
        # Each token's widest feature comes last; a long unspaced phrase needs all its triples.
        found.append(own[5::3] if unspaced and len(phrase) > 3 else own[-1:])
    return found


@cache
def lower_case() -> NDArray[np.uint16]:
    """Return each code point's small letter, up to `LAST_LISTED`."""
    table = np.arange(LAST_LISTED + 1, dtype=np.uint16)
    capitals = np.flatnonzero(sentences.roles() == sentences.UPPER)
    table[capitals] = [ord(chr(code).lower()[0]) for code in capitals.tolist()]
    return table


@cache
def _folded() -> NDArray[np.uint16]:
    roles, table = sentences.roles(), lower_case().copy()
    table[0xFF01:0xFF5F] = np.arange(0x21, 0x7F)  # full-width marks
    table[roles == sentences.QUOTE] = ord('"')
    table[roles == sentences.DASH] = ord("-")
    table[list(map(ord, "。…、ёЁ"))] = list(map(ord, "..,ее"))
    return table


@hot_helper
def _mix(state: np.uint64, more: np.uint64) -> np.uint64:
    return (state ^ more) * _MIXER


@hot_helper
def _join(before: np.uint64, token: np.uint64) -> np.uint64:
    return _mix((before >> np.uint64(23)) + _JOIN_SEED, token)


@hot_helper
def _put(keys: Keys, count: int, feature: np.uint64) -> int:
    keys[np.uint64(count)] = feature >> np.uint64(32)
    return count + 1


@in_place_kernel
def _hash_spans(
    codes: Codes,
    starts: Indexes,
    ends: Indexes,
    opens: NDArray[np.bool_],
    roles: Roles,
    folded: NDArray[np.uint16],
    keys: Keys,
    offsets: Indexes,
) -> None:
    count = 0
    previous, previous_pair, line_start, in_sentence = _NO_TOKEN, _NO_TOKEN, 0, False
    for span in range(len(opens)):
        at, end = starts[span], ends[span]
        if opens[span]:
            previous, previous_pair, line_start, in_sentence = _NO_TOKEN, _NO_TOKEN, at, False
        while at < end:
            code, role = codes[np.uint64(at)], role_at(codes, roles, at)
            at += 1
            if role == sentences.SPACE:
                continue
            if role == sentences.NEWLINE:
                is_verse = in_sentence and at - line_start < _VERSE_LINE_WIDTH
                line_start, in_sentence = at, False
                if not is_verse or at == end or role_at(codes, roles, at) == sentences.NEWLINE:
                    continue
                code = _VERSE_BREAK
            elif role != sentences.QUOTE:
                in_sentence = role < sentences.END
            token = _mix(_WORD_SEED, np.uint64(folded[code] if code <= LAST_LISTED else code))

            if role <= sentences.UPPER:
                letters, stem = 1, token
                while at < end:
                    code = codes[np.uint64(at)]
                    if role_at(codes, roles, at) > sentences.UPPER and not (
                        code in _APOSTROPHES
                        and at + 1 < end
                        and role_at(codes, roles, at + 1) <= sentences.UPPER
                    ):
                        break
                    token = _mix(token, np.uint64(folded[code]))
                    letters += 1
                    stem = token if letters <= STEM_LETTERS else stem
                    at += 1
                if letters >= STEM_LETTERS:
                    count = _put(keys, count, _mix(stem, _STEM_SEED))

            count = _put(keys, count, token)
            pair = _NO_TOKEN
            if previous != _NO_TOKEN:
                pair = _join(previous, token)
                count = _put(keys, count, pair)
            if role == sentences.UNSPACED:
                line_start -= 1  # these are twice as wide
                if previous_pair != _NO_TOKEN:
                    count = _put(keys, count, _join(previous_pair, token))
            previous, previous_pair = token, pair
        offsets[span + 1] = count
