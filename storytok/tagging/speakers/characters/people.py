"""Works out who is in each work: joins the mentions of one character, and guesses its gender.

Each distinct wording ("Crake", "Mr. Crake", "Silas Crake") first gets a row of its own. Shorter
wordings then point to the fuller one that they stand for.
"""

import numpy as np

from storytok.jit import helper, in_place_kernel
from storytok.tagging.speakers.arrays import Array, empty, zeros
from storytok.tagging.speakers.characters.joining import (
    MEMBER,
    WORDING,
    gender_of,
    join_forms_of_address,
    join_introduced,
    join_narrator,
    join_wording,
    root,
)
from storytok.tagging.speakers.language import CAPITAL_NOUNS, CASES, SUBJECT_FIRST, UNSPACED
from storytok.tagging.speakers.records import (
    BY_VERB,
    CALLED,
    IN_TAG,
    LOCATION,
    MINOR_SUBJECT,
    OWNER,
    Mention,
    Person,
    Word,
)
from storytok.tagging.speakers.table import SEED, Table, clear, get, mix, new_table, put
from storytok.tagging.speakers.words.flags import (
    ALL_CAPITALS,
    CAPITAL,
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
    SURNAME,
    THING,
    TITLE,
    VAGUE,
    VILLAIN,
)

_KEPT_FLAGS = (
    SELF | TITLE | PERSON | VAGUE | VILLAIN | GIVEN_NAME | COMMON | DETERMINER | SURNAME | THING
)
_PRONOUN_REACH = 30  # words
_NARRATED_USE = 3  # a wording in narration counts as this many in speech
_NAME_LEAD, _FULL_NAME_LEAD = 8, 40  # over a noun, in choosing what to call someone
_TAG_SIGNS = 3  # a speech tag counts as this many lesser signs of a name
_MENTIONS_A_SIGN = 5
_NAME_TAGS = 15
_NARRATOR_MENTIONS = 40  # a narrator has at least one mention in so many
_LISTED_GENDER = 4  # a title or noun counts as this many pronouns, at each mention


def find_people(
    words: Array[Word],
    mentions: Array[Mention],
    starts: Array[int],
    narrators: Array[int],
    traits: int,
) -> tuple[Array[Person], Array[int]]:
    """Return the people and where each work's start, and set each mention's `person`.

    `starts` holds each work's first mention, and `narrators` its member that says "I", or 0.
    """
    people = zeros(Person, len(mentions) + 1)
    firsts = empty(int, len(starts))
    scratch = new_table(_table_entries(int(np.diff(starts).max())))
    _find(words, mentions, starts, narrators, traits, scratch, people, firsts)
    return people[: firsts[-1]], firsts


@helper
def _table_entries(mentions: int) -> int:
    return 4 * mentions + 1


@in_place_kernel
def _find(
    words: Array[Word],
    mentions: Array[Mention],
    starts: Array[int],
    narrators: Array[int],
    traits: int,
    scratch: Table,
    people: Array[Person],
    firsts: Array[int],
) -> None:
    count = 1
    for work in range(len(narrators)):
        first = firsts[work] = count
        start, stop = starts[work], starts[work + 1]
        table = scratch[: clear(scratch, _table_entries(stop - start))]
        count = _count_wordings(
            mentions, start, stop, narrators[work], traits, table, people, count
        )
        for fullness in range(3):
            for row in range(first, count):
                join_wording(mentions, table, people, row, fullness)
        if traits & UNSPACED:
            join_forms_of_address(mentions, table, people, first, count)
        join_introduced(words, mentions, start, stop, people)
        join_narrator(people, first, count)
        _settle(mentions, start, stop, people, first, count, traits)
    firsts[-1] = count


@helper
def _count_wordings(
    mentions: Array[Mention],
    start: int,
    stop: int,
    narrator: int,
    traits: int,
    table: Table,
    people: Array[Person],
    count: int,
) -> int:
    latest = 0  # a subject whose pronoun may follow
    for index in range(start, stop):
        mention = mentions[index]
        flags = mention.flags
        if flags & (PRONOUN | OBLIQUE) and not flags & SELF:
            near = latest and mention.first - mentions[latest].last < _PRONOUN_REACH
            is_same = mention.role <= MINOR_SUBJECT or mention.role == OWNER  # not "Ada saw him"
            if near and is_same and flags & GENDER and not flags & SPOKEN:
                people[mentions[latest].person].he += flags & MALE != 0
                people[mentions[latest].person].she += flags & FEMALE != 0
                latest = 0
            continue
        if flags & SELF and not mention.member:
            mention.member = narrator
        if mention.member:
            key = mix(SEED, MEMBER + (mention.member << 8))
        else:
            key = mix(mix(mix(mix(SEED, WORDING), mention.title), mention.given), mention.family)
        row = get(table, key)
        if row == 0:
            row, count = count, count + 1
            put(table, key, row)
            people[row].same, people[row].member, people[row].mention = row, mention.member, index
        person = people[row]
        if not flags & ALL_CAPITALS and (mention.speaks or not person.uses):
            person.mention = index
        mention.person = row
        person.uses += (not flags & ALL_CAPITALS) * (1 if flags & SPOKEN else _NARRATED_USE)
        person.flags |= flags & (_KEPT_FLAGS)
        person.mentions += 1
        person.capitals += flags & CAPITAL != 0
        person.narrated += not flags & SPOKEN
        person.subjects += mention.role <= MINOR_SUBJECT
        person.locations += mention.role == LOCATION
        person.calls += mention.role == CALLED
        person.acts += mention.acts
        # Cases and a free word order make subjects away from the verb too doubtful.
        is_doubtful = traits & (CASES | CAPITAL_NOUNS) and not traits & SUBJECT_FIRST
        person.tags += mention.speaks >= (BY_VERB if is_doubtful else IN_TAG)
        weight = 1 if flags & GIVEN_NAME else _LISTED_GENDER
        person.he += weight * (flags & GENDER == MALE)
        person.she += weight * (flags & GENDER == FEMALE)
        if not flags & SPOKEN:
            latest = index if mention.role <= MINOR_SUBJECT and not flags & SELF else 0
    return count


@helper
def _settle(
    mentions: Array[Mention],
    start: int,
    stop: int,
    people: Array[Person],
    first: int,
    count: int,
    traits: int,
) -> None:
    """Point mentions to their character, choose its name, and drop what is no character."""
    for row in range(first, count):
        person = people[row]
        person.same = root(people, row)
        person.flags |= gender_of(person)
        if person.flags & THING and person.tags >= _NAME_TAGS:  # 袭人 is in the dictionary too
            person.flags &= ~PERSON
    for row in range(first, count):
        person, whole = people[row], people[people[row].same]
        rank = _name_rank(mentions, person, traits)
        if not whole.name or rank > _name_rank(mentions, people[whole.name], traits):
            whole.name = row
    for index in range(start, stop):
        row = people[mentions[index].person].same
        mentions[index].person = row if _is_character(people[row], stop - start, traits) else 0


@helper
def is_common_noun(person: Person) -> bool:
    is_noun = person.flags & (PERSON | SELF) == PERSON and not person.member
    return is_noun and 2 * person.capitals < person.mentions


@helper
def _name_rank(mentions: Array[Mention], wording: Person, traits: int) -> int:
    """The usual wording wins, with a lead for names over nouns, and in Chinese for full names."""
    mention = mentions[wording.mention]
    if mention.flags & SELF:
        return 0
    is_full = traits & UNSPACED and mention.given and not mention.flags & TITLE
    lead = 1 if mention.flags & PERSON else _FULL_NAME_LEAD if is_full else _NAME_LEAD
    return 1 + lead * wording.uses


@helper
def _is_character(person: Person, all_mentions: int, traits: int) -> bool:
    flags = person.flags
    if person.member:
        return True
    if flags & SELF:  # a stray "I" stands in a letter or a thought, or in speech that was missed
        return _NARRATOR_MENTIONS * (person.mentions + _TAG_SIGNS * person.tags) >= all_mentions
    if traits & UNSPACED and not flags & (TITLE | PERSON):
        # Any word may stand before a verb of speech now and then. A name does so often.
        signs = _TAG_SIGNS * person.tags + person.calls + person.acts
        signs += (person.he + person.she > 0) + (
            _TAG_SIGNS if flags & SURNAME else 2 * (flags & GIVEN_NAME != 0)
        )
        return signs >= _TAG_SIGNS and _MENTIONS_A_SIGN * signs >= person.narrated
    if person.tags:  # "No" is not Spot
        acts_often = person.subjects > 1 and _MENTIONS_A_SIGN * person.subjects >= person.mentions
        return bool(not flags & COMMON or flags & (TITLE | PERSON) or person.tags > 1 or acts_often)
    if flags & (TITLE | GIVEN_NAME) and not flags & PERSON and not traits & UNSPACED:
        return bool(person.narrated or person.calls)
    if flags & (TITLE | PERSON | GIVEN_NAME):
        return bool(person.subjects or person.calls or person.narrated > 1)
    if flags & DETERMINER:
        return person.subjects > person.locations
    # A rare word that opens a sentence beside speech, and takes a pronoun: "Kael drew his sword."
    is_actor = person.acts and flags & GENDER and not flags & COMMON
    is_active = person.subjects + person.calls + bool(is_actor) >= 2 + 2 * person.locations
    return (
        is_active
        and not traits & CAPITAL_NOUNS
        and (not traits & CASES or person.calls + person.acts > 0)
    )
