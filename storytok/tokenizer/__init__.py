"""Stories to ids and back."""

from storytok.tokenizer.placement import Encoded
from storytok.tokenizer.tokenizer import Tokenizer

__all__ = ["Encoded", "Tokenizer"]
