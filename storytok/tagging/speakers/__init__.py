"""Who speaks: finds a story's dialogue, and gives each utterance its character.

The stages work on flat arrays that hold a whole batch of stories, each in its own file:

words -> quotations -> mentions -> turns -> people -> candidates -> conversation -> roles -> tags
"""

from storytok.cast import load_casts, save_casts
from storytok.tagging.speakers.characters.roles import CONTROLS
from storytok.tagging.speakers.drafts import draft_casts
from storytok.tagging.speakers.tags import character_tags
from storytok.tagging.speakers.works import Speakers, find_quotations, find_speakers

__all__ = [
    "CONTROLS",
    "Speakers",
    "character_tags",
    "draft_casts",
    "find_quotations",
    "find_speakers",
    "load_casts",
    "save_casts",
]
