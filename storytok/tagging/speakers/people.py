"""Works out who is in each story: joins the mentions of one character, and guesses its gender.

Each distinct wording ("Crake", "Mr. Crake", "Silas Crake") first gets a row of its own. Shorter
wordings then point to the fuller one that they stand for. Two characters taken for one teach a
model worse than one taken for two, so doubtful wordings stay apart.
"""

import numpy as np

from storytok.tagging.speakers.compiled import helper, stage
from storytok.tagging.speakers.kinds import (
    ALL_CAPITALS,
    BREAK,
    FEMALE,
    GENDER,
    GIVEN_NAME,
    MALE,
    NAMING,
    OBLIQUE,
    PERSON,
    PRONOUN,
    SELF,
    SPOKEN,
    TITLE,
    VAGUE,
    VILLAIN,
)
from storytok.tagging.speakers.language import UNSPACED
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
        ("tags", "i4"),  # speech tags that name it
        ("he", "i4"),  # evidence of its gender
        ("she", "i4"),
    ]
)
# What a word is in a fuller name, as part of a key.
_WORDING, _MEMBER, _FULL, _GIVEN, _FAMILY, _TITLED, _TITLE = range(1, 8)
_RIVALS = 1 << 32  # in a value: more than one character has this word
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


@stage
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
    count = np.int64(1)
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
            words, mentions, start, stop, narrators[story], table, people, count
        )
        for fullness in range(3):
            for row in range(first, count):
                _join_wording(mentions, table, people, row, fullness, habits)
        _join_introduced(words, mentions, start, stop, people)
        _join_narrator(mentions, start, stop, people, first, count)
        _settle(mentions, start, stop, people, first, count, habits)
    firsts[-1] = count


@helper
def _key(part: int, word: int, other: int) -> int:
    return mix(mix(mix(SEED, part), word), other)


@helper
def _count_wordings(
    words: Array,
    mentions: Array,
    start: int,
    stop: int,
    narrator: int,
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
            key = mix(SEED, _MEMBER + (np.int64(mention.member) << 8))
        else:
            key = mix(mix(mix(mix(SEED, _WORDING), mention.title), mention.given), mention.family)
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
        person.kind |= kind & (SELF | TITLE | PERSON | VAGUE | VILLAIN | GIVEN_NAME)
        person.mentions += 1
        person.narrated += not kind & SPOKEN
        person.subjects += mention.role <= MINOR_SUBJECT
        person.locations += mention.role == LOCATION
        person.calls += mention.role == CALLED
        person.tags += mention.speaks
        weight = 1 if kind & GIVEN_NAME else _LISTED_GENDER
        person.he += weight * (kind & GENDER == MALE)
        person.she += weight * (kind & GENDER == FEMALE)
        if not kind & SPOKEN:
            latest = index if mention.role <= MINOR_SUBJECT and not kind & SELF else 0
    return count


@helper
def _gender(person: Array) -> int:
    if person.he > 1.5 * person.she:
        return MALE
    return FEMALE if person.she > 1.5 * person.he else 0


@helper
def _join(people: Array, row: int, other: int) -> bool:
    """Let `row` stand for `other`, unless their genders differ."""
    person, target = people[row], people[_root(people, other)]
    if not row or not other or target.same == row or _gender(person) | _gender(target) == GENDER:
        return False
    person.same = target.same
    target.kind |= person.kind & (SELF | TITLE | VILLAIN | GIVEN_NAME)
    target.mentions += person.mentions
    target.narrated += person.narrated
    target.subjects += person.subjects
    target.locations += person.locations
    target.calls += person.calls
    target.tags += person.tags
    target.he += person.he
    target.she += person.she
    return True


@helper
def _root(people: Array, row: int) -> int:
    while people[row].same != row:
        row = people[row].same
    return row


@helper
def _claim(table: Array, key: int, people: Array, row: int) -> None:
    """Note that a word is part of this character's name. The most mentioned one keeps it."""
    value = get(table, key)
    holder, row = _root(people, value & (_RIVALS - 1)), _root(people, row)
    if holder == 0:
        put(table, key, row)
    elif holder != row:
        put(
            table,
            key,
            _RIVALS | (row if people[row].mentions > people[holder].mentions else holder),
        )


@helper
def _holder(table: Array, key: int, alone: bool) -> int:
    value = get(table, key)
    return 0 if alone and value & _RIVALS else value & (_RIVALS - 1)


@helper
def _join_wording(
    mentions: Array, table: Array, people: Array, row: int, fullness: int, habits: int
) -> None:
    """Join one wording: in round 0 if a full name, in 1 if a title and a name, in 2 if one word."""
    person = people[row]
    mention = mentions[person.mention]
    title, given, family, none = mention.title, mention.given, mention.family, np.int64(0)
    if family == 0 or fullness != (0 if given else 1 if title else 2):
        return
    is_noun = mention.kind & PERSON != 0
    if mention.near_member and not is_noun:
        member = get(table, mix(SEED, _MEMBER + (np.int64(mention.near_member) << 8)))
        if not (mention.kind & FEMALE and _gender(people[member]) != FEMALE) and not given:
            _join(people, row, member)
    is_free = person.same == row and not person.member
    as_given, as_family = _key(none + _GIVEN, family, none), _key(none + _FAMILY, family, none)
    as_titled = _key(none + _TITLED, family, none)
    if given:
        full = _key(none + _FULL, given, family)
        if is_free:
            _join(people, row, get(table, full))
        put(table, full, get(table, full) or row)
        _claim(table, as_family, people, row)
        if not is_noun:
            _claim(table, _key(none + _GIVEN, given, none), people, row)
        if title:
            _claim(table, _key(none + _TITLED, family, title), people, row)
    elif title:
        with_title = get(table, _key(none + _TITLED, family, title)) & (_RIVALS - 1)
        if is_free and not _join(people, row, with_title or _holder(table, as_given, is_free)):
            only = _holder(table, as_family, is_free)  # a wife has her husband's surname
            if mention.kind & MALE and _gender(people[only]) == MALE:
                _join(people, row, only)
        _claim(table, as_titled, people, row)
        _claim(table, _key(none + _TITLE, title, none), people, row)
    elif is_free and is_noun:  # "the king" is the old king, or King Olaf
        as_title = _key(none + _TITLE, family, none)
        if not _join(people, row, _holder(table, as_family, is_free)):
            if (
                not _join(people, row, _holder(table, as_given, is_free))
                and not mention.kind & VAGUE
            ):
                _join(people, row, _holder(table, as_title, is_free))
    elif is_free and not _join(people, row, _holder(table, as_given, not is_free)):
        if not _join(people, row, _holder(table, as_titled, _gender(person) == 0)):
            _join(people, row, _holder(table, as_family, is_free))


@helper
def _join_introduced(words: Array, mentions: Array, start: int, stop: int, people: Array) -> None:
    """Join the noun and the name of "a little girl named Ada"."""
    for index in range(start + 1, stop):
        noun, name = mentions[index - 1], mentions[index]
        if noun.kind & PERSON and name.person and not name.kind & (PERSON | SPOKEN | SELF):
            link = words[name.first - 1].kind
            if (
                link & NAMING
                and name.first - noun.last <= 4
                and not words[noun.last + 1].kind & BREAK
            ):
                row = _root(people, np.int64(noun.person))
                if not people[row].member:
                    _join(people, row, np.int64(name.person))


@helper
def _join_narrator(
    mentions: Array, start: int, stop: int, people: Array, first: int, count: int
) -> None:
    """A narrator who says "I" is the one whom others call by a name that the narration avoids."""
    narrator = best = runner_up = 0
    for row in range(first, count):
        person = people[row]
        if person.same != row:
            continue
        if person.kind & SELF:
            narrator = row
        elif not person.kind & PERSON and 2 * person.narrated <= person.calls and not person.tags:
            if person.calls > people[best].calls:
                best, runner_up = row, best
            elif person.calls > people[runner_up].calls:
                runner_up = row
    is_clear = people[best].calls >= max(2, 1.5 * people[runner_up].calls)
    if narrator and people[narrator].tags and not people[narrator].member and is_clear:
        _join(people, np.int64(narrator), np.int64(best))


@helper
def _settle(
    mentions: Array, start: int, stop: int, people: Array, first: int, count: int, habits: int
) -> None:
    """Point mentions to their character, choose its name, and drop what is no character."""
    for row in range(first, count):
        person = people[row]
        person.same = _root(people, row)
        person.kind |= _gender(person)
    for row in range(first, count):
        person, whole = people[row], people[people[row].same]
        rank = _name_rank(mentions, person, habits)
        if not whole.name or rank > _name_rank(mentions, people[whole.name], habits):
            whole.name = row
    for index in range(start, stop):
        row = people[mentions[index].person].same
        mentions[index].person = row if _is_character(people[row]) else 0


@helper
def _name_rank(mentions: Array, wording: Array, habits: int) -> float:
    """A name beats a noun, which beats "I". Then the usual wording wins, or in Chinese the full."""
    mention = mentions[wording.mention]
    sort = 0 if mention.kind & SELF else 1 if mention.kind & PERSON else 2
    is_full = habits & UNSPACED and mention.given
    return float(sort + (0.5 if is_full else 0.0) + 0.49 * wording.uses / (wording.uses + 9))


@helper
def _is_character(person: Array) -> bool:
    if person.tags or person.member or person.kind & SELF:
        return True
    if person.kind & (TITLE | PERSON | GIVEN_NAME):
        return bool(person.subjects or person.calls)
    return bool(person.subjects + person.calls >= 2 + 2 * person.locations)
