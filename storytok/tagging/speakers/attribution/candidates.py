"""Chooses the few characters who may speak each turn, and describes each to the model.

A description is a row of small numbers, one for each feature. Slot 0 is "someone else".
"""

import numpy as np

from storytok.jit import in_place_kernel
from storytok.jit.subroutines import hot_subroutine, subroutine
from storytok.tagging.speakers.arrays import Array
from storytok.tagging.speakers.records import (
    CALLED,
    MINOR_SUBJECT,
    NEW_SCENE,
    SUBJECT,
    TALKED_OF,
    Mention,
    Person,
    Turn,
)
from storytok.tagging.speakers.words.flags import (
    CROWD,
    GENDER,
    OBLIQUE,
    PERSON,
    PRONOUN,
    REPLY,
    RESUME,
    SELF,
    SPOKEN,
    VAGUE,
)

SLOTS = 7
LEVELS = 12  # of any feature

# Features of a candidate. The first seven are its relation to that mention of the turn.
TAG, ADDRESSED, CALL, BEFORE, AFTER, ABOVE, BELOW = range(7)
SORT, SHARE, SALIENCE, SUBJECT_RANK, MENTION_RANK, LAST_ROLE = range(7, 13)
SINCE_MENTION, UNTIL_MENTION, SINCE_TAG, UNTIL_TAG, SINCE_CALL, UNTIL_CALL = range(13, 19)
DISCUSSED = 19
CANDIDATE_FEATURES = 20
# Features of a turn.
GAP, NEXT_GAP, TAG_SORT, VERB_SORT, ASKS, WAS_ASKED, LENGTH, SAYS_YOU, ACTION, HIDDEN = range(10)
LAYOUT = 10  # whether the story has a line for each sentence
TURN_FEATURES = 11

# How a mention bears on a candidate.
ABSENT, IS, IS_OTHER, AGREES, MAY_AGREE, DISAGREES, NOUN_IS, NOUN_AGREES, NOUN_MAY_AGREE = range(9)
# Sorts of speech tag.
NO_TAG, NAMED, LOOSELY_NAMED, BY_PRONOUN, BY_NOUN, BY_CROWD, VERB_ALONE = range(7)

_BACK, _AHEAD = 30, 12  # mentions that are looked at, of those that show who is present
_SEARCH = 200  # mentions of any sort


def describe_turns(
    mentions: Array[Mention],
    starts: Array[int],
    people: Array[Person],
    firsts: Array[int],
    turns: Array[Turn],
    bounds: Array[int],
) -> tuple[Array, Array, Array]:
    """Return each turn's candidates, their features, and the turn's own features."""
    candidates = np.zeros((len(turns), SLOTS), np.int32)
    features = np.zeros((len(turns), SLOTS, CANDIDATE_FEATURES), np.uint8)
    context = np.zeros((len(turns), TURN_FEATURES), np.uint8)
    turn_of = np.searchsorted(turns["first"], mentions["first"], side="right") - 1
    turn_of[turns["tag"]] = np.arange(len(turns))
    salience = np.zeros(len(people), np.float32)
    _describe(
        mentions,
        starts,
        people,
        firsts,
        turns,
        bounds,
        turn_of,
        salience,
        candidates,
        features,
        context,
    )
    return candidates, features, context


@in_place_kernel
def _describe(
    mentions: Array[Mention],
    starts: Array[int],
    people: Array[Person],
    firsts: Array[int],
    turns: Array[Turn],
    bounds: Array[int],
    turn_of: Array[int],
    salience: Array[float],
    candidates: Array[Array[int]],
    features: Array[Array[Array[int]]],
    context: Array[Array[int]],
) -> None:
    for story in range(len(starts) - 1):
        named = by_noun = leader = 0
        for row in range(firsts[story], firsts[story + 1]):
            person = people[row]
            if person.same == row:
                by_noun += person.tags if person.flags & PERSON else 0
                named += 0 if person.flags & PERSON else person.tags
                leader = row if person.tags > people[leader].tags else leader
        # Where most speakers have names, "the girl" is likely to be one of them.
        nouns_are_vague = named >= max(8, 2 * by_noun)
        for number in range(bounds[story], bounds[story + 1]):
            turn, chosen, rows = turns[number], candidates[number], features[number]
            start, stop = _window(mentions, starts[story], starts[story + 1], turn)
            _choose(mentions, start, stop, people, turn, leader, salience, chosen, rows)
            _relate(mentions, people, turn, chosen, nouns_are_vague, named + by_noun, rows)
            _look_around(mentions, start, stop, people, turn, number, turn_of, chosen, rows)
            _describe_turn(
                mentions, turns, number, bounds[story + 1], nouns_are_vague, context[number]
            )


@hot_subroutine
def _level(value: float) -> int:
    """Return 1 for up to 1, 2 for up to 2, 3 for up to 4, and so on."""
    level, limit = 1, 1.0
    while value > limit and level < LEVELS - 1:
        level, limit = level + 1, 2 * limit
    return level


@subroutine
def _window(mentions: Array[Mention], first: int, last: int, turn: Turn) -> tuple[int, int]:
    start, seen = turn.mention, 0
    while start > max(first, turn.mention - _SEARCH) and seen < _BACK:
        start -= 1
        seen += mentions[start].person != 0 and mentions[start].role != TALKED_OF
    stop, seen = turn.mention, 0
    while stop < min(last, turn.mention + _SEARCH) and seen < _AHEAD:
        seen += mentions[stop].person != 0 and mentions[stop].role != TALKED_OF
        stop += 1
    return start, stop


@subroutine
def _choose(
    mentions: Array[Mention],
    start: int,
    stop: int,
    people: Array[Person],
    turn: Turn,
    leader: int,
    salience: Array[float],
    chosen: Array[int],
    rows: Array[Array[int]],
) -> None:
    """Take the characters who are most present around the turn."""
    for step in (-1, 1):
        weight = 1.0 if step < 0 else 0.7
        origin = turn.mention - 1 if step < 0 else turn.mention
        for index in range(origin, start - 1 if step < 0 else stop, step):
            mention = mentions[index]
            if mention.person and mention.role != TALKED_OF:
                person = people[mention.person]
                share = 3.0 if mention.speaks else 2.0 if mention.role in (SUBJECT, CALLED) else 1.0
                if not person.tags and not person.member:
                    share *= 0.25 if person.flags & PERSON else 0.6
                salience[mention.person] += weight * share
                weight *= 0.88
    tagged = mentions[turn.tag].person
    for slot in range(1, SLOTS):
        best = tagged if slot == 1 else 0
        if not best:
            salience[0] = 0
            for index in range(start, stop):
                row = mentions[index].person
                best = row if salience[row] > salience[best] else best
        if leader and (not best or slot == SLOTS - 1):
            best = leader
        leader = 0 if best == leader else leader
        if not best:
            break
        chosen[slot], rows[slot, SALIENCE] = best, _level(8.0 * salience[best])
        salience[best] = 0
    for index in range(start, stop):
        salience[mentions[index].person] = 0


@subroutine
def _is_vague(mention: Mention, people: Array[Person], nouns_are_vague: bool) -> bool:
    person = people[mention.person]
    is_noun = mention.flags & VAGUE and person.flags & PERSON and not person.member
    return bool(nouns_are_vague and is_noun)


@hot_subroutine
def _relation(mention: Mention, people: Array[Person], row: int, nouns_are_vague: bool) -> int:
    if mention.first == 0:
        return ABSENT
    flags, is_noun = people[row].flags, _is_vague(mention, people, nouns_are_vague)
    if mention.person and mention.person == row:
        return NOUN_IS if is_noun else IS
    if mention.person and not is_noun:
        return IS_OTHER
    if mention.flags & CROWD or not mention.flags & (PRONOUN | OBLIQUE | VAGUE):
        return IS if row == 0 else IS_OTHER
    if (flags | mention.flags) & GENDER == GENDER or (flags & SELF and not mention.flags & SPOKEN):
        return DISAGREES
    if flags & mention.flags & GENDER:
        return NOUN_AGREES if is_noun else AGREES
    return NOUN_MAY_AGREE if is_noun else MAY_AGREE


@subroutine
def _relate(
    mentions: Array[Mention],
    people: Array[Person],
    turn: Turn,
    chosen: Array[int],
    nouns_are_vague: bool,
    tags: int,
    rows: Array[Array[int]],
) -> None:
    cues = (turn.tag, turn.hearer, turn.called, turn.before, turn.after, turn.above, turn.below)
    for slot in range(SLOTS):
        row = chosen[slot]
        if slot and not row:
            break
        for feature in range(len(cues)):
            rows[slot, feature] = _relation(mentions[cues[feature]], people, row, nouns_are_vague)
        if turn.is_stranger and not turn.tag:
            rows[slot, TAG] = IS_OTHER if row else IS
        if row:
            flags = people[row].flags
            sort = 4 if flags & SELF else 1 if not flags & PERSON or people[row].member else 2
            rows[slot, SORT] = 3 if sort == 2 and flags & VAGUE else sort
            if people[row].tags:
                rows[slot, SHARE] = _level(64.0 * people[row].tags / (tags + 4))


@subroutine
def _look_around(
    mentions: Array[Mention],
    start: int,
    stop: int,
    people: Array[Person],
    turn: Turn,
    number: int,
    turn_of: Array[int],
    chosen: Array[int],
    rows: Array[Array[int]],
) -> None:
    """Note how lately, and how soon, each candidate is mentioned, speaks and is called."""
    pronoun = mentions[turn.tag or turn.before or turn.after]
    gender = pronoun.flags & GENDER if pronoun.flags & (PRONOUN | VAGUE) else 0
    subject_rank = mention_rank = 0
    for step in (-1, 1):
        ahead = step > 0  # each "until" feature follows its "since" feature
        origin = turn.mention if ahead else turn.mention - 1
        for index in range(origin, stop if ahead else start - 1, step):
            mention, slot = mentions[index], 1
            while slot < SLOTS and chosen[slot] != mention.person:
                slot += 1
            if slot == SLOTS or not mention.person or index == turn.tag:
                continue
            row, distance = rows[slot], abs(turn_of[index] - number)
            turns_away = min(distance, 4 + _level(distance / 4.0))
            if mention.role == TALKED_OF:
                if distance <= 2:
                    row[DISCUSSED] = max(row[DISCUSSED], 3 - distance)
            elif mention.role == CALLED:
                row[SINCE_CALL + ahead] = row[SINCE_CALL + ahead] or turns_away
            else:
                if mention.speaks:
                    row[SINCE_TAG + ahead] = row[SINCE_TAG + ahead] or turns_away
                flags = people[mention.person].flags
                fits = not ahead and not (
                    gender and ((flags | gender) & GENDER == GENDER or flags & SELF)
                )
                if not row[SINCE_MENTION + ahead]:
                    words_away = mention.first - turn.last if ahead else turn.first - mention.last
                    row[SINCE_MENTION + ahead] = _level(words_away / 6.0)
                    if not ahead:
                        row[LAST_ROLE] = 1 if mention.speaks else 2 + mention.role
                    if fits:
                        row[MENTION_RANK] = mention_rank = mention_rank + 1
                if fits and mention.role <= MINOR_SUBJECT and not row[SUBJECT_RANK]:
                    row[SUBJECT_RANK] = subject_rank = subject_rank + 1


@subroutine
def _describe_turn(
    mentions: Array[Mention],
    turns: Array[Turn],
    number: int,
    stop: int,
    nouns_are_vague: bool,
    row: Array[int],
) -> None:
    turn = turns[number]
    tag = mentions[turn.tag]
    if not turn.tag:
        row[TAG_SORT] = BY_CROWD if turn.is_stranger else VERB_ALONE if turn.verb else NO_TAG
    elif tag.flags & VAGUE and (nouns_are_vague or not tag.person):
        row[TAG_SORT] = BY_NOUN
    elif tag.person:
        row[TAG_SORT] = NAMED if turn.is_close else LOOSELY_NAMED
    else:
        row[TAG_SORT] = BY_PRONOUN if tag.flags & PRONOUN and not tag.flags & CROWD else BY_CROWD
    row[GAP], row[ASKS], row[HIDDEN] = turn.gap, turn.asks, turn.is_hidden
    if number + 1 < stop:
        row[NEXT_GAP] = turns[number + 1].gap + 1
    row[WAS_ASKED] = turn.gap < NEW_SCENE and turns[number - 1].asks
    row[VERB_SORT] = 1 if turn.verb & REPLY else 2 if turn.verb & RESUME else 0
    row[LENGTH] = _level((turn.last - turn.first) / 6.0)
    row[LAYOUT] = turn.has_short_lines
    row[SAYS_YOU] = turn.says_you
    row[ACTION] = (turn.before != 0) + 2 * (turn.above != 0)
