"""Vocabularies that a library encodes: sentencepiece, tokenizers or gigatoken.

Each imports its library on first use, so that loading a tokenizer stays quick.
"""

from storytok.tokenizer.libraries.byte_level import json_vocabulary
from storytok.tokenizer.libraries.sentencepiece_model import (
    SentencePieceVocabulary,
    model_vocabulary,
)
from storytok.tokenizer.libraries.tokenizer_json import JsonVocabulary

__all__ = ["JsonVocabulary", "SentencePieceVocabulary", "json_vocabulary", "model_vocabulary"]
