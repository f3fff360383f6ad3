"""Runs the passes that read a block of works in one language."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from storytok.cast import Cast
from storytok.tagging.speakers.arrays import Array, ints, zeros
from storytok.tagging.speakers.characters.aliases import alias_table, narrator_of
from storytok.tagging.speakers.characters.mentions import find_mentions
from storytok.tagging.speakers.characters.people import find_people
from storytok.tagging.speakers.language import Language, code_points
from storytok.tagging.speakers.quotations.turns import find_turns
from storytok.tagging.speakers.quotations.utterances import find_utterances
from storytok.tagging.speakers.records import Mention, Person, Turn, Utterance, Word
from storytok.tagging.speakers.words.splitting import split_words


class Work(NamedTuple):
    chapters: Sequence[str]
    cast: Cast = ()
    is_cast_given: bool = False  # by the user; if not, it is what earlier chapters showed


@dataclass(frozen=True)
class Analysis:
    """Flat arrays for a whole block. Each `*_starts` has one more entry than there are parts."""

    works: Sequence[Work]
    language: Language
    text: str
    work_starts: Array[int]  # by work: its first chapter
    text_starts: Array[int]  # by chapter
    words: Array[Word]
    utterances: Array[Utterance]
    mentions: Array[Mention]
    mention_starts: Array[int]  # by chapter
    turns: Array[Turn]
    turn_starts: Array[int]  # by chapter
    people: Array[Person]
    people_starts: Array[int]  # by work


def analyse(works: Sequence[Work], language: Language) -> Analysis:
    chapters = [chapter for work in works for chapter in work.chapters]
    text = "\n".join(["", *chapters, ""])
    work_starts = ints(np.cumsum([0, *(len(work.chapters) for work in works)]))
    text_starts = ints(np.cumsum([1, *(len(chapter) + 1 for chapter in chapters)]))
    points, traits = code_points(text), language.traits
    casts, cast_numbers = _distinct_casts(works)

    words, ends = split_words(points, text_starts, language)
    utterances, utterance_starts = find_utterances(words, ends, language)
    aliases = alias_table(casts[1:], language)
    mentions, mention_starts = find_mentions(
        points, words, ends, work_starts, language, aliases, cast_numbers
    )
    turns, turn_starts = find_turns(words, utterances, utterance_starts, mentions, traits)
    narrators = ints([narrator_of(cast) for cast in casts])[cast_numbers]
    people, people_starts = find_people(
        words, mentions, mention_starts[work_starts], narrators, traits
    )
    return Analysis(
        works,
        language,
        text,
        work_starts,
        text_starts,
        words,
        utterances,
        mentions,
        mention_starts,
        turns,
        turn_starts,
        people,
        people_starts,
    )


def _distinct_casts(works: Sequence[Work]) -> tuple[list[Cast], Array[int]]:
    """Return the casts, after an empty one, and each work's. Neighbours often share theirs."""
    casts: list[Cast] = [()]
    numbers = zeros(int, len(works))
    for index, work in enumerate(works):
        if work.cast:
            if work.cast is not casts[-1] and work.cast != casts[-1]:
                casts.append(work.cast)
            numbers[index] = len(casts) - 1
    return casts, numbers
