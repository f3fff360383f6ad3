"""The model of a conversation: a chain whose state at each turn is (speaker, hearer).

A small network scores each candidate as the turn's speaker and as its hearer. The turn's own
features weigh the ways in which a state can follow from the one before: the two swap, the same one
goes on, a third joins in. Summing over all paths lets one name settle a long exchange in both
directions, and gives each speaker a probability. A turn costs PLACES squared steps.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from storytok.jit import helper, hot_helper, in_place_kernel
from storytok.tagging.speakers.candidates import (
    BY_CROWD,
    CANDIDATE_FEATURES,
    IS,
    LEVELS,
    LOOSELY_NAMED,
    NAMED,
    PLACES,
    TAG,
    TAG_SORT,
    TURN_FEATURES,
)
from storytok.tagging.speakers.table import Array

WEIGHTS_FILE = Path(__file__).parent / "weights.npz"
UNITS = 32
# Moves from one state to the next. A step's weight is the sum of the moves that fit it.
ANY, SWAP, STAY, SPEAKER_STAYS, HEARER_STAYS, HEARER_SPEAKS, SPEAKER_HEARS = range(7)
MOVES = 7
# By a speech tag's sort, the score of its subject, which then stands in for the network's.
TAG_SCORES = np.zeros(LEVELS)
TAG_SCORES[[NAMED, LOOSELY_NAMED, BY_CROWD]] = 12, 6, 8


class Weights(NamedTuple):
    candidate: Array  # [feature, level, unit]
    turn: Array  # [feature, level, unit]
    output: Array  # [speaker or hearer, unit]
    moves: Array  # [feature, level, move]


class Chain(NamedTuple):
    scores: Array  # [turn, speaker or hearer, place], exponentiated
    moves: Array  # [turn, move], exponentiated
    forward: Array  # [turn, speaker, hearer]: the weight of the paths up to and with the turn
    backward: Array  # and of those after it


@cache
def load_weights() -> Weights:
    with np.load(WEIGHTS_FILE) as stored:
        weights = Weights(*(stored[name].astype(np.float32) for name in Weights._fields))
    # Kernels check no bounds.
    if (len(weights.candidate), len(weights.turn)) != (CANDIDATE_FEATURES, TURN_FEATURES):
        raise RuntimeError("The features have changed: run scripts/fit_speakers.py again.")
    return weights


def score_turns(candidates: Array, features: Array, context: Array, weights: Weights) -> Chain:
    count = len(candidates)
    chain = Chain(
        np.zeros((count, 2, PLACES)),
        np.empty((count, MOVES)),
        np.empty((count, PLACES, PLACES)),
        np.empty((count, PLACES, PLACES)),
    )
    units = np.empty((2, UNITS), np.float32)
    _score(candidates, features, context, *weights, units, chain.scores, chain.moves)
    return chain


def speaker_probabilities(chain: Chain, candidates: Array, bounds: Array) -> Array:
    """Return the probability of each turn's each candidate. `bounds` parts the stories."""
    probabilities = np.zeros(candidates.shape)
    scratch = np.empty((PLACES + 3, PLACES))
    _sum_paths(candidates, bounds, *chain, scratch, probabilities)
    return probabilities


@in_place_kernel
def _score(
    candidates: Array,
    features: Array,
    context: Array,
    candidate_weights: Array,
    turn_weights: Array,
    output: Array,
    move_weights: Array,
    units: Array,
    scores: Array,
    moves: Array,
) -> None:
    shared, own = units[0], units[1]
    for turn in range(len(candidates)):
        for unit in range(UNITS):
            shared[unit] = 0
        _add_rows(shared, turn_weights, context[turn])
        for move in range(MOVES):
            total = 0.0
            for feature in range(context.shape[1]):
                total += move_weights[feature, context[turn, feature], move]
            moves[turn, move] = np.exp(total)
        for place in range(PLACES):
            if place and not candidates[turn, place]:
                break
            for unit in range(UNITS):
                own[unit] = shared[unit]
            _add_rows(own, candidate_weights, features[turn, place])
            speaker = hearer = np.float32(0)
            for unit in range(UNITS):
                active = max(own[unit], np.float32(0))
                speaker += active * output[0, unit]
                hearer += active * output[1, unit]
            score = float(speaker)
            if TAG_SCORES[context[turn, TAG_SORT]]:
                score = TAG_SCORES[context[turn, TAG_SORT]] * (features[turn, place, TAG] == IS)
            scores[turn, 0, place], scores[turn, 1, place] = np.exp(score), np.exp(hearer)


@hot_helper
def _add_rows(units: Array, weights: Array, levels: Array) -> None:
    for feature in range(len(levels)):
        row = weights[feature, levels[feature]]
        for unit in range(len(units)):
            units[unit] += row[unit]


@in_place_kernel
def _sum_paths(
    candidates: Array,
    bounds: Array,
    scores: Array,
    moves: Array,
    forward: Array,
    backward: Array,
    scratch: Array,
    probabilities: Array,
) -> None:
    state = scratch[3:]
    for story in range(len(bounds) - 1):
        first, last = bounds[story], bounds[story + 1] - 1
        for turn in range(first, last + 1):
            if turn == first:
                _fill(state, 1.0)
            else:
                before, now = candidates[turn - 1], candidates[turn]
                step(forward[turn - 1], before, now, moves[turn], turn < 0, scratch, state)
            weigh(state, scores[turn], forward[turn])
        for turn in range(last, first - 1, -1):
            if turn == last:
                _fill(backward[turn], 1.0)
            else:
                weigh(backward[turn + 1], scores[turn + 1], state)
                after, now = candidates[turn + 1], candidates[turn]
                step(state, after, now, moves[turn + 1], turn >= 0, scratch, backward[turn])
            total = 0.0
            for speaker in range(PLACES):
                for hearer in range(PLACES):
                    paths = forward[turn, speaker, hearer] * backward[turn, speaker, hearer]
                    probabilities[turn, speaker] += paths
                    total += paths
            for speaker in range(PLACES):
                probabilities[turn, speaker] /= total


@helper
def _fill(state: Array, value: float) -> None:
    for speaker in range(PLACES):
        for hearer in range(PLACES):
            state[speaker, hearer] = value


@helper
def weigh(state: Array, scores: Array, out: Array) -> None:
    """Multiply a state's weights by the turn's scores, and scale them to sum to 1."""
    total = 0.0
    for speaker in range(PLACES):
        for hearer in range(PLACES):
            weight = state[speaker, hearer] * scores[0, speaker] * scores[1, hearer]
            out[speaker, hearer] = 0.0 if speaker and speaker == hearer else weight
            total += out[speaker, hearer]
    scale = 1.0 / total
    for speaker in range(PLACES):
        for hearer in range(PLACES):
            out[speaker, hearer] *= scale


@helper
def step(
    state: Array,
    source: Array,
    target: Array,
    moves: Array,
    is_backward: bool,
    scratch: Array,
    out: Array,
) -> None:
    """Carry a state that sums to 1 from one turn's candidates to its neighbour's."""
    places, spoke, heard = scratch[0], scratch[1], scratch[2]  # by the target's places
    for place in range(PLACES):
        places[place], spoke[place], heard[place] = -1, 0, 0
        for old in range(PLACES):
            if source[old] == target[place]:
                places[place] = old
                for other in range(PLACES):
                    spoke[place] += state[old, other]
                    heard[place] += state[other, old]
                break
    hearer_speaks = moves[SPEAKER_HEARS if is_backward else HEARER_SPEAKS]
    speaker_hears = moves[HEARER_SPEAKS if is_backward else SPEAKER_HEARS]
    for speaker in range(PLACES):
        base = moves[ANY] + moves[SPEAKER_STAYS] * spoke[speaker] + hearer_speaks * heard[speaker]
        for hearer in range(PLACES):
            weight = base + moves[HEARER_STAYS] * heard[hearer] + speaker_hears * spoke[hearer]
            one, other = int(places[speaker]), int(places[hearer])
            if one >= 0 and other >= 0:
                weight += moves[STAY] * state[one, other] + moves[SWAP] * state[other, one]
            out[speaker, hearer] = weight
