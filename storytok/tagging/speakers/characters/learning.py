"""Reads each work once for the words that stand for someone in it.

Each script has a kernel of its own, so that nobody waits for one to compile that they do not use.
"""

import numpy as np

from storytok.jit import in_place_kernel
from storytok.tagging.speakers.arrays import Array, ints, zeros
from storytok.tagging.speakers.characters.chinese import learn_chinese
from storytok.tagging.speakers.characters.particles import learn_from_particles
from storytok.tagging.speakers.characters.spaced import learn_spaced
from storytok.tagging.speakers.language import PARTICLES, UNSPACED, Language, Letter
from storytok.tagging.speakers.records import Word
from storytok.tagging.speakers.table import Entry, Table

_CHARACTERS_A_KEY = (40, 8)  # of text for each key that is learned, with spaces and without
_SPARE_KEYS = 32


def learn_names(
    text: Array[int], words: Array[Word], bounds: Array[int], language: Language
) -> tuple[Table, Array[int]]:
    """Return the works' tables, end to end, and where each starts. `bounds` parts their words."""
    letters, traits = language.letters, language.traits
    keys = np.diff(words["start"][bounds]) // _CHARACTERS_A_KEY[bool(traits & UNSPACED)]
    starts = ints(np.append(0, np.cumsum(4 << np.log2(keys + _SPARE_KEYS).astype(int))))
    tables = zeros(Entry, starts[-1])
    if traits & PARTICLES:
        _learn_from_particles(text, words, bounds, letters, tables, starts)
    elif traits & UNSPACED:
        _learn_chinese(text, words, bounds, letters, language.lexicon, tables, starts)
    else:
        _learn_spaced(words, bounds, traits, tables, starts)
    return tables, starts


@in_place_kernel
def _learn_spaced(
    words: Array[Word], bounds: Array[int], traits: int, tables: Table, starts: Array[int]
) -> None:
    for work in range(len(bounds) - 1):
        known = tables[starts[work] : starts[work + 1]]
        learn_spaced(words, bounds[work] + 1, bounds[work + 1], traits, known)


@in_place_kernel
def _learn_chinese(
    text: Array[int],
    words: Array[Word],
    bounds: Array[int],
    letters: Array[Letter],
    lexicon: Table,
    tables: Table,
    starts: Array[int],
) -> None:
    for work in range(len(bounds) - 1):
        known = tables[starts[work] : starts[work + 1]]
        learn_chinese(text, words, bounds[work] + 1, bounds[work + 1], letters, lexicon, known)


@in_place_kernel
def _learn_from_particles(
    text: Array[int],
    words: Array[Word],
    bounds: Array[int],
    letters: Array[Letter],
    tables: Table,
    starts: Array[int],
) -> None:
    for work in range(len(bounds) - 1):
        known = tables[starts[work] : starts[work + 1]]
        learn_from_particles(text, words, bounds[work] + 1, bounds[work + 1], letters, known)
