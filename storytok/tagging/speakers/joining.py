"""Joins the wordings that stand for one character.

Two characters taken for one teach a model worse than one taken for two, so doubtful wordings stay
apart. `table` holds who has claimed each word, as a given name, a surname and so on.
"""

from storytok.jit import helper
from storytok.jit.machine import int64
from storytok.tagging.speakers.kinds import (
    BREAK,
    FEMALE,
    GENDER,
    GIVEN_NAME,
    MALE,
    NAMING,
    PERSON,
    SELF,
    SPOKEN,
    TITLE,
    VAGUE,
    VILLAIN,
)
from storytok.tagging.speakers.table import SEED, Array, get, mix, put

# What a key in the table stands for.
WORDING, MEMBER, _FULL, _GIVEN, _FAMILY, _TITLED, _TITLE = range(1, 8)
_RIVALS = 1 << 32  # in a value: more than one character has this word


@helper
def join_wording(
    mentions: Array, table: Array, people: Array, row: int, fullness: int, habits: int
) -> None:
    """Join one wording: in round 0 if a full name, in 1 if a title and a name, in 2 if one word."""
    person = people[row]
    mention = mentions[person.mention]
    title, given, family, none = mention.title, mention.given, mention.family, int64(0)
    if family == 0 or fullness != (0 if given else 1 if title else 2):
        return
    is_noun = mention.kind & PERSON != 0
    if mention.near_member and not is_noun:
        member = get(table, mix(SEED, MEMBER + (int64(mention.near_member) << 8)))
        if not (mention.kind & FEMALE and gender_of(people[member]) != FEMALE) and not given:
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
            if mention.kind & MALE and gender_of(people[only]) == MALE:
                _join(people, row, only)
        _claim(table, as_titled, people, row)
        _claim(table, _key(none + _TITLE, title, none), people, row)
    elif is_free:
        if is_noun:  # "the king" is the old king, or King Olaf
            as_title = _holder(table, _key(none + _TITLE, family, none), is_free)
            by_family, by_given = (
                _holder(table, as_family, is_free),
                _holder(table, as_given, is_free),
            )
            choices = (by_family, by_given, none if mention.kind & VAGUE else as_title)
        else:
            by_title = _holder(table, as_titled, gender_of(person) == 0)
            by_given = _holder(table, as_given, not is_free)
            choices = (by_given, by_title, _holder(table, as_family, is_free))
        for other in choices:
            if _join(people, row, other):
                break


@helper
def join_introduced(words: Array, mentions: Array, start: int, stop: int, people: Array) -> None:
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
                row = root(people, int64(noun.person))
                if not people[row].member:
                    _join(people, row, int64(name.person))


@helper
def join_narrator(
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
        _join(people, int64(narrator), int64(best))


@helper
def _join(people: Array, row: int, other: int) -> bool:
    """Let `row` stand for `other`, unless their genders differ."""
    person, target = people[row], people[root(people, other)]
    if (
        not row
        or not other
        or target.same == row
        or gender_of(person) | gender_of(target) == GENDER
    ):
        return False
    person.same = target.same
    target.kind |= person.kind & (SELF | TITLE | VILLAIN | GIVEN_NAME)
    target.mentions += person.mentions
    target.narrated += person.narrated
    target.subjects += person.subjects
    target.locations += person.locations
    target.calls += person.calls
    target.acts += person.acts
    target.tags += person.tags
    target.he += person.he
    target.she += person.she
    return True


@helper
def root(people: Array, row: int) -> int:
    while people[row].same != row:
        row = people[row].same
    return row


@helper
def gender_of(person: Array) -> int:
    if person.he > 1.5 * person.she:
        return MALE
    return FEMALE if person.she > 1.5 * person.he else 0


@helper
def _claim(table: Array, key: int, people: Array, row: int) -> None:
    """Note that a word is part of this character's name. The most mentioned one keeps it."""
    value = get(table, key)
    holder, row = root(people, value & (_RIVALS - 1)), root(people, row)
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
def _key(part: int, word: int, other: int) -> int:
    return mix(mix(mix(SEED, part), word), other)
