"""Names and nouns in Chinese, Japanese and Korean, where nothing marks a name's edges.

`learn_unspaced` gives points to each run of unlisted characters that stands where a speaker does.
`read_unspaced` then takes any run with enough points for a name, wherever it stands.
"""

import numpy as np

from storytok.tagging.speakers.compiled import helper
from storytok.tagging.speakers.kinds import (
    ADVERB,
    BREAK,
    CAPITAL,
    CITED,
    COMMON,
    DETERMINER,
    FUNCTION,
    GENDER,
    GIVEN_NAME,
    LINK,
    NAMELESS,
    NAMING,
    OWNER_MARK,
    PERSON,
    PRONOUN,
    QUALIFIER,
    QUOTATIVE,
    RELATIVE,
    SPOKEN,
    STOP,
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
from storytok.tagging.speakers.language import PARTICLES
from storytok.tagging.speakers.table import SEED, Array, get, mix, put

_GOES_ON = 1  # in the table of runs: a longer run starts like this. The points stand above it.
_ENOUGH = 4  # points that make a name
_NAME_CHARACTERS = 3  # in Chinese, unless the name ends with a noun or title
_RUN_CHARACTERS = 8
_NO_NAME = FUNCTION | COMMON | VERB | OWNER_MARK | NAMING | SPOKEN | CITED


@helper
def learn_unspaced(
    text: Array, words: Array, first: int, last: int, letters: Array, habits: int, known: Array
) -> None:
    for at in range(first, last):
        if words[at].kind & (SPOKEN | CITED) or not words[at].kind & WORD:
            continue
        if habits & PARTICLES:
            start, end, points = _subject_before_particle(words, at)
        else:
            start, end, points = _subject_of_clause(words, at)
        if points:
            key = SEED
            for index in range(start, end):
                key = mix(key, np.int64(letters[text[index], 1]))
                gain = 2 * points if index == end - 1 else 0
                put(known, key, get(known, key) + gain | (index < end - 1))


@helper
def _subject_of_clause(words: Array, first: int) -> tuple[int, int, int]:
    """Return the span and points of a Chinese clause's subject that starts here."""
    before = words[first - 1].kind
    if before & WORD and not before & (LINK | DETERMINER | NAMING):
        return 0, 0, 0
    at = _end_of_run(words, first)
    start, end = words[first].start, words[at - 1].end
    is_noun = words[at - 1].kind & (PERSON | TITLE)
    if at == first or end - start > _NAME_CHARACTERS + (2 if is_noun else 0):
        return 0, 0, 0
    if end - start == 1 and words[first].kind & (_NO_NAME | QUALIFIER):
        return 0, 0, 0
    is_word = at == first + 1 and words[first].kind & THING
    has_surname = words[first].kind & SURNAME and not is_word
    looks_like_name = end - start > 1 and (is_noun or has_surname)
    opens_sentence = before & (STOP | BREAK | SPOKEN | LINK | DETERMINER)
    if is_tag_subject(words, at):
        is_direct = words[at].kind & VERB and opens_sentence and end - start > 1
        points = 4 if looks_like_name or is_direct else 2 if opens_sentence else 1
    elif end - start == 1 or is_word:
        points = 0
    elif before & NAMING and not words[at].kind & WORD:
        points = 4
    elif words[at].kind & (FUNCTION | VERB | COMMON | THING):
        is_likely = looks_like_name or (opens_sentence and words[at - 1].kind & GIVEN_NAME)
        points = 2 if is_likely else 1 if opens_sentence else 0
    else:
        points = 0
    return start, end, points


@helper
def _end_of_run(words: Array, first: int) -> int:
    """Return the word after the longest stretch from here that could be one name."""
    at = first
    while words[at].kind & WORD and words[at].end - words[first].start <= _RUN_CHARACTERS:
        kind, length = words[at].kind, words[at].start - words[first].start
        in_name = kind & (PERSON | TITLE) or (at == first and kind & SURNAME)
        in_name |= length == 1 and words[first].kind & SURNAME and kind & GIVEN_NAME
        if kind & _NO_NAME and not in_name:
            break
        if kind & THING and length > 1 and not in_name:
            third = length == 2 and words[at].end - words[at].start == 1
            if not (third and words[first].kind & SURNAME and kind & GIVEN_NAME):
                break
        at += 1
        if kind & PERSON and at > first + 1 and not words[at].kind & (PERSON | TITLE):
            break
    return at


@helper
def is_tag_subject(words: Array, after: int) -> bool:
    """Whether the clause goes on from this word to end with a verb of speech."""
    at = after
    while words[at].kind & (ADVERB | COMMON | LINK | THING | VERB) and at < after + 6:
        at += 1
    return bool(at > after and words[at - 1].kind & VERB and not words[at].kind & WORD)


@helper
def _subject_before_particle(words: Array, particle: int) -> tuple[int, int, int]:
    """Return the span and points of the Japanese or Korean subject that this word marks."""
    if not words[particle].kind & SUBJECT_MARK or _inside_word(words, particle):
        return 0, 0, 0
    first, end = particle, words[particle].start
    while _is_part_of_name(words, first - 1) and end - words[first].start < _RUN_CHARACTERS:
        first -= 1
    head = words[particle - 1].kind
    if first == particle or (head & (COMMON | FUNCTION) and first == particle - 1):
        return 0, 0, 0
    if head & (PERSON | TITLE):
        return words[first].start, end, 0 if first == particle - 1 else 4
    if head & COMMON and words[particle - 1].end - words[particle - 1].start > 1:
        return 0, 0, 0
    after_speech = words[first - 1].kind & QUOTATIVE or words[first - 2].kind & QUOTATIVE
    for at in range(particle + 1, particle + 40):
        kind = words[at].kind
        if kind & VERB and not kind & SPOKEN:
            near = after_speech and at <= particle + 3
            return words[first].start, end, 4 if near else 2
        if kind & SPOKEN:
            return words[first].start, end, 2
        if kind & (STOP | BREAK):
            break
    is_topic = not words[particle].kind & RELATIVE and end - words[first].start > 1
    return words[first].start, end, 2 if after_speech else int(is_topic)


@helper
def _inside_word(words: Array, at: int) -> bool:
    """Korean particles are written in the script of names, and count only at a word's end."""
    after = words[at + 1]
    return bool(words[at].kind & CAPITAL and after.kind & WORD and after.start == words[at].end)


@helper
def _is_part_of_name(words: Array, at: int) -> bool:
    kind = words[at].kind
    if words[at].end != words[at + 1].start or (kind & (LINK | ADVERB) and not kind & PERSON):
        return False
    return kind & (CAPITAL | PERSON | TITLE | SURNAME) != 0


@helper
def read_unspaced(
    text: Array, words: Array, first: int, letters: Array, habits: int, known: Array, mention: Array
) -> bool:
    """Fill in the mention if a name or a noun for a character starts at this word."""
    before = words[first - 1]
    touches = before.kind & WORD and before.end == words[first].start
    if habits & PARTICLES and touches and before.kind & CAPITAL:
        return False
    key = short_key = SEED
    best, at, start = 0, first, words[first].start
    while words[at].kind & WORD:
        value = 0
        for index in range(words[at].start, words[at].end):
            key = mix(key, np.int64(letters[text[index], 1]))
            if index > start:
                short_key = mix(short_key, np.int64(letters[text[index], 1]))
        value, length = get(known, key), words[at].end - start
        points = value >> 1
        if at == first and words[at].kind & PERSON:
            points = max(points, _ENOUGH)
        if length == 1 and not habits & PARTICLES and _is_inside_clause(before, words[at + 1]):
            points = 0
        # "宝玉啐" was once taken for a name, and "宝玉" many times.
        if points >= _ENOUGH and 3 * points >= best:
            best, mention.last, mention.family = points, at, key
            shortens = words[first].kind & SURNAME and at > first and length <= _NAME_CHARACTERS
            mention.given = short_key if shortens else 0
        if not value & _GOES_ON:
            break
        at += 1
    if best == 0:
        return False
    head, after = words[mention.last].kind, words[mention.last + 1]
    if habits & PARTICLES and after.kind & CAPITAL and after.start == words[mention.last].end:
        if not after.kind & (SUBJECT_MARK | OWNER_MARK | FUNCTION):
            return False
    if head & (PERSON | TITLE):
        is_bare = mention.last == first
        mention.kind = head & (GENDER | VILLAIN | (PERSON | VAGUE if is_bare else 0)) | TITLE
    if head & NAMELESS:
        mention.kind |= PRONOUN
    mention.shown = first
    return True


@helper
def _is_inside_clause(before: Array, after: Array) -> bool:
    """A single character is more often part of another word than a name."""
    opens = not before.kind & WORD or before.kind & (LINK | DETERMINER | TOWARDS)
    return not (opens and after.kind & (VERB | ADVERB | TOWARDS | COMMON))
