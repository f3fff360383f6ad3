"""Runs the stages over a batch of stories in one language."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from storytok.cast import Cast, as_cast
from storytok.story import Story
from storytok.tagging.speakers.aliases import alias_table, narrator_of
from storytok.tagging.speakers.language import Language, code_points
from storytok.tagging.speakers.mentions import find_mentions
from storytok.tagging.speakers.quotations import find_utterances
from storytok.tagging.speakers.table import Array
from storytok.tagging.speakers.turns import find_turns
from storytok.tagging.speakers.words import split_words


@dataclass(frozen=True)
class Reading:
    """Flat arrays for all the stories. Each `*_starts` has one entry a story, and one more."""

    text: str
    text_starts: Array
    words: Array
    utterances: Array
    mentions: Array
    mention_starts: Array
    turns: Array
    turn_starts: Array
    casts: list[Cast]  # the distinct ones, after an empty one
    cast_numbers: Array  # by story
    narrators: Array  # by story: the member of its cast that says "I", or 0
    language: Language


def read_stories(stories: Sequence[Story], language: Language) -> Reading:
    text = "\n".join(["", *(story.text for story in stories), ""])
    text_starts = np.cumsum([1, *(len(story.text) + 1 for story in stories)])
    points = code_points(text)
    casts, cast_numbers = _distinct_casts(stories)

    words, ends = split_words(points, text_starts, language)
    utterances = find_utterances(words, language)
    aliases = alias_table(casts[1:], language)
    mentions, mention_starts = find_mentions(points, words, ends, language, aliases, cast_numbers)
    turns, turn_starts = find_turns(words, ends, utterances, mentions, language.habits)
    narrators = np.array([narrator_of(cast) for cast in casts])[cast_numbers]
    return Reading(
        text=text,
        text_starts=text_starts,
        words=words,
        utterances=utterances,
        mentions=mentions,
        mention_starts=mention_starts,
        turns=turns,
        turn_starts=turn_starts,
        casts=casts,
        cast_numbers=cast_numbers,
        narrators=narrators,
        language=language,
    )


def _distinct_casts(stories: Sequence[Story]) -> tuple[list[Cast], Array]:
    """The chapters of a work share one cast, which is then prepared once."""
    casts: list[Cast] = [()]
    given: object = ()
    numbers = np.zeros(len(stories), np.int64)
    for index, story in enumerate(stories):
        if story.cast:
            if story.cast is not given and story.cast != given:
                given = story.cast
                casts.append(as_cast(given))
            numbers[index] = len(casts) - 1
    return casts, numbers
