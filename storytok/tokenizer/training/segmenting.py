"""Word boundaries for scripts without spaces, from a segmenter. Only training uses them."""

import pkgutil
import re
from collections.abc import Callable, Iterable

from storytok.errors import StorytokError, import_extra
from storytok.text.scripts import UNSPACED_LETTERS
from storytok.tokenizer.training.words import CUT, Words, code_points

Segmenter = Callable[[str], Iterable[str]]

_RANGES = "".join(f"{chr(low)}-{chr(high)}" for low, high in UNSPACED_LETTERS)
_UNSPACED_RUN = re.compile(f"[{_RANGES}]{{2,}}")
_NOT_HAN = re.compile("[\x00-\u33ff\uff00-\uffff]")


def load_segmenter(name: str) -> Segmenter:
    """Return jieba, or the function that `module:function` names."""
    if name == "jieba":
        jieba = import_extra("rjieba", extra="chinese", purpose="The segmenter jieba")
        # It knows only Chinese, and would cut Japanese or Thai into single letters.
        return lambda run: [run] if _NOT_HAN.search(run) else jieba.cut(run)
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        found = error
    if not callable(found):
        raise StorytokError(
            f"Cannot use {name!r} as a segmenter ({found}). Give jieba, or module:function for "
            "a function that takes a string and returns its words."
        )
    segment: Segmenter = found
    return segment


def segmented(words: Words, segment: Segmenter) -> Words:
    """Cut each run of unspaced letters where `segment` does."""

    def cut(run: re.Match[str]) -> str:
        parts = list(segment(run[0]))
        if not all(isinstance(part, str) for part in parts) or "".join(parts) != run[0]:
            raise StorytokError(
                f"The segmenter turned {run[0]!r} into {parts!r}. It must return strings that "
                "join to the text it was given."
            )
        return CUT.join(parts)

    texts = [_UNSPACED_RUN.sub(cut, text) + CUT for text in words.texts()]
    return words.recut(code_points("".join(texts)), list(map(len, texts)))
