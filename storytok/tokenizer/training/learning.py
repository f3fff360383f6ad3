"""Choosing the pieces of a BPE or Unigram model."""

from collections import Counter
from collections.abc import Mapping
from itertools import combinations

import numpy as np
import sentencepiece

from storytok.errors import StorytokError
from storytok.story import in_batches
from storytok.tokenizer.blocks import BLOCK_CHARACTERS
from storytok.tokenizer.bpe import BpeVocabulary
from storytok.tokenizer.bpe.model_file import SPACE_MARK
from storytok.tokenizer.bpe.model_writing import lossless_model
from storytok.tokenizer.training.phrases import learn_phrases
from storytok.tokenizer.training.trainer import run_trainer
from storytok.tokenizer.training.training_data import TrainingData
from storytok.tokenizer.training.word_list import SCORE_STEP, is_matched, missing_pieces
from storytok.tokenizer.training.words import CODE_POINTS, Words

ALWAYS = ("\n\n", "\n", " ")
LONGEST_PIECE = 16
MOST_CHARACTERS = 3_000_000  # of distinct words; the trainer's time and memory grow with them
COVERAGE = 0.9998  # of the sample's characters get a piece; the rest are spelled in bytes
ALPHABET_SHARE = 0.75  # of the pieces, at most, are single characters
PHRASE_SHARE = 0.55  # of the pieces that are not single characters may span words

Scores = Mapping[str, float]  # pieces, best first; BPE needs only their order


def learn_model(training: TrainingData) -> bytes:
    """Return the `.model` file of the algorithm bpe or unigram."""
    options, matched = training.options, _matched(training)
    room = training.room - len(matched)
    _check_room(training, room - len(ALWAYS))
    words, alphabet = within_alphabet(training.words, int((room - len(ALWAYS)) * ALPHABET_SHARE))
    for_words = room - int((room - len(ALWAYS) - alphabet) * PHRASE_SHARE * options.span_words)
    words = words.thinned(MOST_CHARACTERS)
    learned = run_trainer(words, options.algorithm, for_words, longest=LONGEST_PIECE)
    taken = {*training.reserved, *matched}
    learned = {piece: _rounded(score) for piece, score in learned.items() if piece not in taken}
    scores = _with_listed_words(training, learned, for_words, room)
    if options.span_words:
        first_stage = BpeVocabulary(_model(training, scores))
        phrases = learn_phrases(first_stage, training.sample, room - len(scores), taken | {*scores})
        scores = {**scores, **dict.fromkeys(phrases, 0.0)}
    if options.min_frequency > 1:
        seen = _occurrences(training, _model(training, scores))
        frequent = {one: scores[one] for one in scores if seen[one] >= options.min_frequency}
        scores = _with_listed_words(training, frequent, room, room)
    training.report_size(options.vocab_size - room + len(scores))
    return _model(training, scores)


def _matched(training: TrainingData) -> list[str]:
    return list(filter(is_matched, training.whole_words))


def _rounded(score: float) -> float:
    """Sums of such scores are exact, so libraries that add in 32 and in 64 bits agree."""
    return round(score / SCORE_STEP) * SCORE_STEP


def _model(training: TrainingData, scores: Scores) -> bytes:
    if training.options.algorithm == "bpe":
        scores = {piece: -float(rank) for rank, piece in enumerate(scores)}
    return lossless_model(training.options.algorithm, training.reserved, scores, _matched(training))


def within_alphabet(words: Words, most: int) -> tuple[Words, int]:
    """Cut the rarest characters out of the words. Also returns how many others there are."""
    counts = words.character_counts()
    present = np.flatnonzero(counts)
    order = present[np.argsort(-counts[present], kind="stable")]
    needed = np.searchsorted(np.cumsum(counts[order]), COVERAGE * counts.sum()) + 1
    alphabet = order[: min(int(needed), most)]
    table = np.zeros(CODE_POINTS, np.uint32)
    table[alphabet] = alphabet
    return words.recut(table[words.codes], words.lengths()), len(alphabet)


def _with_listed_words(training: TrainingData, learned: Scores, size: int, room: int) -> Scores:
    """Return `size` pieces, or if need be up to `room`, that leave no listed word split."""
    lowest = min(learned.values(), default=-1.0)
    learned = {**learned, **{piece: learned.get(piece, lowest) for piece in ALWAYS}}
    words = [word for word in training.whole_words if not is_matched(word)]
    added: dict[str, float] = {}
    while True:
        _check_room(training, room - len(ALWAYS) - len(added))
        scores = _trimmed(learned, added, size)
        missing = words and missing_pieces(
            _model(training, scores), words, scores, training.options.algorithm
        )
        if not missing:
            return scores
        added |= missing


def _trimmed(learned: Scores, added: Scores, size: int) -> Scores:
    """Return `learned` and then `added`, less the last merges and, if need be, characters."""
    scores = {**learned, **added}
    optional = [
        piece for piece in reversed([*learned]) if piece not in added and piece not in ALWAYS
    ]
    optional.sort(key=lambda piece: len(piece) == 1)
    for piece in optional[: max(0, len(scores) - size)]:
        del scores[piece]
    return scores


def _check_room(training: TrainingData, left: int) -> None:
    if left < 0:
        raise StorytokError(
            f"The {len(training.whole_words):,} listed words do not fit a vocab_size of "
            f"{training.options.vocab_size:,}. Raise it, or shorten the list."
        )


def _occurrences(training: TrainingData, model: bytes) -> Counter[str]:
    """Count each string's uses in the sample, as a piece or within one."""
    encoder = sentencepiece.SentencePieceProcessor(model_proto=model)
    uses = np.zeros(encoder.vocab_size(), np.int64)
    texts = (text for passages in training.sample for text in passages.texts)
    for block in in_batches(texts, BLOCK_CHARACTERS, len):
        ids = np.concatenate(encoder.encode(block, out_type="numpy"))
        uses += np.bincount(ids, minlength=len(uses))
    seen: Counter[str] = Counter()
    for number in np.flatnonzero(uses).tolist():
        if not encoder.is_byte(number):
            piece = encoder.id_to_piece(number).replace(SPACE_MARK, " ")
            for start, end in combinations(range(len(piece) + 1), 2):
                seen[piece[start:end]] += int(uses[number])
    return seen
