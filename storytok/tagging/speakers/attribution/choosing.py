"""Decides who speaks each turn."""

import numpy as np

from storytok.tagging.speakers.analysis import Analysis
from storytok.tagging.speakers.arrays import Array, ints
from storytok.tagging.speakers.attribution.candidates import describe_turns
from storytok.tagging.speakers.attribution.conversation import (
    STAY,
    SWAP,
    Chain,
    load_network,
    score_turns,
    speaker_probabilities,
)
from storytok.tagging.speakers.attribution.nouns import resolve_nouns
from storytok.tagging.speakers.records import SENTENCES_APART, SHORT_PAUSE

SURE_ENOUGH = 0.3  # a less likely speaker stays unnamed
_AFTER_QUESTION = 0.3  # of the odds that a speaker goes on, between a question and a statement


def choose_speakers(analysis: Analysis) -> tuple[Array[int], Array[float]]:
    """Return each turn's speaker, or 0, and the probability that this is right."""
    described, starts = describe_turns(analysis), analysis.turn_starts
    chain = score_turns(described, load_network(analysis.language.model_weight))
    _let_speakers_go_on(analysis, chain)
    resolve_nouns(analysis, described, chain)
    by_slot = np.asarray(
        speaker_probabilities(chain, described.candidates, starts[:-1], starts[1:])
    )
    likeliest = (np.arange(len(by_slot)), by_slot.argmax(axis=1))
    probabilities, speakers = by_slot[likeliest], np.asarray(described.candidates)[likeliest]
    return ints(np.where(probabilities >= SURE_ENOUGH, speakers, 0)), probabilities


def _let_speakers_go_on(analysis: Analysis, chain: Chain) -> None:
    """Where each sentence has its own quotation, a new line is no sign of a new speaker."""
    turns, moves = analysis.turns, np.asarray(chain.moves)
    chosen = np.flatnonzero((turns["layout"] == SENTENCES_APART) & (turns["gap"] <= SHORT_PAUSE))
    changes = np.where(turns["asks"][chosen] == turns["asks"][chosen - 1], 1, _AFTER_QUESTION)
    moves[chosen, STAY] += analysis.language.same_speaker_odds * changes * moves[chosen, SWAP]
