"""Gives each story's speakers their controls: protagonist, antagonist or a number."""

import numpy as np

from storytok.tagging.speakers.compiled import helper, stage
from storytok.tagging.speakers.kinds import HOSTILE, PERSON, SELF, SPOKEN, VERB, VILLAIN, WORD
from storytok.tagging.speakers.mentions import SUBJECT
from storytok.tagging.speakers.table import Array

CONTROLS = ("speaker", "protagonist", "antagonist", *(f"speaker_{n}" for n in range(1, 9)))
UNNUMBERED, PROTAGONIST, ANTAGONIST, FIRST_NUMBER = range(4)
_CONTROL_COUNT = len(CONTROLS)
GIVEN = -1  # the cast names this character's control

ROLE = np.dtype(
    [
        ("control", "i4"),
        ("turns", "i4"),
        ("first_turn", "i4"),
        ("first_mention", "i4"),
        ("prominence", "f4"),
        ("villainy", "f4"),
    ]
)
_ENOUGH_VILLAINY = 3.0


def give_roles(
    words: Array,
    mentions: Array,
    starts: Array,
    people: Array,
    firsts: Array,
    turns: Array,
    bounds: Array,
    speakers: Array,
    has_control: Array,
    taken: Array,
) -> Array:
    """Return a ROLE for each person.

    `has_control` says of each person whether the cast gives its control, and `taken` holds for
    each story a bit for each of CONTROLS that its cast gives.
    """
    roles = np.zeros(len(people), ROLE)
    roles["control"][has_control] = GIVEN
    _give(words, mentions, starts, people, firsts, turns, bounds, speakers, taken, roles)
    return roles


@stage
def _give(
    words: Array,
    mentions: Array,
    starts: Array,
    people: Array,
    firsts: Array,
    turns: Array,
    bounds: Array,
    speakers: Array,
    taken: Array,
    roles: Array,
) -> None:
    for story in range(len(taken)):
        for number in range(bounds[story], bounds[story + 1]):
            if speakers[number]:
                role, turn = roles[speakers[number]], turns[number]
                role.first_turn = role.first_turn if role.turns else number
                role.turns += 1
                role.villainy += 1.0 * (turn.verb & HOSTILE != 0) + 0.5 * (
                    turn.content & HOSTILE != 0
                )
        _weigh_mentions(words, mentions, starts[story], starts[story + 1], roles)
        cast = range(firsts[story], firsts[story + 1])
        hero = villain = 0
        for row in cast:
            person, role = people[row], roles[row]
            if person.same == row and role.prominence and role.control != GIVEN:
                role.prominence += role.turns
                role.prominence *= 1.0 + 1.5 / role.first_mention
                if person.kind & SELF:
                    role.prominence *= 1.0 if person.tags else 0.1
                role.villainy = role.villainy * 8 / max(8, person.narrated) ** 0.75 / 1.68
                role.villainy += 2.0 * (person.kind & VILLAIN != 0)
                if (
                    role.turns
                    and role.villainy > roles[villain].villainy
                    and not person.kind & SELF
                ):
                    villain = row
        if roles[villain].villainy < _ENOUGH_VILLAINY or taken[story] >> ANTAGONIST & 1:
            villain = 0
        for row in cast:
            if row != villain and roles[row].control != GIVEN:
                hero = row if roles[row].prominence > roles[hero].prominence else hero
        if villain:
            roles[villain].control = ANTAGONIST
        if hero and not taken[story] >> PROTAGONIST & 1:
            roles[hero].control = PROTAGONIST
        _number(roles, firsts[story], firsts[story + 1], taken[story])


@helper
def _weigh_mentions(words: Array, mentions: Array, start: int, stop: int, roles: Array) -> None:
    introduced = 0
    for index in range(start, stop):
        mention = mentions[index]
        if not mention.person:
            continue
        role = roles[mention.person]
        for at in range(mention.first - 1, mention.last):  # "the wicked queen"
            role.villainy += 2.0 * (words[at].kind & VILLAIN != 0 and not words[at].kind & PERSON)
        if mention.kind & SPOKEN:
            continue
        if not role.first_mention:
            role.first_mention = introduced = introduced + 1
        role.prominence += 1.0 if mention.role == SUBJECT else 0.5
        if mention.role == SUBJECT:  # "the wolf devoured her"
            for at in range(mention.last + 1, mention.last + 5):
                if not words[at].kind & WORD:
                    break
                role.villainy += words[at].kind & (HOSTILE | VERB) == HOSTILE


@helper
def _number(roles: Array, first: int, stop: int, taken: int) -> None:
    """Number those who speak most, in the order in which they first speak."""
    waiting = _CONTROL_COUNT
    for control in range(FIRST_NUMBER, _CONTROL_COUNT):
        if not taken >> control & 1:
            best = 0
            for row in range(first, stop):
                if roles[row].control == UNNUMBERED and roles[row].turns > roles[best].turns:
                    best = row
            if not best:
                break
            roles[best].control = waiting
    for control in range(FIRST_NUMBER, _CONTROL_COUNT):
        if not taken >> control & 1:
            best = 0
            for row in range(first, stop):
                is_earlier = not best or roles[row].first_turn < roles[best].first_turn
                if roles[row].control == waiting and is_earlier:
                    best = row
            if not best:
                break
            roles[best].control = control
