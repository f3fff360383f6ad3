"""Learning BPE and Unigram pieces with sentencepiece's trainers."""

import io
from itertools import islice

import numpy as np
import sentencepiece

from storytok.tokenizer.training.lesson import Lesson
from storytok.tokenizer.training.model_writing import scored_pieces, write_model
from storytok.tokenizer.training.words import CODE_POINTS, Words, distinct

ALWAYS = ("\n\n", "\n", " ")
LONGEST_PIECE = 16
COVERAGE = 0.99995  # of the sample's characters get a piece; the rest are spelled in bytes
ALPHABET_SHARE = 0.75  # of the pieces, at most, are single characters
_THREADS = 16  # Unigram's sums depend on the number, so it is the same on every machine
_MISREAD = "\n\r\t▅"  # the trainer strips these, or skips the line


def learn_model(lesson: Lesson) -> bytes:
    """Return the `.model` file of the algorithm bpe or unigram."""
    algorithm = lesson.options.algorithm
    words = _within_alphabet(lesson.words, int(lesson.room * ALPHABET_SHARE))
    learned = run_trainer(words, algorithm, lesson.room)
    pieces = [piece for piece in learned if piece not in lesson.reserved]
    merges = [piece for piece in pieces if len(piece) > 1 and piece not in ALWAYS]
    characters = [piece for piece in pieces if len(piece) == 1 and piece not in ALWAYS]
    merges = merges[: max(0, lesson.room - len(characters) - len(ALWAYS))]
    ordered = islice([ALWAYS[0], *merges, *ALWAYS[1:], *characters], lesson.room)
    scores = {piece: -float(rank) for rank, piece in enumerate(ordered)}
    lesson.report_size(lesson.options.vocab_size - lesson.room + len(scores))
    return write_model(algorithm, lesson.reserved, scores)


def run_trainer(words: Words, algorithm: str, size: int) -> dict[str, float]:
    """Return up to `size` pieces with their scores, every character of `words` among them."""
    if not len(words.counts):
        return {}
    table = np.arange(CODE_POINTS, dtype=np.uint32)
    present = np.zeros(CODE_POINTS, np.bool_)
    present[words.codes] = True
    stand_ins = np.flatnonzero(~present)[-len(_MISREAD) :].tolist()
    table[list(map(ord, _MISREAD))] = stand_ins
    texts = words._replace(codes=table[words.codes]).texts()
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=map("{}\t{}".format, texts, words.counts.tolist()),
        model_writer=model,
        input_format="tsv",
        model_type=algorithm,
        vocab_size=size + 1,  # it insists on <unk>
        bos_id=-1,
        eos_id=-1,
        hard_vocab_limit=False,
        character_coverage=1.0,
        max_sentencepiece_length=LONGEST_PIECE,
        normalization_rule_name="identity",
        add_dummy_prefix=False,
        remove_extra_whitespaces=False,
        allow_whitespace_only_pieces=True,
        split_by_whitespace=False,  # the words are cut already
        split_by_unicode_script=False,
        split_by_number=False,
        num_threads=_THREADS,
        minloglevel=2,
    )
    back = dict(zip(stand_ins, _MISREAD, strict=True))
    return {text.translate(back): score for text, score in scored_pieces(model.getvalue()).items()}


def _within_alphabet(words: Words, most: int) -> Words:
    """Cut the rarest characters out of the words."""
    counts = words.character_counts()
    present = np.flatnonzero(counts)
    order = present[np.argsort(-counts[present], kind="stable")]
    needed = np.searchsorted(np.cumsum(counts[order]), COVERAGE * counts.sum()) + 1
    kept = np.zeros(CODE_POINTS, np.bool_)
    kept[order[: min(int(needed), most)]] = True
    codes = np.where(kept[words.codes], words.codes, 0).astype(np.uint32)
    ends = np.flatnonzero(words.codes == 0)
    owners = np.searchsorted(ends, np.flatnonzero(codes == 0))
    return distinct(codes, words.counts[owners].astype(np.float64))
