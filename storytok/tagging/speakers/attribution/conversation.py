"""The model of a conversation: a chain whose state at each turn is (speaker, hearer).

A small network scores each candidate as the turn's speaker and as its hearer. The turn's own
features weigh the ways in which a state can follow from the one before: the two swap, the same one
goes on, a third joins in. Summing over all paths lets one name settle a long exchange in both
directions, and gives each speaker a probability. A turn costs SLOTS squared steps.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from storytok.jit import in_place_kernel
from storytok.jit.subroutines import hot_subroutine, subroutine
from storytok.tagging.speakers.arrays import Array
from storytok.tagging.speakers.attribution.candidates import (
    BY_CROWD,
    CANDIDATE_FEATURES,
    IS,
    LEVELS,
    LOOSELY_NAMED,
    NAMED,
    SLOTS,
    TAG,
    TAG_SORT,
    TURN_FEATURES,
)
from storytok.tagging.speakers.records import Turn
from storytok.tagging.speakers.table import Table

WEIGHTS_FILE = Path(__file__).parent / "weights.npz"
UNITS = 32
# Moves from one state to the next. A step's weight is the sum of the moves that fit it.
ANY, SWAP, STAY, SPEAKER_STAYS, HEARER_STAYS, HEARER_SPEAKS, SPEAKER_HEARS = range(7)
MOVES = 7
# By a speech tag's sort, the score of its subject, which then stands in for the network's.
TAG_SCORES = np.zeros(LEVELS)
TAG_SCORES[[NAMED, LOOSELY_NAMED, BY_CROWD]] = 12, 6, 8


class Weights(NamedTuple):
    candidate: Array[int]  # [feature, level, unit]
    turn: Turn  # [feature, level, unit]
    output: Array[int]  # [speaker or hearer, unit]
    moves: Array[int]  # [feature, level, move]


class Chain(NamedTuple):
    scores: Array[int]  # [turn, speaker or hearer, slot], exponentiated
    moves: Array[int]  # [turn, move], exponentiated
    forward: Array[int]  # [turn, speaker, hearer]: the weight of the paths up to and with the turn
    backward: Array[int]  # and of those after it


@cache
def load_weights() -> Weights:
    with np.load(WEIGHTS_FILE) as stored:
        weights = Weights(*(stored[name].astype(np.float32) for name in Weights._fields))
    # Kernels check no bounds.
    if (len(weights.candidate), len(weights.turn)) != (CANDIDATE_FEATURES, TURN_FEATURES):
        raise RuntimeError("The features have changed: run scripts/fit_speakers.py again.")
    return weights


def score_turns(
    candidates: Array[Array[int]],
    features: Array[Array[Array[int]]],
    context: Array[Array[int]],
    weights: Weights,
) -> Chain:
    count = len(candidates)
    chain = Chain(
        np.zeros((count, 2, SLOTS)),
        np.empty((count, MOVES)),
        np.empty((count, SLOTS, SLOTS)),
        np.empty((count, SLOTS, SLOTS)),
    )
    units = np.empty((2, UNITS), np.float32)
    _score(candidates, features, context, *weights, units, chain.scores, chain.moves)
    return chain


def speaker_probabilities(chain: Chain, candidates: Array[Array[int]], bounds: Array[int]) -> Array:
    """Return the probability of each turn's each candidate. `bounds` parts the stories."""
    probabilities = np.zeros(candidates.shape)
    scratch = np.empty((SLOTS + 3, SLOTS))
    _sum_paths(candidates, bounds, *chain, scratch, probabilities)
    return probabilities


@in_place_kernel
def _score(
    candidates: Array[Array[int]],
    features: Array[Array[Array[int]]],
    context: Array[Array[int]],
    candidate_weights: Array[int],
    turn_weights: Array[int],
    output: Array[int],
    move_weights: Array[int],
    units: Array[int],
    scores: Array[int],
    moves: Array[int],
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
        for slot in range(SLOTS):
            if slot and not candidates[turn, slot]:
                break
            for unit in range(UNITS):
                own[unit] = shared[unit]
            _add_rows(own, candidate_weights, features[turn, slot])
            speaker = hearer = np.float32(0)
            for unit in range(UNITS):
                active = max(own[unit], np.float32(0))
                speaker += active * output[0, unit]
                hearer += active * output[1, unit]
            score = float(speaker)
            if TAG_SCORES[context[turn, TAG_SORT]]:
                score = TAG_SCORES[context[turn, TAG_SORT]] * (features[turn, slot, TAG] == IS)
            scores[turn, 0, slot], scores[turn, 1, slot] = np.exp(score), np.exp(hearer)


@hot_subroutine
def _add_rows(units: Array[int], weights: Array[int], levels: Array[int]) -> None:
    for feature in range(len(levels)):
        row = weights[feature, levels[feature]]
        for unit in range(len(units)):
            units[unit] += row[unit]


@in_place_kernel
def _sum_paths(
    candidates: Array[Array[int]],
    bounds: Array[int],
    scores: Array[int],
    moves: Array[int],
    forward: Array[int],
    backward: Array[int],
    scratch: Table,
    probabilities: Array[float],
) -> None:
    state = scratch[3:]
    for story in range(len(bounds) - 1):
        first, last = bounds[story], bounds[story + 1] - 1
        for turn in range(first, last + 1):
            if turn == first:
                _fill(state, 1.0)
            else:
                before, now = candidates[turn - 1], candidates[turn]
                step(forward[turn - 1], before, now, moves[turn], False, scratch, state)
            weigh(state, scores[turn], forward[turn])
        for turn in range(last, first - 1, -1):
            if turn == last:
                _fill(backward[turn], 1.0)
            else:
                weigh(backward[turn + 1], scores[turn + 1], state)
                after, now = candidates[turn + 1], candidates[turn]
                step(state, after, now, moves[turn + 1], True, scratch, backward[turn])
            total = 0.0
            for speaker in range(SLOTS):
                for hearer in range(SLOTS):
                    paths = forward[turn, speaker, hearer] * backward[turn, speaker, hearer]
                    probabilities[turn, speaker] += paths
                    total += paths
            for speaker in range(SLOTS):
                probabilities[turn, speaker] /= total


@subroutine
def _fill(state: Array[int], value: float) -> None:
    for speaker in range(SLOTS):
        for hearer in range(SLOTS):
            state[speaker, hearer] = value


@subroutine
def weigh(state: Array[int], scores: Array[int], out: Array[int]) -> None:
    """Multiply a state's weights by the turn's scores, and scale them to sum to 1."""
    total = 0.0
    for speaker in range(SLOTS):
        for hearer in range(SLOTS):
            weight = state[speaker, hearer] * scores[0, speaker] * scores[1, hearer]
            out[speaker, hearer] = 0.0 if speaker and speaker == hearer else weight
            total += out[speaker, hearer]
    scale = 1.0 / total
    for speaker in range(SLOTS):
        for hearer in range(SLOTS):
            out[speaker, hearer] *= scale


@subroutine
def step(
    state: Array[int],
    source: Array[int],
    target: Array[int],
    moves: Array[int],
    is_backward: bool,
    scratch: Table,
    out: Array[int],
) -> None:
    """Carry a state that sums to 1 from one turn's candidates to its neighbour's."""
    slots, spoke, heard = scratch[0], scratch[1], scratch[2]  # by the target's slots
    for slot in range(SLOTS):
        slots[slot], spoke[slot], heard[slot] = -1, 0, 0
        for old in range(SLOTS):
            if source[old] == target[slot]:
                slots[slot] = old
                for other in range(SLOTS):
                    spoke[slot] += state[old, other]
                    heard[slot] += state[other, old]
                break
    hearer_speaks = moves[SPEAKER_HEARS if is_backward else HEARER_SPEAKS]
    speaker_hears = moves[HEARER_SPEAKS if is_backward else SPEAKER_HEARS]
    for speaker in range(SLOTS):
        base = moves[ANY] + moves[SPEAKER_STAYS] * spoke[speaker] + hearer_speaks * heard[speaker]
        for hearer in range(SLOTS):
            weight = base + moves[HEARER_STAYS] * heard[hearer] + speaker_hears * spoke[hearer]
            one, other = int(slots[speaker]), int(slots[hearer])
            if one >= 0 and other >= 0:
                weight += moves[STAY] * state[one, other] + moves[SWAP] * state[other, one]
            out[speaker, hearer] = weight
