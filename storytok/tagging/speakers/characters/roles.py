"""Gives each work's speakers their controls: protagonist, antagonist or a number."""

import numpy as np

from storytok.jit import helper, in_place_kernel
from storytok.kinds import SPEAKERS
from storytok.tagging.speakers.analysis import Analysis
from storytok.tagging.speakers.arrays import Array, zeros
from storytok.tagging.speakers.records import (
    MINOR_SUBJECT,
    SUBJECT,
    Mention,
    Person,
    Role,
    Turn,
    Word,
)
from storytok.tagging.speakers.words.flags import (
    CAPITAL,
    DETERMINER,
    GENDER,
    HOSTILE,
    OBLIQUE,
    PERSON,
    PREPOSITION,
    PRONOUN,
    SELF,
    SPOKEN,
    VERB,
    VILLAIN,
    WORD,
)

CONTROLS = ("speaker", "protagonist", "antagonist", *SPEAKERS)
UNNUMBERED, PROTAGONIST, ANTAGONIST, FIRST_NUMBER = range(4)
_CONTROL_COUNT = len(CONTROLS)
GIVEN = -1  # the cast names this character's control

_LEAD = 1.5  # the first character to appear counts 2.5 times, the second 1.75 times, and so on
_HALF_LEAD_TURNS = 200  # in a long work it matters less who comes first
_SPEAKING_NARRATOR, _SILENT_NARRATOR = 3.0, 0.1  # one who never speaks only tells the tale
_CLEAR_LEAD = 1.25
_CLEAR_PROMINENCE = 4.0  # about three mentions of the first character
_SUBJECT_WEIGHT, _MENTION_WEIGHT = 1.0, 0.5  # of prominence
# Evidence of an antagonist.
_CHANCE = 0.04  # for each mention
_VILLAINOUS_SORT = 2.75  # a witch or a wolf, of whom a little more must be shown
_FIEND = 0.5  # each mention of an ogre
_EPITHET = 2.0  # "the wicked queen"
_CRIME = 1.0
_THREAT = 1.5  # "I will eat you"
_SNEER = 0.75
_DEED_WORDS = 5
_OPPONENT_SHARE = 1 / 3  # of the prominence of an antagonist, that someone else must have
_ENOUGH_VILLAINY = 3.0


def give_roles(analysis: Analysis, speakers: Array[int]) -> Array[Role]:
    """Return each person's role. `speakers` holds each turn's."""
    roles, taken = zeros(Role, len(analysis.people)), zeros(int, len(analysis.works))
    starts, members = analysis.people_starts, analysis.people["member"]
    for number, (_, cast, _) in enumerate(analysis.works):
        if cast:
            given = [member.get("control") for member in cast]
            taken[number] = sum(1 << code for code, name in enumerate(CONTROLS) if name in given)
            rows = slice(starts[number], starts[number + 1])
            has_control = np.array([False, *map(bool, given)])[members[rows]]
            roles["control"][rows] = np.where(has_control, GIVEN, UNNUMBERED)
    mention_starts = analysis.mention_starts[analysis.work_starts]
    turn_starts = analysis.turn_starts[analysis.work_starts]
    _give(
        analysis.words,
        analysis.mentions,
        mention_starts,
        analysis.people,
        starts,
        analysis.turns,
        turn_starts,
        speakers,
        taken,
        roles,
    )
    return roles


@in_place_kernel
def _give(
    words: Array[Word],
    mentions: Array[Mention],
    mention_starts: Array[int],
    people: Array[Person],
    people_starts: Array[int],
    turns: Array[Turn],
    turn_starts: Array[int],
    speakers: Array[int],
    taken: Array[int],
    roles: Array[Role],
) -> None:
    """`taken` holds for each work a bit for each of CONTROLS that its cast gives."""
    for work in range(len(taken)):
        for number in range(turn_starts[work], turn_starts[work + 1]):
            if speakers[number]:
                role, turn = roles[speakers[number]], turns[number]
                role.first_turn = role.first_turn if role.turns else number
                role.turns += 1
                role.villainy += _SNEER * (turn.verb & HOSTILE != 0) + _THREAT * turn.threatens
        _weigh_mentions(
            words, mentions, mention_starts[work], mention_starts[work + 1], people, roles
        )
        first, stop = people_starts[work], people_starts[work + 1]
        count = turn_starts[work + 1] - turn_starts[work]
        villain = 0 if taken[work] >> ANTAGONIST & 1 else _find_villain(people, roles, first, stop)
        if villain:
            roles[villain].control = ANTAGONIST
        hero = (
            0 if taken[work] >> PROTAGONIST & 1 else _find_hero(people, roles, first, stop, count)
        )
        if hero:
            roles[hero].control = PROTAGONIST
        _number(roles, first, stop, taken[work])


@helper
def _find_hero(people: Array[Person], roles: Array[Role], first: int, stop: int, turns: int) -> int:
    hero = runner_up = 0
    lead = _LEAD / (1 + turns / _HALF_LEAD_TURNS)
    for row in range(first, stop):
        role = roles[row]
        if role.control == UNNUMBERED and role.first_mention:
            role.prominence = (role.prominence + role.turns) * (1 + lead / role.first_mention)
            if people[row].flags & SELF:
                role.prominence *= _SPEAKING_NARRATOR if role.turns else _SILENT_NARRATOR
            if role.prominence > roles[hero].prominence:
                hero, runner_up = row, hero
            elif role.prominence > roles[runner_up].prominence:
                runner_up = row
    if hero and not people[hero].flags & SELF:
        margin = roles[hero].prominence - _CLEAR_LEAD * roles[runner_up].prominence
        roles[hero].is_clear = margin >= 0 and roles[hero].prominence >= _CLEAR_PROMINENCE
    return hero


@helper
def _find_villain(people: Array[Person], roles: Array[Role], first: int, stop: int) -> int:
    villain = 0
    for row in range(first, stop):
        person, role = people[row], roles[row]
        if role.turns and role.control != GIVEN and not person.flags & SELF:
            # Whoever is mentioned often enough will be near a harsh word some time.
            chance = _CHANCE * role.prominence
            role.villainy = role.villainy - chance if role.villainy > chance else 0.0
            if person.flags & VILLAIN and person.flags & (PERSON | DETERMINER):  # not "Dr. Wolf"
                role.villainy += _VILLAINOUS_SORT
            villain = row if role.villainy > roles[villain].villainy else villain
    if roles[villain].villainy < _ENOUGH_VILLAINY:
        return 0
    for row in range(first, stop):  # an antagonist needs someone to oppose
        if row != villain and roles[row].prominence >= _OPPONENT_SHARE * roles[villain].prominence:
            return villain
    return 0


@helper
def _weigh_mentions(
    words: Array[Word],
    mentions: Array[Mention],
    start: int,
    stop: int,
    people: Array[Person],
    roles: Array[Role],
) -> None:
    introduced = subject = 0
    for index in range(start, stop):
        mention = mentions[index]
        row = mention.person
        if mention.flags & GENDER and not row and not mention.flags & SPOKEN:  # "he", "her"
            row = 0 if (people[subject].flags | mention.flags) & GENDER == GENDER else subject
        if not row:
            continue
        role = roles[row]
        for at in range(mention.first - 1, mention.last):
            if words[at].flags & (VILLAIN | PERSON) == VILLAIN and not mention.flags & (
                PRONOUN | OBLIQUE
            ):
                role.villainy += _EPITHET / 2 if mention.flags & SPOKEN else _EPITHET
        if mention.flags & SPOKEN:
            continue
        role.villainy += _FIEND * (words[mention.last].flags & HOSTILE != 0)
        if not role.first_mention:
            role.first_mention = introduced = introduced + 1
        role.prominence += (
            _SUBJECT_WEIGHT if mention.role == SUBJECT and mention.person else _MENTION_WEIGHT
        )
        if mention.role <= MINOR_SUBJECT:
            subject = row
            role.villainy += _deeds(words, mention.last + 1)


@helper
def _deeds(words: Array[Word], first: int) -> float:
    """Weigh what follows a subject: "devoured her", "was cruel"."""
    for at in range(first, first + _DEED_WORDS):
        flags = words[at].flags
        if not flags & WORD or flags & (DETERMINER | PREPOSITION | CAPITAL | PRONOUN):
            break
        if flags & (HOSTILE | VILLAIN) and not flags & (VERB | PERSON):
            return _CRIME
    return 0.0


@helper
def _number(roles: Array[Role], first: int, stop: int, taken: int) -> None:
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
