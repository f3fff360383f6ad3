"""Who speaks: finds a story's dialogue, and gives each utterance its character.

Each pass is compiled, and works on flat arrays of the records in `records.py`:

words/ -> quotations/utterances -> characters/mentions -> quotations/turns -> characters/people
-> attribution/ -> characters/roles -> tags
"""

from storytok.tagging.speakers.characters.roles import CONTROLS
from storytok.tagging.speakers.drafts import draft_casts
from storytok.tagging.speakers.tags import SOURCE, Speakers
from storytok.tagging.speakers.works import character_tags, find_quotations, find_speakers

__all__ = [
    "CONTROLS",
    "SOURCE",
    "Speakers",
    "character_tags",
    "draft_casts",
    "find_quotations",
    "find_speakers",
]
