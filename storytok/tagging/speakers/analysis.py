"""Runs the stages over a batch of stories in one language."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from storytok.cast import Cast, as_cast
from storytok.story import Story
from storytok.tagging.speakers.arrays import Array
from storytok.tagging.speakers.characters.aliases import alias_table, narrator_of
from storytok.tagging.speakers.characters.mentions import find_mentions
from storytok.tagging.speakers.language import Language, code_points
from storytok.tagging.speakers.quotations.turns import find_turns
from storytok.tagging.speakers.quotations.utterances import find_utterances
from storytok.tagging.speakers.records import Mention, Turn, Utterance, Word
from storytok.tagging.speakers.words.splitting import split_words


@dataclass(frozen=True)
class Analysis:
    """Flat arrays for all the stories. Each `*_starts` has one entry a story, and one more."""

    text: str
    text_starts: Array[int]
    words: Array[Word]
    utterances: Array[Utterance]
    mentions: Array[Mention]
    mention_starts: Array[int]
    turns: Array[Turn]
    turn_starts: Array[int]
    casts: list[Cast]  # the distinct ones, after an empty one
    cast_numbers: Array[int]  # by story
    narrators: Array[int]  # by story: the member of its cast that says "I", or 0
    language: Language


def analyse(stories: Sequence[Story], language: Language) -> Analysis:
    text = "\n".join(["", *(story.text for story in stories), ""])
    text_starts = np.cumsum([1, *(len(story.text) + 1 for story in stories)])
    points = code_points(text)
    casts, cast_numbers = _distinct_casts(stories)

    words, ends = split_words(points, text_starts, language)
    utterances = find_utterances(words, language)
    aliases = alias_table(casts[1:], language)
    mentions, mention_starts = find_mentions(points, words, ends, language, aliases, cast_numbers)
    turns, turn_starts = find_turns(words, ends, utterances, mentions, language.traits)
    narrators = np.array([narrator_of(cast) for cast in casts])[cast_numbers]
    return Analysis(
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
