"""sentencepiece's trainers, fed with counted words."""

import io
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import sentencepiece

from storytok.tokenizer.bpe.model_file import NORMAL, SPACE_MARK, read_model
from storytok.tokenizer.training.words import CODE_POINTS, Words

_THREADS = 16  # Unigram's sums depend on the number, so it is the same on every machine
_SEEDS_A_PIECE = 2
_MISREAD = "\n\r\t▅"  # the trainer strips these, or skips the line


def run_trainer(words: Words, algorithm: str, size: int, *, longest: int) -> dict[str, float]:
    """Return up to `size` pieces, best first, with every character of `words` among them."""
    if not len(words.counts):
        return {}
    table = np.arange(CODE_POINTS, dtype=np.uint32)
    present = np.zeros(CODE_POINTS, np.bool_)
    present[words.codes] = True
    stand_ins = np.flatnonzero(~present)[-len(_MISREAD) :].tolist()
    table[list(map(ord, _MISREAD))] = stand_ins
    texts = words._replace(codes=table[words.codes]).texts()
    lines = list(map("{}\t{}".format, texts, words.counts.tolist()))
    train = partial(_train, lines, max_sentencepiece_length=longest)
    pieces = train(algorithm, size) if algorithm == "bpe" else _unigram(train, size)
    back = dict(zip(stand_ins, _MISREAD, strict=True))
    return {piece.translate(back): score for piece, score in pieces.items()}


def _unigram(train: Callable[..., dict[str, float]], size: int) -> dict[str, float]:
    """Prune a larger BPE vocabulary. The trainer's own first guess ignores the words' counts."""
    merged = [piece for piece in train("bpe", _SEEDS_A_PIECE * size) if len(piece) > 1]
    seeds = (
        f"{piece.replace(' ', SPACE_MARK)}\t{10 * len(merged) // rank}\n"  # by Zipf's law
        for rank, piece in enumerate(merged, 1)
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "seeds.tsv"
        path.write_text("".join(seeds), encoding="utf-8", newline="")
        return train("unigram", size, seed_sentencepieces_file=str(path))


def _train(lines: list[str], algorithm: str, size: int, **options: Any) -> dict[str, float]:
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        input_format="tsv",
        model_type=algorithm,
        vocab_size=size + 1,  # it insists on <unk>
        bos_id=-1,
        eos_id=-1,
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        add_dummy_prefix=False,
        remove_extra_whitespaces=False,
        allow_whitespace_only_pieces=True,
        split_by_whitespace=False,  # the words are cut already
        split_by_unicode_script=False,
        split_by_number=False,
        num_threads=_THREADS,
        minloglevel=2,
        **options,
    )
    entries = read_model(model.getvalue()).entries
    return {
        one.spelling.replace(SPACE_MARK, " "): one.score for one in entries if one.type == NORMAL
    }
