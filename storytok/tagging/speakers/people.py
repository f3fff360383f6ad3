"""Works out who is in each story: joins the mentions of one character, and guesses its gender.

Each distinct wording ("Crake", "Mr. Crake", "Silas Crake") first gets a row of its own. Shorter
wordings then point to the fuller one that they stand for.
"""

import numpy as np

from storytok.jit import helper, in_place_kernel
from storytok.jit.machine import int64
from storytok.tagging.speakers.joining import (
    MEMBER,
    WORDING,
    gender_of,
    join_introduced,
    join_narrator,
    join_wording,
    root,
)
from storytok.tagging.speakers.kinds import (
    ALL_CAPITALS,
    COMMON,
    DETERMINER,
    FEMALE,
    GENDER,
    GIVEN_NAME,
    MALE,
    OBLIQUE,
    PERSON,
    PRONOUN,
    SELF,
    SPOKEN,
    TITLE,
    VAGUE,
    VILLAIN,
)
from storytok.tagging.speakers.language import SUBJECT_FIRST, UNSPACED
from storytok.tagging.speakers.mentions import CALLED, LOCATION, MINOR_SUBJECT, OWNER
from storytok.tagging.speakers.table import SEED, Array, get, mix, new_table, put

PERSON_RECORD = np.dtype(
    [
        ("kind", "i8"),
        ("same", "i4"),  # the row that stands for this character; its own if it does
        ("mention", "i4"),  # one with this wording
        ("uses", "i4"),  # how usual this wording is
        ("name", "i4"),  # the row whose wording names the character
        ("member", "i4"),
        ("mentions", "i4"),
        ("narrated", "i4"),  # mentions outside speech
        ("subjects", "i4"),
        ("locations", "i4"),
        ("calls", "i4"),
        ("acts", "i4"),
        ("tags", "i4"),  # speech tags that name it
        ("he", "i4"),  # evidence of its gender
        ("she", "i4"),
    ]
)
_PRONOUN_REACH = 30  # words
_LISTED_GENDER = 4  # a title or noun counts as this many pronouns, at each mention


def find_people(
    words: Array, mentions: Array, starts: Array, narrators: Array, habits: int
) -> tuple[Array, Array]:
    """Return the people and where each story's start, and set each mention's `person`.

    Row 0 stands for nobody. `narrators` holds each story's member that says "I", or 0.
    """
    people = np.zeros(len(mentions) + 1, PERSON_RECORD)
    firsts = np.empty(len(starts), np.int64)
    scratch = new_table(_table_entries(int(np.diff(starts).max())))
    _find(words, mentions, starts, narrators, habits, scratch, people, firsts)
    return people[: firsts[-1]], firsts


@helper
def _table_entries(mentions: int) -> int:
    return 4 * mentions + 1


@in_place_kernel
def _find(
    words: Array,
    mentions: Array,
    starts: Array,
    narrators: Array,
    habits: int,
    scratch: Array,
    people: Array,
    firsts: Array,
) -> None:
    count = int64(1)
    for story in range(len(narrators)):
        first = firsts[story] = count
        start, stop = starts[story], starts[story + 1]
        size = 2
        while size <= 2 * _table_entries(stop - start):
            size *= 2
        table = scratch[:size]
        for row in range(size):
            table[row, 0] = table[row, 1] = 0
        count = _count_wordings(
            words, mentions, start, stop, narrators[story], habits, table, people, count
        )
        for fullness in range(3):
            for row in range(first, count):
                join_wording(mentions, table, people, row, fullness, habits)
        join_introduced(words, mentions, start, stop, people)
        join_narrator(mentions, start, stop, people, first, count)
        _settle(mentions, start, stop, people, first, count, habits)
    firsts[-1] = count


@helper
def _count_wordings(
    words: Array,
    mentions: Array,
    start: int,
    stop: int,
    narrator: int,
    habits: int,
    table: Array,
    people: Array,
    count: int,
) -> int:
    latest = 0  # a subject whose pronoun may follow
    for index in range(start, stop):
        mention = mentions[index]
        kind = mention.kind
        if kind & (PRONOUN | OBLIQUE) and not kind & SELF:
            near = latest and mention.first - mentions[latest].last < _PRONOUN_REACH
            is_same = mention.role <= MINOR_SUBJECT or mention.role == OWNER  # not "Ada saw him"
            if near and is_same and kind & GENDER and not kind & SPOKEN:
                people[mentions[latest].person].he += kind & MALE != 0
                people[mentions[latest].person].she += kind & FEMALE != 0
                latest = 0
            continue
        if kind & SELF and not mention.member:
            mention.member = narrator
        if mention.member:
            key = mix(SEED, MEMBER + (int64(mention.member) << 8))
        else:
            key = mix(mix(mix(mix(SEED, WORDING), mention.title), mention.given), mention.family)
        row = get(table, key)
        if row == 0:
            row, count = count, count + 1
            put(table, key, row)
            people[row].same, people[row].member, people[row].mention = row, mention.member, index
        person = people[row]
        if not kind & ALL_CAPITALS and (mention.speaks or not person.uses):
            person.mention = index
        mention.person = row
        person.uses += (not kind & ALL_CAPITALS) * (1 if kind & SPOKEN else 3)
        person.kind |= kind & (
            SELF | TITLE | PERSON | VAGUE | VILLAIN | GIVEN_NAME | COMMON | DETERMINER
        )
        person.mentions += 1
        person.narrated += not kind & SPOKEN
        person.subjects += mention.role <= MINOR_SUBJECT
        person.locations += mention.role == LOCATION
        person.calls += mention.role == CALLED
        person.acts += mention.acts
        # Other languages' cases and word order make subjects away from the verb too doubtful.
        person.tags += mention.speaks > (0 if habits & SUBJECT_FIRST else 1)
        weight = 1 if kind & GIVEN_NAME else _LISTED_GENDER
        person.he += weight * (kind & GENDER == MALE)
        person.she += weight * (kind & GENDER == FEMALE)
        if not kind & SPOKEN:
            latest = index if mention.role <= MINOR_SUBJECT and not kind & SELF else 0
    return count


@helper
def _settle(
    mentions: Array, start: int, stop: int, people: Array, first: int, count: int, habits: int
) -> None:
    """Point mentions to their character, choose its name, and drop what is no character."""
    for row in range(first, count):
        person = people[row]
        person.same = root(people, row)
        person.kind |= gender_of(person)
    for row in range(first, count):
        person, whole = people[row], people[people[row].same]
        rank = _name_rank(mentions, person, habits)
        if not whole.name or rank > _name_rank(mentions, people[whole.name], habits):
            whole.name = row
    for index in range(start, stop):
        row = people[mentions[index].person].same
        mentions[index].person = row if _is_character(people[row], habits) else 0


@helper
def _name_rank(mentions: Array, wording: Array, habits: int) -> int:
    """The usual wording wins, with a lead for names over nouns, and in Chinese for full names."""
    mention = mentions[wording.mention]
    if mention.kind & SELF:
        return 0
    lead = 1 if mention.kind & PERSON else 40 if habits & UNSPACED and mention.given else 8
    return int(1 + lead * wording.uses)


@helper
def _is_character(person: Array, habits: int) -> bool:
    if person.member or person.kind & SELF or (person.tags and person.mentions > 1):
        return True
    if person.tags:
        return bool(not person.kind & COMMON)
    if person.kind & (TITLE | GIVEN_NAME) and not person.kind & PERSON and not habits & UNSPACED:
        return bool(person.narrated or person.calls)
    if person.kind & (TITLE | PERSON | GIVEN_NAME):
        return bool(person.subjects or person.calls or person.narrated > 1)
    if person.kind & DETERMINER:
        return bool(person.subjects > person.locations)
    # A rare word that opens a sentence beside speech, and takes a pronoun: "Kael drew his sword."
    # A Chinese name has been vouched for already.
    is_named = person.kind & GENDER or habits & UNSPACED
    is_actor = person.acts and is_named and not person.kind & COMMON
    is_active = person.subjects + person.calls + bool(is_actor) >= 2 + 2 * person.locations
    return bool(is_active and habits & SUBJECT_FIRST)
