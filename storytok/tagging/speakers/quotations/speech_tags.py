"""Reads the speech tag of an utterance: the words around it that say who said it.

`following` holds, for each word, the first mention at or after it.
"""

from storytok.jit.subroutines import subroutine
from storytok.tagging.speakers.arrays import Array
from storytok.tagging.speakers.language import NOUNS_FIRST, PARTICLES, UNSPACED
from storytok.tagging.speakers.records import HEARER, MINOR_SUBJECT, SUBJECT, Mention, Turn, Word
from storytok.tagging.speakers.words.codes import FULL_STOP
from storytok.tagging.speakers.words.flags import (
    BREAK,
    CAPITAL,
    COLON,
    COMMA,
    COMMON,
    DETERMINER,
    END,
    FUNCTION,
    LINK,
    MANNER,
    MARK,
    QUOTATIVE,
    SPOKEN,
    STOP,
    SURNAME,
    THING,
    VERB,
    WORD,
)

_SENTENCE_WORDS = 80  # how far a speech tag may reach
_SHORT_TAG_WORDS = 24  # of a tag that is a sentence of its own
_NEAR = 4  # words


@subroutine
def read_tag_before(
    words: Array[Word], mentions: Array[Mention], following: Array[int], traits: int, turn: Turn
) -> None:
    """Read a tag such as `The fox turned and said: "…"`."""
    end = turn.first - 1
    if words[end].flags & BREAK and not words[end].flags & END:
        end -= 1
    flags = words[end].flags
    if flags & (SPOKEN | BREAK):
        return
    if flags & STOP:  # only Japanese and Korean announce speech in a finished sentence
        start = sentence_edge(words, end - 1, -1)
        is_last_tag = words[start].flags & SPOKEN or words[start + 1].flags & QUOTATIVE
        verb = _first_verb(words, end - 1, max(start, end - 8), -1)
        if not traits & PARTICLES or is_last_tag or not verb:
            return
    else:
        start = sentence_edge(words, end, -1)
        verb = _first_verb(words, end, start, -1)
    subject = minor = 0
    for index in range(following[start + 1], following[end + 1]):
        role = mentions[index].role
        if role == SUBJECT and not (subject and _is_aside(words, mentions[index], verb)):
            subject = index
        elif role == MINOR_SUBJECT:
            minor = minor or index
        elif role == HEARER:
            turn.hearer = index
    if traits & UNSPACED and not traits & PARTICLES and verb:
        since = mentions[subject or minor].last if subject or minor else start
        turn.is_stranger = _has_unknown_subject(words, mentions, following, since, verb)
    turn.tag = 0 if turn.is_stranger else subject or minor
    turn.verb = words[verb].flags if verb else 0
    if turn.tag:
        turn.is_close = verb and _stands_by(words, mentions[turn.tag], verb) and not flags & STOP


@subroutine
def read_tag_after(
    words: Array[Word], mentions: Array[Mention], following: Array[int], traits: int, turn: Turn
) -> int:
    """Read a tag such as `"…," said the fox.` Returns where that sentence ends."""
    start = turn.last + 1
    if words[start].flags & BREAK:
        if words[start].flags & END or not traits & UNSPACED:
            return start
        start += 1
    stop = sentence_edge(words, start, 1)
    verb = _first_verb(words, start, stop, 1)
    opening = start if words[start].flags & WORD else min(start + 1, stop)
    is_quotative = words[opening].flags & QUOTATIVE != 0
    if not is_quotative and not _is_tag_after(words, turn, opening, stop, verb, traits):
        return stop

    subject = 0
    for index in range(following[start], following[stop]):
        role = mentions[index].role
        if not subject and (role == SUBJECT or (role == MINOR_SUBJECT and traits & PARTICLES)):
            subject = index
        elif role == HEARER and not turn.hearer:
            turn.hearer = index
    is_close = subject and verb and _stands_by(words, mentions[subject], verb)
    if not (is_close or traits & UNSPACED) and mentions[subject].first > opening + _NEAR:
        subject = 0  # `"…," said one of them, and Ada turned`
    if subject and (is_close or not turn.tag):
        turn.tag, turn.is_close, turn.is_stranger = subject, is_close or is_quotative, 0
    elif verb and not (turn.tag or traits & UNSPACED):
        has_word = words[verb + 1].flags & WORD and not words[verb + 1].flags & (FUNCTION | MANNER)
        turn.is_stranger = has_word or not traits & NOUNS_FIRST  # those languages drop "he"
    if verb:
        turn.verb = words[verb].flags
    return stop


@subroutine
def _is_tag_after(
    words: Array[Word], turn: Turn, start: int, stop: int, verb: int, traits: int
) -> bool:
    """Whether the sentence after a speech belongs to it, and not to the next speech."""
    ending = words[stop - 1].flags
    if traits & UNSPACED:
        if not verb or turn.tag or stop - start > _SHORT_TAG_WORDS:
            return False
        if words[stop].flags & STOP:  # 她问。
            return not traits & PARTICLES or verb >= stop - _NEAR - 2
        # 她说，“…” goes on with the speech, and 她说：“…” answers it.
        return bool(
            (ending & COMMA or not words[turn.last + 1].flags & BREAK) and not ending & COLON
        )
    inner = words[turn.last - 1 if words[turn.last].flags & MARK else turn.last]
    if inner.flags & COMMA or not words[start].flags & CAPITAL:  # the sentence runs on
        return True
    introduces = ending & (COLON | COMMA) and words[stop].flags & (SPOKEN | BREAK)
    is_free = not turn.tag and not (introduces and inner.key == FULL_STOP)
    return bool(is_free and 0 < verb <= start + _NEAR)


@subroutine
def _has_unknown_subject(
    words: Array[Word], mentions: Array[Mention], following: Array[int], since: int, verb: int
) -> bool:
    """Whether a Chinese clause after `since` opens with unlisted characters that then speak."""
    for at in range(verb - 1, since, -1):
        flags, before = words[at].flags, words[at - 1].flags
        opens = not before & WORD or before & (LINK | DETERMINER)
        index = following[at]
        is_mention = index < len(mentions) and mentions[index].first == at
        if opens and flags & WORD and not flags & (FUNCTION | COMMON | VERB) and not is_mention:
            if before & DETERMINER or flags & SURNAME or not flags & THING:
                return True
            if before & (STOP | BREAK | SPOKEN) and words[at].end - words[at].start > 1:
                return True
    return False


@subroutine
def _is_aside(words: Array[Word], mention: Mention, verb: int) -> bool:
    """Whether this subject is not the tag's: `Ada said, as she rose,` or `Ada, his wife, said`."""
    return bool(0 < verb < mention.first - 1 or words[mention.last + 1].flags & COMMA)


@subroutine
def _stands_by(words: Array[Word], mention: Mention, verb: int) -> bool:
    """Whether a mention is in its verb's clause, and near it."""
    if verb < mention.first:
        return bool(mention.first - verb <= 5)
    for at in range(mention.last + 1, verb):
        if not words[at].flags & WORD:
            return False
    return bool(verb - mention.last <= 8)


@subroutine
def sentence_edge(words: Array[Word], at: int, step: int) -> int:
    """Return the first word from `at` on, in that direction, that is outside its sentence."""
    for _ in range(_SENTENCE_WORDS):
        if words[at].flags & (STOP | BREAK | SPOKEN):
            break
        at += step
    return at


@subroutine
def _first_verb(words: Array[Word], start: int, stop: int, step: int) -> int:
    for at in range(start, stop, step):
        if words[at].flags & VERB:
            return at
    return 0
