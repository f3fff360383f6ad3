"""Which marks open a quotation, and where each one closes."""

from storytok.jit import helper
from storytok.tagging.speakers.kinds import (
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
from storytok.tagging.speakers.language import DASH_DIALOGUE, UNSPACED
from storytok.tagging.speakers.table import Array

_REACH = 400  # words past its paragraph within which a quotation may still close


@helper
def is_single(mark: int) -> bool:
    return mark == ord("'") or mark == ord("‘") or mark == ord("’")


@helper
def opens_dash_speech(words: Array, at: int, habits: int) -> bool:
    after = words[at + 1].kind
    if not words[at - 1].kind & BREAK or after & (BREAK | DASH):
        return False
    if habits & DASH_DIALOGUE:
        return True
    is_long = words[at].key == ord("—") or words[at].end - words[at].start == 2
    if not after & CAPITAL or habits & UNSPACED:
        return False
    if words[at].end == words[at + 1].start:  # as in Joyce
        return bool(is_long)
    return bool((is_long or words[at].key == ord("–")) and _reads_as_speech(words, at))


@helper
def _reads_as_speech(words: Array, dash: int) -> bool:
    """Tell a line of dialogue from a list or a signature: it asks, exclaims or has a speech tag."""
    at = dash + 1
    while not words[at].kind & BREAK:
        if words[at].key == ord("?") or words[at].key == ord("!"):
            return True
        if words[at].kind & VERB and (words[at - 1].kind | words[at - 2].kind) & COMMA:
            return True
        at += 1
    return False


@helper
def _leaning(words: Array, at: int) -> int:
    """Return 1 if the mark is set like an opening one, -1 like a closing one, else 0."""
    before, mark, after = words[at - 1], words[at], words[at + 1]
    if after.kind & BREAK:
        return -1
    if before.kind & (BREAK | COLON):
        return 1
    free_before = before.end < mark.start or before.key == ord("(")
    free_after = after.start > mark.end or after.kind & COMMA != 0
    if free_before != free_after:
        return 1 if free_before else -1
    if free_before:
        return 0
    if before.kind & DASH and after.kind & WORD:
        return 1
    return -1 if before.kind & (WORD | STOP | COMMA) and not after.kind & WORD else 0


@helper
def closer_of(words: Array, at: int, pairs: Array, habits: int) -> int:
    """Return the mark that would close this one, or 0 if it opens nothing."""
    mark, closer, also_closes = words[at].key, 0, False
    for row in range(len(pairs)):
        if pairs[row, 0] == mark and closer == 0:
            closer = pairs[row, 1]
        also_closes |= pairs[row, 1] == mark
    leaning, after = _leaning(words, at), words[at + 1].kind
    if is_single(mark) and not habits & UNSPACED:
        return closer if leaning > 0 and (after & CAPITAL or not after & ELISION) else 0
    if habits & UNSPACED:
        return 0 if after & BREAK else closer
    return 0 if also_closes and (leaning < 0 or (leaning == 0 and closer != mark)) else closer


@helper
def _role(words: Array, at: int, opener: int, closer: int, habits: int) -> int:
    """Return -1 if this mark closes a quotation of that pair, 1 if it opens another, else 0."""
    mark = words[at].key
    if opener != closer and not is_single(opener):
        if mark == closer:
            return -1
        if mark == opener:  # typists turn marks the wrong way
            return -1 if _leaning(words, at) < 0 and not habits & UNSPACED else 1
    is_double = mark == ord('"') or mark == ord("“") or mark == ord("”")
    if is_single(opener) and is_single(mark):
        opens = _leaning(words, at) > 0 or (mark == ord("‘") and _leaning(words, at) == 0)
        if opens:
            return 0 if mark == ord("’") or words[at + 1].kind & ELISION else 1
        return -1
    if is_double and (opener == ord('"') or opener == ord("“") or opener == ord("„")):
        if habits & UNSPACED:
            return 1 if words[at - 1].kind & (BREAK | COLON) else -1
        return 1 if _leaning(words, at) > 0 and mark != ord("”") else -1
    return -1 if mark == closer else 0


@helper
def find_close(words: Array, first: int, closer: int, habits: int) -> tuple[int, bool]:
    """Return the quotation's last word, and whether that is a closing mark."""
    opener, depth, at, doubtful = words[first].key, 1, first + 1, 0
    single, inner_close = is_single(opener) and not habits & UNSPACED, 0
    while not words[at].kind & BREAK:
        if doubtful and at > doubtful + _REACH:
            return doubtful, True
        role = _role(words, at, opener, closer, habits) if words[at].kind & MARK else 0
        if single and role < 0 and words[at - 1].kind & WORD:
            doubtful = doubtful or at  # "the boys' room", unless no better mark follows
        elif single and role > 0:
            if doubtful:
                return doubtful, True
            depth += words[at].key == ord("‘")
        elif role > 0 and _restarts(words, at, habits):
            return at - 1, False
        else:
            depth += role
            if depth == 0:
                return at, True
            inner_close = at if single else 0
        at += 1
    doubtful = doubtful or inner_close
    if doubtful and not (words[first - 1].kind & BREAK and words[at + 1].key == opener):
        return doubtful, True
    # Verse and letters run over paragraphs with no mark until the closing one.
    for later in range(at, min(at + _REACH, len(words) - 1)):
        kind = words[later].kind
        if kind & END or (kind & DASH and opens_dash_speech(words, later, habits)):
            break
        role = _role(words, later, opener, closer, habits) if kind & MARK else 0
        if kind & MARK and habits & UNSPACED and words[later].key == closer != opener:
            return later, True
        if role > 0 or (role < 0 and words[later - 1].kind & BREAK):
            break
        if role < 0 and not (single and words[later - 1].kind & WORD):
            return later, True
    return at - 1, False


@helper
def _restarts(words: Array, at: int, habits: int) -> bool:
    """Whether a second opening mark shows that the closing one was left out: 甲道：“…乙道：“…"""
    return bool(habits & UNSPACED and words[at - 1].kind & COLON and words[at - 2].kind & VERB)
