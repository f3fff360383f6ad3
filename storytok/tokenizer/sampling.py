"""Other ways to cut the same text: the n best, Unigram sampling and BPE dropout.

sentencepiece does all three. `tokenizers` cannot be seeded, so the model inside a `tokenizer.json`
is handed to sentencepiece too.
"""

import random
import threading
from collections.abc import Sequence
from functools import lru_cache
from numbers import Integral
from typing import Any

import sentencepiece

from storytok.errors import StorytokError
from storytok.tokenizer.bpe import model_file
from storytok.tokenizer.bpe.model_file import BYTE, NORMAL, UNKNOWN, UNUSED, Entry
from storytok.tokenizer.bpe.model_writing import plain_model
from storytok.tokenizer.libraries import JsonVocabulary, SentencePieceVocabulary
from storytok.tokenizer.libraries.layout import merge_pairs
from storytok.tokenizer.vocabulary import Vocabulary

MOST_SEGMENTATIONS = 512  # sentencepiece's limit
_SEEDS = 2**32 - 1  # it reads the next number as "no seed"
_seeding = threading.Lock()  # its seed is global


def best_segmentations(vocabulary: Vocabulary, text: str, n: int) -> list[list[int]]:
    sampler = _sampler(vocabulary)
    if sampler.algorithm != "unigram":
        raise StorytokError(
            "Only a Unigram vocabulary ranks segmentations. Train with algorithm='unigram', or "
            "call sample on a BPE vocabulary."
        )
    if not 1 <= n <= MOST_SEGMENTATIONS:
        raise StorytokError(f"n must be from 1 to {MOST_SEGMENTATIONS}, not {n}.")
    data = "".join(sampler.words(text)).encode()
    found = sampler.processor(text).nbest_encode(data, nbest_size=n)
    return [sampler.own_ids(ids) for ids in found]


def sample(vocabulary: Vocabulary, text: str, alpha: float, seed: int | None) -> list[int]:
    sampler = _sampler(vocabulary)
    if sampler.algorithm not in ("bpe", "unigram"):
        raise StorytokError("This vocabulary cuts a text in only one way. Use BPE or Unigram.")
    if not 0 <= alpha <= 1:
        raise StorytokError(f"alpha must be from 0 to 1, not {alpha}.")
    words, processor = sampler.words(text), sampler.processor(text)
    options = {"enable_sampling": True, "alpha": alpha, "nbest_size": -1}
    seed = int(seed) if isinstance(seed, Integral) else seed  # `random` refuses numpy's integers
    with _seeding:
        sentencepiece.set_random_generator_seed(random.Random(seed).randrange(_SEEDS))
        ids = [id for word in words for id in processor.encode(word.encode(), **options)]
    return sampler.own_ids(ids)


class _ModelSampler:
    def __init__(self, model: bytes) -> None:
        kind = model_file.read_model(model).trainer.get(model_file.MODEL_TYPE, model_file.UNIGRAM)
        self.algorithm = {model_file.UNIGRAM: "unigram", model_file.BPE: "bpe"}.get(kind, "other")
        self.processor = SentencePieceVocabulary(model).processor

    def words(self, text: str) -> Sequence[str]:
        return [text]

    def own_ids(self, ids: list[int]) -> list[int]:
        return ids


class _JsonSampler:
    """tokenizers normalises and cuts words; sentencepiece sees them as the model would."""

    def __init__(self, vocabulary: JsonVocabulary) -> None:
        self._vocabulary, self.algorithm = vocabulary, vocabulary.algorithm.lower()
        own = vocabulary.layout["model"]
        if own.get("continuing_subword_prefix") or own.get("end_of_word_suffix"):
            self.algorithm = "affixed"
        if self.algorithm in ("bpe", "unigram"):
            self._processor = sentencepiece.SentencePieceProcessor(model_proto=self._model())

    def processor(self, text: str) -> Any:
        return self._processor

    def words(self, text: str) -> Sequence[str]:
        library = self._vocabulary.library
        text = library.normalizer.normalize_str(text) if library.normalizer else text
        if not library.pre_tokenizer:
            return [text]
        return [word for word, _ in library.pre_tokenizer.pre_tokenize_str(text)]

    def own_ids(self, ids: list[int]) -> list[int]:
        unknown, size = self._vocabulary.special_ids.get("unk"), self._vocabulary.size
        return [id for id in (id if id < size else unknown for id in ids) if id is not None]

    def _model(self) -> bytes:
        vocabulary, own = self._vocabulary, self._vocabulary.layout["model"]
        if self.algorithm == "unigram":
            scores = dict(own["vocab"])
        else:
            ranked = reversed(list(enumerate(map("".join, merge_pairs(own)))))
            scores = {piece: 0 for piece in own["vocab"] if len(piece) == 1}
            scores |= {piece: -rank for rank, piece in ranked}
        has_bytes, entries = bool(own.get("byte_fallback")), []
        pieces = zip(vocabulary.pieces, vocabulary.piece_bytes, strict=True)
        for id, (piece, text) in enumerate(pieces):
            if has_bytes and len(text) == 1 and piece == f"<0x{text[0]:02X}>":
                entries.append(Entry(piece, BYTE))
            elif text and piece in scores and "\0" not in piece:
                entries.append(Entry(piece, NORMAL, scores[piece]))
            else:
                entries.append(Entry(f"\uffff {id}", UNUSED))
        entries.append(Entry("\uffff unknown", UNKNOWN))
        trainer, normalizer = {model_file.BYTE_FALLBACK: has_bytes}, {model_file.ESCAPE_SPACES: 0}
        return plain_model(self.algorithm, entries, trainer, normalizer)


@lru_cache(maxsize=4)
def _sampler(vocabulary: Any) -> _ModelSampler | _JsonSampler:
    if isinstance(vocabulary, JsonVocabulary):
        return _JsonSampler(vocabulary)
    return _ModelSampler(vocabulary.model)
