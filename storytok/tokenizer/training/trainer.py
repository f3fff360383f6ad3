"""sentencepiece's trainers, fed with counted words."""

import io

import numpy as np
import sentencepiece

from storytok.tokenizer.training.model_writing import scored_pieces
from storytok.tokenizer.training.words import CODE_POINTS, Words

_THREADS = 16  # Unigram's sums depend on the number, so it is the same on every machine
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
        max_sentencepiece_length=longest,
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
