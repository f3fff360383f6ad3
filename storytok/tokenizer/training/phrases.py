"""The second stage of a word-spanning vocabulary: the sample, as runs of first-stage pieces."""

from collections.abc import Sequence, Set

import numpy as np
from numpy.typing import NDArray

from storytok.tokenizer.bpe import BpeVocabulary
from storytok.tokenizer.training.boundaries import Role, as_table, joins_in_phrase, role_of
from storytok.tokenizer.training.sample import LanguageSample
from storytok.tokenizer.training.trainer import run_trainer
from storytok.tokenizer.training.words import CUT, Words, count_runs

# To the trainer, piece i is the character FIRST_CODE + i. None of these is special to it.
FIRST_CODE = 0x10000
MOST_PIECES = 7_000_000  # of distinct runs; the trainer needs about 150 bytes for each
LONGEST_PHRASE = 6  # in pieces
_SURPLUS = 1.05  # some phrases spell a piece that is there already


def learn_phrases(
    vocabulary: BpeVocabulary, sample: Sequence[LanguageSample], count: int, taken: Set[str]
) -> list[str]:
    """Return up to `count` new pieces, best first, each made of pieces of `vocabulary`."""
    alphabet = PhraseAlphabet(vocabulary)
    runs = alphabet.count_phrases(sample).thinned(MOST_PIECES)
    size = np.count_nonzero(runs.character_counts()) + int(count * _SURPLUS) + 16
    learned = run_trainer(runs, "bpe", int(size), longest=LONGEST_PHRASE)
    phrases = dict.fromkeys(alphabet.spell_out(phrase) for phrase in learned if len(phrase) > 1)
    return [phrase for phrase in phrases if phrase not in taken][:count]


class PhraseAlphabet:
    """Spells text with one character for each piece of `vocabulary`."""

    def __init__(self, vocabulary: BpeVocabulary) -> None:
        self.vocabulary = vocabulary
        self.texts = [piece.decode(errors="replace") for piece in vocabulary.piece_bytes]
        self.first, self.second, self.last = np.array(list(map(_edges, self.texts)), np.uint8).T

    def count_phrases(self, sample: Sequence[LanguageSample]) -> Words:
        """Return the runs of pieces that may be joined under the boundary rule."""
        return count_runs(sample, self._split)

    def spell_out(self, phrase: str) -> str:
        return "".join([self.texts[ord(code) - FIRST_CODE] for code in phrase])

    def _split(self, texts: Sequence[str]) -> NDArray[np.uint32]:
        ids = self.vocabulary.encode_all([CUT.join([*texts, CUT])]).ids
        first, second, last = self.first[ids], self.second[ids], self.last[ids]
        after = np.where(second[1:-1] == Role.UNLEARNED, first[2:], second[1:-1])
        joins = np.zeros(len(ids) + 1, np.bool_)  # joins[i]: piece i and the one before
        joins[1:-2] = as_table(joins_in_phrase)[last[:-2], first[1:-1], after]
        kept = joins[:-1] | joins[1:]  # a piece on its own teaches nothing
        return np.insert(ids[kept] + FIRST_CODE, np.flatnonzero(~joins[1:][kept]) + 1, 0)


def _edges(text: str) -> tuple[Role, Role, Role]:
    """Return the roles of a piece's first, second and last characters."""
    # A lone space belongs to the word after it, and U+FFFD stands for part of a character.
    if text in ("", " ", "\ufffd"):
        return Role.UNLEARNED, Role.UNLEARNED, Role.UNLEARNED
    return role_of(text[0]), role_of((text + CUT)[1]), role_of(text[-1])
