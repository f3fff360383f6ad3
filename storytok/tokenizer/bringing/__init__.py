"""Other people's tokenizers: files, folders, Hub names and tiktoken encodings."""

from storytok.tokenizer.bringing.files import read_brought
from storytok.tokenizer.bringing.hub import download, hub_name

__all__ = ["download", "hub_name", "read_brought"]
