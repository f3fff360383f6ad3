"""Reads the speech tag of an utterance: the words around it that say who said it.

`following` holds, for each word, the first mention at or after it.
"""

from storytok.jit import helper
from storytok.tagging.speakers.arrays import Array
from storytok.tagging.speakers.language import NO_ARTICLES, NOUNS_FIRST, PARTICLES, UNSPACED
from storytok.tagging.speakers.records import (
    HEARER,
    MINOR_SUBJECT,
    OWNER,
    SUBJECT,
    Mention,
    Turn,
    Word,
)
from storytok.tagging.speakers.words.codes import FULL_STOP
from storytok.tagging.speakers.words.flags import (
    ASPECT,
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
    NEGATION,
    OWNER_MARK,
    QUOTATIVE,
    SPOKEN,
    STOP,
    SURNAME,
    THING,
    VERB,
    VOICE,
    WORD,
)

_SENTENCE_WORDS = 80  # how far a speech tag may reach
_SHORT_TAG_WORDS = 24  # of a tag that is a sentence of its own
_NEAR = 4  # words
_VERB_BEFORE_WORDS, _VERB_AFTER_WORDS = 5, 8  # how far from its subject a verb stands by it


@helper
def read_tag_before(
    words: Array[Word], mentions: Array[Mention], following: Array[int], traits: int, turn: Turn
) -> None:
    """Read a tag that runs on into the speech: `The fox turned and said: "…"`."""
    end = turn.first - 1
    if words[end].flags & BREAK and not words[end].flags & END:
        end -= 1
    if words[end].flags & (SPOKEN | BREAK | STOP):
        return
    start = sentence_edge(words, end, -1)
    verb = first_verb(words, end, start, -1)
    if end < turn.first - 1 and not (verb or words[end].flags & (COLON | COMMA)):
        return  # a heading
    subject = minor = 0
    for index in range(following[start + 1], following[end + 1]):
        role = mentions[index].role
        if _is_agent(words, mentions[index]):
            if not (subject and _is_aside(words, mentions[index], verb, traits)):
                subject = index
        elif role == MINOR_SUBJECT:
            # 太郎は…時、花子が言った: the later one has the verb.
            is_near = mentions[index].last + _NEAR > end or (
                verb and _stands_by(words, mentions[index], verb)
            )
            is_later = traits & PARTICLES and is_near
            subject, minor = index if is_later else subject, minor or index
        elif role == HEARER:
            turn.hearer = index
    if traits & UNSPACED and not traits & PARTICLES and verb:
        since = mentions[subject or minor].last if subject or minor else start
        turn.is_stranger = _has_unknown_subject(words, mentions, following, since, verb)
    turn.tag = 0 if turn.is_stranger else subject or minor
    turn.verb = words[verb].flags if verb else 0
    if turn.tag:
        turn.is_close = verb and _stands_by(words, mentions[turn.tag], verb)


@helper
def read_tag_after(
    words: Array[Word], mentions: Array[Mention], following: Array[int], traits: int, turn: Turn
) -> int:
    """Read a tag such as `"…," said the fox.` Returns where that sentence ends."""
    start = turn.last + 1
    if words[start].flags & BREAK:  # only a particle ties the next line to the speech for sure
        if not words[start + 1].flags & QUOTATIVE or words[start].flags & END:
            return start
        start += 1
    stop = sentence_edge(words, start, 1)
    verb = first_verb(words, start, stop, 1)
    opening = start
    while opening < stop and not words[opening].flags & WORD:
        opening += 1
    is_quotative = words[opening].flags & QUOTATIVE != 0
    if not is_quotative and not _is_tag_after(words, turn, opening, stop, verb, traits):
        return stop

    subject = 0
    for index in range(following[start], following[stop]):
        mention = mentions[index]
        is_minor = mention.role == MINOR_SUBJECT and traits & PARTICLES
        if not subject and (is_minor or _is_agent(words, mention)):
            subject = index
        elif mention.role == HEARER and not turn.hearer:
            turn.hearer = index
    is_close = subject and verb and _stands_by(words, mentions[subject], verb)
    if traits & PARTICLES and turn.tag and verb and mentions[subject].first > verb:
        subject = is_close = 0  # 太郎が「…」と言うと、花子は
    if not (is_close or traits & UNSPACED) and mentions[subject].first > opening + _NEAR:
        subject = 0  # `"…," said one of them, and Ada turned`
    if subject and (is_close or not turn.tag):
        turn.tag, turn.is_close, turn.is_stranger = subject, is_close or is_quotative, 0
    elif turn.tag:
        turn.is_close |= is_quotative
    elif verb and not traits & UNSPACED:
        flags = words[verb + 1].flags
        has_word = flags & WORD and not flags & (FUNCTION | MANNER)
        turn.is_stranger = has_word or not traits & (NOUNS_FIRST | NO_ARTICLES)  # they drop "he"
    if verb:
        turn.verb = words[verb].flags
    return stop


@helper
def _is_agent(words: Array[Word], mention: Mention) -> bool:
    """A subject, or the owner of a voice."""
    is_heard = mention.role == OWNER and words[mention.last + 2].flags & VOICE
    return bool(mention.role == SUBJECT or is_heard)


@helper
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
        return not ending & COLON
    inner = words[turn.last - 1 if words[turn.last].flags & MARK else turn.last]
    if inner.flags & COMMA or not words[start].flags & CAPITAL:  # the sentence runs on
        return True
    introduces = ending & (COLON | COMMA) and words[stop].flags & (SPOKEN | BREAK)
    is_free = not turn.tag and not (introduces and inner.key == FULL_STOP)
    return bool(is_free and 0 < verb <= start + _NEAR)


@helper
def _has_unknown_subject(
    words: Array[Word], mentions: Array[Mention], following: Array[int], since: int, verb: int
) -> bool:
    """Whether a Chinese clause after `since` opens with unlisted characters that then speak."""
    is_last_clause = True
    for at in range(verb - 1, since, -1):
        flags, before = words[at].flags, words[at - 1].flags
        is_last_clause &= flags & WORD != 0
        is_pointed_at = before & DETERMINER and not words[at - 2].flags & WORD
        opens = not before & WORD or before & LINK or is_pointed_at
        is_mention = following[at] < len(mentions) and mentions[following[at]].first == at
        if opens and flags & WORD and not flags & (FUNCTION | COMMON | VERB) and not is_mention:
            is_long = words[at].end - words[at].start > 1
            if is_pointed_at or (flags & SURNAME and not is_long and not flags & THING):
                return True
            if before & (STOP | BREAK | SPOKEN) and (is_long or not flags & THING):
                return True
            if is_last_clause and not flags & THING and not words[at + 1].flags & (ASPECT | VERB):
                return True
    return False


@helper
def _is_aside(words: Array[Word], mention: Mention, verb: int, traits: int) -> bool:
    """Whether this subject is not the tag's: `Ada said, as she rose,` or `Ada, his wife, said`."""
    is_set_off = words[mention.last + 1].flags & COMMA and not traits & PARTICLES
    return bool(0 < verb < mention.first - 1 or is_set_off)


@helper
def _stands_by(words: Array[Word], mention: Mention, verb: int) -> bool:
    """Whether a mention is in its verb's clause, and near it."""
    if verb < mention.first:
        return bool(mention.first - verb <= _VERB_BEFORE_WORDS)
    for at in range(mention.last + 1, verb):
        if not words[at].flags & WORD:
            return False
    return bool(verb - mention.last <= _VERB_AFTER_WORDS)


@helper
def sentence_edge(words: Array[Word], at: int, step: int) -> int:
    """Return the first word from `at` on, in that direction, that is outside its sentence."""
    for _ in range(_SENTENCE_WORDS):
        if words[at].flags & (STOP | BREAK | SPOKEN):
            break
        at += step
    return at


@helper
def first_verb(words: Array[Word], start: int, stop: int, step: int) -> int:
    """Return the first verb of speech or voice on the way from `start` to `stop`, or 0."""
    for at in range(start, stop, step):
        flags, before = words[at].flags, words[at - 1].flags
        if (flags & VERB and not before & NEGATION) or (flags & VOICE and before & OWNER_MARK):
            return at
    return 0
