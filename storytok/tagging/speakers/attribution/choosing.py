"""Decides who speaks each turn of a analysis, and with which control."""

from dataclasses import dataclass

import numpy as np

from storytok.story import control_name
from storytok.tagging.speakers.analysis import Analysis
from storytok.tagging.speakers.arrays import Array
from storytok.tagging.speakers.attribution.candidates import (
    AFTER,
    AGREES,
    IS,
    LEVELS,
    MAY_AGREE,
    NOUN_AGREES,
    NOUN_IS,
    describe_turns,
)
from storytok.tagging.speakers.attribution.conversation import (
    load_weights,
    score_turns,
    speaker_probabilities,
)
from storytok.tagging.speakers.characters.people import find_people
from storytok.tagging.speakers.characters.roles import CONTROLS, GIVEN, give_roles
from storytok.tagging.speakers.records import Mention, Person, Role
from storytok.tagging.speakers.words.flags import SELF

SURE_ENOUGH = 0.5  # a less likely speaker stays unnamed
_OUTSIDER_ODDS = 0.25  # of someone who is not in a given cast
_ACTOR_ODDS = np.ones(LEVELS)  # by a candidate's relation to the action after Chinese speech
_ACTOR_ODDS[[IS, AGREES, NOUN_IS, NOUN_AGREES, MAY_AGREE]] = 5, 5, 3, 3, 2


@dataclass(frozen=True)
class Attribution:
    analysis: Analysis
    people: Array[Person]
    story_of: Array[int]  # by person
    roles: Array[Role]  # by person
    speakers: Array[int]  # by turn: a person, or 0
    probabilities: Array[float]  # by turn

    def wordings(self, mentions: Array[Mention]) -> list[str]:
        """Return the text of these mentions."""
        words, chosen = self.analysis.words, self.analysis.mentions[mentions]
        spans = zip(
            words["start"][chosen["shown"]].tolist(),
            words["end"][chosen["last"]].tolist(),
            strict=True,
        )
        text = self.analysis.text
        wordings = [" ".join(text[start:end].split()) for start, end in spans]
        for index in np.flatnonzero(chosen["flags"] & SELF).tolist():
            wordings[index] = self.analysis.language.self_name
        return wordings

    def names_and_controls(self, rows: Array[Array[int]]) -> tuple[list[str], list[str]]:
        names = self.wordings(self.people["mention"][self.people["name"][rows]])
        codes = self.roles["control"][rows].tolist()
        controls = [CONTROLS[code] for code in codes]
        for index in np.flatnonzero(self.people["member"][rows]).tolist():
            cast = self.analysis.casts[self.analysis.cast_numbers[self.story_of[rows[index]]]]
            member = cast[self.people["member"][rows[index]] - 1]
            names[index] = member["name"]
            if codes[index] == GIVEN:
                controls[index] = control_name(member["control"])
        return names, controls


def attribute(analysis: Analysis) -> Attribution:
    words, mentions, turns = analysis.words, analysis.mentions, analysis.turns
    starts, bounds = analysis.mention_starts, analysis.turn_starts
    traits = analysis.language.traits
    people, firsts = find_people(words, mentions, starts, analysis.narrators, traits)
    candidates, features, context = describe_turns(mentions, starts, people, firsts, turns, bounds)
    chain = score_turns(candidates, features, context, load_weights())
    chain.scores[:, 0] *= _prior_odds(analysis, people["member"][candidates], features)
    by_slot = speaker_probabilities(chain, candidates, bounds)

    likeliest = (np.arange(len(turns)), by_slot.argmax(axis=1))
    probabilities = by_slot[likeliest]
    speakers = np.where(probabilities >= SURE_ENOUGH, candidates[likeliest], 0)
    story_of = np.searchsorted(firsts, np.arange(len(people)), side="right") - 1
    given = _given_controls(analysis, people, story_of)
    roles = give_roles(words, mentions, starts, people, firsts, turns, bounds, speakers, *given)
    return Attribution(analysis, people, story_of, roles, speakers, probabilities)


def _prior_odds(
    analysis: Analysis, members: Array[int], features: Array[Array[Array[int]]]
) -> Array:
    """Weigh each candidate by what the model's training data cannot teach."""
    has_cast = np.repeat(analysis.cast_numbers > 0, np.diff(analysis.turn_starts))
    odds = np.where(has_cast[:, None] & (members == 0), _OUTSIDER_ODDS, 1.0)
    acts = analysis.turns["acts_after"] > 0
    odds[acts] *= _ACTOR_ODDS[features[acts, :, AFTER]]
    return odds


def _given_controls(
    analysis: Analysis, people: Array[Person], story_of: Array[int]
) -> tuple[Array, Array]:
    """Return whether each person has a control from a cast, and each story's taken CONTROLS."""
    controls = [[control_name(m.get("control") or "") for m in cast] for cast in analysis.casts]
    taken = [
        sum(1 << code for code, control in enumerate(CONTROLS) if control in given)
        for given in controls
    ]
    has_control = np.array([False, *(bool(control) for given in controls for control in given)])
    offsets = np.cumsum([0, *map(len, controls)])[analysis.cast_numbers[story_of]]
    members = people["member"]
    return (members > 0) & has_control[offsets + members], np.array(taken)[analysis.cast_numbers]
