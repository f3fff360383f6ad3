"""Groups utterances into turns, and gathers what the text around each says of its speaker."""

import numpy as np

from storytok.jit import in_place_kernel
from storytok.jit.subroutines import subroutine
from storytok.tagging.speakers.arrays import Array, ints, zeros
from storytok.tagging.speakers.language import PARTICLES, UNSPACED
from storytok.tagging.speakers.quotations.speech_tags import (
    read_tag_after,
    read_tag_before,
    sentence_edge,
)
from storytok.tagging.speakers.records import (
    AFTER_ACTION,
    BY_VERB,
    CALLED,
    IN_TAG,
    LONG_PAUSE,
    NEW_SCENE,
    NEXT_PARAGRAPH,
    OWNER,
    SAME_PARAGRAPH,
    SHORT_PAUSE,
    SUBJECT,
    TOUCHING,
    Mention,
    Turn,
    Utterance,
    Word,
)
from storytok.tagging.speakers.words.codes import QUESTION, WIDE_QUESTION
from storytok.tagging.speakers.words.flags import (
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

_ACTION_WORDS = 12
_PAUSE_WORDS = 70
_SCENE_WORDS = 300
_LAYOUT_WORDS = 2000


def find_turns(
    words: Array[Word],
    ends: Array[int],
    utterances: Array[Utterance],
    mentions: Array[Mention],
    traits: int,
) -> tuple[Array[Turn], Array[int]]:
    """Return the turns, and where each story's start."""
    turns = zeros(Turn, len(utterances) + 1)
    following = ints(np.empty(len(words), np.int32), np.int32)
    _mark_short_lines(words, ends)
    count = _find(words, utterances, mentions, traits, following, turns)
    return turns[:count], ints(np.searchsorted(turns["first"][:count], ends))


@in_place_kernel
def _mark_short_lines(words: Array[Word], ends: Array[int]) -> None:
    """Where each sentence has its own line, lines say little of who speaks."""
    for story in range(len(ends) - 1):
        sentences = inside_lines = 0
        for at in range(ends[story], min(ends[story + 1], ends[story] + _LAYOUT_WORDS)):
            if words[at].flags & (STOP | SPOKEN) == STOP:
                sentences += 1
                inside_lines += not words[at + 1].flags & BREAK
        if sentences >= 5 + 12 * inside_lines:
            for at in range(ends[story] + 1, ends[story + 1]):
                if words[at].flags & BREAK:
                    words[at].flags |= SHORT_LINE


@in_place_kernel
def _find(
    words: Array[Word],
    utterances: Array[Utterance],
    mentions: Array[Mention],
    traits: int,
    following: Array[int],
    turns: Array[Turn],
) -> int:
    index = 1
    for at in range(len(words)):  # `following` holds the first mention at or after each word
        if index < len(mentions) and mentions[index].first < at:
            index += 1
        following[at] = index

    count = 0
    tag_end = 0  # where the latest utterance's sentence ended
    for number in range(len(utterances)):
        first, last = utterances[number].first, utterances[number].last
        new = turns[count]
        new.utterance, new.first, new.last, new.mention = number, first, last, following[first]
        new.tag = new.hearer = new.verb = new.is_close = new.is_stranger = 0
        previous = turns[max(count - 1, 0)]
        new.gap = _gap(words, previous.last if count else 0, first)
        same_sentence = new.gap == SAME_PARAGRAPH and tag_end >= first - 1
        shares_tag = same_sentence and previous.tag >= following[previous.last]
        if not shares_tag:
            read_tag_before(words, mentions, following, traits, new)
        tag_end = read_tag_after(words, mentions, following, traits, new)

        if traits & UNSPACED:
            goes_on = shares_tag and not new.tag
        else:
            goes_on = same_sentence and not (new.tag and (previous.tag or previous.is_stranger))
        if count and (utterances[number].continued or goes_on):
            previous.last = last
            if previous.tag == 0 or (new.is_close and mentions[previous.tag].flags & PRONOUN):
                previous.tag, previous.is_close = new.tag, new.is_close
                previous.verb, previous.hearer = new.verb, new.hearer
        else:
            count += 1
    for number in range(count):
        _read_surroundings(words, mentions, following, traits, turns[number])
    return count


@subroutine
def _gap(words: Array[Word], last: int, first: int) -> int:
    breaks = length = 0
    for at in range(first - 1, last - 1, -1):
        flags = words[at].flags
        if flags & END or length > _SCENE_WORDS:
            return NEW_SCENE
        breaks += flags & BREAK != 0
        length += flags & WORD != 0 and at > last
    if breaks == 0:
        return SAME_PARAGRAPH if length else TOUCHING
    if breaks == 1:
        return NEXT_PARAGRAPH if length < _ACTION_WORDS else AFTER_ACTION
    return SHORT_PAUSE if length < _PAUSE_WORDS else LONG_PAUSE


@subroutine
def _read_surroundings(
    words: Array[Word], mentions: Array[Mention], following: Array[int], traits: int, turn: Turn
) -> None:
    if turn.tag:
        mentions[turn.tag].speaks = max(
            mentions[turn.tag].speaks, BY_VERB if turn.is_close else IN_TAG
        )
    for at in range(turn.first, turn.last + 1):
        flags = words[at].flags
        if flags & SPOKEN:
            turn.says_you |= flags & YOU != 0
            if flags & (HOSTILE | VERB) == HOSTILE:
                turn.threatens |= (words[at + 1].flags | words[at - 1].flags) & YOU != 0
            if flags & STOP:
                turn.asks = words[at].key == QUESTION or words[at].key == WIDE_QUESTION
    for index in range(turn.mention, following[turn.last + 1]):
        mention = mentions[index]
        if mention.role == CALLED and (not turn.called or mentions[turn.called].flags & OBLIQUE):
            turn.called = index
        elif mention.role == SUBJECT and index != turn.tag and not turn.after:
            turn.after = index
    turn.verb &= VERB | REPLY | RESUME | HOSTILE

    first, last, back = turn.first, turn.last, -1
    turn.before, edge = _nearest_subject(words, mentions, following, turn, first, back)
    turn.above, _ = _nearest_subject(words, mentions, following, turn, edge, back)
    after, edge = _nearest_subject(words, mentions, following, turn, last, -back)
    turn.after = turn.after or after
    turn.below, _ = _nearest_subject(words, mentions, following, turn, edge, -back)
    mentions[turn.before].acts = mentions[turn.after].acts = True
    turn.has_short_lines = (words[edge].flags | words[turn.first - 1].flags) & SHORT_LINE != 0
    if not traits & UNSPACED or turn.tag or turn.is_stranger:
        return
    if turn.verb:  # a tag without a subject has that of the sentence before
        turn.before = turn.before or turn.above
        return
    # Chinese puts the speaker's action after the speech, unless it leads to the next speech.
    next_line = turn.has_short_lines and edge == turn.last + 1 and not words[edge].flags & END
    stop = sentence_edge(words, turn.last + 1 + next_line, 1)
    if not words[stop - 1].flags & COLON:
        turn.acts_after = not traits & PARTICLES
        if next_line:
            turn.after, turn.below = turn.below, 0


@subroutine
def _nearest_subject(
    words: Array[Word],
    mentions: Array[Mention],
    following: Array[int],
    turn: Turn,
    origin: int,
    step: int,
) -> tuple[int, int]:
    """Search the narration beside a word, up to a paragraph's edge or other speech.

    Returns the subject of the nearest sentence that has one, and the edge (0 if none was reached).
    """
    if origin == 0 or words[origin].flags & END:
        return 0, 0
    subject, settled, at = 0, False, origin + step
    while not words[at].flags & (BREAK | SPOKEN) and abs(at - origin) < _SCENE_WORDS:
        index = following[at]
        settled |= subject != 0 and (step > 0 or words[at].flags & STOP != 0)
        if not settled and index < len(mentions) and mentions[index].first == at:
            role = mentions[index].role
            # "Ada's eyes shone" is about Ada, but "Ada's mother came" is not.
            leads = role == OWNER and words[at - 1].flags & (STOP | BREAK | SPOKEN) != 0
            if leads and index + 1 < len(mentions):
                leads = mentions[index + 1].first != mentions[index].last + 1
            is_crowd = turn.tag and mentions[index].flags & CROWD  # "he" is not "they"
            if (role == SUBJECT or leads) and index != turn.tag and not is_crowd:
                subject = index
        at += step
    return subject, at if words[at].flags & BREAK else 0
