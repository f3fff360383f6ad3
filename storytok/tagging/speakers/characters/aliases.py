"""Finds the names of a given cast in the text."""

from collections import Counter
from collections.abc import Sequence

from storytok.cast import Cast
from storytok.jit import helper, in_place_kernel
from storytok.tagging.speakers.arrays import Array, ints
from storytok.tagging.speakers.language import UNSPACED, Language, Letter, code_points
from storytok.tagging.speakers.records import Word
from storytok.tagging.speakers.table import SEED, Table, get, mix, new_table, put
from storytok.tagging.speakers.words.codes import FULL_STOP, LINE_FEED, MIDDLE_DOT
from storytok.tagging.speakers.words.flags import (
    BREAK,
    CAPITAL,
    DETERMINER,
    FUNCTION,
    GENDER,
    QUALIFIER,
    TITLE,
    WORD,
)

# A value in the table of aliases holds these bits, and above them the member's number from 1.
_GOES_ON = 1  # a longer alias starts like this
_LOWER_CASE = 2  # the cast spells it so
_MEMBER_SHIFT = 2
_CAST_SHIFT = 16  # puts a cast's number above any letter
_NARRATOR_NAMES = {"narrator", "the narrator"}


def alias_table(casts: Sequence[Cast], language: Language) -> Table:
    """Return one table for all casts. An alias's key starts from its cast's number."""
    unspaced = bool(language.traits & UNSPACED)
    rows = [
        (number, member, alias)
        for number, cast in enumerate(casts, 1)
        for member, alias in _aliases(cast, unspaced)
    ]
    spellings = code_points("".join(f"{alias}\n" for _, _, alias in rows))
    numbers, members = (ints([row[column] for row in rows]) for column in (0, 1))
    table = new_table(len(spellings))
    _add_aliases(table, spellings, numbers, members, language.letters)
    return table


def narrator_of(cast: Cast) -> int:
    """Return the number from 1 of the member called "Narrator", or 0."""
    for number, member in enumerate(cast, 1):
        if member["name"].lower() in _NARRATOR_NAMES:
            return number
    return 0


def listed_names(cast: Cast) -> list[tuple[int, str]]:
    """Return (member, name) for the names and then the aliases. Members count from 1."""
    names = [(number, member["name"]) for number, member in enumerate(cast, 1)]
    aliases = [
        (number, alias)
        for number, member in enumerate(cast, 1)
        for alias in member.get("aliases") or ()
    ]
    return names + aliases


def _aliases(cast: Cast, unspaced: bool) -> list[tuple[int, str]]:
    """Return (member, alias), the first claim to an alias winning: names, aliases, short forms."""
    listed = listed_names(cast)
    short = dict.fromkeys(
        (number, part) for number, alias in listed for part in _short_forms(alias, unspaced)
    )
    claims = Counter(part for _, part in short)
    return listed + [(number, part) for number, part in short if claims[part] == 1]


def _short_forms(name: str, unspaced: bool) -> list[str]:
    parts = name.replace("·", " ").replace("・", " ").split()
    if unspaced and len(parts) == 1:
        return [name[1:]] if len(name) == 3 else []
    if len(parts) > 1 and parts[0].lower() in ("the", "a"):
        return [" ".join(parts[1:])]
    if 1 < len(parts) <= 3 and not any(part.islower() or "'" in part for part in parts):
        return [parts[0], parts[-1]]
    return []


@in_place_kernel
def _add_aliases(
    table: Table,
    spellings: Array[int],
    casts: Array[int],
    members: Array[int],
    letters: Array[Letter],
) -> None:
    row = length = 0
    key, lower_case = SEED, _LOWER_CASE
    for at in range(len(spellings)):
        point = spellings[at]
        if point == LINE_FEED:
            value = get(table, key)
            if length and value >> _MEMBER_SHIFT == 0:
                put(table, key, value | lower_case | members[row] << _MEMBER_SHIFT)
            row, length, lower_case = row + 1, 0, _LOWER_CASE
        elif letters[point].flags & WORD:
            if length:
                put(table, key, get(table, key) | _GOES_ON)
            else:
                key = mix(SEED, casts[row] << _CAST_SHIFT)
            key, length = mix(key, letters[point].folded), length + 1
            if letters[point].flags & CAPITAL:
                lower_case = 0


@helper
def match_alias(
    text: Array[int],
    words: Array[Word],
    first: int,
    letters: Array[Letter],
    table: Table,
    cast: int,
    traits: int,
) -> tuple[int, int]:
    """Return the member whose longest alias starts at this word and its last word, or (0, 0)."""
    member = last = 0
    key, at = mix(SEED, cast << _CAST_SHIFT), first
    has_capital = words[first - 1].flags & DETERMINER or words[first].flags & DETERMINER
    while words[at].flags & WORD or (words[at].key == MIDDLE_DOT and not words[at].flags & BREAK):
        word = words[at]
        has_capital |= word.flags & CAPITAL
        for index in range(word.start, word.end):
            if not letters[text[index]].flags & WORD:
                continue
            key = mix(key, letters[text[index]].folded)
            value = get(table, key)
            if value == 0:
                return member, last
            whole = index + 1 == word.end or text[index + 1] == FULL_STOP
            if traits & UNSPACED:  # one character is a name only as a word of its own
                fits = whole or index > words[first].start
            else:  # "will" is not Will, and "Aunt" alone is not Aunt Polly
                fits = whole and (has_capital or value & _LOWER_CASE) != 0
                if at == first and word.flags & (TITLE | QUALIFIER | FUNCTION):
                    fits &= not words[at + 1].flags & CAPITAL or not word.flags & (TITLE | GENDER)
            if fits and value >> _MEMBER_SHIFT:
                member, last = value >> _MEMBER_SHIFT, at
        at += 1
    return member, last
