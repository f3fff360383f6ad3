"""Vocabularies that a library encodes: sentencepiece, tokenizers or gigatoken.

Each imports its library on first use, so that loading a tokenizer stays quick.
"""

from collections.abc import Mapping
from typing import Any

from storytok.tokenizer.libraries.byte_fallback import ByteFallbackVocabulary, prefix_of
from storytok.tokenizer.libraries.byte_level import ByteLevelVocabulary, is_byte_level
from storytok.tokenizer.libraries.layout import read_layout
from storytok.tokenizer.libraries.sentencepiece_model import (
    SentencePieceVocabulary,
    model_vocabulary,
)
from storytok.tokenizer.libraries.tokenizer_json import JsonVocabulary, damaged

__all__ = ["JsonVocabulary", "SentencePieceVocabulary", "json_vocabulary", "model_vocabulary"]


def json_vocabulary(data: bytes, config: Mapping[str, Any]) -> JsonVocabulary:
    """Return the fastest vocabulary that can encode with a `tokenizer.json`."""
    try:
        layout = read_layout(data)
        if is_byte_level(layout):
            return ByteLevelVocabulary(data, config, layout)
        if prefix_of(layout):
            return ByteFallbackVocabulary(data, config, layout)
        return JsonVocabulary(data, config, layout)
    except KeyError as error:
        raise damaged(f"it lacks {error}") from None
    except (ValueError, TypeError, AttributeError) as error:
        raise damaged(error) from None
