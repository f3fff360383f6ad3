"""Tag, tokenize and pack multilingual stories for controllable language models."""

import importlib
from typing import TYPE_CHECKING, Any

from storytok.version import __version__ as __version__

if TYPE_CHECKING:
    from storytok.config import Config
    from storytok.controls import Controls
    from storytok.errors import StorytokError
    from storytok.finetuning import Writer, finetune, prepare_model, probe
    from storytok.loading import StoryDataset, StoryLoader
    from storytok.pipeline import build
    from storytok.shards import Shards
    from storytok.sources import read
    from storytok.story import Story, Tag
    from storytok.tagging import tag
    from storytok.tokenizer import Tokenizer

__all__ = [
    "Config",
    "Controls",
    "Shards",
    "Story",
    "StoryDataset",
    "StoryLoader",
    "StorytokError",
    "Tag",
    "Tokenizer",
    "Writer",
    "build",
    "finetune",
    "prepare_model",
    "probe",
    "read",
    "tag",
]

# Imported on first use, so that `import storytok` loads neither torch nor numba.
_HOMES = {
    "Config": "config",
    "Controls": "controls",
    "Shards": "shards",
    "Story": "story",
    "StoryDataset": "loading",
    "StoryLoader": "loading",
    "StorytokError": "errors",
    "Tag": "story",
    "Tokenizer": "tokenizer",
    "Writer": "finetuning",
    "build": "pipeline",
    "finetune": "finetuning",
    "prepare_model": "finetuning",
    "probe": "finetuning",
    "read": "sources",
    "tag": "tagging",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'storytok' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(f"storytok.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
