"""Names and nouns in Chinese, Japanese and Korean, where nothing marks a name's edges.

`learn_unspaced` gives points to each run of unlisted characters that stands where a speaker does.
`read_unspaced` then takes any run with enough points for a name, wherever it stands.
"""

from storytok.jit.subroutines import subroutine
from storytok.tagging.speakers.arrays import Array
from storytok.tagging.speakers.language import PARTICLES, Letter
from storytok.tagging.speakers.records import Mention, Word
from storytok.tagging.speakers.table import SEED, Table, get, mix, put
from storytok.tagging.speakers.words.flags import (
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

_GOES_ON = 1  # in the table of runs: a longer run starts like this. The points stand above it.
_ENOUGH = 4  # points that make a name
_NAME_CHARACTERS = 3  # in Chinese, unless the name ends with a noun or title
_RUN_CHARACTERS = 8
_SENTENCE_WORDS = 40
_NO_NAME = FUNCTION | COMMON | VERB | OWNER_MARK | NAMING | SPOKEN | CITED


@subroutine
def learn_unspaced(
    text: Array[int],
    words: Array[Word],
    first: int,
    last: int,
    letters: Array[Letter],
    traits: int,
    known: Table,
) -> None:
    for at in range(first, last):
        if words[at].flags & (SPOKEN | CITED) or not words[at].flags & WORD:
            continue
        if traits & PARTICLES:
            if not words[at].flags & SUBJECT_MARK or _inside_word(words, at):
                continue
            start, end, points = _subject_before_particle(words, at)
        else:
            before = words[at - 1].flags
            if before & WORD and not before & (LINK | DETERMINER | NAMING):
                continue
            start, end, points = _subject_of_clause(words, at)
        _add_points(text, start, end, points, letters, known)
        if not traits & PARTICLES and end - start < 2:
            start, end, points = _whole_tag_subject(words, at)
            _add_points(text, start, end, points, letters, known)


@subroutine
def _add_points(
    text: Array[int], start: int, end: int, points: int, letters: Array[Letter], known: Table
) -> None:
    key = SEED
    for index in range(start, end if points else start):
        key = mix(key, letters[text[index]].folded)
        value = get(known, key)
        put(known, key, value | _GOES_ON if index < end - 1 else value + 2 * points)


@subroutine
def _whole_tag_subject(words: Array[Word], first: int) -> tuple[int, int, int]:
    """For a name that holds an everyday word (时迁, 继之): all of a sentence before its 道："""
    if not words[first - 1].flags & (STOP | BREAK | SPOKEN):
        return 0, 0, 0
    start, at, is_unlisted = words[first].start, first, False
    while words[at].flags & WORD and not words[at].flags & (VERB | PRONOUN | TOWARDS | LINK):
        if words[at].end - start > _NAME_CHARACTERS + 1:
            return 0, 0, 0
        is_unlisted |= not words[at].flags & _NO_NAME
        at += 1
    is_tag = words[at].flags & VERB and words[at + 1].flags & COLON
    is_name = is_unlisted and words[at].start - start > 1 and not words[first].flags & FUNCTION
    return start, words[at].start, 2 if is_tag and is_name else 0


@subroutine
def _subject_of_clause(words: Array[Word], first: int) -> tuple[int, int, int]:
    """Return the span and points of a Chinese clause's subject that starts here."""
    before = words[first - 1].flags
    at = _end_of_run(words, first)
    start, end = words[first].start, words[at - 1].end
    is_noun = words[at - 1].flags & (PERSON | TITLE)
    if at == first or end - start > _NAME_CHARACTERS + (2 if is_noun else 0):
        return 0, 0, 0
    if end - start == 1 and words[first].flags & (_NO_NAME | QUALIFIER):
        return 0, 0, 0
    is_word = at == first + 1 and words[first].flags & THING
    has_surname = words[first].flags & SURNAME and not is_word
    looks_like_name = end - start > 1 and (is_noun or has_surname)
    opens_sentence = before & (STOP | BREAK | SPOKEN | LINK | DETERMINER)
    if _is_tag_subject(words, at):
        is_direct = words[at].flags & VERB and opens_sentence and end - start > 1
        points = 4 if looks_like_name or is_direct else 2 if opens_sentence else 1
    elif end - start == 1 or is_word:
        points = 0
    elif (before & NAMING and not words[at].flags & WORD) or (has_surname and is_noun):
        points = 4
    elif words[at].flags & (FUNCTION | VERB | COMMON | THING):
        is_likely = looks_like_name or (opens_sentence and words[at - 1].flags & GIVEN_NAME)
        points = 2 if is_likely else 1 if opens_sentence else 0
        if has_surname and opens_sentence:
            points += (
                2 if words[at - 1].flags & GIVEN_NAME or _is_beside_speech(words, first) else 0
            )
    else:
        points = 0
    return start, end, points


@subroutine
def _is_beside_speech(words: Array[Word], first: int) -> bool:
    """Whether the sentence that starts here follows speech in its line, or soon leads into it."""
    at = first
    while at < first + _RUN_CHARACTERS and not words[at].flags & (STOP | BREAK | COLON):
        at += 1
    return bool(words[first - 1].flags & SPOKEN or words[at].flags & COLON)


@subroutine
def _end_of_run(words: Array[Word], first: int) -> int:
    """Return the word after the longest stretch from here that could be one name."""
    at = first
    while words[at].flags & WORD and words[at].end - words[first].start <= _RUN_CHARACTERS:
        flags, length = words[at].flags, words[at].start - words[first].start
        in_name = flags & (PERSON | TITLE) or (at == first and flags & SURNAME)
        in_name |= length == 1 and words[first].flags & SURNAME and flags & GIVEN_NAME
        if flags & _NO_NAME and not in_name:
            break
        if flags & THING and length > 1 and not in_name:
            third = length == 2 and words[at].end - words[at].start == 1
            if not (third and words[first].flags & SURNAME and flags & GIVEN_NAME):
                break
        at += 1
        if flags & PERSON and at > first + 1 and not words[at].flags & (PERSON | TITLE):
            break
    return at


@subroutine
def _is_tag_subject(words: Array[Word], after: int) -> bool:
    """Whether the clause goes on from this word to end with a verb of speech."""
    at = after
    while words[at].flags & (ADVERB | COMMON | LINK | THING | VERB) and at < after + 6:
        at += 1
    return bool(at > after and words[at - 1].flags & VERB and not words[at].flags & WORD)


@subroutine
def _subject_before_particle(words: Array[Word], particle: int) -> tuple[int, int, int]:
    """Return the span and points of the Japanese or Korean subject that this word marks."""
    first, end = particle, words[particle].start
    while _is_part_of_name(words, first - 1) and end - words[first].start < _RUN_CHARACTERS:
        first -= 1
    head = words[particle - 1].flags
    if first == particle or (head & (COMMON | FUNCTION) and first == particle - 1):
        return 0, 0, 0
    if head & (PERSON | TITLE):
        return words[first].start, end, 0 if first == particle - 1 else 4
    after_speech = (words[first - 1].flags | words[max(first - 2, 0)].flags) & QUOTATIVE
    after_speech &= 0 if words[first - 1].flags & END else QUOTATIVE
    opens_sentence = words[first - 1].flags & (STOP | BREAK | SPOKEN) != 0
    points = 2 if after_speech else 0
    for at in range(particle + 1, particle + _SENTENCE_WORDS):
        flags = words[at].flags
        if flags & (VERB | SPOKEN):
            is_direct = (
                at <= particle + 3 if after_speech else at == particle + 1 and opens_sentence
            )
            points = 4 if is_direct and not flags & SPOKEN else 2
        if flags & (VERB | SPOKEN | STOP | BREAK):
            break
    # A listed ending mostly shows a verb or a thing, but one syllable may also end a name.
    if head & (COMMON | FUNCTION):
        is_syllable = words[particle - 1].end - words[particle - 1].start == 1
        points = (
            points if is_syllable and (points == 4 or not words[particle].flags & CAPITAL) else 0
        )
    return words[first].start, end, points


@subroutine
def _inside_word(words: Array[Word], at: int) -> bool:
    """Korean particles are written in the script of names, and count only at a word's end."""
    after = words[at + 1]
    return bool(words[at].flags & CAPITAL and after.flags & WORD and after.start == words[at].end)


@subroutine
def _is_part_of_name(words: Array[Word], at: int) -> bool:
    flags = words[at].flags
    if words[at].end != words[at + 1].start or (flags & (LINK | ADVERB) and not flags & PERSON):
        return False
    return bool(flags & (CAPITAL | PERSON | TITLE | SURNAME))


@subroutine
def read_unspaced(
    text: Array[int],
    words: Array[Word],
    first: int,
    letters: Array[Letter],
    traits: int,
    known: Table,
    mention: Mention,
) -> bool:
    """Fill in the mention if a name or a noun for a character starts at this word."""
    before = words[first - 1]
    touches = before.flags & WORD and before.end == words[first].start
    if traits & PARTICLES and touches and before.flags & CAPITAL:
        return False
    key = short_key = SEED
    best, at, start = 0, first, words[first].start
    while words[at].flags & WORD:
        value = 0
        for index in range(words[at].start, words[at].end):
            key = mix(key, letters[text[index]].folded)
            if index > start:
                short_key = mix(short_key, letters[text[index]].folded)
        value, length = get(known, key), words[at].end - start
        points = value >> 1
        if at == first and words[at].flags & PERSON:
            points = max(points, _ENOUGH)
        if length == 1 and not traits & PARTICLES and _is_inside_clause(before, words[at + 1]):
            points = 0
        # "宝玉啐" was once taken for a name, and "宝玉" many times.
        if points >= _ENOUGH and 3 * points >= 2 * best:
            best, mention.last, mention.family = points, at, key
            shortens = words[first].flags & SURNAME and at > first and length <= _NAME_CHARACTERS
            mention.given = short_key if shortens else 0
        if not value & _GOES_ON:
            break
        at += 1
    if best == 0:
        return False
    head, after = words[mention.last].flags, words[mention.last + 1]
    runs_on = (
        traits & PARTICLES and after.flags & CAPITAL and after.start == words[mention.last].end
    )
    if runs_on and not after.flags & (SUBJECT_MARK | OWNER_MARK | FUNCTION):
        return False
    if head & (PERSON | TITLE):
        stands_alone = mention.last == first
        is_noun = stands_alone or (head & PERSON and head & VILLAIN)
        mention.flags = head & (GENDER | VILLAIN | (PERSON | VAGUE if is_noun else 0)) | TITLE
    if head & NAMELESS:
        mention.flags |= PRONOUN
    mention.shown = first
    return True


@subroutine
def _is_inside_clause(before: Word, after: Word) -> bool:
    """A single character is more often part of another word than a name."""
    opens = not before.flags & WORD or before.flags & (LINK | DETERMINER | TOWARDS)
    return not (opens and after.flags & (VERB | ADVERB | TOWARDS | COMMON))
