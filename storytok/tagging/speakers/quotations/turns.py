"""Groups utterances into turns, and reads each turn's speech tag."""

import numpy as np

from storytok.jit import helper, in_place_kernel
from storytok.tagging.speakers.arrays import Array, empty, zeros
from storytok.tagging.speakers.language import PARTICLES, UNSPACED
from storytok.tagging.speakers.quotations.speech_tags import read_tag_after, read_tag_before
from storytok.tagging.speakers.quotations.surroundings import SCENE_WORDS, read_surroundings
from storytok.tagging.speakers.records import (
    AFTER_ACTION,
    APART,
    INLINE,
    LONG_PAUSE,
    NEW_SCENE,
    NEXT_PARAGRAPH,
    SAME_PARAGRAPH,
    SENTENCES_APART,
    SHORT_PAUSE,
    SUBJECT,
    TOUCHING,
    Mention,
    Turn,
    Utterance,
    Word,
)
from storytok.tagging.speakers.words.flags import BREAK, COMMA, PRONOUN, STOP, VERB, WORD

_ACTION_WORDS = 12
_PAUSE_WORDS = 70
_LAYOUT_UTTERANCES = 8  # fewer do not show a layout by sentences
_RARE = 0.12  # the share of a chapter's utterances that may go against its layout


def find_turns(
    words: Array[Word],
    utterances: Array[Utterance],
    utterance_starts: Array[int],
    mentions: Array[Mention],
    traits: int,
) -> tuple[Array[Turn], Array[int]]:
    """Return the turns, and where each chapter's start."""
    turns, starts = zeros(Turn, len(utterances) + 1), empty(int, len(utterance_starts))
    following = empty(int, len(words), np.int32)
    _find(words, utterances, utterance_starts, mentions, traits, following, turns, starts)
    return turns[: starts[-1]], starts


@in_place_kernel
def _find(
    words: Array[Word],
    utterances: Array[Utterance],
    utterance_starts: Array[int],
    mentions: Array[Mention],
    traits: int,
    following: Array[int],
    turns: Array[Turn],
    starts: Array[int],
) -> None:
    at = 0  # `following` holds the first mention at or after each word
    for index in range(1, len(mentions) + 1):
        stop = mentions[index].first + 1 if index < len(mentions) else len(words)
        while at < stop:
            following[at], at = index, at + 1

    count = 0
    for chapter in range(len(starts) - 1):
        starts[chapter], first = count, count
        start, stop = utterance_starts[chapter], utterance_starts[chapter + 1]
        layout = _layout(words, utterances, start, stop)
        count = _group(words, utterances, start, stop, mentions, following, traits, turns, count)
        for number in range(first, count):
            turns[number].layout = layout
            read_surroundings(words, mentions, following, traits, turns[number])
    starts[len(starts) - 1] = count


@helper
def _layout(words: Array[Word], utterances: Array[Utterance], start: int, stop: int) -> int:
    inline = 0
    for number in range(start, stop):
        inline += not words[utterances[number].last + 1].flags & BREAK
    if inline > _RARE * (stop - start):
        return INLINE
    long = 0
    for number in range(start, stop):
        for at in range(utterances[number].first, utterances[number].last):
            is_full_stop = words[at].flags & STOP and words[at].end - words[at].start == 1
            if is_full_stop and words[at + 1].flags & WORD:
                long += 1
                break
    by_sentence = stop - start >= _LAYOUT_UTTERANCES and long < _RARE * (stop - start)
    return SENTENCES_APART if by_sentence else APART


@helper
def _group(
    words: Array[Word],
    utterances: Array[Utterance],
    start: int,
    stop: int,
    mentions: Array[Mention],
    following: Array[int],
    traits: int,
    turns: Array[Turn],
    count: int,
) -> int:
    tag_end = 0  # where the latest utterance's sentence ended
    for number in range(start, stop):
        first, last = utterances[number].first, utterances[number].last
        new, previous = turns[count], turns[count - 1 if number > start else count]
        new.utterance, new.first, new.last, new.mention = number, first, last, following[first]
        new.tag = new.hearer = new.verb = new.is_close = new.is_stranger = 0
        new.gap = _gap(words, previous.last, first) if number > start else NEW_SCENE
        same_sentence = new.gap == SAME_PARAGRAPH and tag_end >= first - 1
        shares_tag = same_sentence and previous.tag >= following[previous.last]
        is_split = same_sentence and _splits_speech(
            words, mentions, following, previous, first, traits
        )
        if not (shares_tag or is_split):
            read_tag_before(words, mentions, following, traits, new)
        tag_end = read_tag_after(words, mentions, following, traits, new)

        if traits & UNSPACED:
            goes_on = shares_tag and not new.tag
        else:
            goes_on = same_sentence and not (new.tag and (previous.tag or previous.is_stranger))
        if number > start and (utterances[number].continued or is_split or goes_on):
            previous.last = last
            is_better = new.is_close and mentions[previous.tag].flags & PRONOUN and not is_split
            if new.tag and (previous.tag == 0 or is_better):
                previous.tag, previous.is_close = new.tag, new.is_close
                previous.verb, previous.hearer = new.verb, new.hearer
        else:
            count += 1
    return count


@helper
def _splits_speech(
    words: Array[Word],
    mentions: Array[Mention],
    following: Array[int],
    previous: Turn,
    first: int,
    traits: int,
) -> bool:
    """Whether one speaker's words go on after a comma: `"Come," said Ada, "and see."`"""
    if not words[first - 1].flags & COMMA or traits & PARTICLES:
        return False
    subjects = verbs = 0
    for index in range(following[previous.last + 1], following[first]):
        subjects += mentions[index].role == SUBJECT
    for at in range(previous.last + 1, first):
        verbs += words[at].flags & VERB != 0
    has_own_tag = 0 < previous.tag < previous.mention and subjects and verbs
    return not (has_own_tag or (subjects > 1 and verbs > 1))


@helper
def _gap(words: Array[Word], last: int, first: int) -> int:
    breaks = length = 0
    for at in range(last + 1, first):
        breaks += words[at].flags & BREAK != 0
        length += words[at].flags & WORD
        if length > SCENE_WORDS:
            return NEW_SCENE
    if breaks == 0:
        return SAME_PARAGRAPH if length else TOUCHING
    if breaks == 1:
        return NEXT_PARAGRAPH if length < _ACTION_WORDS else AFTER_ACTION
    return SHORT_PAUSE if length < _PAUSE_WORDS else LONG_PAUSE
