"""Turns a block's speakers into each chapter's tags and cast."""

from collections.abc import Sequence
from itertools import pairwise, repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.jit import in_place_kernel
from storytok.story import Tag
from storytok.tagging.speakers.analysis import Analysis, Work, analyse
from storytok.tagging.speakers.arrays import Array, Int32, Record, empty, ints
from storytok.tagging.speakers.attribution.choosing import choose_speakers
from storytok.tagging.speakers.characters.naming import join_cast_names, names_and_controls
from storytok.tagging.speakers.characters.roles import CONTROLS, PROTAGONIST, give_roles
from storytok.tagging.speakers.language import Language
from storytok.tagging.speakers.records import CALLED, Role, Turn, Utterance, Word
from storytok.tagging.speakers.words.flags import BREAK, END, WORD

SOURCE = "speakers"
SPAN_CONFIDENCE = 0.96  # how often an utterance's edges are right, on the labelled sets
_SUREST = 0.9  # how often the surest names are: the model cannot see a wrongly read speech tag
_NARRATOR = -1


class Speakers(NamedTuple):
    tags: list[Tag]
    cast: dict[str, str]  # names by control: those who speak, and a clear protagonist


class Attribution(NamedTuple):
    analysis: Analysis
    speakers: Array[int]  # by turn: a person, or 0
    probabilities: Array[float]  # by turn
    roles: Array[Role]  # by person


class _Switch(Record):
    """A change of voice."""

    start: Int32  # in the block's text
    turn: Int32  # or _NARRATOR


def attribute(works: Sequence[Work], language: Language) -> Attribution:
    analysis = analyse(works, language)
    join_cast_names(analysis)
    speakers, probabilities = choose_speakers(analysis)
    return Attribution(analysis, speakers, probabilities, give_roles(analysis, speakers))


def speakers_by_chapter(attribution: Attribution) -> list[Speakers]:
    analysis, speakers, _, roles = attribution
    # One more person, at index -1, stands for the narrator.
    names, values = np.full((2, len(roles) + 1), None)
    values[0], values[_NARRATOR] = "speaker", "narrator"
    chapters, rows = _appearances(attribution)
    distinct = ints(np.union1d(rows, speakers[speakers > 0]))
    names[distinct], values[distinct] = names_and_controls(analysis, roles, distinct)

    casts: list[dict[str, str]] = [{} for _ in range(len(analysis.text_starts) - 1)]
    for chapter, control, name in zip(chapters.tolist(), values[rows], names[rows], strict=True):
        if control != "speaker":
            casts[chapter].setdefault(control, name)
    return list(map(Speakers, _tags(attribution, names, values), casts))


def _appearances(attribution: Attribution) -> tuple[Array[int], Array[int]]:
    """Return (chapters, people) for each chapter's cast, in the order of the controls."""
    analysis, speakers, _, roles = attribution
    width, numbers = len(roles), np.arange(len(analysis.text_starts) - 1)
    speaking = np.repeat(numbers, np.diff(analysis.turn_starts)) * width + speakers
    is_hero = roles["is_clear"] > 0
    for number, (_, cast, _) in enumerate(analysis.works):
        for place, member in enumerate(cast, 1):
            if member.get("control") == CONTROLS[PROTAGONIST]:
                rows = slice(*analysis.people_starts[number : number + 2])
                is_hero[rows] = analysis.people["member"][rows] == place
    people = analysis.mentions["person"]
    deeds = np.flatnonzero(is_hero[people])
    deeds = deeds[analysis.mentions["role"][deeds] < CALLED]
    acting = (np.searchsorted(analysis.mention_starts, deeds, side="right") - 1) * width
    chapters, found = np.divmod(np.union1d(speaking, acting + people[deeds]), width)
    order = np.lexsort((roles["control"][found], chapters))
    order = order[found[order] > 0]
    return ints(chapters[order]), ints(found[order])


def _tags(
    attribution: Attribution, names: NDArray[np.object_], values: NDArray[np.object_]
) -> list[list[Tag]]:
    analysis = attribution.analysis
    switches = empty(_Switch, 2 * len(analysis.utterances))
    count = _find_switches(
        analysis.words, analysis.utterances, analysis.turns, attribution.speakers, switches
    )
    positions, turns = switches["start"][:count], switches["turn"][:count]
    bounds = ints(np.searchsorted(positions, analysis.text_starts))
    starts = positions - np.repeat(analysis.text_starts[:-1], np.diff(bounds))

    speakers = np.append(attribution.speakers, _NARRATOR)[turns]
    named = np.minimum(np.append(attribution.probabilities, 1)[turns] * SPAN_CONFIDENCE, _SUREST)
    confidences = np.where(speakers > 0, named, SPAN_CONFIDENCE).round(2).tolist()
    fields = values[speakers].tolist(), starts.tolist(), names[speakers].tolist()
    tags = list(map(Tag, repeat("character"), *fields, repeat(SOURCE), confidences))
    return [tags[start:stop] for start, stop in pairwise(bounds.tolist())]


@in_place_kernel
def _find_switches(
    words: Array[Word],
    utterances: Array[Utterance],
    turns: Array[Turn],
    speakers: Array[int],
    switches: Array[_Switch],
) -> int:
    """Returns how many."""
    count = turn = 0
    voice = _NARRATOR
    for number in range(len(utterances)):
        if turn + 1 < len(turns) and turns[turn + 1].utterance == number:
            turn += 1
        if speakers[turn] != voice:
            voice = speakers[turn]
            switches[count].start, switches[count].turn = (
                words[utterances[number].first].start,
                turn,
            )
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
                switches[count].start, switches[count].turn = words[start].start, _NARRATOR
                count += 1
    return count
