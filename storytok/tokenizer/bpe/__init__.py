"""SentencePiece BPE models, encoded by compiled code."""

from storytok.tokenizer.bpe.vocabulary import BpeVocabulary, UnsupportedModelError

__all__ = ["BpeVocabulary", "UnsupportedModelError"]
