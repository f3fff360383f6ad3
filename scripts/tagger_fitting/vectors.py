"""The encoder's vectors of passages and of common words, kept on disk once they are made."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import wordfreq

from scripts.tagger_fitting.labels import Data
from storytok.tagging.accurate.encoder import DEPTHS, MODEL, Encoder, Vectors
from storytok.tagging.answers import remembered

UNSPACED = ("zh", "ja", "ko")  # read by characters
# How many of a language's commonest words get a vector: from wordfreq, and from the corpus.
WORD_COUNTS = {
    **dict.fromkeys(("en", "de", "es", "fr", "ru", "pt"), (10_000, 16_000)),
    **dict.fromkeys(("zh", "ja"), (22_000, 0)),
    **dict.fromkeys(("ko", "it"), (10_000, 0)),
}
OTHER_WORD_COUNTS = (7000, 0)
WORDFREQ_CODES = {"no": "nb", "hr": "sh"}
QUESTION = repr((MODEL, DEPTHS))
ENCODER = Encoder("cpu")
_WORDS_A_BATCH, _TEXTS_A_STEP = 64, 500


def passage_vectors(texts: Sequence[str]) -> Vectors:
    def ask(new: list[str]) -> Iterator[tuple[str, bytes]]:
        for first in range(0, len(new), _TEXTS_A_STEP):
            some = new[first : first + _TEXTS_A_STEP]
            yield from zip(some, map(bytes, ENCODER.embed(some).astype("<f2")), strict=True)

    rows = b"".join(remembered(QUESTION, list(texts), ask))
    return np.frombuffer(rows, "<f2").reshape(len(texts), -1).astype(np.float32)


@cache
def word_vectors(lang: str, data: Data) -> tuple[list[str], Vectors]:
    """Return a language's common words, and the top layer's vector of each, less their mean."""
    words = common_words(lang, data)
    [rows] = remembered(
        f"words {QUESTION}", ["\n".join(words)], lambda new: [(*new, _embed(words))]
    )
    vectors = np.frombuffer(rows, "<f2").reshape(len(words), -1).astype(np.float32)
    return words, vectors - vectors.mean(axis=0)


def common_words(lang: str, data: Data) -> list[str]:
    listed, counted = WORD_COUNTS.get(lang, OTHER_WORD_COUNTS)
    # wordfreq folds case, which loses the Greek final sigma.
    words = [
        re.sub("σ$", "ς", w) for w in wordfreq.top_n_list(WORDFREQ_CODES.get(lang, lang), listed)
    ]
    if lang in UNSPACED:
        words = [word for word in words if not word.isascii()]
    if counted:
        chunks, counts = Counter(), Counter()
        for record in data.records(lang).values():
            chunks.update(record["text"].split())
        for chunk, count in chunks.items():
            for word in filter(str.islower, re.findall(r"[^\W\d_]+", chunk)):
                counts[word] += count
        words += [word for word, _ in counts.most_common(counted)]
    return [word for word in dict.fromkeys(words) if not re.search(r"[\d\s.'’_-]", word)]


def _embed(words: list[str]) -> bytes:
    ids = [encoding.ids for encoding in ENCODER.tokenizer.encode_batch(words)]
    lengths, rows = np.array(list(map(len, ids))), {}
    for length in np.unique(lengths):
        alike = np.flatnonzero(lengths == length)
        for first in range(0, len(alike), _WORDS_A_BATCH):
            some = alike[first : first + _WORDS_A_BATCH]
            states = ENCODER.network.run(np.array([ids[number] for number in some]))
            rows |= zip(some, np.hsplit(states, len(DEPTHS))[-1], strict=True)
    return np.array([rows[number] for number in range(len(words))], "<f2").tobytes()
