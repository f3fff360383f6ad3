"""Learns a Chinese work's names from where they stand, and from how often they recur.

The words around one use of a name can mislead: 才 is an adverb, and ends 王世才. Over all its uses,
a whole name is followed by many things, and a part of one always by the rest.
"""

from storytok.jit import helper, hot_helper
from storytok.tagging.speakers.arrays import Array
from storytok.tagging.speakers.characters.unspaced import (
    CLOSED,
    COUNT_BITS,
    COUNT_MASK,
    ENOUGH,
    NAME_CHARACTERS,
    RUN_CHARACTERS,
    SEEN,
    add_points,
    end_word_at,
)
from storytok.tagging.speakers.language import Letter
from storytok.tagging.speakers.records import Word
from storytok.tagging.speakers.table import SEED, Table, get, mix, put
from storytok.tagging.speakers.words.flags import (
    ADVERB,
    ASPECT,
    BREAK,
    CITED,
    COLON,
    COMMON,
    DETERMINER,
    FUNCTION,
    GENDER,
    GIVEN_NAME,
    LINK,
    NAMING,
    OWNER_MARK,
    PERSON,
    PRONOUN,
    QUALIFIER,
    SPOKEN,
    STOP,
    SURNAME,
    THING,
    TITLE,
    TOWARDS,
    VERB,
    WORD,
)

_NO_NAME = FUNCTION | COMMON | VERB | OWNER_MARK | NAMING
_COUNTED_CHARACTERS = 5
_IN_TAG = ADVERB | COMMON | LINK | THING | VERB | TOWARDS | PRONOUN | ASPECT
_TAG_WORDS = 8  # of adverbs and the like, between a subject and its verb of speech
# Points for one use.
_SURE, _LIKELY, _POSSIBLE = ENOUGH, ENOUGH // 2, 1


@helper
def learn_chinese(
    text: Array[int],
    words: Array[Word],
    first: int,
    last: int,
    letters: Array[Letter],
    lexicon: Table,
    known: Table,
) -> None:
    for at in range(first, last):
        if _opens(words, at, LINK | DETERMINER | NAMING | TOWARDS) and _may_start_name(words[at]):
            _count_runs(text, words, at, letters, known)
    for at in range(first, last):
        if not _opens(words, at, LINK | DETERMINER | NAMING):
            continue
        start, after = words[at].start, _end_of_run(words, at)
        if after > at and not words[after - 1].flags & (PERSON | TITLE):
            end = _recurring_end(text, at, words, letters, lexicon, known)
            after = end_word_at(text, words, at, end, letters, lexicon) + 1 if end else after
        end, points = words[after - 1].end, _points(words, at, after)
        if end - start < 2:
            add_points(text, start, end, points, letters, known)
            end, points = _whole_tag_subject(words, at)
        add_points(text, start, end, points, letters, known)
        has_given_name = words[at].flags & SURNAME and not words[after - 1].flags & (PERSON | TITLE)
        if has_given_name and end - start == NAME_CHARACTERS and words[at].end == start + 1:
            add_points(text, start + 1, end, points, letters, known)  # 少平 of 孙少平


@hot_helper
def _opens(words: Array[Word], at: int, leaders: int) -> bool:
    """Whether a word opens a clause of the narration, or follows one of these."""
    before = words[at - 1].flags
    return words[at].flags & (WORD | SPOKEN | CITED) == WORD and before & (WORD | leaders) != WORD


@hot_helper
def _may_start_name(word: Word) -> bool:
    is_free = not word.flags & _NO_NAME and (word.end - word.start == 1 or not word.flags & THING)
    return bool(is_free or word.flags & SURNAME)


@helper
def _count_runs(
    text: Array[int], words: Array[Word], at: int, letters: Array[Letter], known: Table
) -> None:
    key, start = SEED, words[at].start
    for index in range(start, start + _COUNTED_CHARACTERS):
        if not letters[text[index]].flags & WORD:
            break
        key = mix(key, letters[text[index]].folded)
        is_closed = False
        if words[at].end == index + 1:
            at += 1
            is_closed = _follows_name(words[at])
        value = get(known, key)
        put(known, key, value + SEEN + CLOSED * is_closed)
        if value == 0 and index > start + 1:  # a longer run cannot recur before this one does
            break


@hot_helper
def _follows_name(word: Word) -> bool:
    if not word.flags & WORD or word.flags & ASPECT:
        return not word.flags & ASPECT
    is_listed = word.flags & (COMMON | THING) and word.end - word.start > 1
    return bool(is_listed or word.flags & (FUNCTION | VERB | OWNER_MARK))


@helper
def _recurring_end(
    text: Array[int],
    first: int,
    words: Array[Word],
    letters: Array[Letter],
    lexicon: Table,
    known: Table,
) -> int:
    """Return where the name that starts here ends, if it recurs often enough to tell, or 0."""
    start, end = words[first].start, words[first].start + 2
    second = words[first + 1].flags
    is_alone = second & (VERB | OWNER_MARK | ASPECT) and not second & GIVEN_NAME
    if not letters[text[start + 1]].flags & WORD or (is_alone and words[first].end < end):
        return 0
    key = mix(mix(SEED, letters[text[start]].folded), letters[text[start + 1]].folded)
    value = get(known, key)
    if value & COUNT_MASK < 2 or words[first].end > end:
        return 0
    is_pair = words[first].flags & SURNAME and words[first].end == start + 1
    longest = NAME_CHARACTERS if is_pair else _COUNTED_CHARACTERS
    while end < start + longest and letters[text[end]].flags & WORD:
        letter = letters[text[end]].folded
        longer_key = mix(key, letter)
        longer, flags = get(known, longer_key), get(lexicon, mix(SEED, letter))
        seen, closed = value & COUNT_MASK, value >> COUNT_BITS & COUNT_MASK
        seen_longer, closed_longer = longer & COUNT_MASK, longer >> COUNT_BITS & COUNT_MASK
        is_open = 6 * closed < seen and (closed_longer > 0 or flags & GIVEN_NAME or not is_pair)
        is_open = is_open and (
            seen_longer > 1 or not flags & (_NO_NAME | THING) or flags & GIVEN_NAME
        )
        is_fixed = seen_longer >= (2 if flags & GIVEN_NAME else 4) and 8 * seen_longer >= 7 * seen
        if flags & (VERB | OWNER_MARK | PRONOUN | ASPECT) or not (is_open or is_fixed):
            break
        key, value, end = longer_key, longer, end + 1
    # A surname's second character that is a function word needs more proof: 高也, 周围的.
    is_plain = words[first + 1].flags & _NO_NAME and words[first + 1].end == end
    return 0 if is_plain and not words[first + 1].flags & GIVEN_NAME else end


@helper
def _end_of_run(words: Array[Word], first: int) -> int:
    """Return the word after the longest stretch from here that could be one name."""
    at, has_surname = first, words[first].flags & SURNAME
    while words[at].flags & WORD and words[at].end - words[first].start <= RUN_CHARACTERS:
        flags, length = words[at].flags, words[at].start - words[first].start
        in_name = flags & (PERSON | TITLE) or (at == first and has_surname)
        in_name = in_name or (at == first and _is_trade(words, first))
        is_given = has_surname and flags & GIVEN_NAME and words[at].end - words[at].start == 1
        if flags & (SPOKEN | CITED):
            break
        if flags & _NO_NAME and not (in_name or (is_given and length == 1)):
            break
        is_third = is_given and length == 2 and not words[at + 1].flags & ASPECT
        if flags & THING and length > 1 and not (in_name or is_third):
            break
        is_whole = length == (NAME_CHARACTERS if has_surname else NAME_CHARACTERS - 1)
        if (
            is_whole
            and not (in_name or flags & GIVEN_NAME)
            and words[at - 1].flags & GIVEN_NAME
            and (has_surname or words[first].flags & GIVEN_NAME)
        ):
            break  # 田晓霞奔进
        at += 1
        if flags & PERSON and at > first + 1 and not words[at].flags & (PERSON | TITLE):
            break
    return at


@hot_helper
def _is_trade(words: Array[Word], at: int) -> bool:
    """Whether a verb and a suffix make a noun here: 审计员."""
    suffix = words[at + 1]
    is_verb = words[at].flags & COMMON and words[at].end - words[at].start == 2
    return bool(
        is_verb and suffix.flags & (TITLE | GENDER) == TITLE and suffix.end - suffix.start == 1
    )


@helper
def _points(words: Array[Word], first: int, after: int) -> int:
    """Return how much the words around a run say that it is a name."""
    before, flags, head = words[first - 1].flags, words[first].flags, words[after - 1].flags
    length, is_noun = words[after - 1].end - words[first].start, head & (PERSON | TITLE)
    has_surname = flags & SURNAME and not (after == first + 1 and flags & THING)
    surname = words[first].end - words[first].start
    longest = _COUNTED_CHARACTERS if is_noun or not has_surname else NAME_CHARACTERS - 1 + surname
    if after == first or length > longest or (length == 1 and flags & (_NO_NAME | QUALIFIER)):
        return 0
    looks_like_name = length > 1 and (is_noun or has_surname)
    opens_sentence = before & (STOP | BREAK | SPOKEN | LINK | DETERMINER)
    if _is_tag_subject(words, after):
        is_direct = words[after].flags & VERB or _follows_speech(words, first)
        is_direct = is_direct and opens_sentence and 1 < length <= NAME_CHARACTERS
        if after == first + 1 and flags & THING and not is_noun:
            return _POSSIBLE if is_direct else 0
        return _SURE if looks_like_name or is_direct else _LIKELY if opens_sentence else _POSSIBLE
    if length == 1 or (after == first + 1 and flags & THING):
        return 0
    if (before & NAMING and not words[after].flags & WORD) or (has_surname and is_noun):
        return _SURE
    signs = bool(has_surname or (length == 2 and flags & GIVEN_NAME)) + bool(head & GIVEN_NAME)
    if signs < 2 and not words[after].flags & (FUNCTION | VERB | COMMON | THING | OWNER_MARK):
        return 0
    is_likely = looks_like_name or (opens_sentence and head & GIVEN_NAME)
    points = _LIKELY if is_likely else _POSSIBLE if opens_sentence else 0
    if opens_sentence and (signs == 2 or (signs == 1 and _is_beside_speech(words, first))):
        points += _LIKELY
    return points


@helper
def _whole_tag_subject(words: Array[Word], first: int) -> tuple[int, int]:
    """For a name that holds an everyday word (时迁, 继之): all of a sentence before its 道：.

    Returns its end and its points.
    """
    if not words[first - 1].flags & (STOP | BREAK | SPOKEN):
        return 0, 0
    start, at, is_unlisted = words[first].start, first, False
    while words[at].flags & WORD and not words[at].flags & (VERB | PRONOUN | TOWARDS | LINK):
        if words[at].end - start > NAME_CHARACTERS + 1:
            return 0, 0
        is_unlisted |= not words[at].flags & _NO_NAME
        at += 1
    is_tag = words[at].flags & VERB and words[at + 1].flags & COLON
    is_name = is_unlisted and words[at].start - start > 1 and not words[first].flags & FUNCTION
    return words[at].start, _LIKELY if is_tag and is_name else 0


@helper
def _is_beside_speech(words: Array[Word], first: int) -> bool:
    """Whether the sentence that starts here follows speech, or soon leads into it."""
    at = first
    while at < first + RUN_CHARACTERS and not words[at].flags & (STOP | BREAK | COLON):
        at += 1
    return _follows_speech(words, first) or words[at].flags & COLON != 0


@hot_helper
def _follows_speech(words: Array[Word], at: int) -> bool:
    return words[at - 2 if words[at - 1].flags & BREAK else at - 1].flags & SPOKEN != 0


@helper
def _is_tag_subject(words: Array[Word], after: int) -> bool:
    """Whether the clause goes on from this word to end with a verb of speech: 笑着对他说, 问她."""
    at = after
    while words[at].flags & _IN_TAG and at < after + _TAG_WORDS:
        at += 1
    verb = at - 2 if words[at - 1].flags & PRONOUN else at - 1
    return bool(verb >= after and words[verb].flags & VERB and not words[at].flags & WORD)
