"""Learning a WordPiece vocabulary.

As in BERT, `##` marks a piece that goes on with a word, and Han characters stand alone. Unlike in
BERT, a word keeps the space before it and newlines are pieces, so only unknown characters are lost.
"""

import logging
from collections import Counter

import numpy as np

from storytok.tokenizer.libraries.layout import Layout, new_layout, split_by
from storytok.tokenizer.training.learning import ALPHABET_SHARE, MOST_CHARACTERS
from storytok.tokenizer.training.merges import (
    cutter,
    learn_merges,
    listed_words,
    numbered,
)
from storytok.tokenizer.training.training_data import BYTES, TrainingData

_HAN = ((0x3400, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x3FFFF))
_HAN_CLASS = "".join(f"{chr(low)}-{chr(high)}" for low, high in _HAN)
_LONGEST_WORD = 48  # matching is quadratic in a word's length, and some scripts have no spaces
WORD = rf"[{_HAN_CLASS}]| ?[\p{{L}}\p{{M}}\p{{N}}&&[^{_HAN_CLASS}]]{{1,{_LONGEST_WORD}}}"
WORD += rf"| ?[^\s{_HAN_CLASS}]|\n\n|\s"
_GOES_ON = "##"
_STARTS = "\0"  # marks a word's start for the trainer; no word holds it
_LONGEST_PIECE = 17
_ALWAYS = (" ", "\n", "\n\n")


def learn_wordpiece(training: TrainingData) -> Layout:
    logging.getLogger("storytok").warning(
        "WordPiece is not lossless: a word with a character that it did not learn becomes "
        f"{training.options.specials.unk}. The other algorithms lose nothing."
    )
    room = training.room + BYTES
    whole, matched = listed_words(training, split_by(WORD), room=room - len(_ALWAYS))
    room -= len(_ALWAYS) + len(whole) + len(matched)
    alphabet = _alphabet(training, int(room * ALPHABET_SHARE))
    known = {*alphabet, _STARTS}
    words = [(_STARTS + word, n) for word, n in _words(training).items() if known.issuperset(word)]
    learned = map("".join, learn_merges(words, training, longest=_LONGEST_PIECE))
    pieces = (piece[1:] if piece[0] == _STARTS else _GOES_ON + piece for piece in learned)
    vocab, added = numbered(training, [*_ALWAYS, *alphabet], pieces, whole, matched)
    model = {
        "type": "WordPiece",
        "unk_token": training.options.specials.unk,
        "continuing_subword_prefix": _GOES_ON,
        "max_input_chars_per_word": _LONGEST_WORD + 1,
        "vocab": vocab,
    }
    unmark = {"type": "Replace", "pattern": {"Regex": rf"\A{_GOES_ON}"}, "content": ""}
    decoder = {"type": "Sequence", "decoders": [unmark, {"type": "Fuse"}]}
    return new_layout(model, added, pre_tokenizer=split_by(WORD), decoder=decoder)


def _alphabet(training: TrainingData, most: int) -> list[str]:
    """Return the commonest characters, each in the forms that it can take, as `most` pieces."""
    counts = training.words.character_counts()
    pieces: list[str] = []
    for code in sorted(counts.nonzero()[0].tolist(), key=lambda code: -counts[code]):
        alone = chr(code).isspace() or any(low <= code <= high for low, high in _HAN)
        forms = [chr(code)] if alone else [chr(code), _GOES_ON + chr(code)]
        if len(pieces) + len(forms) > most:
            break
        pieces += forms
    return pieces


def _words(training: TrainingData) -> Counter[str]:
    """Cut the sample's words further, as the encoder will. Han characters join nothing."""
    codes = training.words.codes
    is_han = np.logical_or.reduce([(low <= codes) & (codes <= high) for low, high in _HAN])
    words = training.words.recut(
        np.where(is_han, 0, codes).astype(np.uint32), training.words.lengths()
    )
    words = words.thinned(MOST_CHARACTERS)
    cut = cutter(split_by(WORD))
    counts: Counter[str] = Counter()
    for word, count in zip(words.texts(), words.counts.tolist(), strict=True):
        for part in cut(word):
            counts[part] += count
    return counts
