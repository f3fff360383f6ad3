"""Decides who speaks each turn of a reading, and with which control."""

from dataclasses import dataclass

import numpy as np

from storytok.story import control_name
from storytok.tagging.speakers.candidates import (
    AFTER,
    AGREES,
    IS,
    LEVELS,
    MAY_AGREE,
    NOUN_AGREES,
    NOUN_IS,
    describe_turns,
)
from storytok.tagging.speakers.conversation import load_weights, score_turns, speaker_probabilities
from storytok.tagging.speakers.kinds import SELF
from storytok.tagging.speakers.people import find_people
from storytok.tagging.speakers.reading import Reading
from storytok.tagging.speakers.roles import CONTROLS, GIVEN, give_roles
from storytok.tagging.speakers.table import Array

SURE_ENOUGH = 0.5  # a less likely speaker stays unnamed
_OUTSIDER_ODDS = 0.25  # of someone who is not in a given cast
_ACTOR_ODDS = np.ones(LEVELS)  # by a candidate's relation to the action after Chinese speech
_ACTOR_ODDS[[IS, AGREES, NOUN_IS, NOUN_AGREES, MAY_AGREE]] = 5, 5, 3, 3, 2


@dataclass(frozen=True)
class Attribution:
    reading: Reading
    people: Array
    story_of: Array  # by person
    roles: Array  # by person
    speakers: Array  # by turn: a person, or 0
    probabilities: Array  # by turn

    def wordings(self, mentions: Array) -> list[str]:
        """Return the text of these mentions."""
        words, chosen = self.reading.words, self.reading.mentions[mentions]
        spans = zip(
            words["start"][chosen["shown"]].tolist(),
            words["end"][chosen["last"]].tolist(),
            strict=True,
        )
        text = self.reading.text
        wordings = [" ".join(text[start:end].split()) for start, end in spans]
        for index in np.flatnonzero(chosen["kind"] & SELF).tolist():
            wordings[index] = self.reading.language.self_name
        return wordings

    def names_and_controls(self, rows: Array) -> tuple[list[str], list[str]]:
        names = self.wordings(self.people["mention"][self.people["name"][rows]])
        codes = self.roles["control"][rows].tolist()
        controls = [CONTROLS[code] for code in codes]
        for index in np.flatnonzero(self.people["member"][rows]).tolist():
            cast = self.reading.casts[self.reading.cast_numbers[self.story_of[rows[index]]]]
            member = cast[self.people["member"][rows[index]] - 1]
            names[index] = member["name"]
            if codes[index] == GIVEN:
                controls[index] = control_name(member["control"])
        return names, controls


def attribute(reading: Reading) -> Attribution:
    words, mentions, turns = reading.words, reading.mentions, reading.turns
    starts, bounds = reading.mention_starts, reading.turn_starts
    habits = reading.language.habits
    people, firsts = find_people(words, mentions, starts, reading.narrators, habits)
    candidates, features, context = describe_turns(mentions, starts, people, firsts, turns, bounds)
    chain = score_turns(candidates, features, context, load_weights())
    chain.scores[:, 0] *= _prior_odds(reading, people["member"][candidates], features)
    by_place = speaker_probabilities(chain, candidates, bounds)

    likeliest = (np.arange(len(turns)), by_place.argmax(axis=1))
    probabilities = by_place[likeliest]
    speakers = np.where(probabilities >= SURE_ENOUGH, candidates[likeliest], 0)
    story_of = np.searchsorted(firsts, np.arange(len(people)), side="right") - 1
    given = _given_controls(reading, people, story_of)
    roles = give_roles(words, mentions, starts, people, firsts, turns, bounds, speakers, *given)
    return Attribution(reading, people, story_of, roles, speakers, probabilities)


def _prior_odds(reading: Reading, members: Array, features: Array) -> Array:
    """Weigh each candidate by what the model's training data cannot teach."""
    has_cast = np.repeat(reading.cast_numbers > 0, np.diff(reading.turn_starts))
    odds = np.where(has_cast[:, None] & (members == 0), _OUTSIDER_ODDS, 1.0)
    acts = reading.turns["acts_after"] > 0
    odds[acts] *= _ACTOR_ODDS[features[acts, :, AFTER]]
    return odds


def _given_controls(reading: Reading, people: Array, story_of: Array) -> tuple[Array, Array]:
    """Return whether each person has a control from a cast, and each story's taken CONTROLS."""
    controls = [[control_name(m.get("control") or "") for m in cast] for cast in reading.casts]
    taken = [
        sum(1 << code for code, control in enumerate(CONTROLS) if control in given)
        for given in controls
    ]
    has_control = np.array([False, *(bool(control) for given in controls for control in given)])
    offsets = np.cumsum([0, *map(len, controls)])[reading.cast_numbers[story_of]]
    members = people["member"]
    return (members > 0) & has_control[offsets + members], np.array(taken)[reading.cast_numbers]
