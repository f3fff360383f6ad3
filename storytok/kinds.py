"""The built-in kinds of control: their values, and what each value means.

The order of values decides their ids in a new tokenizer, so new ones go last.
"""

import math
from bisect import bisect_left
from collections.abc import Mapping
from itertools import pairwise

NARRATOR, UNNAMED = "narrator", "speaker"  # the characters that stand for no one name
ROLES = PROTAGONIST, ANTAGONIST = "protagonist", "antagonist"
SPEAKERS = tuple(f"speaker_{number}" for number in range(1, 9))

# Kinds that may change anywhere in a story, in the order in which they stand at one position.
INLINE_KINDS: Mapping[str, Mapping[str, str]] = {
    "style": {
        "formal": "written in a formal, elevated manner",
        "casual": "written in plain, everyday language",
        "poetic": "lyrical and full of imagery",
        "humorous": "comic and meant to amuse",
    },
    "structure": {
        "intro": "the opening, which sets the scene",
        "rising_action": "trouble begins and grows",
        "climax": "the turning point, where most is at stake",
        "falling_action": "what follows from the turning point",
        "resolution": "the close",
    },
    "emotion": {
        "neutral": "calm, with no strong feeling",
        "happy": "joyful or warm",
        "sad": "sorrowful",
        "tense": "frightening, angry or dangerous",
        "mysterious": "eerie or puzzling",
    },
    "character": {
        NARRATOR: "the voice that tells the story",
        PROTAGONIST: "the main character",
        ANTAGONIST: "the one who works against the main character",
        **dict.fromkeys(SPEAKERS, "another character"),
        UNNAMED: "someone unnamed",
    },
}

# In words, or Han characters. Each is about 1.5 times the one before.
LENGTHS = (
    *(20, 30, 45, 70, 100, 150, 225, 350, 500, 750, 1100),
    *(1700, 2500, 4000, 6000, 9000, 13000, 20000, 30000, 45000, 70000, 100000),
)

# Roughly the most written first, since a small vocabulary has room for only some.
_LANGUAGES = """
    en:English zh:Chinese es:Spanish fr:French de:German ru:Russian ja:Japanese pt:Portuguese
    ko:Korean it:Italian ar:Arabic hi:Hindi id:Indonesian vi:Vietnamese tr:Turkish pl:Polish
    nl:Dutch th:Thai fa:Persian uk:Ukrainian sv:Swedish cs:Czech bn:Bengali el:Greek hu:Hungarian
    ro:Romanian fi:Finnish da:Danish no:Norwegian he:Hebrew ms:Malay tl:Tagalog ta:Tamil ur:Urdu
    bg:Bulgarian ca:Catalan sk:Slovak hr:Croatian sr:Serbian te:Telugu mr:Marathi sw:Swahili
    la:Latin lt:Lithuanian sl:Slovenian et:Estonian lv:Latvian ml:Malayalam kn:Kannada gu:Gujarati
    pa:Punjabi ne:Nepali si:Sinhala my:Burmese km:Khmer lo:Lao ka:Georgian hy:Armenian
    az:Azerbaijani kk:Kazakh uz:Uzbek mn:Mongolian be:Belarusian mk:Macedonian sq:Albanian
    is:Icelandic ga:Irish cy:Welsh eu:Basque gl:Galician eo:Esperanto af:Afrikaans am:Amharic
    ha:Hausa yo:Yoruba zu:Zulu so:Somali bo:Tibetan
"""
LANGUAGES: Mapping[str, str] = dict(entry.split(":") for entry in _LANGUAGES.split())

# Kinds that describe a whole story, in their order in its brief. A language's value is its code.
BRIEF_KINDS: Mapping[str, Mapping[str, str]] = {
    "language": LANGUAGES,
    "length": {str(words): f"about {words} words long" for words in LENGTHS},
    "mood": {value: INLINE_KINDS["emotion"][value] for value in INLINE_KINDS["emotion"]},
    "ending": {"happy": "it ends well", "sad": "it ends badly", "open": "neither, or left open"},
    "chapter": {
        "first": "it opens its work",
        "middle": "it continues its work",
        "last": "it ends its work",
    },
}

# The kind of the markers in a brief. Each opens a field, and STORY ends the last of them.
MARKER, CAST, KEYWORDS, STORY = "brief", "cast", "keywords", "story"
MARKERS: Mapping[str, str] = {
    "title": "the story's title",
    "prompt": "the request that the story answers",
    "summary": "a summary of the story",
    CAST: "the names of the characters",
    KEYWORDS: "words that the story uses",
    STORY: "the story begins",
}

SECTIONS = tuple(INLINE_KINDS["structure"])

# What holds at a story's start without a control.
OPENING_VALUES: Mapping[str, str] = {"emotion": "neutral", "character": NARRATOR}

_LENGTH_BOUNDS = [math.sqrt(shorter * longer) for shorter, longer in pairwise(LENGTHS)]


def length_value(words: float) -> str:
    """Return the value of `length` that is nearest by ratio: 200 -> "225"."""
    return str(LENGTHS[bisect_left(_LENGTH_BOUNDS, words)])
