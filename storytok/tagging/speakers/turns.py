"""Groups utterances into turns, and gathers what the text around each says of its speaker."""

import numpy as np

from storytok.jit import helper, in_place_kernel
from storytok.jit.machine import int64
from storytok.tagging.speakers.kinds import (
    BREAK,
    COLON,
    CROWD,
    END,
    HOSTILE,
    OBLIQUE,
    PRONOUN,
    REPLY,
    RESUME,
    SHORT_LINE,
    SPOKEN,
    STOP,
    VERB,
    WORD,
    YOU,
)
from storytok.tagging.speakers.language import PARTICLES, UNSPACED
from storytok.tagging.speakers.mentions import CALLED, OWNER, SUBJECT
from storytok.tagging.speakers.speech_tags import read_tag_after, read_tag_before, sentence_edge
from storytok.tagging.speakers.table import Array

TURN = np.dtype(
    [
        ("verb", "i8"),  # the kind of its speech tag's verb
        ("utterance", "i4"),  # its first
        ("first", "i4"),  # words
        ("last", "i4"),
        ("mention", "i4"),  # the first at or after `first`
        ("gap", "i4"),  # what stands between the turn before and this one
        ("asks", "i4"),
        ("says_you", "i4"),
        ("threatens", "i4"),
        ("is_close", "i4"),  # whether the speech tag's subject stands by its verb
        ("is_stranger", "i4"),  # whether its speech tag has a subject that is no known mention
        ("acts_after", "i4"),  # whether `after` is likely to be its speaker, by Chinese custom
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
TOUCHING, SAME_PARAGRAPH, NEXT_PARAGRAPH, AFTER_ACTION = range(4)
SHORT_PAUSE, LONG_PAUSE, NEW_SCENE = range(4, 7)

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
    _mark_short_lines(words, ends)
    count = _find(words, utterances, mentions, habits, following, turns)
    return turns[:count], np.searchsorted(turns["first"][:count], ends)


@in_place_kernel
def _mark_short_lines(words: Array, ends: Array) -> None:
    """Where each sentence has its own line, lines say little of who speaks."""
    for story in range(len(ends) - 1):
        sentences = inside_lines = 0
        for at in range(ends[story], min(ends[story + 1], ends[story] + _LAYOUT_WORDS)):
            if words[at].kind & (STOP | SPOKEN) == STOP:
                sentences += 1
                inside_lines += not words[at + 1].kind & BREAK
        if sentences >= 5 + 12 * inside_lines:
            for at in range(ends[story] + 1, ends[story + 1]):
                if words[at].kind & BREAK:
                    words[at].kind |= SHORT_LINE


@in_place_kernel
def _find(
    words: Array, utterances: Array, mentions: Array, habits: int, following: Array, turns: Array
) -> int:
    index = 1
    for at in range(len(words)):  # `following` holds the first mention at or after each word
        if index < len(mentions) and mentions[index].first < at:
            index += 1
        following[at] = index

    count = 0
    tag_end = int64(0)  # where the latest utterance's sentence ended
    for number in range(len(utterances)):
        first, last = int64(utterances[number].first), int64(utterances[number].last)
        new = turns[count]
        new.utterance, new.first, new.last, new.mention = number, first, last, following[first]
        new.tag = new.hearer = new.verb = new.is_close = new.is_stranger = 0
        previous = turns[max(count - 1, 0)]
        new.gap = _gap(words, previous.last if count else 0, first)
        same_sentence = new.gap == SAME_PARAGRAPH and tag_end >= first - 1
        shares_tag = same_sentence and previous.tag >= following[previous.last]
        if not shares_tag:
            read_tag_before(words, mentions, following, habits, new)
        tag_end = read_tag_after(words, mentions, following, habits, new)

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
        _read_surroundings(words, mentions, following, habits, turns[number])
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
def _read_surroundings(
    words: Array, mentions: Array, following: Array, habits: int, turn: Array
) -> None:
    if turn.tag:
        mentions[turn.tag].speaks = max(mentions[turn.tag].speaks, 1 + turn.is_close)
    for at in range(turn.first, turn.last + 1):
        kind = words[at].kind
        if kind & SPOKEN:
            turn.says_you |= kind & YOU != 0
            if kind & (HOSTILE | VERB) == HOSTILE:
                turn.threatens |= (words[at + 1].kind | words[at - 1].kind) & YOU != 0
            if kind & STOP:
                turn.asks = words[at].key == ord("?") or words[at].key == ord("？")
    for index in range(turn.mention, following[turn.last + 1]):
        mention = mentions[index]
        if mention.role == CALLED and (not turn.called or mentions[turn.called].kind & OBLIQUE):
            turn.called = index
        elif mention.role == SUBJECT and index != turn.tag and not turn.after:
            turn.after = index
    turn.verb &= VERB | REPLY | RESUME | HOSTILE

    first, last, back = int64(turn.first), int64(turn.last), int64(-1)
    turn.before, edge = _nearest_subject(words, mentions, following, turn, first, back)
    turn.above, _ = _nearest_subject(words, mentions, following, turn, edge, back)
    after, edge = _nearest_subject(words, mentions, following, turn, last, -back)
    turn.after = turn.after or after
    turn.below, _ = _nearest_subject(words, mentions, following, turn, edge, -back)
    mentions[turn.before].acts = mentions[turn.after].acts = True
    turn.has_short_lines = (words[edge].kind | words[turn.first - 1].kind) & SHORT_LINE != 0
    if not habits & UNSPACED or turn.tag or turn.is_stranger:
        return
    if turn.verb:  # a tag without a subject has that of the sentence before
        turn.before = turn.before or turn.above
        return
    # Chinese puts the speaker's action after the speech, unless it leads to the next speech.
    next_line = turn.has_short_lines and edge == turn.last + 1 and not words[edge].kind & END
    stop = sentence_edge(words, int64(turn.last + 1 + next_line), int64(1))
    if not words[stop - 1].kind & COLON:
        turn.acts_after = not habits & PARTICLES
        if next_line:
            turn.after, turn.below = turn.below, 0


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
            # "Ada's eyes shone" is about Ada, but "Ada's mother came" is not.
            leads = role == OWNER and words[at - 1].kind & (STOP | BREAK | SPOKEN) != 0
            if leads and index + 1 < len(mentions):
                leads = mentions[index + 1].first != mentions[index].last + 1
            is_crowd = turn.tag and mentions[index].kind & CROWD  # "he" is not "they"
            if (role == SUBJECT or leads) and index != turn.tag and not is_crowd:
                subject = index
        at += step
    return subject, at if words[at].kind & BREAK else 0
