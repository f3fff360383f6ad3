"""What is known of words before any label: cues, the encoder's vectors, and the company they keep.

A lexicon gives each feature a row of numbers that mean the same in every language. So one map from
such rows to weights is learned from the labels of all languages, and reaches words in no label.
"""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow.compute
from scipy import sparse

from scripts.tagger_fitting.cues import cues
from scripts.tagger_fitting.labels import Data, simplified, traditional
from scripts.tagger_fitting.vectors import UNSPACED, word_vectors
from storytok.tagging.features import Keys, phrase_features, text_features
from storytok.tagging.fitting import cue_features
from storytok.tagging.judging import VALUES
from storytok.tagging.model import Floats, Model, feature_value
from storytok.tagging.passages import Passages

_WORDS_A_STEM = 12
_OWN_SHARE = 0.7  # of a long word's vector; the rest is its stem's
_COMMON_RANK = 100  # the vectors of words commoner than this count for less than half
_FEWEST_SIGHTINGS, _SHRINKAGE = 6, 40
_SCENE, _BOOK = 3, 150  # passages on each side
_BOOK_SHARE = 0.7  # of a book's general tone is taken off, or names would carry it


class Lexicon(NamedTuple):
    keys: Keys  # ascending
    rows: Floats


def summed(keys: Keys, rows: Floats) -> Lexicon:
    """Add up the rows of equal keys."""
    known, places = np.unique(keys, return_inverse=True)
    adder = sparse.csr_array(
        (np.ones(len(keys), np.float32), (places, np.arange(len(keys)))), (len(known), len(keys))
    )
    return Lexicon(known, adder @ rows)


def bags(keys: Keys, offsets: np.ndarray, known: Keys) -> sparse.csr_array:
    """Count in each run of features those that are known."""
    places = pyarrow.compute.index_in(keys, pyarrow.array(known)).fill_null(-1).to_numpy()
    found = places >= 0
    kept = np.append(0, np.cumsum(found))[offsets]
    ones = np.ones(kept[-1], np.float32)
    return sparse.csr_array((ones, places[found], kept), (len(offsets) - 1, len(known)))


def cue_lexicon(kind: str, lang: str, data: Data) -> Lexicon:
    return summed(*cue_features(cues(kind, lang, data), VALUES[kind]))


@cache
def vector_lexicon(lang: str, data: Data) -> Lexicon:
    return word_lexicon(lang, *word_vectors(lang, data))


def word_lexicon(lang: str, words: list[str], rows: Floats) -> Lexicon:
    """Spread each word's row over its features. A stem gets its words' mean, for other forms."""
    ranks = np.arange(len(words))
    rows = rows * (ranks / (ranks + _COMMON_RANK)).astype(np.float32)[:, None]
    numbers = {word: number for number, word in enumerate(words)}
    if lang == "zh":
        for number, word in enumerate(traditional("\n".join(words)).split("\n")):
            numbers.setdefault(word, number)
    keys, offsets = text_features([*numbers])
    shares: dict[int, dict[int, float]] = {}
    stems = defaultdict(list)
    spans = zip(numbers.values(), phrase_features([*numbers]), offsets, offsets[1:], strict=False)
    for number, own, first, end in spans:
        if lang in UNSPACED or end - first == 1:
            for key in own:
                shares.setdefault(key, {number: 1 / len(own)})
        elif end - first == 2:
            stems[int(keys[first])].append((number, own[0]))
    for stem, family in stems.items():
        common = [number for number, _ in family[:_WORDS_A_STEM]]
        shares[stem] = mean = dict.fromkeys(common, 1 / (len(common) + 0.5))
        for number, key in family:
            shares[key] = {other: -_OWN_SHARE * share for other, share in mean.items()}
            shares[key][number] = shares[key].get(number, 0) + _OWN_SHARE
    known = sorted(shares)
    entries = [(row, *entry) for row, key in enumerate(known) for entry in shares[key].items()]
    places, columns, values = zip(*entries, strict=True)
    spread = sparse.csr_array((values, (places, columns)), (len(known), len(words)), np.float32)
    return Lexicon(np.array(known, np.uint32), spread @ rows)


@cache
def sightings(lang: str, data: Data) -> Lexicon:
    """Count the features that the corpus has several times."""
    known, counts = np.unique(_corpus(lang, data).keys, return_counts=True)
    return Lexicon(known[counts >= _FEWEST_SIGHTINGS], counts[counts >= _FEWEST_SIGHTINGS])


def company_lexicon(lang: str, data: Data, seed: Model) -> Lexicon:
    """Give each feature the mean evidence of its passages, and of the passages around those.

    A mood lasts for a scene, so the corpus shows which words go with one though they name none.
    """
    passages, (known, counts) = _corpus(lang, data), sightings(lang, data)
    (keys, offsets), sizes = passages.features, passages.sizes[:, None]
    sums = seed.sums(keys, offsets[:-1], offsets[1:]) * seed.step
    sums -= sizes * sums.sum(axis=0) / sizes.sum()
    scene_sizes = _within(sizes, _SCENE)
    scene = (_within(sums, _SCENE) - sums) * feature_value(scene_sizes - sizes, "passage")
    book = _within(sums, _BOOK) / _within(sizes, _BOOK) * np.sqrt(scene_sizes)
    rows = np.hstack([sums * feature_value(sizes, "passage"), scene - _BOOK_SHARE * book])
    totals = bags(keys, offsets, known).T @ (rows - (rows * sizes).sum(axis=0) / sizes.sum())
    return Lexicon(known, totals / (counts + _SHRINKAGE)[:, None])


@cache
def _corpus(lang: str, data: Data) -> Passages:
    texts = data.texts(lang)
    if lang == "zh":
        texts = [convert(text) for convert in (simplified, traditional) for text in texts]
    return Passages(texts)


def _within(rows: Floats, reach: int) -> Floats:
    totals = np.cumsum(np.pad(rows, [(reach + 1, reach), (0, 0)]), axis=0)
    return totals[2 * reach + 1 :] - totals[: -2 * reach - 1]
