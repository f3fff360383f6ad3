"""Finds the utterances: stretches of speech in quotation marks or after a dash.

Every search ahead either consumes what it has read or has a fixed reach, so time is linear.
"""

import numpy as np

from storytok.jit import helper, in_place_kernel
from storytok.jit.machine import int64
from storytok.tagging.speakers.kinds import (
    ADVERB,
    BREAK,
    CAPITAL,
    CITED,
    COLON,
    COMMA,
    DASH,
    DETERMINER,
    END,
    JOINED,
    MARK,
    NAMING,
    OBLIQUE,
    PREPOSITION,
    PRONOUN,
    QUOTATIVE,
    RELATIVE,
    SELF,
    SPOKEN,
    STOP,
    VERB,
    WORD,
)
from storytok.tagging.speakers.language import COMMA_TAGS, DASH_DIALOGUE, UNSPACED, Language
from storytok.tagging.speakers.pairing import closer_of, find_close, is_single, opens_dash_speech
from storytok.tagging.speakers.table import Array

# `first` and `last` are words, marks included. A `continued` one goes on with the speech before.
UTTERANCE = np.dtype([("first", "i4"), ("last", "i4"), ("continued", "?")], align=True)

_TITLE_WORDS = 9  # a longer quotation is taken for speech wherever it stands
_TAG_WORDS = 5  # how far into a speech tag its verb may be


def find_utterances(words: Array, language: Language) -> Array:
    """Return the utterances in order, and mark their words SPOKEN."""
    utterances = np.empty(len(words), UTTERANCE)
    return utterances[: _find(words, language.pairs, language.habits, utterances)]


@in_place_kernel
def _find(words: Array, pairs: Array, habits: int, utterances: Array) -> int:
    count = at = int64(0)
    unclosed = -2  # the last word of the latest quotation that its paragraph did not close
    dashed = -2  # the last word of the latest paragraph of dash speech
    no_single_before = 0  # up to here, single marks are known to be apostrophes
    while at < len(words):
        kind, last, is_speech = words[at].kind, at, False
        goes_on = dashed == at - 2 and words[at].key == ord("»") and habits & DASH_DIALOGUE != 0
        continued = goes_on and not words[at - 1].kind & END
        if continued or (kind & DASH and opens_dash_speech(words, at, habits)):
            while not words[last + 1].kind & BREAK:
                last += 1
            is_speech, dashed = True, last
        elif kind & MARK:
            continued = unclosed == at - 2 and not words[at - 1].kind & END
            single = is_single(words[at].key)
            closer = closer_of(words, at, pairs, habits)
            if closer == 0 and continued and words[at].key == ord("»"):
                closer = words[at].key  # French and Spanish go on with the closing mark
            if closer and not (single and at < no_single_before):
                last, closed = find_close(words, at, closer, habits)
                if closed:
                    is_speech = continued or _is_speech(words, at, last, habits)
                elif not single or _may_be_unclosed_speech(words, at, last):
                    is_speech, unclosed = last > at, last
                else:
                    no_single_before, last = last, at
        if is_speech:
            count = _add_speech(words, at, last, continued, habits, utterances, count)
        elif last > at:
            for index in range(at, last + 1):
                words[index].kind |= CITED
        at = last + 1
    return count


@helper
def _may_be_unclosed_speech(words: Array, first: int, last: int) -> bool:
    """Whether a single mark that nothing closes opens speech: the next paragraph has one too."""
    goes_on = not words[last + 1].kind & END and words[last + 2].key == words[first].key
    return bool(goes_on and not words[first - 1].kind & WORD)


@helper
def _is_speech(words: Array, first: int, last: int, habits: int) -> bool:
    """Tell speech from titles, terms and scare quotes."""
    before, after = words[first - 1].kind, words[last + 1].kind
    if last == first + 1:
        return False
    inner = last - 1
    while words[inner].kind & (MARK | BREAK) and inner > first:
        inner -= 1
    punctuated = words[inner].kind & (STOP | COMMA | DASH | COLON) != 0
    exclaims = words[inner].kind & STOP and words[inner].key != ord(".")
    if before & NAMING and not exclaims:
        return False
    if before & (COLON | VERB) or after & QUOTATIVE:
        return bool(
            punctuated or not before & WORD or not after & WORD or words[first + 1].kind & CAPITAL
        )
    if before & WORD:  # in the middle of a sentence
        is_long = last - first > _TITLE_WORDS * (2 if habits & UNSPACED else 1)
        return bool(exclaims or (is_long and punctuated))
    if punctuated or (before & BREAK and after & BREAK):
        return True
    if after & WORD:
        return bool(after & VERB or (after & PRONOUN and words[last + 2].kind & VERB))
    introduced = before & COMMA and words[first - 2].kind & VERB
    alone = before & (BREAK | STOP) and after & STOP
    return bool(introduced or alone or _has_verb(words, last + 1) or last - first > _TITLE_WORDS)


@helper
def _has_verb(words: Array, before: int) -> bool:
    """Whether the words after this one start like a speech tag."""
    if words[before].kind & BREAK:
        return False
    for at in range(before + 1, before + 1 + _TAG_WORDS):
        kind = words[at].kind
        if kind & VERB:
            return True
        if kind & (BREAK | STOP | MARK | RELATIVE):
            break
    return False


@helper
def _add_speech(
    words: Array, first: int, last: int, continued: bool, habits: int, utterances: Array, count: int
) -> int:
    """Add the parts of a speech that lie between the speech tags set inside it."""
    dashed = words[first].kind & DASH != 0
    start, at = first, first + 2
    while at < last and (dashed or habits & DASH_DIALOGUE):
        resume = at
        if words[at].kind & DASH and _opens_dash_tag(words, at, dashed):
            resume = _dash_tag_end(words, at, last)
        elif (dashed or habits & COMMA_TAGS) and _opens_comma_tag(words, at, habits):
            resume = _comma_tag_end(words, at, last)
        if resume > at:
            count = _add(words, start, at - 1, continued, utterances, count)
            start, continued = resume, True
        at = resume + 1
    if start < last or (start == last and words[last].kind & WORD):
        count = _add(words, start, last, continued, utterances, count)
    return count


@helper
def _add(
    words: Array, first: int, last: int, continued: bool, utterances: Array, count: int
) -> int:
    utterance = utterances[count]
    utterance.first, utterance.last, utterance.continued = first, last, continued
    for at in range(first, last + 1):
        words[at].kind |= SPOKEN
    return count + 1


@helper
def _opens_dash_tag(words: Array, at: int, dashed: bool) -> bool:
    before, dash, after = words[at - 1], words[at], words[at + 1]
    if not after.kind & WORD:
        return False
    if after.kind & CAPITAL:  # "— Иди. — Анна вздохнула."
        return bool(dashed and before.kind & (STOP | COMMA) and _has_verb(words, at))
    if after.kind & VERB or (not before.kind & WORD and _has_verb(words, at)):
        return True
    clings = before.end < dash.start and dash.end == after.start  # "—Ven —sonrió Ana."
    exclaimed = before.kind & STOP and before.end - before.start == 1 and before.key != ord("…")
    return bool(dashed and (clings or exclaimed))


@helper
def _dash_tag_end(words: Array, dash: int, last: int) -> int:
    """Return the word with which the speech goes on, or `last + 1`."""
    for at in range(dash + 2, last):
        if words[at].kind & DASH:
            if not words[at - 1].kind & WORD:
                return at
            if not words[at + 1].kind & WORD:  # "—dijo—, ven."
                return at + 2
            if words[at - 1].end == words[at].start or words[dash].end == words[dash + 1].start:
                return at + 1
    return last + 1


@helper
def _opens_comma_tag(words: Array, at: int, habits: int) -> bool:
    """Whether a tag starts here with no mark before it: ", dit-il", "! s'écria Marie"."""
    kind, after = words[at].kind, words[at + 1].kind
    if not words[at - 1].kind & (COMMA | STOP) or not kind & WORD:
        return False
    may_lead = not habits & DASH_DIALOGUE and kind & (CAPITAL | PRONOUN) and not kind & SELF
    if may_lead and (after & VERB or (after & CAPITAL and words[at + 2].kind & VERB)):
        return True  # "—Come, he said."
    verb = at + 1 if kind & (ADVERB | OBLIQUE) and not kind & VERB else at
    if kind & CAPITAL or not words[verb].kind & VERB:
        return False
    subject = words[verb + 1].kind
    return bool(subject & (JOINED | CAPITAL | DETERMINER | PRONOUN | ADVERB))


@helper
def _comma_tag_end(words: Array, first: int, last: int) -> int:
    for at in range(first + 1, last):
        kind, after = words[at].kind, words[at + 1].kind
        if kind & DASH:
            return at
        if kind & (STOP | COLON) or (kind & COMMA and not after & (PREPOSITION | RELATIVE)):
            return at + 1
    return last + 1
