"""The classifiers that ship with storytok: one file in `weights/` for each kind and language."""

from functools import cache
from pathlib import Path

from storytok.tagging.model import Model

WEIGHTS = Path(__file__).parent / "weights"


@cache
def builtin_files(kind: str) -> dict[str, Path]:
    """Return the kind's files by language."""
    return {path.suffixes[0][1:]: path for path in sorted(WEIGHTS.glob(f"{kind}.*.tagger"))}


def builtin_model(kind: str, lang: str) -> Model | None:
    path = builtin_files(kind).get(lang)
    return None if path is None else _loaded(path)


_loaded = cache(Model.load)
