"""Names and nouns in Chinese, Japanese and Korean, where nothing marks a name's edges.

A work is first read for runs of characters that stand where a speaker does (`chinese.py`,
`particles.py`). Each gets points in the table `known`, and `read_unspaced` then takes any run
with enough points for a name, wherever it stands.
"""

from storytok.jit import helper, hot_helper
from storytok.tagging.speakers.arrays import Array
from storytok.tagging.speakers.language import PARTICLES, Letter
from storytok.tagging.speakers.records import Mention, Word
from storytok.tagging.speakers.table import SEED, Table, get, mix, put
from storytok.tagging.speakers.words.flags import (
    ADVERB,
    CAPITAL,
    CITED,
    COMMON,
    DETERMINER,
    ELDER,
    FUNCTION,
    GENDER,
    LINK,
    NAMELESS,
    NEGATION,
    OWNER_MARK,
    PERSON,
    PRONOUN,
    QUALIFIER,
    SPOKEN,
    SUBJECT_MARK,
    SURNAME,
    THING,
    TITLE,
    TOWARDS,
    VAGUE,
    VERB,
    VILLAIN,
    WORD,
)
from storytok.tagging.speakers.words.splitting import read_unspaced_word

# A value in `known` holds two counts, a flag, and above them the points of a run of characters.
COUNT_BITS = 20
COUNT_MASK = (1 << COUNT_BITS) - 1
SEEN = 1  # how often it opens a clause, alone or in a longer run
CLOSED = 1 << COUNT_BITS  # how often something follows it that is no part of a name
STARTS_NAME = 1 << 2 * COUNT_BITS  # a run with enough points starts like this
_POINTS_SHIFT = 2 * COUNT_BITS + 1
ENOUGH = 4  # points that make a name
_OUTWEIGHED = 4  # a longer name needs this fraction of the points of the name that it starts with
NAME_CHARACTERS = 3  # in Chinese, unless the name ends with a noun or title
RUN_CHARACTERS = 8


@helper
def add_points(
    text: Array[int], start: int, end: int, points: int, letters: Array[Letter], known: Table
) -> None:
    if not points:
        return
    key = SEED
    for index in range(start, end):
        key = mix(key, letters[text[index]].folded)
    value = get(known, key)
    put(known, key, value + (points << _POINTS_SHIFT))
    if value >> _POINTS_SHIFT < ENOUGH <= (value >> _POINTS_SHIFT) + points:
        key = SEED
        for index in range(start, end):
            key = mix(key, letters[text[index]].folded)
            put(known, key, get(known, key) | STARTS_NAME)


@helper
def end_word_at(
    text: Array[int],
    words: Array[Word],
    first: int,
    end: int,
    letters: Array[Letter],
    lexicon: Table,
) -> int:
    """Return the last word of the name that starts with word `first` and ends at a character.

    In 叶凡是, the listed word 凡是 holds the end of the name, so that word is cut anew.
    """
    last = first
    while words[last].end < end:
        last += 1
    word = words[last]
    if word.end == end or last == first:
        return last
    words[last - 1].end = end
    stop, state = word.end, word.flags & (SPOKEN | CITED)
    read_unspaced_word(text, end, stop, letters, lexicon, word)
    word.end, word.flags = stop, word.flags | state
    return last - 1


@hot_helper
def read_unspaced(
    text: Array[int],
    words: Array[Word],
    first: int,
    letters: Array[Letter],
    lexicon: Table,
    traits: int,
    known: Table,
    mention: Mention,
) -> bool:
    """Fill in the mention if a name or a noun for a character starts at this word."""
    before, word = words[first - 1], words[first]
    if traits & PARTICLES and before.flags & CAPITAL and before.end == word.start:
        return False
    key = short_key = SEED
    best = end = 0
    if word.flags & PERSON:
        best, end, mention.family = ENOUGH, word.end, word.key
    at = word.start
    while letters[text[at]].flags & WORD:
        key = mix(key, letters[text[at]].folded)
        if at > word.start:
            short_key = mix(short_key, letters[text[at]].folded)
        value, at = get(known, key), at + 1
        if not value & STARTS_NAME:
            break
        points, length = value >> _POINTS_SHIFT, at - word.start
        if length == 1 and not traits & PARTICLES and _is_inside_clause(before, words[first + 1]):
            continue
        # 宝玉啐 was once taken for a name, and 宝玉 many times.
        if at >= word.end and points >= ENOUGH and _OUTWEIGHED * points >= best:
            best, end, mention.family = points, at, key
            shortens = word.flags & SURNAME and at > word.end and length <= NAME_CHARACTERS
            mention.given = short_key if shortens else 0
    if best == 0:
        return False
    mention.last = end_word_at(text, words, first, end, letters, lexicon)
    head, after = words[mention.last].flags, words[mention.last + 1]
    runs_on = traits & PARTICLES and after.flags & CAPITAL and after.start == end
    if runs_on and not after.flags & (SUBJECT_MARK | OWNER_MARK | FUNCTION):
        return False
    is_alone = mention.last == first
    for part in range(first + 1, mention.last + 1):
        words[part].flags &= ~(VERB | NEGATION)  # the 云 of 赵云峰 says nothing
    if head & (PERSON | TITLE):
        has_name = not is_alone and (
            word.flags & (SURNAME | QUALIFIER) == SURNAME or not head & PERSON
        )
        is_noun = is_alone or (
            head & PERSON and (head & VILLAIN or not has_name) and not traits & PARTICLES
        )
        mention.flags = head & (GENDER | VILLAIN | (VAGUE | ELDER if is_alone else 0)) | TITLE
        mention.flags |= PERSON if is_noun else 0
    elif is_alone and head & THING and end - word.start > 1:
        mention.flags = PERSON | THING  # a dictionary's noun, which speaks here
    if word.flags & SURNAME and not is_alone:
        mention.flags |= SURNAME
        mention.surname = 0 if word.flags & QUALIFIER else text[word.start]
    if head & NAMELESS:
        mention.flags |= PRONOUN
    return True


@helper
def _is_inside_clause(before: Word, after: Word) -> bool:
    """A single character is more often part of another word than a name."""
    opens = not before.flags & WORD or before.flags & (LINK | DETERMINER | TOWARDS)
    return not (opens and after.flags & (VERB | ADVERB | TOWARDS | COMMON))
