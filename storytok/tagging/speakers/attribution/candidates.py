"""Chooses the few characters who may speak each turn, and describes each to the model.

The mentions of characters near a turn are walked once, outwards from it. Each character met gets
a row of notes, and the rows of the most present ones become the turn's candidates.
"""

import math

import numpy as np

from storytok.jit import helper, hot_helper, in_place_kernel
from storytok.tagging.speakers.analysis import Analysis
from storytok.tagging.speakers.arrays import Array, Float32, Int32, Record, empty, grid, ints, zeros
from storytok.tagging.speakers.attribution.features import (
    ABOVE,
    ADDRESS_FITS,
    AFTER,
    AGREES,
    BEFORE,
    BELOW,
    CALL,
    CANDIDATE_FEATURES,
    DISCUSSED,
    IS,
    IS_OTHER,
    LAST_ROLE,
    LEVELS,
    LIKE,
    MANNER_FITS,
    MAY_AGREE,
    MENTION_RANK,
    MIXED,
    NAME,
    NARRATOR,
    NEAR_SHARE,
    NOUN,
    SALIENCE,
    SHARE,
    SINCE_CALL,
    SINCE_MENTION,
    SINCE_TAG,
    SLOTS,
    SORT,
    SUBJECT_RANK,
    TAG,
    TURN_FEATURES,
    UNLIKE,
    VAGUE_NOUN,
    Descriptions,
    describe_turn,
    level,
    relation,
)
from storytok.tagging.speakers.characters.people import is_common_noun
from storytok.tagging.speakers.records import (
    CALLED,
    MINOR_SUBJECT,
    OBJECT,
    OWNER,
    SUBJECT,
    TALKED_OF,
    Mention,
    Person,
    Turn,
)
from storytok.tagging.speakers.words.flags import (
    EMBEDDED,
    GENDER,
    OBLIQUE,
    PERSON,
    PRONOUN,
    SELF,
    VAGUE,
)

_BACK, _AHEAD = 24, 8  # sightings that are looked at, of those that show who is present
_SEARCH = 60  # sightings of any sort, in each direction
_NEAR_TURNS = 25  # on each side, whose speech tags make NEAR_SHARE
# What a sighting adds to a character's presence.
_SPEAKS, _ACTS, _APPEARS = 3.0, 2.0, 1.0
_SILENT_NAME, _SILENT_NOUN = 0.6, 0.25  # for one whom no speech tag names
_AHEAD_WEIGHT, _FADING = 0.7, 0.88
# Names dominate a work, and its nouns may be aliases, from this many speech tags on.
_FEWEST_NAMED_TAGS, _NAMED_LEAD = 10, 2
_NOVEL_TAGS = 200  # from this many on, they need only be as many as the nouns
_OUTSIDER_ODDS = 0.25  # of someone who is not in a given cast
_STRANGER_ODDS = 0.5  # that a pronoun beside the speech stands for none of the candidates
_CALLED_ODDS = 0.2  # that a speaker calls its own name
_LEAN = 0.4  # from -1 to 1: how one-sided a manner of speech must be to count
# The units of levels.
_SALIENCE_UNIT, _SHARE_UNIT, _DISTANCE_WORDS, _EXACT_TURNS = 1 / 8, 1 / 64, 6, 4


class _Sighting(Record):
    """A mention of a character."""

    address: int  # and `politeness`: those of the turn that it tags
    politeness: Int32
    person: Int32
    mention: Int32
    word: Int32
    turn: Int32  # the one that it tags, or else the last before it
    role: Int32
    speaks: Int32
    weight: Float32


class _Tally(Record):
    """By person, for the turn at hand."""

    note: Int32  # its row of notes, or 0
    near_tags: Int32
    polite: Int32  # of the turns that those tag
    familiar: Int32


class _Met(Record):
    """By row of notes."""

    person: Int32
    salience: Float32


def describe_turns(analysis: Analysis) -> Descriptions:
    mentions, people, turns = analysis.mentions, analysis.people, analysis.turns
    count, notes = len(turns), 2 * _SEARCH + 3
    described = Descriptions(
        grid(int, count, SLOTS, dtype=np.int32),
        grid(int, count, SLOTS, CANDIDATE_FEATURES, dtype=np.uint8),
        grid(int, count, TURN_FEATURES, dtype=np.uint8),
        grid(float, count, SLOTS, dtype=np.float32),
        ints(np.zeros(len(people)), np.uint8),
    )
    _describe(
        mentions,
        analysis.mention_starts,
        people,
        analysis.people_starts,
        turns,
        analysis.turn_starts,
        analysis.work_starts,
        ints([work.is_cast_given for work in analysis.works]),
        analysis.language.traits,
        analysis.language.cue_odds,
        empty(_Sighting, len(mentions)),
        zeros(_Tally, len(people)),
        zeros(_Met, notes),
        grid(int, notes, CANDIDATE_FEATURES, dtype=np.uint8),
        *described,
    )
    return described


@in_place_kernel
def _describe(
    mentions: Array[Mention],
    mention_starts: Array[int],
    people: Array[Person],
    people_starts: Array[int],
    turns: Array[Turn],
    turn_starts: Array[int],
    work_starts: Array[int],
    has_cast: Array[int],
    traits: int,
    cue_odds: Array[Array[float]],
    scratch: Array[_Sighting],
    tallies: Array[_Tally],
    met: Array[_Met],
    notes: Array[Array[int]],
    candidates: Array[Array[int]],
    features: Array[Array[Array[int]]],
    context: Array[Array[int]],
    odds: Array[Array[float]],
    is_alias: Array[int],
) -> None:
    for work in range(len(has_cast)):
        is_cast = has_cast[work] != 0
        leader, tags = _survey(
            people, people_starts[work], people_starts[work + 1], is_cast, is_alias
        )
        for chapter in range(work_starts[work], work_starts[work + 1]):
            first, stop = turn_starts[chapter], turn_starts[chapter + 1]
            if first == stop:
                continue
            start, end = mention_starts[chapter], mention_starts[chapter + 1]
            sightings = scratch[: _sight(mentions, start, end, people, turns, first, stop, scratch)]
            here = oldest = newest = 0
            for number in range(first, stop):
                turn, chosen, rows = turns[number], candidates[number], features[number]
                while here < len(sightings) and sightings[here].mention < turn.mention:
                    here += 1
                newest = _count_tags(sightings, newest, number + _NEAR_TURNS, 1, tallies)
                oldest = _count_tags(sightings, oldest, number - _NEAR_TURNS, -1, tallies)
                count = _look_around(
                    mentions, people, turn, number, sightings, here, tallies, met, notes
                )
                _choose(mentions[turn.tag].person, leader, count, tallies, met, notes, chosen, rows)
                _relate(mentions, people, turn, tags, tallies, is_alias, chosen, rows)
                _weigh(people, turn, is_cast, cue_odds[turn.layout], chosen, rows, odds[number])
                describe_turn(mentions, turns, number, stop, is_alias, traits, context[number])
            _count_tags(sightings[:newest], oldest, stop, -1, tallies)


@helper
def _survey(
    people: Array[Person], first: int, stop: int, has_cast: bool, is_alias: Array[int]
) -> tuple[int, int]:
    """Return whom a work's speech tags name most, and how many name anyone. Marks its aliases."""
    named = by_noun = leader = 0
    for row in range(first, stop):
        person = people[row]
        if person.same == row:
            is_alias[row] = is_common_noun(person)
            by_noun += person.tags * is_alias[row]
            named += person.tags * (1 - is_alias[row])
            leader = row if person.tags > people[leader].tags else leader
    lead = 1 if named >= _NOVEL_TAGS else _NAMED_LEAD
    if named < lead * by_noun or (named < _FEWEST_NAMED_TAGS and not has_cast):
        for row in range(first, stop):
            is_alias[row] = False
    return leader, named + by_noun


@helper
def _sight(
    mentions: Array[Mention],
    start: int,
    end: int,
    people: Array[Person],
    turns: Array[Turn],
    first: int,
    stop: int,
    sightings: Array[_Sighting],
) -> int:
    """List a chapter's mentions of characters. `first` is its first turn."""
    count, number = 0, first - 1
    for index in range(start, end):
        mention = mentions[index]
        if mention.person:
            while number + 1 < stop and turns[number + 1].mention <= index:
                number += 1
            sighting, person = sightings[count], people[mention.person]
            sighting.person, sighting.mention, sighting.word = mention.person, index, mention.first
            sighting.role, sighting.speaks = mention.role, mention.speaks
            if mention.flags & EMBEDDED and mention.role <= MINOR_SUBJECT and not mention.speaks:
                sighting.role = OBJECT  # after "He saw that Ben slept", "he" is not Ben
            sighting.turn = number + (number + 1 < stop and turns[number + 1].tag == index)
            tags = sighting.turn >= first and turns[sighting.turn].tag == index
            sighting.address = turns[sighting.turn].address if tags else 0
            sighting.politeness = turns[sighting.turn].politeness if tags else 0
            acts = mention.role == SUBJECT or mention.role == CALLED
            sighting.weight = _SPEAKS if mention.speaks else _ACTS if acts else _APPEARS
            if not person.tags and not person.member:
                sighting.weight *= _SILENT_NOUN if person.flags & PERSON else _SILENT_NAME
            count += 1
    return count


@helper
def _count_tags(
    sightings: Array[_Sighting], at: int, turn: int, change: int, tallies: Array[_Tally]
) -> int:
    """Move one edge of the window of near speech tags up to a turn. Returns the new edge."""
    while at < len(sightings) and sightings[at].turn < turn:
        sighting, tally = sightings[at], tallies[sightings[at].person]
        tally.near_tags += change * (sighting.speaks != 0)
        tally.polite += change * (sighting.politeness > 0)
        tally.familiar += change * (sighting.politeness < 0)
        at += 1
    return at


@helper
def _look_around(
    mentions: Array[Mention],
    people: Array[Person],
    turn: Turn,
    number: int,
    sightings: Array[_Sighting],
    here: int,
    tallies: Array[_Tally],
    met: Array[_Met],
    notes: Array[Array[int]],
) -> int:
    """Note how lately, and how soon, each character is mentioned, speaks and is called.

    Returns the number of rows of notes. Row 0 is not used.
    """
    own = turn.tag or turn.before or turn.after or (turn.below if turn.follow_cue else turn.above)
    gender = (
        mentions[own].flags & GENDER if mentions[own].flags & (PRONOUN | OBLIQUE | PERSON) else 0
    )
    count, subject_rank, mention_rank = 1, 0, 0
    for ahead in range(2):  # each "until" feature follows its "since" feature
        step, index = 2 * ahead - 1, here - 1 + ahead
        weight, left = (_AHEAD_WEIGHT, _AHEAD) if ahead else (1.0, _BACK)
        while left and 0 <= index < len(sightings) and step * (index - here) < _SEARCH:
            sighting, index = sightings[index], index + step
            tally = tallies[sighting.person]
            if not tally.note:
                tally.note, count = count, count + 1
                met[tally.note].person, met[tally.note].salience = sighting.person, 0
                for feature in range(CANDIDATE_FEATURES):
                    notes[tally.note, feature] = 0
            row, distance = notes[tally.note], abs(sighting.turn - number)
            if sighting.role == TALKED_OF:
                if distance < 3 and row[DISCUSSED] < 3 - distance:
                    row[DISCUSSED] = 3 - distance
                continue
            met[tally.note].salience += weight * sighting.weight
            weight, left = weight * _FADING, left - 1
            if sighting.mention == turn.tag:
                continue
            if sighting.address and turn.address and row[ADDRESS_FITS] != LIKE:
                row[ADDRESS_FITS] = LIKE if sighting.address == turn.address else UNLIKE
            feature = (SINCE_CALL if sighting.role == CALLED else SINCE_TAG) + ahead
            if not row[feature] and (sighting.speaks or sighting.role == CALLED):
                is_near = distance <= _EXACT_TURNS
                row[feature] = distance if is_near else _far_level(distance)
            if sighting.role == CALLED:
                continue
            flags = people[sighting.person].flags
            fits = not (ahead or (gender and ((flags | gender) & GENDER == GENDER or flags & SELF)))
            if not row[SINCE_MENTION + ahead]:
                words_away = sighting.word - turn.last if ahead else turn.first - sighting.word
                row[SINCE_MENTION + ahead] = level(words_away / _DISTANCE_WORDS)
                if not ahead:
                    row[LAST_ROLE] = 1 if sighting.speaks else 2 + sighting.role
                if fits:
                    row[MENTION_RANK] = mention_rank = mention_rank + (mention_rank < SLOTS)
            is_subject = sighting.role <= MINOR_SUBJECT or sighting.role == OWNER
            if fits and is_subject and not row[SUBJECT_RANK]:
                row[SUBJECT_RANK] = subject_rank = subject_rank + (subject_rank < SLOTS)
    return count


@hot_helper
def _far_level(turns: int) -> int:
    found = _EXACT_TURNS - 1 + level(turns / _EXACT_TURNS)
    return found if found < LEVELS else LEVELS - 1


@helper
def _choose(
    tagged: int,
    leader: int,
    count: int,
    tallies: Array[_Tally],
    met: Array[_Met],
    notes: Array[Array[int]],
    chosen: Array[int],
    rows: Array[Array[int]],
) -> None:
    """Take the speech tag's subject, those who are most present, and the work's leading speaker."""
    for slot in range(1, SLOTS):
        best = 0
        for note in range(1, count):
            best = note if met[note].salience > met[best].salience else best
        person = tagged if slot == 1 and tagged else met[best].person
        if leader and (not person or slot == SLOTS - 1):
            person = leader
        if not person:
            break
        leader, best = 0 if person == leader else leader, tallies[person].note
        for feature in range(CANDIDATE_FEATURES):
            rows[slot, feature] = notes[best, feature]
        chosen[slot], rows[slot, SALIENCE] = person, level(met[best].salience / _SALIENCE_UNIT)
        met[best].salience = 0
    for note in range(1, count):
        tallies[met[note].person].note = 0


@helper
def _relate(
    mentions: Array[Mention],
    people: Array[Person],
    turn: Turn,
    tags: int,
    tallies: Array[_Tally],
    is_alias: Array[int],
    chosen: Array[int],
    rows: Array[Array[int]],
) -> None:
    cues = (turn.tag, turn.hearer, turn.called, turn.before, turn.after, turn.above, turn.below)
    for slot in range(SLOTS):
        row = chosen[slot]
        if slot and not row:
            break
        person = people[row]
        for feature in range(len(cues)):
            if cues[feature]:
                rows[slot, feature] = relation(mentions[cues[feature]], row, person.flags, is_alias)
        if turn.is_stranger and not turn.tag:
            rows[slot, TAG] = IS_OTHER if row else IS
        if row:
            is_noun = person.flags & PERSON and not person.member
            noun = VAGUE_NOUN if person.flags & VAGUE else NOUN
            rows[slot, SORT] = NARRATOR if person.flags & SELF else noun if is_noun else NAME
            if person.tags:
                rows[slot, SHARE] = level(person.tags / (tags + 4) / _SHARE_UNIT)
            tally = tallies[row]
            if tally.near_tags:
                rows[slot, NEAR_SHARE] = level(tally.near_tags)
            if turn.politeness and tally.polite + tally.familiar:
                lean = (
                    turn.politeness
                    * (tally.polite - tally.familiar)
                    / (tally.polite + tally.familiar)
                )
                rows[slot, MANNER_FITS] = (
                    LIKE if lean > _LEAN else UNLIKE if lean < -_LEAN else MIXED
                )


@helper
def _weigh(
    people: Array[Person],
    turn: Turn,
    has_cast: bool,
    cue_odds: Array[float],
    chosen: Array[int],
    rows: Array[Array[int]],
    odds: Array[float],
) -> None:
    for slot in range(SLOTS):
        row = rows[slot]
        lead = _odds(cue_odds[turn.lead_cue], row[BEFORE] or row[ABOVE], row[SUBJECT_RANK])
        follow = _odds(cue_odds[turn.follow_cue], row[AFTER] or row[BELOW], row[SUBJECT_RANK])
        is_outsider = has_cast and not people[chosen[slot]].member
        odds[slot] = lead * follow * (_OUTSIDER_ODDS if is_outsider else 1.0)
        if slot == 0 and AGREES <= (row[TAG] or row[BEFORE] or row[AFTER]) <= MAY_AGREE:
            odds[slot] = _STRANGER_ODDS * (_OUTSIDER_ODDS if is_outsider else 1.0)
        if slot and row[CALL] == IS:
            odds[slot] *= _CALLED_ODDS


@hot_helper
def _odds(odds: float, bearing: int, subject_rank: int) -> float:
    """A pronoun points to the last subject that fits it, and less to the others."""
    may_be = AGREES <= bearing <= MAY_AGREE
    if bearing == IS or (may_be and subject_rank == 1):
        return odds
    return math.sqrt(odds) if may_be else 1.0
