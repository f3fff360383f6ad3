"""The classifiers that ship with storytok: one file in `weights/` for each kind and language."""

from functools import cache
from pathlib import Path

from storytok.tagging.model import Model

WEIGHTS = Path(__file__).parent / "weights"

# What each value means, in words that a teacher can use.
MEANINGS = {
    "style": {
        "formal": "written in a formal, elevated manner",
        "casual": "written in plain, everyday language",
        "poetic": "lyrical and full of imagery",
        "humorous": "comic and meant to amuse",
    },
    "emotion": {
        "neutral": "calm, with no strong feeling",
        "happy": "joyful or warm",
        "sad": "sorrowful",
        "tense": "frightening, angry or dangerous",
        "mysterious": "eerie or puzzling",
    },
}


@cache
def builtin_files(kind: str) -> dict[str, Path]:
    """Return the kind's files by language."""
    return {path.suffixes[0][1:]: path for path in sorted(WEIGHTS.glob(f"{kind}.*.tagger"))}


def builtin_model(kind: str, lang: str) -> Model | None:
    path = builtin_files(kind).get(lang)
    return None if path is None else _loaded(path)


_loaded = cache(Model.load)
