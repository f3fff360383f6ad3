"""From probabilities to tags: one value for a story, or steady runs of passages."""

from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.jit import in_place_kernel
from storytok.story import Tag
from storytok.tagging.annotator import by_story
from storytok.tagging.model import Floats, Scope
from storytok.tagging.passages import Passages
from storytok.text.sentences import Indexes

# A value of this name stands for "nothing to say". It is never a story's tag, and among passages
# it is given only to end another value.
RESTING_VALUES = ("neutral", "none")
UNSURE = -1

_NEIGHBOUR_WEIGHT = 0.12  # how much of a passage's evidence comes from each side
_SWITCH_COST = 0.1  # in log odds
_BRIDGE = 1.5  # what a value gains in a passage between two that have it
_LINE_BRIDGE = 4.0  # the same for a passage of no length that was judged in context
_FULL_SIZE = 20  # a passage with fewer features has less say, and so goes along with its neighbours
_CERTAINTY = 0.999


class Found(NamedTuple):
    """Tags of one kind for a batch, in order. `owners` numbers the text of each."""

    owners: list[int]
    tags: list[Tag]


class Choice(NamedTuple):
    """What a classifier chooses among, and the name that its tags carry as their source."""

    kind: str
    values: Sequence[str]
    thresholds: Sequence[float]
    source: str
    in_context: bool = False  # whether a passage's probabilities take its neighbours into account

    @property
    def resting(self) -> int:
        names = [name for name in RESTING_VALUES if name in self.values]
        return self.values.index(names[0]) if names else UNSURE

    def margins(self, probabilities: Floats) -> Floats:
        """Return by how much, in log odds, each value passes its threshold."""
        clipped = probabilities.clip(1 - _CERTAINTY, _CERTAINTY)
        thresholds = np.minimum(self.thresholds, 1 - 1e-12)
        margins: Floats = np.log(clipped / (1 - clipped) * ((1 - thresholds) / thresholds))
        if self.resting != UNSURE:
            margins[:, self.resting] = -np.inf
        return margins

    def best(self, probabilities: Floats) -> Indexes:
        """Return each row's value, judged alone: the resting one, or UNSURE, if none passes."""
        margins = self.margins(probabilities)
        return np.where(margins.max(axis=1) > 0, margins.argmax(axis=1), self.resting)

    def tags(self, owners: Indexes, values: Indexes, starts: Indexes, sureness: Floats) -> Found:
        names = map(self.values.__getitem__, values.tolist())
        kinds, speakers, sources = repeat(self.kind), repeat(None), repeat(self.source)
        confidences = sureness.round(2).tolist()
        tags = map(Tag, kinds, names, starts.tolist(), speakers, sources, confidences)
        return Found(owners.tolist(), list(tags))


def given_values(values: Sequence[str], scope: Scope) -> list[str]:
    """Return those of a classifier's values that can become a tag."""
    return [value for value in values if scope == "passage" or value not in RESTING_VALUES]


def decide(
    choice: Choice, scope: Scope, passages: Passages, probabilities: Floats
) -> list[list[Tag]]:
    """Return each text's tags, from a row of probabilities for each text or each passage."""
    found = (story_tags if scope == "story" else passage_tags)(choice, passages, probabilities)
    return by_story(*found, len(passages.texts))


def story_tags(choice: Choice, passages: Passages, probabilities: Floats) -> Found:
    best = choice.best(probabilities)
    owners = np.flatnonzero((best != choice.resting) & (np.diff(passages.firsts) > 0))
    values = best[owners]
    return choice.tags(owners, values, np.zeros_like(owners), probabilities[owners, values])


def passage_tags(choice: Choice, passages: Passages, probabilities: Floats) -> Found:
    """Tag each change of value. A tag's confidence is its mean probability over its run."""
    margins = np.ascontiguousarray(choice.margins(probabilities))
    path = np.empty(len(passages), np.int64)
    steps = np.empty((len(passages), len(choice.values) + 1), np.bool_)
    say = np.minimum(passages.sizes / _FULL_SIZE, 1.0)
    # Context is then weighed already, and only a line too short to tell needs a bridge.
    bridges = _LINE_BRIDGE * (1 - say) if choice.in_context else np.full(len(say), _BRIDGE)
    share = 0.0 if choice.in_context else _NEIGHBOUR_WEIGHT
    totals = np.empty(len(choice.values) + 1)
    _smooth(margins, say, bridges, share, passages.firsts, totals, steps, path)
    path[path == len(choice.values)] = choice.resting

    kept = np.flatnonzero(path != UNSURE)  # with no resting value, the last one stays in force
    path, owners = path[kept], passages.owners[kept]
    opens_text = np.diff(owners, prepend=-1) != 0
    opens_run = opens_text | (np.diff(path, prepend=UNSURE) != 0)
    runs = np.cumsum(opens_run) - 1
    sureness = np.bincount(runs, probabilities[kept, path]) / np.bincount(runs)
    given = np.flatnonzero(opens_run & ~(opens_text & (path == choice.resting)))
    starts = passages.places[kept[given]]
    return choice.tags(owners[given], path[given], starts, sureness[runs[given]])


@in_place_kernel
def _smooth(
    margins: Floats,
    say: Floats,
    bridges: Floats,
    neighbour_weight: float,
    firsts: Indexes,
    totals: Floats,
    stayed: NDArray[np.bool_],
    path: Indexes,
) -> None:
    """Viterbi's best path through each text. The state after the last value is "unsure"."""
    unsure = margins.shape[1]
    for text in range(len(firsts) - 1):
        first, last = firsts[text], firsts[text + 1] - 1
        for state in range(unsure):
            totals[state] = -np.inf
        totals[unsure], leader = 0.0, unsure
        for passage in range(first, last + 1):
            path[passage] = leader  # where a switch into this passage comes from
            switched = totals[leader] - _SWITCH_COST
            before, after = max(passage - 1, first), min(passage + 1, last)
            for state in range(unsure, -1, -1):
                stayed[passage, state] = totals[state] >= switched
                totals[state] = max(totals[state], switched)
                if state < unsure:
                    around = margins[before, state] + margins[after, state]
                    own = margins[passage, state] * (1 - 2 * neighbour_weight)
                    if min(margins[before, state], margins[after, state]) > 0:
                        own += bridges[passage]
                    totals[state] += say[passage] * (own + neighbour_weight * around)
                if state == unsure or totals[state] > totals[leader]:
                    leader = state
        for passage in range(last, first - 1, -1):
            origin, path[passage] = path[passage], leader
            if not stayed[passage, leader]:
                leader = origin
