"""The stories of one shard, or of a few in a row, as the planner reads them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from storytok.loading.corpus import Corpus
from storytok.loading.plan import Numbers

_SCAN_TOKENS = 2**18


class Stretch:
    """Stories and tokens are counted from its start. Tokens are read only if they are needed."""

    def __init__(self, corpus: Corpus, shards: Sequence[int]) -> None:
        self.corpus, self.shards = corpus, shards
        self.first_token = int(corpus.first_token[shards[0]])
        self.first_story = int(corpus.first_story[shards[0]])
        lengths, languages, datasets = [], [], []
        for shard in shards:
            index, position = corpus.index(shard), corpus.shards[shard][0]
            numbers = list(map(corpus.languages.index, corpus.datasets[position].languages))
            lengths.append(index["length"].copy())
            languages.append(np.array(numbers)[index["lang"]])
            datasets.append(np.full(len(index), position))
        self.ends: Numbers = np.concatenate(lengths).cumsum()
        self.starts: Numbers = np.append(0, self.ends[:-1])
        self.languages: Numbers = np.concatenate(languages)  # positions in `corpus.languages`
        self.datasets: Numbers = np.concatenate(datasets)

    @cached_property
    def tokens(self) -> NDArray[Any]:
        return self.corpus.tokens(self.shards)

    @cached_property
    def texts(self) -> Numbers:
        """Where each story's brief ends: just after BOS, if it has none."""
        if self.corpus.brief_ids is None:
            return self.starts + 1
        return self.corpus.brief_ids.text_starts(self.tokens, self.starts)

    def find(self, wanted: NDArray[np.bool_]) -> Numbers:
        """Return the positions of the ids that are `wanted`."""
        found = [
            first + np.flatnonzero(wanted.take(self.tokens[first : first + _SCAN_TOKENS]))
            for first in range(0, len(self.tokens), _SCAN_TOKENS)
        ]
        return np.concatenate(found)

    def stories_at(self, positions: Numbers) -> Numbers:
        return self.ends.searchsorted(positions, side="right")
