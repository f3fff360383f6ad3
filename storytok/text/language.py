"""Language codes, and naming the language of a text."""

import re
from functools import cache, lru_cache

import gcld3

from storytok.story import Story

UNKNOWN = "und"
_SAMPLE_CHARACTERS = (100, 1000)  # the longer only when the shorter leaves doubt
_SURE, _LIKELY = 0.995, 0.9
_FEWEST_BYTES = 24  # CLD3 is sure of itself on less, and as often wrong
_ALIASES = {"iw": "he", "fil": "tl", "bengali": "bn", "farsi": "fa", "maori": "mi", "oriya": "or"}
_DETECTOR = gcld3.NNetLanguageIdentifier(min_num_bytes=0, max_num_bytes=3000)
# Words that are common in English and rare elsewhere. They settle most stories ten times as fast
# as CLD3, and short ones better.
_ENGLISH = frozenset(
    "the and with that this she they you his him were said have from it there their what would "
    "could but not one who when then very upon into out asked went came ran little are".split()
)
_ENGLISH_SHARE = 0.14


def language_of(story: Story) -> str:
    """Return the code of the language that a story names or, if it names none, is written in."""
    return base_code(story.lang) if story.lang else identify(story.text)


def identify(text: str) -> str:
    """Return the text's ISO 639 code, or "und"."""
    # A long text is worth a careful look, and a short sample of it may be one foreign quotation.
    for size in _SAMPLE_CHARACTERS[len(text) > 4 * _SAMPLE_CHARACTERS[1] :]:
        start = max(0, (len(text) - size) // 2)  # the middle has no titles or epigraphs
        sample = text[start : start + size]
        words, data = sample.lower().split(), sample.encode(errors="ignore")
        is_latin = len(data) < 1.2 * len(sample)
        if is_latin and sum(map(_ENGLISH.__contains__, words)) > _ENGLISH_SHARE * len(words):
            return "en"
        found = _DETECTOR.FindLanguage(data)
        if found.probability >= _SURE or len(text) <= size:
            break
    too_short = not sample.strip() or (is_latin and len(data) < _FEWEST_BYTES)
    # "zh-Latn" and its like are what CLD3 calls Latin letters that it cannot place.
    if found.probability >= _LIKELY and not too_short and "-" not in found.language:
        return str(_ALIASES.get(found.language, found.language))
    return "en" if _ENGLISH.intersection(re.findall(r"\w+", sample.lower())) else UNKNOWN


@lru_cache(maxsize=1024)
def base_code(lang: str) -> str:
    """Return a language's shortest code: "zh-Hant", "zho_Hans", "cmn" and "Chinese" -> "zh"."""
    code = re.split("[-_]", lang.strip().lower())[0]
    return code if len(code) == 2 or code == UNKNOWN else _codes().get(code, code)


@cache
def _codes() -> dict[str, str]:
    from babel import Locale
    from babel.core import get_global

    names = {name.lower(): code for code, name in Locale("en").languages.items() if len(name) > 3}
    codes = {**names, **get_global("language_aliases"), **_ALIASES}
    return {key: _ALIASES.get(code, code).partition("_")[0] for key, code in codes.items()}
