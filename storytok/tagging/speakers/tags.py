"""Turns an attribution into character tags."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, repeat

import numpy as np

from storytok.jit import in_place_kernel
from storytok.story import Story, Tag
from storytok.tagging.speakers.analysis import analyse
from storytok.tagging.speakers.arrays import Array
from storytok.tagging.speakers.attribution.choosing import Attribution, attribute
from storytok.tagging.speakers.language import language_code, load_language
from storytok.tagging.speakers.records import Turn, Utterance, Word
from storytok.tagging.speakers.words.flags import BREAK, END, WORD

SOURCE = "speakers"
_BLOCK_CHARACTERS = 1 << 18  # so that a block's arrays stay in the processor's cache
_SPAN_CONFIDENCE = 0.96  # how often an utterance's edges are right, on the labelled sets
_SUREST = 0.9  # how often the surest names are: the model cannot see a wrongly read speech tag
_NARRATOR = -1


def character_tags(stories: list[Story]) -> list[list[Tag]]:
    """Return each story's character tags in order. A story's tags depend on that story alone.

    Uses `story.lang` and `story.cast`. A story starts in the narrator's voice, with no tag.
    """
    found: list[list[Tag]] = [[]] * len(stories)
    for code, block in _blocks(stories):
        analysis = analyse([stories[index] for index in block], load_language(code))
        for index, tags in zip(block, _tags(attribute(analysis)), strict=True):
            found[index] = tags
    return found


def _blocks(stories: Sequence[Story]) -> Iterator[tuple[str, list[int]]]:
    """Yield a language and the indexes of some stories in it."""
    waiting: dict[str | None, list[int]] = {}
    for index, story in enumerate(stories):
        waiting.setdefault(story.lang, []).append(index)
    for lang, indexes in waiting.items():
        start = size = 0
        for stop, index in enumerate(indexes, 1):
            size += len(stories[index].text) + 1
            if size >= _BLOCK_CHARACTERS or stop == len(indexes):
                yield language_code(lang), indexes[start:stop]
                start, size = stop, 0


def _tags(attribution: Attribution) -> list[list[Tag]]:
    analysis = attribution.analysis
    switches = np.empty((2 * len(analysis.utterances) + 1, 2), np.int64)
    count = _find_switches(
        analysis.words, analysis.utterances, analysis.turns, attribution.speakers, switches
    )
    positions, turns = switches[:count].T
    bounds: Array[int] = np.searchsorted(positions, analysis.text_starts)
    starts = positions - np.repeat(analysis.text_starts[:-1], np.diff(bounds))

    # One more turn and one more person, at index -1, stand for the narrator.
    speakers = np.append(attribution.speakers, _NARRATOR)[turns]
    named = np.minimum(np.append(attribution.probabilities, 1)[turns] * _SPAN_CONFIDENCE, _SUREST)
    confidences = np.where(speakers > 0, named, _SPAN_CONFIDENCE).round(2)
    names = np.full(len(attribution.people) + 1, None)
    values = np.full(len(names), "speaker", object)
    values[_NARRATOR] = "narrator"
    rows = np.flatnonzero(attribution.roles["turns"])
    names[rows], values[rows] = attribution.names_and_controls(rows)
    tags = list(
        map(
            Tag,
            repeat("character"),
            values[speakers].tolist(),
            starts.tolist(),
            names[speakers].tolist(),
            repeat(SOURCE),
            confidences.tolist(),
        )
    )
    return [tags[start:stop] for start, stop in pairwise(bounds.tolist())]


@in_place_kernel
def _find_switches(
    words: Array[Word],
    utterances: Array[Utterance],
    turns: Array[Turn],
    speakers: Array[int],
    switches: Array[int],
) -> int:
    """Write (position, turn) wherever the voice changes. Returns how many."""
    count = turn = 0
    voice = _NARRATOR
    for number in range(len(utterances)):
        if turn + 1 < len(turns) and turns[turn + 1].utterance == number:
            turn += 1
        if speakers[turn] != voice:
            voice = speakers[turn]
            switches[count, 0], switches[count, 1] = words[utterances[number].first].start, turn
            count += 1
        # The narrator comes back only to say a word, not for bare punctuation.
        start = at = utterances[number].last + 1
        stop = utterances[number + 1].first if number + 1 < len(utterances) else len(words)
        while at < stop and not words[at].flags & (WORD | END):
            if words[at].flags & BREAK:
                start = at + 1
            at += 1
        if at < stop:
            voice = _NARRATOR
            if words[at].flags & WORD:
                switches[count, 0], switches[count, 1] = words[start].start, _NARRATOR
                count += 1
    return count
