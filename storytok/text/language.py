"""Language codes, and naming the language of a text."""

import re
from functools import lru_cache

import pycld2

from storytok.story import Story

UNKNOWN = "und"
_SAMPLE_CHARACTERS = (160, 1000)  # the longer only when the shorter leaves doubt
_SURE_PERCENT = 90
# cld2 refuses controls and noncharacters; none of them, nor any astral character, tells a language.
_REFUSED = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef\ufffe-\U0010ffff]")
_CLD2_CODES = {"un": UNKNOWN, "xx": UNKNOWN, "iw": "he", "jw": "jv"}


def language_of(story: Story) -> str:
    """Return the code of the language that a story names or, if it names none, is written in."""
    return base_code(story.lang) if story.lang else identify(story.text)


def identify(text: str) -> str:
    """Return the text's ISO 639 code, or "und"."""
    # A long text is worth a careful look, and a short sample of it may be one foreign quotation.
    for size in _SAMPLE_CHARACTERS[len(text) > 4 * _SAMPLE_CHARACTERS[1] :]:
        start = max(0, (len(text) - size) // 2)  # the middle has no titles or epigraphs
        sample = _REFUSED.sub(" ", text[start : start + size])
        reliable, _, ((_, code, percent, _), *_) = pycld2.detect(sample, isPlainText=True)
        if (reliable and percent >= _SURE_PERCENT) or len(text) <= size:
            break
    code = base_code(code)
    return _CLD2_CODES.get(code, code)


@lru_cache(maxsize=1024)
def base_code(lang: str) -> str:
    """Return the language without its script or region: "zh-Hant" and "ZH_cn" -> "zh"."""
    code = re.split("[-_]", lang.strip().lower())[0]
    return _names().get(code, code)


@lru_cache(maxsize=1)
def _names() -> dict[str, str]:
    names = {name.lower(): code for name, code in pycld2.LANGUAGES if len(name) > 3}
    return {name: _CLD2_CODES.get(code, code) for name, code in names.items()}
