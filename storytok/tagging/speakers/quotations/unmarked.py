"""Speech without quotation marks: the lines of a script (`ANNA: Come in.`), and 小明说：进来。

Lists and notes look the same, so each form counts only in a chapter that is written that way.
"""

from storytok.jit import helper
from storytok.tagging.speakers.arrays import Array
from storytok.tagging.speakers.language import UNSPACED
from storytok.tagging.speakers.records import Word
from storytok.tagging.speakers.table import mix
from storytok.tagging.speakers.words.codes import (
    FULL_STOP,
    LEFT_PARENTHESIS,
    RIGHT_PARENTHESIS,
    WIDE_LEFT_PARENTHESIS,
    WIDE_RIGHT_PARENTHESIS,
)
from storytok.tagging.speakers.words.flags import (
    ALL_CAPITALS,
    BREAK,
    CAPITAL,
    CITED,
    COLON,
    COMMON,
    FUNCTION,
    GIVEN_NAME,
    LABEL,
    OWNER_MARK,
    PERSON,
    PREPOSITION,
    QUALIFIER,
    STOP,
    SURNAME,
    THING,
    TITLE,
    VERB,
    WORD,
    WRITING,
)

_LABEL_WORDS = 4
_LABEL_CHARACTERS = 6  # in an unspaced script
_DIRECTION_WORDS = 16  # "(rising)"
_SURVEYED_WORDS = 4000
_LINES_A_SIGN = 3  # of a script's labels, one in so many is a known name or comes back


@helper
def survey(words: Array[Word], start: int, stop: int, traits: int) -> tuple[bool, bool]:
    """Return whether a chapter is a script, and whether its speech follows a colon alone."""
    lines = named = repeated = marked = unmarked = 0
    last = second_last = third_last = 0
    for at in range(start, stop):
        flags = words[at].flags
        if words[at - 1].flags & BREAK and flags & WORD and label_end(words, at, traits):
            key = mix(words[at].key, words[at + 1].key if words[at + 1].flags & WORD else 0)
            lines += 1
            is_name = flags & (ALL_CAPITALS | GIVEN_NAME | SURNAME | PERSON | TITLE)
            named += bool(is_name and not flags & THING)
            repeated += key != last and key in (second_last, third_last)
            last, second_last, third_last = key, last, second_last
        elif flags & COLON and words[at - 1].flags & VERB:
            marked += not words[at + 1].flags & WORD
            unmarked += words[at + 1].flags & WORD
        if at > start + _SURVEYED_WORDS:
            break
    is_script = _LINES_A_SIGN * (named + repeated) >= lines and (named >= 2 or repeated >= 1)
    return is_script, traits & UNSPACED != 0 and unmarked > marked


@helper
def label_end(words: Array[Word], first: int, traits: int) -> int:
    """Return the colon or stop after the speaker's name that opens this paragraph, or 0."""
    at, shared = first, words[first].flags
    while words[at].flags & WORD:
        flags = words[at].flags
        if traits & UNSPACED:
            is_long = words[at].end - words[first].start > _LABEL_CHARACTERS
            fits = not (is_long or flags & (VERB | PREPOSITION | OWNER_MARK)) or flags & PERSON
        else:
            fits = at < first + _LABEL_WORDS and flags & (CAPITAL | PERSON | SURNAME)
            is_plain = flags & (COMMON | FUNCTION | VERB | WRITING) and at == first
            fits = fits and (not is_plain or flags & (PERSON | TITLE | QUALIFIER | GIVEN_NAME))
        if not fits:
            return 0
        at, shared = at + 1, shared & flags
    if words[at].key in (LEFT_PARENTHESIS, WIDE_LEFT_PARENTHESIS):
        opening = at
        while words[at].key not in (RIGHT_PARENTHESIS, WIDE_RIGHT_PARENTHESIS):
            at += 1
            if words[at].flags & BREAK or at > opening + _DIRECTION_WORDS:
                return 0
        at += 1
    # "ANNA. Come in." is told from a sentence by its capitals.
    is_stop = words[at].key == FULL_STOP and shared & ALL_CAPITALS
    is_stop = is_stop and not words[at + 1].flags & ALL_CAPITALS
    if not (words[at].flags & COLON or is_stop) or words[at + 1].flags & BREAK:
        return 0
    return at


@helper
def mark_label(words: Array[Word], first: int, end: int) -> None:
    """Make the label a name, and the mark after it a verb of speech."""
    at = first
    while words[at].flags & WORD:
        words[at].flags |= LABEL
        at += 1
    for direction in range(at, end):
        words[direction].flags = words[direction].flags & WORD | CITED
    words[end].flags = COLON | VERB


@helper
def unmarked_end(words: Array[Word], colon: int) -> int:
    """Return the last word of the speech after 说：. It ends with the line, or at the next tag."""
    at, sentence_end = colon + 1, 0
    while not words[at].flags & BREAK:
        if words[at].flags & STOP:
            sentence_end = at
        elif sentence_end and words[at].flags & COLON and words[at - 1].flags & VERB:
            return sentence_end
        at += 1
    return at - 1
