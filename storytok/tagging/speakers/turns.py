"""Groups utterances into turns, and gathers what the text around each says of its speaker."""

import numpy as np

from storytok.tagging.speakers.compiled import helper, stage
from storytok.tagging.speakers.kinds import (
    BREAK,
    CAPITAL,
    COLON,
    COMMA,
    COMMON,
    DETERMINER,
    END,
    FUNCTION,
    HOSTILE,
    LINK,
    MANNER,
    MARK,
    OBLIQUE,
    PRONOUN,
    QUOTATIVE,
    REPLY,
    RESUME,
    SPOKEN,
    STOP,
    SURNAME,
    THING,
    VERB,
    WORD,
    YOU,
)
from storytok.tagging.speakers.language import NOUNS_FIRST, PARTICLES, UNSPACED
from storytok.tagging.speakers.mentions import CALLED, HEARER, MINOR_SUBJECT, OWNER, SUBJECT
from storytok.tagging.speakers.table import Array

TURN = np.dtype(
    [
        ("verb", "i8"),  # the kind of its speech tag's verb
        ("content", "i8"),  # the union of its spoken words' kinds
        ("utterance", "i4"),  # its first
        ("first", "i4"),  # words
        ("last", "i4"),
        ("mention", "i4"),  # the first at or after `first`
        ("gap", "i4"),  # what stands between the turn before and this one
        ("asks", "i4"),
        ("is_close", "i4"),  # whether the speech tag's subject stands by its verb
        ("is_stranger", "i4"),  # whether its speech tag has a subject that is no known mention
        ("has_short_lines", "i4"),  # whether its story has a line for each sentence
        ("is_hidden", "i4"),  # only in training: its speech tag's name is to be guessed
        # Mentions, or 0.
        ("tag", "i4"),  # the subject of its speech tag
        ("hearer", "i4"),  # "said to Ada"
        ("called", "i4"),  # "Come, Ada"
        ("before", "i4"),  # the nearest subjects of the narration in its paragraph
        ("after", "i4"),
        ("above", "i4"),  # and of the narration in the paragraphs around it
        ("below", "i4"),
    ],
    align=True,
)
# Gaps.
TOUCHING, SAME_PARAGRAPH, NEXT_PARAGRAPH, AFTER_ACTION, SHORT_PAUSE, LONG_PAUSE, NEW_SCENE = range(
    7
)

_SENTENCE_WORDS = 80  # how far a speech tag may reach
_SHORT_TAG_WORDS = 24  # of a tag on a line of its own
_ACTION_WORDS = 12
_PAUSE_WORDS = 70
_SCENE_WORDS = 300
_LAYOUT_WORDS = 2000


def find_turns(
    words: Array, ends: Array, utterances: Array, mentions: Array, habits: int
) -> tuple[Array, Array]:
    """Return the turns, and where each story's start."""
    turns = np.zeros(len(utterances) + 1, TURN)
    following = np.empty(len(words), np.int32)
    count = _find(words, utterances, mentions, habits, following, turns)
    bounds = np.searchsorted(turns["first"][:count], ends)
    _note_layout(words, ends, turns, bounds)
    return turns[:count], bounds


@stage
def _note_layout(words: Array, ends: Array, turns: Array, bounds: Array) -> None:
    """Where each sentence has its own line, lines say little of who speaks."""
    for story in range(len(ends) - 1):
        sentences = inside_lines = 0
        for at in range(ends[story], min(ends[story + 1], ends[story] + _LAYOUT_WORDS)):
            if words[at].kind & (STOP | SPOKEN) == STOP:
                sentences += 1
                inside_lines += not words[at + 1].kind & BREAK
        for number in range(bounds[story], bounds[story + 1]):
            turns[number].has_short_lines = sentences >= 6 + 12 * inside_lines


@stage
def _find(
    words: Array, utterances: Array, mentions: Array, habits: int, following: Array, turns: Array
) -> int:
    index = 1
    for at in range(len(words)):  # `following` holds the first mention at or after each word
        if index < len(mentions) and mentions[index].first < at:
            index += 1
        following[at] = index

    count = 0
    tag_end = np.int64(0)  # where the latest utterance's sentence ended
    for number in range(len(utterances)):
        first, last = np.int64(utterances[number].first), np.int64(utterances[number].last)
        new = turns[count]
        new.utterance, new.first, new.last, new.mention = number, first, last, following[first]
        new.tag = new.hearer = new.verb = new.is_close = new.is_stranger = 0
        previous = turns[max(count - 1, 0)]
        new.gap = _gap(words, previous.last if count else 0, first)
        same_sentence = new.gap == SAME_PARAGRAPH and tag_end >= first - 1
        shares_tag = same_sentence and previous.tag >= following[previous.last]
        if not shares_tag:
            _read_tag_before(words, mentions, following, habits, new)
        tag_end = _read_tag_after(words, mentions, following, habits, new)

        if habits & UNSPACED:
            goes_on = shares_tag and not new.tag
        else:
            goes_on = same_sentence and not (new.tag and (previous.tag or previous.is_stranger))
        if count and (utterances[number].continued or goes_on):
            previous.last = last
            if previous.tag == 0 or (new.is_close and mentions[previous.tag].kind & PRONOUN):
                previous.tag, previous.is_close = new.tag, new.is_close
                previous.verb, previous.hearer = new.verb, new.hearer
        else:
            count += 1
    for number in range(count):
        _read_surroundings(words, mentions, following, turns[number])
    return count


@helper
def _gap(words: Array, last: int, first: int) -> int:
    breaks = length = 0
    for at in range(first - 1, last - 1, -1):
        kind = words[at].kind
        if kind & END or length > _SCENE_WORDS:
            return NEW_SCENE
        breaks += kind & BREAK != 0
        length += kind & WORD != 0 and at > last
    if breaks == 0:
        return SAME_PARAGRAPH if length else TOUCHING
    if breaks == 1:
        return NEXT_PARAGRAPH if length < _ACTION_WORDS else AFTER_ACTION
    return SHORT_PAUSE if length < _PAUSE_WORDS else LONG_PAUSE


@helper
def _sentence_edge(words: Array, at: int, step: int) -> int:
    """Return the first word from `at` on, in that direction, that is outside its sentence."""
    for _ in range(_SENTENCE_WORDS):
        if words[at].kind & (STOP | BREAK | SPOKEN):
            break
        at += step
    return at


@helper
def _first_verb(words: Array, start: int, stop: int, step: int) -> int:
    for at in range(start, stop, step):
        if words[at].kind & VERB:
            return at
    return 0


@helper
def _read_tag_before(
    words: Array, mentions: Array, following: Array, habits: int, turn: Array
) -> None:
    """Read a tag such as `The fox turned and said: "…"`."""
    end = np.int64(turn.first - 1)
    if words[end].kind & BREAK and not words[end].kind & END:
        end -= 1
    kind = words[end].kind
    if kind & (SPOKEN | BREAK):
        return
    if kind & STOP:  # only Japanese and Korean announce speech in a finished sentence
        start = _sentence_edge(words, end - 1, np.int64(-1))
        is_last_tag = words[start].kind & SPOKEN or words[start + 1].kind & QUOTATIVE
        verb = _first_verb(words, end - 1, max(start, end - 8), np.int64(-1))
        if not habits & PARTICLES or is_last_tag or not verb:
            return
    else:
        start = _sentence_edge(words, end, np.int64(-1))
        verb = _first_verb(words, end, start, np.int64(-1))
    subject = minor = 0
    for index in range(following[start + 1], following[end + 1]):
        role = mentions[index].role
        if role == SUBJECT and not (subject and _is_aside(words, mentions[index], verb)):
            subject = index
        elif role == MINOR_SUBJECT:
            minor = minor or index
        elif role == HEARER:
            turn.hearer = index
    if habits & UNSPACED and not habits & PARTICLES and verb:
        since = mentions[subject or minor].last if subject or minor else start
        turn.is_stranger = _has_unknown_subject(words, mentions, following, since, verb)
    turn.tag = 0 if turn.is_stranger else subject or minor
    turn.verb = words[verb].kind if verb else 0
    if turn.tag:
        turn.is_close = verb and _stands_by(words, mentions[turn.tag], verb) and not kind & STOP


@helper
def _has_unknown_subject(
    words: Array, mentions: Array, following: Array, since: int, verb: int
) -> bool:
    """Whether a Chinese clause after `since` opens with unlisted characters that then speak."""
    for at in range(verb - 1, since, -1):
        kind, before = words[at].kind, words[at - 1].kind
        opens = not before & WORD or before & (LINK | DETERMINER)
        index = following[at]
        is_mention = index < len(mentions) and mentions[index].first == at
        if opens and kind & WORD and not kind & (FUNCTION | COMMON | VERB) and not is_mention:
            if before & DETERMINER or kind & SURNAME or not kind & THING:
                return True
            if before & (STOP | BREAK | SPOKEN) and words[at].end - words[at].start > 1:
                return True
    return False


@helper
def _is_aside(words: Array, mention: Array, verb: int) -> bool:
    """Whether this subject is not the tag's: `Ada said, as she rose,` or `Ada, his wife, said`."""
    return bool(0 < verb < mention.first - 1 or words[mention.last + 1].kind & COMMA)


@helper
def _stands_by(words: Array, mention: Array, verb: int) -> bool:
    """Whether a mention is in its verb's clause, and near it."""
    if verb < mention.first:
        return bool(mention.first - verb <= 5)
    for at in range(mention.last + 1, verb):
        if not words[at].kind & WORD:
            return False
    return bool(verb - mention.last <= 8)


@helper
def _read_tag_after(
    words: Array, mentions: Array, following: Array, habits: int, turn: Array
) -> int:
    """Read a tag such as `"…," said the fox.` Returns where that sentence ends."""
    start = np.int64(turn.last + 1)
    new_line = words[start].kind & BREAK != 0
    if new_line and (words[start].kind & END or not habits & UNSPACED):
        return start
    start += new_line
    stop = _sentence_edge(words, start, np.int64(1))
    verb = _first_verb(words, start, stop, np.int64(1))
    inner = turn.last - 1 if words[turn.last].kind & MARK else turn.last
    opening = start if words[start].kind & WORD else min(start + 1, stop)
    if habits & UNSPACED:
        runs_on = words[opening].kind & QUOTATIVE != 0
        ending = words[stop - 1].kind
        if words[stop].kind & STOP:  # 她问。
            is_tag = verb and (not habits & PARTICLES or verb >= stop - 6)
        else:  # 她说，“…” goes on with the speech, and 她说：“…” may answer it
            is_tag = verb and (ending & COMMA or not new_line) and not ending & COLON
        is_tag = runs_on or (is_tag and not turn.tag and stop - start <= _SHORT_TAG_WORDS)
    else:
        runs_on = words[inner].kind & COMMA != 0 or not words[opening].kind & CAPITAL
        introduces = words[stop - 1].kind & (COLON | COMMA) and words[stop].kind & (SPOKEN | BREAK)
        is_tag = runs_on or (0 < verb <= start + 4 and not turn.tag and not introduces)
        is_tag |= 0 < verb <= start + 4 and words[inner].key != ord(".") and not turn.tag
    if not is_tag:
        return stop

    subject = 0
    for index in range(following[start], following[stop]):
        role = mentions[index].role
        if not subject and (role == SUBJECT or (role == MINOR_SUBJECT and habits & PARTICLES)):
            subject = index
        elif role == HEARER and not turn.hearer:
            turn.hearer = index
    if subject and not habits & UNSPACED and mentions[subject].first > opening + 4:
        if not _stands_by(words, mentions[subject], verb or stop + 9):
            subject = 0  # `"…," said one of them, and Ada turned`
    if verb and not (subject or turn.tag or habits & UNSPACED):
        has_word = words[verb + 1].kind & WORD and not words[verb + 1].kind & (FUNCTION | MANNER)
        turn.is_stranger = has_word or not habits & NOUNS_FIRST  # those languages drop "he"
    is_close = subject and verb and _stands_by(words, mentions[subject], verb)
    if subject and (is_close or not turn.tag):
        turn.is_stranger = 0
        turn.tag, turn.is_close = subject, is_close or (runs_on and habits & PARTICLES != 0)
    if verb:
        turn.verb = words[verb].kind
    return stop


@helper
def _read_surroundings(words: Array, mentions: Array, following: Array, turn: Array) -> None:
    mentions[turn.tag].speaks = turn.tag > 0
    for at in range(turn.first, turn.last + 1):
        kind = words[at].kind
        if kind & SPOKEN:
            turn.content |= kind & (YOU | HOSTILE)
            if kind & STOP:
                turn.asks = words[at].key == ord("?") or words[at].key == ord("？")
    for index in range(turn.mention, following[turn.last + 1]):
        mention = mentions[index]
        if mention.role == CALLED and (not turn.called or mentions[turn.called].kind & OBLIQUE):
            turn.called = index
        elif mention.role == SUBJECT and index != turn.tag and not turn.after:
            turn.after = index
    turn.verb &= VERB | REPLY | RESUME | HOSTILE

    turn.before, edge = _nearest_subject(words, mentions, following, turn, turn.first, -1)
    turn.above, _ = _nearest_subject(words, mentions, following, turn, edge, -1)
    after, edge = _nearest_subject(words, mentions, following, turn, turn.last, 1)
    turn.after = turn.after or after
    turn.below, _ = _nearest_subject(words, mentions, following, turn, edge, 1)


@helper
def _nearest_subject(
    words: Array, mentions: Array, following: Array, turn: Array, origin: int, step: int
) -> tuple[int, int]:
    """Search the narration beside a word, up to a paragraph's edge or other speech.

    Returns the subject of the nearest sentence that has one, and the edge (0 if none was reached).
    """
    if origin == 0 or words[origin].kind & END:
        return 0, 0
    subject, settled, at = 0, False, origin + step
    while not words[at].kind & (BREAK | SPOKEN) and abs(at - origin) < _SCENE_WORDS:
        index = following[at]
        settled |= subject != 0 and (step > 0 or words[at].kind & STOP != 0)
        if not settled and index < len(mentions) and mentions[index].first == at:
            role = mentions[index].role
            leads = role == OWNER and words[at - 1].kind & (STOP | BREAK | SPOKEN)  # "Ada's eyes"
            if (role == SUBJECT or leads) and index != turn.tag:
                subject = index
        at += step
    return subject, at if words[at].kind & BREAK else 0
