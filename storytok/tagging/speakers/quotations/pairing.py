"""Which marks open a quotation, and where each one closes."""

from storytok.jit import helper
from storytok.tagging.speakers.arrays import Array
from storytok.tagging.speakers.language import DASH_DIALOGUE, UNSPACED, Pair
from storytok.tagging.speakers.records import Word
from storytok.tagging.speakers.words.codes import (
    DOUBLE_QUOTE,
    EM_DASH,
    EN_DASH,
    EXCLAMATION,
    LEFT_DOUBLE,
    LEFT_PARENTHESIS,
    LEFT_SINGLE,
    LOW_DOUBLE,
    QUESTION,
    RIGHT_DOUBLE,
    RIGHT_SINGLE,
    SINGLE_QUOTE,
)
from storytok.tagging.speakers.words.flags import (
    BREAK,
    CAPITAL,
    COLON,
    COMMA,
    DASH,
    ELISION,
    END,
    MARK,
    STOP,
    VERB,
    WORD,
)

_REACH = 400  # words past its paragraph within which a quotation may still close


@helper
def is_single(mark: int) -> bool:
    return mark in (SINGLE_QUOTE, LEFT_SINGLE, RIGHT_SINGLE)


@helper
def opens_dash_speech(words: Array[Word], at: int, traits: int) -> bool:
    after = words[at + 1].flags
    if not words[at - 1].flags & BREAK or after & (BREAK | DASH):
        return False
    if traits & DASH_DIALOGUE:
        return True
    is_long = words[at].key == EM_DASH or words[at].end - words[at].start == 2
    if not after & CAPITAL or traits & UNSPACED:
        return False
    if words[at].end == words[at + 1].start:  # as in Joyce
        return bool(is_long)
    return bool((is_long or words[at].key == EN_DASH) and _reads_as_speech(words, at))


@helper
def _reads_as_speech(words: Array[Word], dash: int) -> bool:
    """Tell a line of dialogue from a list or a signature: it asks, exclaims or has a speech tag."""
    at = dash + 1
    while not words[at].flags & BREAK:
        if words[at].key == QUESTION or words[at].key == EXCLAMATION:
            return True
        if words[at].flags & VERB and (words[at - 1].flags | words[at - 2].flags) & COMMA:
            return True
        at += 1
    return False


@helper
def _leaning(words: Array[Word], at: int) -> int:
    """Return 1 if the mark is set like an opening one, -1 like a closing one, else 0."""
    before, mark, after = words[at - 1], words[at], words[at + 1]
    if after.flags & BREAK:
        return -1
    if before.flags & (BREAK | COLON):
        return 1
    free_before = before.end < mark.start or before.key == LEFT_PARENTHESIS
    free_after = after.start > mark.end or after.flags & COMMA != 0
    if free_before != free_after:
        return 1 if free_before else -1
    if free_before:
        return 0
    if before.flags & DASH and after.flags & WORD:
        return 1
    return -1 if before.flags & (WORD | STOP | COMMA) and not after.flags & WORD else 0


@helper
def closer_of(words: Array[Word], at: int, pairs: Array[Pair], traits: int) -> int:
    """Return the mark that would close this one, or 0 if it opens nothing."""
    mark, closer, also_closes = words[at].key, 0, False
    for row in range(len(pairs)):
        if pairs[row].opener == mark and closer == 0:
            closer = pairs[row].closer
        also_closes |= pairs[row].closer == mark
    leaning, after = _leaning(words, at), words[at + 1].flags
    if is_single(mark) and not traits & UNSPACED:
        return closer if leaning > 0 and (after & CAPITAL or not after & ELISION) else 0
    if traits & UNSPACED:
        return 0 if after & BREAK else closer
    return 0 if also_closes and (leaning < 0 or (leaning == 0 and closer != mark)) else closer


@helper
def _role(words: Array[Word], at: int, opener: int, closer: int, traits: int) -> int:
    """Return -1 if this mark closes a quotation of that pair, 1 if it opens another, else 0."""
    mark = words[at].key
    if opener != closer and not is_single(opener):
        if mark == closer:
            return -1
        if mark == opener:  # typists turn marks the wrong way
            return -1 if _leaning(words, at) < 0 and not traits & UNSPACED else 1
    is_double = mark in (DOUBLE_QUOTE, LEFT_DOUBLE, RIGHT_DOUBLE)
    if is_single(opener) and is_single(mark):
        opens = _leaning(words, at) > 0 or (mark == LEFT_SINGLE and _leaning(words, at) == 0)
        if opens:
            return 0 if mark == RIGHT_SINGLE or words[at + 1].flags & ELISION else 1
        return -1
    if is_double and (opener in (DOUBLE_QUOTE, LEFT_DOUBLE, LOW_DOUBLE)):
        if traits & UNSPACED:
            return 1 if words[at - 1].flags & (BREAK | COLON) else -1
        return 1 if _leaning(words, at) > 0 and mark != RIGHT_DOUBLE else -1
    return -1 if mark == closer else 0


@helper
def find_close(words: Array[Word], first: int, closer: int, traits: int) -> tuple[int, bool]:
    """Return the quotation's last word, and whether that is a closing mark."""
    opener, depth, at, doubtful = words[first].key, 1, first + 1, 0
    single, inner_close = is_single(opener) and not traits & UNSPACED, 0
    while not words[at].flags & BREAK:
        if doubtful and at > doubtful + _REACH:
            return doubtful, True
        role = _role(words, at, opener, closer, traits) if words[at].flags & MARK else 0
        if single and role < 0 and words[at - 1].flags & WORD:
            doubtful = doubtful or at  # "the boys' room", unless no better mark follows
        elif single and role > 0:
            if doubtful:
                return doubtful, True
            depth += words[at].key == LEFT_SINGLE
        elif role > 0 and _restarts(words, at, traits):
            return at - 1, False
        else:
            depth += role
            if depth == 0:
                return at, True
            inner_close = at if single else 0
        at += 1
    doubtful = doubtful or inner_close
    if doubtful and not (words[first - 1].flags & BREAK and words[at + 1].key == opener):
        return doubtful, True
    # Verse and letters run over paragraphs with no mark until the closing one.
    for later in range(at, at + _REACH):
        flags = words[later].flags
        if flags & END or (flags & DASH and opens_dash_speech(words, later, traits)):
            break
        role = _role(words, later, opener, closer, traits) if flags & MARK else 0
        if flags & MARK and traits & UNSPACED and words[later].key == closer != opener:
            return later, True
        if role > 0 or (role < 0 and words[later - 1].flags & BREAK):
            break
        if role < 0 and not (single and words[later - 1].flags & WORD):
            return later, True
    return at - 1, False


@helper
def _restarts(words: Array[Word], at: int, traits: int) -> bool:
    """Whether a second opening mark shows that the closing one was left out: 甲道：“…乙道：“…"""
    return bool(traits & UNSPACED and words[at - 1].flags & COLON and words[at - 2].flags & VERB)
