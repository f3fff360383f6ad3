"""Finds whom a noun stands for, in a work where most speakers have names: "said the girl".

The conversation is first weighed with each such noun read as a pronoun. One turn says little, but
the turns of a noun in one scene, and for "the doctor" in the whole work, mostly agree. Where they
do, the noun gives way to the name. Where they do not, it is a character of its own.
"""

import numpy as np

from storytok.jit import helper, in_place_kernel
from storytok.tagging.speakers.analysis import Analysis
from storytok.tagging.speakers.arrays import Array, Float32, Int32, Record, empty, ints, zeros
from storytok.tagging.speakers.attribution.conversation import Chain, Floats, speaker_probabilities
from storytok.tagging.speakers.attribution.features import (
    DISAGREES,
    SINCE_CALL,
    SINCE_MENTION,
    SLOTS,
    TAG,
    UNTIL_CALL,
    UNTIL_MENTION,
    Descriptions,
)
from storytok.tagging.speakers.records import NEXT_PARAGRAPH, Mention, Person, Turn
from storytok.tagging.speakers.words.flags import ELDER, INDEFINITE, SPOKEN, TITLE, VAGUE

_NEIGHBOURS = 16  # turns of the same noun that vote, on each side
_SCENE_TURNS = 10.0  # a vote from this far away counts half
_LASTING_WEIGHT = 0.3  # what is left of a far vote, unless the noun is vague
_TALKING_WEIGHT = 0.5  # against one who speaks just before or after the noun does
_NEW_WORDS = 500  # for so long, "a man" makes "the man" someone new
_ABSENT_LEVEL = 8  # of SINCE_MENTION: some 800 words
_DOUBT = 0.3  # votes that go to nobody
_MAJORITY = 0.4
_BINDING_TURNS = 12  # for how long a noun then stands for its name
_SURE_ODDS = 3000.0


class _NounTurn(Record):
    noun: Int32
    turn: Int32
    name: Int32  # the person it stands for there, or the noun itself


class _Noun(Record):
    """By person."""

    name: Int32
    turn: Int32  # the latest that it tagged
    votes: Float32  # that this person has got


def resolve_nouns(analysis: Analysis, described: Descriptions, chain: Chain) -> None:
    """Put names in the place of nouns among the candidates, and settle those turns' scores."""
    candidates, starts = described.candidates, analysis.turn_starts
    tagged = analysis.mentions["person"][analysis.turns["tag"]]
    numbers = np.flatnonzero(described.is_alias[tagged])
    if not len(numbers):
        return
    numbers = numbers[np.argsort(tagged[numbers], kind="stable")]
    uses = empty(_NounTurn, len(numbers))
    uses["noun"], uses["turn"] = tagged[numbers], numbers
    chapters = np.unique(np.searchsorted(starts, numbers, side="right") - 1)
    as_pronouns = chain._replace(scores=chain.scores.copy())
    np.copyto(as_pronouns.scores, 0, where=np.asarray(described.is_alias)[candidates][:, None] > 0)
    probabilities = speaker_probabilities(
        as_pronouns, candidates, starts[chapters], starts[chapters + 1]
    )
    nouns, by_turn = zeros(_Noun, len(analysis.people)), ints(np.argsort(numbers))
    _weigh_votes(
        uses,
        analysis.people,
        analysis.mentions,
        analysis.turns,
        candidates,
        described.features,
        probabilities,
    )
    _resolve(uses, by_turn, analysis.people, probabilities, nouns, candidates, chain.scores)


@in_place_kernel
def _weigh_votes(
    uses: Array[_NounTurn],
    people: Array[Person],
    mentions: Array[Mention],
    turns: Array[Turn],
    candidates: Array[Array[int]],
    features: Array[Array[Array[int]]],
    votes: Array[Floats],
) -> None:
    """The model has learned from hidden names, and so is too sure that a noun has one."""
    for index in range(len(uses)):
        number = uses[index].turn
        turn, is_new = turns[number], _is_new(mentions, turns[number].tag)
        before = mentions[turns[number - 1].tag].person if turn.gap == NEXT_PARAGRAPH else 0
        has_reply = number + 1 < len(turns) and turns[number + 1].gap == NEXT_PARAGRAPH
        after = mentions[turns[number + 1].tag].person if has_reply else 0
        for slot in range(1, SLOTS):
            row, person = features[number, slot], candidates[number, slot]
            is_present = (
                0 < row[SINCE_MENTION] <= _ABSENT_LEVEL or 0 < row[UNTIL_MENTION] <= _ABSENT_LEVEL
            )
            is_present = is_present or row[SINCE_CALL] + row[UNTIL_CALL] > 0
            is_junior = mentions[turn.tag].flags & ELDER and not people[person].flags & TITLE
            if person in (before, after):
                votes[number, slot] = -_TALKING_WEIGHT
            elif is_new or not is_present or row[TAG] == DISAGREES or is_junior:
                votes[number, slot] = 0


@helper
def _is_new(mentions: Array[Mention], index: int) -> bool:
    noun = mentions[index]
    while index > 0 and mentions[index].first > noun.first - _NEW_WORDS:
        mention = mentions[index]
        if mention.flags & (INDEFINITE | SPOKEN) == INDEFINITE and mention.person == noun.person:
            return True
        index -= 1
    return False


@in_place_kernel
def _resolve(
    uses: Array[_NounTurn],
    by_turn: Array[int],
    people: Array[Person],
    probabilities: Array[Floats],
    nouns: Array[_Noun],
    candidates: Array[Array[int]],
    scores: Array[Array[Floats]],
) -> None:
    for index in range(len(uses)):
        uses[index].name = _vote(uses, index, people, probabilities, candidates, nouns)
    for order in range(len(uses)):
        use = uses[by_turn[order]]
        nouns[use.noun].name, nouns[use.noun].turn = use.name, use.turn
        scores[use.turn, 0, 1] = _SURE_ODDS * scores[use.turn, 0, 0]  # the tag's subject has slot 1
        for slot in range(2, SLOTS):
            scores[use.turn, 0, slot] = scores[use.turn, 0, 0] * (candidates[use.turn, slot] != 0)
        stop = uses[by_turn[order + 1]].turn if order + 1 < len(uses) else len(candidates)
        for turn in range(use.turn, stop):
            if turn > use.turn + _BINDING_TURNS:
                break
            for slot in range(1, SLOTS):
                noun = nouns[candidates[turn, slot]]
                if noun.name and turn <= noun.turn + _BINDING_TURNS:
                    _rename(candidates[turn], scores[turn], slot, noun.name)


@helper
def _vote(
    uses: Array[_NounTurn],
    index: int,
    people: Array[Person],
    probabilities: Array[Floats],
    candidates: Array[Array[int]],
    nouns: Array[_Noun],
) -> int:
    use, best, total = uses[index], 0, _DOUBT
    first = stop = index
    while first > 0 and first > index - _NEIGHBOURS and uses[first - 1].noun == use.noun:
        first -= 1
    while stop < len(uses) and stop <= index + _NEIGHBOURS and uses[stop].noun == use.noun:
        stop += 1
    lasting = 0.0 if people[use.noun].flags & VAGUE else _LASTING_WEIGHT
    for other in range(first, stop):
        turn = uses[other].turn
        away = (turn - use.turn) / _SCENE_TURNS
        weight = lasting + (1 - lasting) / (1 + away * away)
        total += weight
        for slot in range(1, SLOTS):
            person = candidates[turn, slot]
            if person:
                nouns[person].votes += weight * probabilities[turn, slot]
    for other in range(first, stop):
        for slot in range(1, SLOTS):
            person = candidates[uses[other].turn, slot]
            best = person if nouns[person].votes > nouns[best].votes else best
    name = best if nouns[best].votes >= _MAJORITY * total else use.noun
    for other in range(first, stop):
        for slot in range(1, SLOTS):
            nouns[candidates[uses[other].turn, slot]].votes = 0
    return name


@helper
def _rename(chosen: Array[int], scores: Array[Floats], slot: int, name: int) -> None:
    for other in range(1, SLOTS):
        if chosen[other] == name and other != slot:
            for part in range(2):
                scores[part, other] += scores[part, slot]
                scores[part, slot] = 0
            return
    chosen[slot] = name
