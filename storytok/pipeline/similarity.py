"""MinHash bands: two texts that share a band are near duplicates."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rensa import RMinHash

# Texts with a share J of their shingles in common match with chance 1 - (1 - J**10) ** 12:
# 99% at J = 0.9, 74% at 0.8, 1% at 0.5.
BANDS, _HASHES_A_BAND = 12, 10
# About three English words or five Han characters, so no script needs a word segmenter.
_SHINGLE_BYTES = 16
_MIXERS = np.random.RandomState(0).randint(2**63, size=_HASHES_A_BAND, dtype=np.uint64) * 2 + 1
_NOT_WORDS = re.compile(r"[\s!-/:-@\[-`{-~«»\u2010-\u2027\u3001-\u3020！，：；？]+")


def minhash_bands(texts: Sequence[str]) -> NDArray[np.uint64]:
    """Return `BANDS` hashes a text. Case, spacing and punctuation do not count."""
    shingles = [_shingles(text) for text in texts]
    ends = np.cumsum([0, *map(len, shingles)], dtype=np.uint64)
    flat = np.concatenate([np.empty(0, np.uint64), *shingles])
    rows = RMinHash.digest_matrix_from_flat_token_hashes(flat, ends, BANDS * _HASHES_A_BAND, 0)
    hashes = np.array(rows.to_rows(), np.uint64).reshape(len(texts), BANDS, _HASHES_A_BAND)
    return np.asarray(hashes @ _MIXERS)


def _shingles(text: str) -> NDArray[np.uint64]:
    data = (_NOT_WORDS.sub("", text.casefold()) or text).encode().ljust(_SHINGLE_BYTES)
    eights = np.ndarray(len(data) - 7, "<u8", data, strides=1)  # the 8 bytes at every offset
    head = eights[:-8] * _MIXERS[0]
    return np.asarray((head ^ (head >> 32) ^ eights[8:]) * _MIXERS[1])
