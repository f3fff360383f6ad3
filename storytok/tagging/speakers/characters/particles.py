"""Learns a Japanese or Korean work's names from the particles that mark a subject."""

from storytok.jit import helper
from storytok.tagging.speakers.arrays import Array
from storytok.tagging.speakers.characters.unspaced import ENOUGH, RUN_CHARACTERS, add_points
from storytok.tagging.speakers.language import Letter
from storytok.tagging.speakers.records import Word
from storytok.tagging.speakers.table import Table
from storytok.tagging.speakers.words.codes import HIRAGANA_FIRST, HIRAGANA_LAST, HONORIFIC_O
from storytok.tagging.speakers.words.flags import (
    ADVERB,
    BREAK,
    CAPITAL,
    CITED,
    COMMON,
    FUNCTION,
    LINK,
    OWNER_MARK,
    PERSON,
    PRONOUN,
    QUOTATIVE,
    SPOKEN,
    STOP,
    SUBJECT_MARK,
    SURNAME,
    THING,
    TITLE,
    VERB,
    WORD,
)

_SENTENCE_WORDS = 40
_KANA_NAME_CHARACTERS = 5
_NEAR = 3  # words from a subject's particle to its verb
_SURE, _LIKELY = ENOUGH, ENOUGH // 2  # points for one use


@helper
def learn_from_particles(
    text: Array[int],
    words: Array[Word],
    first: int,
    last: int,
    letters: Array[Letter],
    known: Table,
) -> None:
    for at in range(first, last):
        is_mark = words[at].flags & (SUBJECT_MARK | SPOKEN | CITED) == SUBJECT_MARK
        if is_mark and not _is_inside_word(words, at):
            start = _subject_start(text, words, at)
            points = _points(words, start, at) if start < at else 0
            add_points(text, words[start].start, words[at].start, points, letters, known)


@helper
def _subject_start(text: Array[int], words: Array[Word], particle: int) -> int:
    """Return the first word of the subject that a particle marks."""
    first = _run_start(words, particle)
    length = words[particle].start - words[first].start
    if (
        length == 1
        and words[first - 1].flags & OWNER_MARK
        and not words[first].flags & (PERSON | COMMON)
    ):
        owner = _run_start(words, first - 1)  # 樺の木
        if owner < first - 1 and not words[owner - 1].flags & WORD:
            return owner
    # ごん, おさるさん, かん子 and お島さん are written in kana, and known by opening a clause.
    is_whole = length > 1 and not (first == particle - 1 and words[first].flags & TITLE)
    at = first
    while words[first].start - words[at].start < (1 if is_whole else _KANA_NAME_CHARACTERS):
        word = words[at - 1]
        is_kana = HIRAGANA_FIRST <= text[word.start] <= HIRAGANA_LAST and word.flags & WORD
        if (
            not is_kana
            or word.flags & (LINK | PRONOUN | VERB | THING)
            or (is_whole and text[word.start] != HONORIFIC_O)
        ):
            break
        at -= 1
    if (
        first == particle
        and at < first
        and words[at - 1].flags & CAPITAL
        and _is_plain(words, at, first)
    ):
        at = _run_start(words, at)  # 鉢かつぎ
    before = words[at - 1].flags
    opens = not before & WORD or before & LINK or text[words[at].start] == HONORIFIC_O
    is_short = words[particle].start - words[at].start < 2
    return at if opens and not is_short and not words[at].flags & QUOTATIVE else first


@helper
def _is_plain(words: Array[Word], first: int, stop: int) -> bool:
    """Whether these are several kana, and none of them is a particle or part of a listed word."""
    for at in range(first, stop):
        if words[at].flags != WORD:
            return False
    return stop - first > 1


@helper
def _run_start(words: Array[Word], stop: int) -> int:
    first = stop
    while words[stop].start - words[first].start < RUN_CHARACTERS:
        word = words[first - 1]
        is_function = word.flags & (LINK | ADVERB) and not word.flags & PERSON
        if word.end != words[first].start or is_function:
            break
        if not word.flags & (CAPITAL | PERSON | TITLE | SURNAME):
            break
        first -= 1
    return first


@helper
def _points(words: Array[Word], first: int, particle: int) -> int:
    head, is_one_word = words[particle - 1].flags, first == particle - 1
    if is_one_word and head & (COMMON | FUNCTION | THING | PERSON | TITLE):
        return 0
    if head & (PERSON | TITLE):
        return _SURE
    after_speech = (words[first - 1].flags | words[first - 2].flags) & QUOTATIVE
    after_speech = (
        after_speech
        and (words[first - 2].flags | words[first - 3].flags | words[first - 4].flags) & SPOKEN
    )
    opens_sentence = words[first - 1].flags & (STOP | BREAK | SPOKEN)
    beside_speech = opens_sentence and (words[first - 1].flags | words[first - 2].flags) & SPOKEN
    points = _LIKELY if after_speech or beside_speech else 1 if opens_sentence else 0
    for at in range(particle + 1, particle + _SENTENCE_WORDS):
        flags = words[at].flags
        if flags & VERB:
            is_sure = after_speech or (
                words[first].flags & CAPITAL and (at <= particle + 2 or beside_speech)
            )
            points = (
                _SURE
                if is_sure and (at <= particle + _NEAR or not words[particle].flags & CAPITAL)
                else _LIKELY
            )
        elif flags & SPOKEN or (
            flags & (STOP | BREAK) and (words[at + 1].flags | words[at + 2].flags) & SPOKEN
        ):
            points = _LIKELY if opens_sentence or flags & SPOKEN else points
        if flags & (VERB | SPOKEN | STOP | BREAK):
            break
    # A listed ending mostly shows a verb or a thing, but one syllable may also end a name.
    if head & (COMMON | FUNCTION):
        is_syllable = words[particle - 1].end - words[particle - 1].start == 1
        if not is_syllable or (points < _SURE and words[particle].flags & CAPITAL):
            return 0
    return points


@helper
def _is_inside_word(words: Array[Word], at: int) -> bool:
    """Korean particles are written in the script of names, and count only at a word's end."""
    after = words[at + 1]
    return bool(words[at].flags & CAPITAL and after.flags & WORD and after.start == words[at].end)
