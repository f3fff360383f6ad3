"""A user's words, which are never split.

Where a script has no spaces, a word is a user-defined piece, found by longest match before any
merge. Elsewhere that would find `Tom` in `Tomorrow`, so the word gets ordinary pieces of the lowest
priority, which finish it only after the learned pieces have had their turn.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import compress, count

import sentencepiece

from storytok.config import TrainOptions
from storytok.errors import StorytokError
from storytok.paths import as_path, redacted
from storytok.tokenizer.bpe.model_file import SPACE_MARK
from storytok.tokenizer.training.boundaries import SPACED_LETTERS, Role, role_of
from storytok.tokenizer.training.words import CUT

LONGEST = 64
# All that a learned piece may hold before a word's first letter.
_OPENINGS = ("", " ", "'", " '", "’")
SCORE_STEP = 1 / 64  # Unigram scores are multiples of this


def read_words(options: TrainOptions) -> list[str]:
    """Return the words of `words` and `word_list`, each once."""
    listed = [("`words`", word) for word in options.words]
    if options.word_list is not None:
        where = redacted(options.word_list)
        try:
            text = as_path(options.word_list).read_text(encoding="utf-8-sig")
        except OSError as error:
            raise StorytokError(f"Cannot read the word list {where}: {error.strerror}.") from None
        except UnicodeError:
            raise StorytokError(f"The word list {where} is not UTF-8. Save it as UTF-8.") from None
        listed += [(f"{where}, line {n}", line) for n, line in enumerate(text.split("\n"), 1)]
    words: dict[str, None] = {}
    for where, line in listed:
        word = line.strip()
        if len(word) > LONGEST or re.search(f"[\0-\x1f{SPACE_MARK}\ud800-\udfff]", word):
            raise StorytokError(
                f"{where}: {word[:LONGEST]!r} cannot be a piece. Give one word a line, in UTF-8, "
                f"of at most {LONGEST} characters and without tabs."
            )
        # Some systems save é as e and an accent, which stories seldom do.
        words[word] = words[unicodedata.normalize("NFC", word)] = None
    return [word for word in words if word]


def is_matched(word: str) -> bool:
    """Whether a word can be found by longest match, without splitting a longer word."""
    roles = list(map(role_of, word))
    return Role.UNSPACED in roles or not {roles[0], roles[-1]} & {*SPACED_LETTERS, Role.DIGIT}


def without_matches(texts: Sequence[str], words: Sequence[str]) -> list[str]:
    """Cut words out of texts by longest match, as the encoder will."""
    if not words:
        return list(texts)
    known = set(words)
    lengths: defaultdict[str, set[int]] = defaultdict(set)
    for word in words:
        lengths[word[0]].add(len(word))

    def cut(text: str) -> str:
        parts, start = [], 0
        for at in compress(count(), map(lengths.__contains__, text)):
            found = known.intersection(text[at : at + size] for size in lengths[text[at]])
            if found and at >= start:
                parts.append(text[start:at])
                start = at + max(map(len, found))
        return CUT.join([*parts, text[start:]])

    return list(map(cut, texts))


def missing_pieces(
    model: bytes, words: Sequence[str], scores: Mapping[str, float], algorithm: str
) -> dict[str, float]:
    """Return pieces, with their Unigram scores, that bring split words nearer to being whole."""
    lowest = min(scores.values())
    if absent := [char for word in words for char in word if char not in scores]:
        return dict.fromkeys(absent, lowest)
    encoder = sentencepiece.SentencePieceProcessor(model_proto=model)
    missing = {}
    for word in words:
        for opening in _OPENINGS:
            if opening.strip() and opening.strip() not in scores:
                continue  # spelled in bytes, so it joins nothing
            pieces = [
                one.replace(SPACE_MARK, " ") for one in encoder.encode(opening + word, out_type=str)
            ]
            covering = [pieces.pop()]
            while len("".join(covering)) < len(word) + (opening == " "):
                covering.insert(0, pieces.pop())
            if len(covering) > 1:
                joined = covering[-2:] if algorithm == "bpe" else covering
                replaced = sum(scores.get(one, lowest) for one in joined)
                missing["".join(joined)] = replaced + SCORE_STEP  # just enough to win
    return missing
