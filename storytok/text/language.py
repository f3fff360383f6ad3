"""Language codes, and naming the language of a text."""

import re
from functools import lru_cache

import pycld2

UNKNOWN = "und"
_SAMPLE_CHARACTERS = 600
# cld2 refuses controls and noncharacters; none of them, nor any astral character, tells a language.
_REFUSED = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef\ufffe-\U0010ffff]")
_CLD2_CODES = {"un": UNKNOWN, "xx": UNKNOWN, "iw": "he", "jw": "jv"}


def identify(text: str) -> str:
    """Return the text's ISO 639 code, or "und"."""
    # The middle of a long text is free of titles and epigraphs.
    start = max(0, (len(text) - _SAMPLE_CHARACTERS) // 2)
    sample = _REFUSED.sub(" ", text[start : start + _SAMPLE_CHARACTERS])
    code = base_code(pycld2.detect(sample, isPlainText=True)[2][0][1])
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
