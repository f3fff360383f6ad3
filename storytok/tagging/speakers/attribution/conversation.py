"""The model of a conversation: a chain whose state at each turn is (speaker, hearer).

A small network scores each candidate as the turn's speaker and as its hearer. The turn's own
features weigh the ways in which a state can follow from the one before: the two swap, the same one
goes on, a third joins in. Summing over all paths lets one name settle a long exchange in both
directions, and gives each speaker a probability. A turn costs SLOTS squared steps.
"""

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from storytok.jit import helper, hot_helper, in_place_kernel
from storytok.tagging.speakers.arrays import Array, empty, grid, ints
from storytok.tagging.speakers.attribution.features import (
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
    Descriptions,
)

WEIGHTS_FILE = Path(__file__).parent / "weights.npz"
NETWORKS = 3  # fitted apart and averaged, since one alone answers much by chance
UNITS = NETWORKS * 32
# The network runs in whole numbers, which the processor can add many at a time in any order.
_SCALE = 256
# Moves from one state to the next. A step's weight is the sum of the moves that fit it.
ANY, SWAP, STAY, SPEAKER_STAYS, HEARER_STAYS, HEARER_SPEAKS, SPEAKER_HEARS = range(7)
MOVES = 7
# By a speech tag's sort, the score of its subject, which then stands in for the network's.
TAG_SCORES = np.zeros(LEVELS)
TAG_SCORES[[NAMED, LOOSELY_NAMED, BY_CROWD]] = 12, 6, 8


Floats = Array[float]
State = Array[Floats]  # [speaker, hearer]


class Weights(NamedTuple):
    candidate: Array[Array[Floats]]  # [feature, level, unit]
    turn: Array[Array[Floats]]  # [feature, level, unit]
    output: Array[Floats]  # [speaker or hearer, unit]
    moves: Array[Array[Floats]]  # [feature, level, move]


class Network(NamedTuple):
    """The same weights, flat and times _SCALE."""

    candidate: Array[int]
    turn: Array[int]
    output: Array[int]
    moves: Array[int]


class Chain(NamedTuple):
    scores: Array[Array[Floats]]  # [turn, speaker or hearer, slot], exponentiated
    moves: Array[Floats]  # [turn, move], exponentiated
    forward: Array[State]  # by turn: the weight of the paths up to and with it
    backward: Array[State]  # and of those after it


@cache
def load_network(weight: float = 1.0) -> Network:
    """`weight` scales the scores of speakers and hearers."""
    with np.load(WEIGHTS_FILE) as stored:
        weights = Weights(*(stored[name] for name in Weights._fields))
    # Kernels check no bounds.
    if (len(weights.candidate), len(weights.turn)) != (CANDIDATE_FEATURES, TURN_FEATURES):
        raise RuntimeError("The features have changed: run scripts/fit_speakers.py again.")
    network = as_network(weights)
    return network._replace(output=ints(np.rint(weight * network.output), np.int16))


def as_network(weights: Weights) -> Network:
    scaled = (np.rint(_SCALE * np.asarray(table, np.float32)) for table in weights)
    return Network(*(ints(table.ravel(), np.int16) for table in scaled))


def score_turns(described: Descriptions, network: Network) -> Chain:
    count = len(described.candidates)
    chain = Chain(
        grid(float, count, 2, SLOTS, dtype=np.float32),
        grid(float, count, MOVES, dtype=np.float32),
        grid(float, count, SLOTS, SLOTS, dtype=np.float32),
        grid(float, count, SLOTS, SLOTS, dtype=np.float32),
    )
    shared = empty(int, UNITS, np.int16)
    candidates, features, context, odds, _ = described
    _score(candidates, features, context, odds, *network, shared, chain.scores, chain.moves)
    return chain


def speaker_probabilities(
    chain: Chain, candidates: Array[Array[int]], starts: Array[int], stops: Array[int]
) -> Array[Floats]:
    """Return the probability of each candidate, for the turns of these chapters."""
    probabilities = grid(float, len(candidates), SLOTS, dtype=np.float32)
    state, sums = (grid(float, rows, SLOTS, dtype=np.float32) for rows in (SLOTS, 3))
    _sum_paths(candidates, starts, stops, *chain, state, sums, probabilities)
    return probabilities


@in_place_kernel
def _score(
    candidates: Array[Array[int]],
    features: Array[Array[Array[int]]],
    context: Array[Array[int]],
    odds: Array[Floats],
    candidate_weights: Array[int],
    turn_weights: Array[int],
    output: Array[int],
    move_weights: Array[int],
    shared: Array[int],
    scores: Array[Array[Floats]],
    moves: Array[Floats],
) -> None:
    for turn in range(len(candidates)):
        levels = context[turn]
        for unit in range(UNITS):
            shared[unit] = _sum_rows(turn_weights, UNITS, levels, TURN_FEATURES, unit)
        for move in range(MOVES):
            moves[turn, move] = math.exp(
                _sum_rows(move_weights, MOVES, levels, TURN_FEATURES, move) / _SCALE
            )
        tag_score = TAG_SCORES[context[turn, TAG_SORT]]
        for slot in range(SLOTS):
            if slot and not candidates[turn, slot]:
                break
            speaker, hearer = _network(features[turn, slot], candidate_weights, shared, output)
            if tag_score:
                is_tagged = features[turn, slot, TAG] == IS
                speaker = tag_score * is_tagged
                hearer = -tag_score if is_tagged and slot else hearer
            scores[turn, 0, slot] = math.exp(speaker) * odds[turn, slot]
            scores[turn, 1, slot] = math.exp(hearer)


@hot_helper
def _sum_rows(
    weights: Array[int], width: int, levels: Array[int], features: int, column: int
) -> int:
    total = 0
    for feature in range(features):
        total += weights[(feature * LEVELS + levels[feature]) * width + column]
    return total


@hot_helper
def _network(
    levels: Array[int], weights: Array[int], shared: Array[int], output: Array[int]
) -> tuple[float, float]:
    """Return a candidate's score as the speaker and as the hearer."""
    speaker = hearer = np.int32(0)
    for unit in range(UNITS):
        total = np.int16(shared[unit] + _sum_rows(weights, UNITS, levels, CANDIDATE_FEATURES, unit))
        active = total if total > 0 else np.int16(0)
        speaker = np.int32(speaker + active * output[unit])
        hearer = np.int32(hearer + active * output[UNITS + unit])
    return speaker / (_SCALE * _SCALE), hearer / (_SCALE * _SCALE)


@in_place_kernel
def _sum_paths(
    candidates: Array[Array[int]],
    starts: Array[int],
    stops: Array[int],
    scores: Array[Array[Floats]],
    moves: Array[Floats],
    forward: Array[State],
    backward: Array[State],
    state: State,
    sums: Array[Floats],
    probabilities: Array[Floats],
) -> None:
    for chapter in range(len(starts)):
        first, last = starts[chapter], stops[chapter] - 1
        _fill(state, 1.0)
        for turn in range(first, last + 1):
            if turn > first:
                before, now = candidates[turn - 1], candidates[turn]
                step(forward[turn - 1], before, now, moves[turn], False, sums, state)
            weigh(state, scores[turn], forward[turn])
        for turn in range(last, first - 1, -1):
            if turn == last:
                _fill(backward[turn], 1.0)
            else:
                weigh(backward[turn + 1], scores[turn + 1], state)
                after, now = candidates[turn + 1], candidates[turn]
                step(state, after, now, moves[turn + 1], True, sums, backward[turn])
            total = 0.0
            for speaker in range(SLOTS):
                paths = 0.0
                for hearer in range(SLOTS):
                    paths += forward[turn, speaker, hearer] * backward[turn, speaker, hearer]
                probabilities[turn, speaker], total = paths, total + paths
            for speaker in range(SLOTS):
                probabilities[turn, speaker] /= total


@helper
def _fill(state: State, value: float) -> None:
    for speaker in range(SLOTS):
        for hearer in range(SLOTS):
            state[speaker, hearer] = value


@helper
def weigh(state: State, scores: Array[Floats], out: State) -> None:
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


@helper
def step(
    state: State,
    source: Array[int],
    target: Array[int],
    moves: Floats,
    is_backward: bool,
    sums: Array[Floats],
    out: State,
) -> None:
    """Carry a state that sums to 1 from one turn's candidates to its neighbour's."""
    slots, spoke, heard = sums[0], sums[1], sums[2]  # by the target's slots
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
