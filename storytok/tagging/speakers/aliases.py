"""Finds the names of a given cast in the text."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from storytok.cast import Cast
from storytok.jit import helper, in_place_kernel
from storytok.jit.machine import int64
from storytok.tagging.speakers.kinds import (
    BREAK,
    CAPITAL,
    DETERMINER,
    FUNCTION,
    GENDER,
    QUALIFIER,
    TITLE,
    WORD,
)
from storytok.tagging.speakers.language import UNSPACED, Language, code_points
from storytok.tagging.speakers.table import SEED, Array, get, mix, new_table, put

# A value in the table of aliases holds these bits, and above them the member's number from 1.
_GOES_ON = 1  # a longer alias starts like this
_LOWER_CASE = 2  # the cast spells it so
_MEMBER_SHIFT = 2
_NARRATOR_NAMES = {"narrator", "the narrator"}


def alias_table(casts: Sequence[Cast], language: Language) -> Array:
    """Return one table for all casts. An alias's key starts from its cast's number."""
    unspaced = bool(language.habits & UNSPACED)
    rows = [
        (number, member, alias)
        for number, cast in enumerate(casts, 1)
        for member, alias in _aliases(cast, unspaced)
    ]
    spellings = code_points("".join(f"{alias}\n" for _, _, alias in rows))
    owners = np.array([row[:2] for row in rows], np.int64).reshape(-1, 2)
    table = new_table(len(spellings))
    _add_aliases(table, spellings, owners, language.letters)
    return table


def narrator_of(cast: Cast) -> int:
    """Return the number from 1 of the member called "Narrator", or 0."""
    for number, member in enumerate(cast, 1):
        if member["name"].lower() in _NARRATOR_NAMES:
            return number
    return 0


def _aliases(cast: Cast, unspaced: bool) -> list[tuple[int, str]]:
    """Return (member, alias), the first claim to an alias winning: names, aliases, short forms."""
    names = [(number, member["name"]) for number, member in enumerate(cast, 1)]
    aliases = [
        (number, alias)
        for number, member in enumerate(cast, 1)
        for alias in member.get("aliases") or ()
    ]
    listed = [(number, " ".join(alias.split())) for number, alias in names + aliases]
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
def _add_aliases(table: Array, spellings: Array, owners: Array, letters: Array) -> None:
    row = length = int64(0)
    key, lower_case = SEED, _LOWER_CASE
    for point in spellings:
        if point == ord("\n"):
            value = get(table, key)
            if length and value >> _MEMBER_SHIFT == 0:
                put(table, key, value | lower_case | owners[row, 1] << _MEMBER_SHIFT)
            row, length, lower_case = row + 1, 0, _LOWER_CASE
        elif letters[point, 0] & WORD:
            if length:
                put(table, key, get(table, key) | _GOES_ON)
            else:
                key = mix(SEED, owners[row, 0] << 16)
            key, length = mix(key, int64(letters[point, 1])), length + 1
            if letters[point, 0] & CAPITAL:
                lower_case = 0


@helper
def match_alias(
    text: Array, words: Array, first: int, letters: Array, table: Array, cast: int, habits: int
) -> tuple[int, int]:
    """Return the member whose longest alias starts at this word and its last word, or (0, 0)."""
    member = last = 0
    key, at = mix(SEED, cast << 16), first
    has_capital = words[first - 1].kind & DETERMINER or words[first].kind & DETERMINER
    while words[at].kind & WORD or (words[at].key == ord("·") and not words[at].kind & BREAK):
        word = words[at]
        has_capital |= word.kind & CAPITAL
        for index in range(word.start, word.end):
            if not letters[text[index], 0] & WORD:
                continue
            key = mix(key, int64(letters[text[index], 1]))
            value = get(table, key)
            if value == 0:
                return member, last
            whole = index + 1 == word.end or text[index + 1] == ord(".")
            if habits & UNSPACED:  # one character is a name only as a word of its own
                fits = whole or index > words[first].start
            else:  # "will" is not Will, and "Aunt" alone is not Aunt Polly
                fits = whole and (has_capital or value & _LOWER_CASE) != 0
                if at == first and word.kind & (TITLE | QUALIFIER | FUNCTION):
                    fits &= not words[at + 1].kind & CAPITAL or not word.kind & (TITLE | GENDER)
            if fits and value >> _MEMBER_SHIFT:
                member, last = value >> _MEMBER_SHIFT, at
        at += 1
    return member, last
