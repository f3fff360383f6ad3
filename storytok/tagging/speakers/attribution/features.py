"""What the model is told of a turn and of each candidate: a small number for each feature."""

from typing import NamedTuple

from storytok.jit import helper, hot_helper
from storytok.tagging.speakers.arrays import Array
from storytok.tagging.speakers.language import PARTICLES, UNSPACED
from storytok.tagging.speakers.records import INLINE, NEW_SCENE, Mention, Turn
from storytok.tagging.speakers.words.flags import (
    CROWD,
    GENDER,
    OBLIQUE,
    PRONOUN,
    REPLY,
    RESUME,
    SELF,
    SPOKEN,
    VAGUE,
)

SLOTS = 7  # candidates of a turn. Slot 0 is "someone else".
LEVELS = 12  # of any feature

# Features of a candidate. The first seven are its relation to that mention of the turn.
TAG, ADDRESSED, CALL, BEFORE, AFTER, ABOVE, BELOW = range(7)
SORT, SHARE, NEAR_SHARE, SALIENCE, SUBJECT_RANK, MENTION_RANK, LAST_ROLE = range(7, 14)
SINCE_MENTION, UNTIL_MENTION, SINCE_TAG, UNTIL_TAG, SINCE_CALL, UNTIL_CALL = range(14, 20)
DISCUSSED = 20
MANNER_FITS, ADDRESS_FITS = (
    21,
    22,
)  # whether it is as polite, and calls its hearer the same, elsewhere
CANDIDATE_FEATURES = 23
# Features of a turn.
GAP, NEXT_GAP, TAG_SORT, VERB_SORT, ASKS, WAS_ASKED, LENGTH, SAYS_YOU, ACTION, HIDDEN = range(10)
LAYOUT, SCRIPT = 10, 11
TURN_FEATURES = 12

# How a mention bears on a candidate.
ABSENT, IS, IS_OTHER, AGREES, MAY_AGREE, DISAGREES = range(6)
UNLIKE, MIXED, LIKE = range(1, 4)
# Sorts of candidate, and of speech tag.
NAME, NOUN, VAGUE_NOUN, NARRATOR = range(1, 5)
NO_TAG, NAMED, LOOSELY_NAMED, BY_PRONOUN, BY_NOUN, BY_CROWD, VERB_ALONE = range(7)
_SHORT_TURN_WORDS = 6


class Descriptions(NamedTuple):
    candidates: Array[Array[int]]  # [turn, slot]: a person, or 0
    features: Array[Array[Array[int]]]  # [turn, slot, feature]
    context: Array[Array[int]]  # [turn, feature]
    odds: Array[Array[float]]  # [turn, slot]: what the model's training cannot teach
    is_alias: Array[int]  # by person: whether it is a noun that may stand for a named character


@hot_helper
def level(value: float) -> int:
    """Return 1 for up to 1, 2 for up to 2, 3 for up to 4, and so on."""
    found, limit = 1, 1.0
    while value > limit and found < LEVELS - 1:
        found, limit = found + 1, 2 * limit
    return found


@hot_helper
def relation(mention: Mention, row: int, flags: int, is_alias: Array[int]) -> int:
    """Return how a mention bears on the person of this row and these flags."""
    if mention.first == 0:
        return ABSENT
    if mention.person and (mention.person == row or not is_alias[mention.person]):
        return IS if mention.person == row else IS_OTHER
    if mention.flags & CROWD or not (mention.person or mention.flags & (PRONOUN | OBLIQUE | VAGUE)):
        return IS if row == 0 else IS_OTHER
    if (flags | mention.flags) & GENDER == GENDER or (flags & SELF and not mention.flags & SPOKEN):
        return DISAGREES
    return AGREES if flags & mention.flags & GENDER else MAY_AGREE


@helper
def describe_turn(
    mentions: Array[Mention],
    turns: Array[Turn],
    number: int,
    stop: int,
    is_alias: Array[int],
    traits: int,
    row: Array[int],
) -> None:
    turn = turns[number]
    tag = mentions[turn.tag]
    if not turn.tag:
        row[TAG_SORT] = BY_CROWD if turn.is_stranger else VERB_ALONE if turn.verb else NO_TAG
    elif is_alias[tag.person] or (tag.flags & VAGUE and not tag.person):
        row[TAG_SORT] = BY_NOUN
    elif tag.person:
        row[TAG_SORT] = NAMED if turn.is_close else LOOSELY_NAMED
    else:
        row[TAG_SORT] = BY_PRONOUN if tag.flags & (PRONOUN | CROWD) == PRONOUN else BY_CROWD
    row[GAP], row[ASKS], row[HIDDEN] = turn.gap, turn.asks, turn.is_hidden
    if number + 1 < stop:
        row[NEXT_GAP] = turns[number + 1].gap + 1
    row[WAS_ASKED] = turn.gap < NEW_SCENE and turns[number - 1].asks
    row[VERB_SORT] = 1 if turn.verb & REPLY else 2 if turn.verb & RESUME else 0
    row[LENGTH] = level((turn.last - turn.first) / _SHORT_TURN_WORDS)
    row[LAYOUT], row[SAYS_YOU] = turn.layout != INLINE, turn.says_you
    row[ACTION] = (turn.before != 0) + 2 * (turn.above != 0)
    row[SCRIPT] = 2 if traits & PARTICLES else 1 if traits & UNSPACED else 0
