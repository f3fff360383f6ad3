"""Names and nouns in Chinese, Japanese and Korean, where nothing marks a name's edges.

`learn_unspaced` gives points to each run of unlisted characters that stands where a speaker does.
`read_unspaced` then takes any run with enough points for a name, wherever it stands.
"""

from storytok.jit import helper
from storytok.jit.machine import int64
from storytok.tagging.speakers.kinds import (
    ADVERB,
    BREAK,
    CAPITAL,
    CITED,
    COLON,
    COMMON,
    DETERMINER,
    END,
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
_SENTENCE_WORDS = 40
_NO_NAME = FUNCTION | COMMON | VERB | OWNER_MARK | NAMING | SPOKEN | CITED


@helper
def learn_unspaced(
    text: Array, words: Array, first: int, last: int, letters: Array, habits: int, known: Array
) -> None:
    for at in range(first, last):
        if words[at].kind & (SPOKEN | CITED) or not words[at].kind & WORD:
            continue
        if habits & PARTICLES:
            if not words[at].kind & SUBJECT_MARK or _inside_word(words, at):
                continue
            start, end, points = _subject_before_particle(words, at)
        else:
            before = words[at - 1].kind
            if before & WORD and not before & (LINK | DETERMINER | NAMING):
                continue
            start, end, points = _subject_of_clause(words, at)
        _add_points(text, start, end, points, letters, known)
        if not habits & PARTICLES and end - start < 2:
            start, end, points = _whole_tag_subject(words, at)
            _add_points(text, start, end, points, letters, known)


@helper
def _add_points(
    text: Array, start: int, end: int, points: int, letters: Array, known: Array
) -> None:
    key = SEED
    for index in range(start, end if points else start):
        key = mix(key, int64(letters[text[index], 1]))
        value = get(known, key)
        put(known, key, value | _GOES_ON if index < end - 1 else value + 2 * points)


@helper
def _whole_tag_subject(words: Array, first: int) -> tuple[int, int, int]:
    """For a name that holds an everyday word (时迁, 继之): all of a sentence before its 道："""
    if not words[first - 1].kind & (STOP | BREAK | SPOKEN):
        return 0, 0, 0
    start, at, is_unlisted = words[first].start, first, False
    while words[at].kind & WORD and not words[at].kind & (VERB | PRONOUN | TOWARDS | LINK):
        if words[at].end - start > _NAME_CHARACTERS + 1:
            return 0, 0, 0
        is_unlisted |= not words[at].kind & _NO_NAME
        at += 1
    is_tag = words[at].kind & VERB and words[at + 1].kind & COLON
    is_name = is_unlisted and words[at].start - start > 1 and not words[first].kind & FUNCTION
    return start, words[at].start, 2 if is_tag and is_name else 0


@helper
def _subject_of_clause(words: Array, first: int) -> tuple[int, int, int]:
    """Return the span and points of a Chinese clause's subject that starts here."""
    before = words[first - 1].kind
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
    if _is_tag_subject(words, at):
        is_direct = words[at].kind & VERB and opens_sentence and end - start > 1
        points = 4 if looks_like_name or is_direct else 2 if opens_sentence else 1
    elif end - start == 1 or is_word:
        points = 0
    elif (before & NAMING and not words[at].kind & WORD) or (has_surname and is_noun):
        points = 4
    elif words[at].kind & (FUNCTION | VERB | COMMON | THING):
        is_likely = looks_like_name or (opens_sentence and words[at - 1].kind & GIVEN_NAME)
        points = 2 if is_likely else 1 if opens_sentence else 0
        if has_surname and opens_sentence:
            points += 2 if words[at - 1].kind & GIVEN_NAME or _is_beside_speech(words, first) else 0
    else:
        points = 0
    return start, end, points


@helper
def _is_beside_speech(words: Array, first: int) -> bool:
    """Whether the sentence that starts here follows speech in its line, or soon leads into it."""
    at = first
    while at < first + _RUN_CHARACTERS and not words[at].kind & (STOP | BREAK | COLON):
        at += 1
    return bool(words[first - 1].kind & SPOKEN or words[at].kind & COLON)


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
def _is_tag_subject(words: Array, after: int) -> bool:
    """Whether the clause goes on from this word to end with a verb of speech."""
    at = after
    while words[at].kind & (ADVERB | COMMON | LINK | THING | VERB) and at < after + 6:
        at += 1
    return bool(at > after and words[at - 1].kind & VERB and not words[at].kind & WORD)


@helper
def _subject_before_particle(words: Array, particle: int) -> tuple[int, int, int]:
    """Return the span and points of the Japanese or Korean subject that this word marks."""
    first, end = particle, words[particle].start
    while _is_part_of_name(words, first - 1) and end - words[first].start < _RUN_CHARACTERS:
        first -= 1
    head = words[particle - 1].kind
    if first == particle or (head & (COMMON | FUNCTION) and first == particle - 1):
        return 0, 0, 0
    if head & (PERSON | TITLE):
        return words[first].start, end, 0 if first == particle - 1 else 4
    after_speech = (words[first - 1].kind | words[max(first - 2, 0)].kind) & QUOTATIVE
    after_speech &= 0 if words[first - 1].kind & END else QUOTATIVE
    opens_sentence = words[first - 1].kind & (STOP | BREAK | SPOKEN) != 0
    points = 2 if after_speech else 0
    for at in range(particle + 1, particle + _SENTENCE_WORDS):
        kind = words[at].kind
        if kind & (VERB | SPOKEN):
            is_direct = (
                at <= particle + 3 if after_speech else at == particle + 1 and opens_sentence
            )
            points = 4 if is_direct and not kind & SPOKEN else 2
        if kind & (VERB | SPOKEN | STOP | BREAK):
            break
    # A listed ending mostly shows a verb or a thing, but one syllable may also end a name.
    if head & (COMMON | FUNCTION):
        is_syllable = words[particle - 1].end - words[particle - 1].start == 1
        points = (
            points if is_syllable and (points == 4 or not words[particle].kind & CAPITAL) else 0
        )
    return words[first].start, end, points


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
    return bool(kind & (CAPITAL | PERSON | TITLE | SURNAME))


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
            key = mix(key, int64(letters[text[index], 1]))
            if index > start:
                short_key = mix(short_key, int64(letters[text[index], 1]))
        value, length = get(known, key), words[at].end - start
        points = value >> 1
        if at == first and words[at].kind & PERSON:
            points = max(points, _ENOUGH)
        if length == 1 and not habits & PARTICLES and _is_inside_clause(before, words[at + 1]):
            points = 0
        # "宝玉啐" was once taken for a name, and "宝玉" many times.
        if points >= _ENOUGH and 3 * points >= 2 * best:
            best, mention.last, mention.family = points, at, key
            shortens = words[first].kind & SURNAME and at > first and length <= _NAME_CHARACTERS
            mention.given = short_key if shortens else 0
        if not value & _GOES_ON:
            break
        at += 1
    if best == 0:
        return False
    head, after = words[mention.last].kind, words[mention.last + 1]
    runs_on = habits & PARTICLES and after.kind & CAPITAL and after.start == words[mention.last].end
    if runs_on and not after.kind & (SUBJECT_MARK | OWNER_MARK | FUNCTION):
        return False
    if head & (PERSON | TITLE):
        is_bare = mention.last == first
        is_noun = is_bare or (head & PERSON and head & VILLAIN)
        mention.kind = head & (GENDER | VILLAIN | (PERSON | VAGUE if is_noun else 0)) | TITLE
    if head & NAMELESS:
        mention.kind |= PRONOUN
    mention.shown = first
    return True


@helper
def _is_inside_clause(before: Array, after: Array) -> bool:
    """A single character is more often part of another word than a name."""
    opens = not before.kind & WORD or before.kind & (LINK | DETERMINER | TOWARDS)
    return not (opens and after.kind & (VERB | ADVERB | TOWARDS | COMMON))
