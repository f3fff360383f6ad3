"""Joins the wordings that stand for one character.

Two characters taken for one teach a model worse than one taken for two, so doubtful wordings stay
apart. `table` holds who has claimed each word, as a given name, a surname and so on.
"""

from storytok.jit import helper
from storytok.tagging.speakers.arrays import Array
from storytok.tagging.speakers.records import Mention, Person, Word
from storytok.tagging.speakers.table import SEED, Table, get, mix, put
from storytok.tagging.speakers.words.flags import (
    BREAK,
    FEMALE,
    GENDER,
    GIVEN_NAME,
    MALE,
    NAMING,
    PERSON,
    SELF,
    SPOKEN,
    SURNAME,
    TITLE,
    VAGUE,
    VILLAIN,
)

# What a key in the table stands for.
WORDING, MEMBER, _FULL, _GIVEN, _FAMILY, _TITLED, _TITLE, _SURNAME = range(1, 9)
_NAMING_WORDS = 4  # "a girl whose name was Ada"
_CLEAR_LEAD = 1.5  # of one count over another
_RIVALS = 1 << 32  # in a value: more than one character has this word


@helper
def join_wording(
    mentions: Array[Mention],
    table: Table,
    people: Array[Person],
    row: int,
    fullness: int,
) -> None:
    """Join one wording: in round 0 if a full name, in 1 if a title and a name, in 2 if one word."""
    person = people[row]
    mention = mentions[person.mention]
    title, given, family = mention.title, mention.given, mention.family
    if family == 0 or fullness != (0 if given else 1 if title else 2):
        return
    is_noun = mention.flags & PERSON != 0
    if mention.near_member and not is_noun:
        member = get(table, mix(SEED, MEMBER + (mention.near_member << 8)))
        if not (mention.flags & FEMALE and gender_of(people[member]) != FEMALE) and not given:
            _join(people, row, member)
    is_free = person.same == row and not person.member
    as_given, as_family = _key(_GIVEN, family, 0), _key(_FAMILY, family, 0)
    as_titled = _key(_TITLED, family, 0)
    if given:
        full = _key(_FULL, given, family)
        if is_free:
            _join(people, row, get(table, full))
        put(table, full, get(table, full) or row)
        _claim(table, as_family, people, row)
        if not is_noun:
            _claim(table, _key(_GIVEN, given, 0), people, row)
        if title:
            _claim(table, _key(_TITLED, family, title), people, row)
    elif title:
        with_title = get(table, _key(_TITLED, family, title)) & (_RIVALS - 1)
        if is_free and not _join(people, row, with_title or _holder(table, as_given, True)):
            only = _holder(table, as_family, True)  # a wife has her husband's surname
            if mention.flags & MALE and gender_of(people[only]) == MALE:
                _join(people, row, only)
        _claim(table, as_titled, people, row)
        _claim(table, _key(_TITLE, title, 0), people, row)
    elif is_free:
        if is_noun:  # "the king" is the old king, or King Olaf
            as_title = _holder(table, _key(_TITLE, family, 0), True)
            by_family, by_given = (
                _holder(table, as_family, True),
                _holder(table, as_given, True),
            )
            choices = (by_family, by_given, 0 if mention.flags & VAGUE else as_title)
        else:
            by_title = _holder(table, as_titled, gender_of(person) == 0)
            by_given = _holder(table, as_given, False)
            choices = (by_given, by_title, _holder(table, as_family, True))
        for other in choices:
            if _join(people, row, other):
                break


@helper
def join_forms_of_address(
    mentions: Array[Mention], table: Table, people: Array[Person], first: int, count: int
) -> None:
    """顾小姐, if it is mostly said to her face, is the one 顾 whom the narration names."""
    for is_address in (False, True):
        for row in range(first, count):
            person = people[row]
            mention = mentions[person.mention]
            if mention.surname and (mention.flags & TITLE != 0) == is_address:
                key = _key(_SURNAME, mention.surname, 0)
                if not is_address and person.tags:
                    _claim(table, key, people, row)
                elif is_address and person.same == row and person.calls > person.narrated:
                    _join(people, row, _holder(table, key, True))


@helper
def join_introduced(
    words: Array[Word], mentions: Array[Mention], start: int, stop: int, people: Array[Person]
) -> None:
    """Join the noun and the name of "a little girl named Ada"."""
    for index in range(start + 1, stop):
        noun, name = mentions[index - 1], mentions[index]
        if noun.flags & PERSON and name.person and not name.flags & (PERSON | SPOKEN | SELF):
            link = words[name.first - 1].flags
            if (
                link & NAMING
                and name.first - noun.last <= _NAMING_WORDS
                and not words[noun.last + 1].flags & BREAK
            ):
                row = root(people, noun.person)
                if not people[row].member:
                    _join(people, row, name.person)


@helper
def join_narrator(people: Array[Person], first: int, count: int) -> None:
    """A narrator who says "I" is the one whom others call by a name that the narration avoids."""
    narrator = best = runner_up = 0
    for row in range(first, count):
        person = people[row]
        if person.same != row:
            continue
        if person.flags & SELF:
            narrator = row
        elif not person.flags & PERSON and 2 * person.narrated <= person.calls and not person.tags:
            if person.calls > people[best].calls:
                best, runner_up = row, best
            elif person.calls > people[runner_up].calls:
                runner_up = row
    is_clear = (
        people[best].calls >= 2 and people[best].calls >= _CLEAR_LEAD * people[runner_up].calls
    )
    if narrator and people[narrator].tags and not people[narrator].member and is_clear:
        _join(people, narrator, best)


@helper
def _join(people: Array[Person], row: int, other: int) -> bool:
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
    target.flags |= person.flags & (SELF | TITLE | VILLAIN | GIVEN_NAME | SURNAME)
    target.mentions += person.mentions
    target.narrated += person.narrated
    target.subjects += person.subjects
    target.locations += person.locations
    target.capitals += person.capitals
    target.calls += person.calls
    target.acts += person.acts
    target.tags += person.tags
    target.he += person.he
    target.she += person.she
    return True


@helper
def root(people: Array[Person], row: int) -> int:
    while people[row].same != row:
        row = people[row].same
    return row


@helper
def gender_of(person: Person) -> int:
    if person.he > _CLEAR_LEAD * person.she:
        return MALE
    return FEMALE if person.she > _CLEAR_LEAD * person.he else 0


@helper
def _claim(table: Table, key: int, people: Array[Person], row: int) -> None:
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
def _holder(table: Table, key: int, alone: bool) -> int:
    value = get(table, key)
    return 0 if alone and value & _RIVALS else value & (_RIVALS - 1)


@helper
def _key(part: int, word: int, other: int) -> int:
    return mix(mix(mix(SEED, part), word), other)
