"""Which stories are wanted, and which pool of a mixture each belongs to."""

from collections.abc import Collection

import numpy as np

from storytok.errors import StorytokError
from storytok.loading.balance import Balance
from storytok.loading.corpus import Corpus
from storytok.loading.options import RowOptions, check_known
from storytok.loading.plan import Numbers
from storytok.loading.stretch import Stretch
from storytok.paths import redacted
from storytok.tokenizer.tag_table import control_id


class Selection:
    def __init__(self, corpus: Corpus, options: RowOptions) -> None:
        _check_names(corpus, options)
        self.corpus, self.options = corpus, options
        self._tags = [
            [control_id(corpus.tokenizer.controls, kind, value) for value in values]
            for kind, values in options.tags.items()
        ]
        self.balance = Balance(corpus, options.balance) if options.balance else None

    def by_pool(self, stretch: Stretch) -> dict[int, Numbers]:
        """Return the selected stories of each pool that has any."""
        pools = self._pools(stretch)
        found = np.flatnonzero(np.bincount(pools + 1)[1:]).tolist()
        return {pool: np.flatnonzero(pools == pool) for pool in found}

    def _pools(self, stretch: Stretch) -> Numbers:
        """Return each story's pool, or -1 if it is not selected."""
        corpus, options, selected = self.corpus, self.options, self._languages()
        numbers = [selected.index(lang) if lang in selected else -1 for lang in corpus.languages]
        languages: Numbers = np.array(numbers)[stretch.languages]
        if self.balance:
            pools = self.balance.story_values(stretch)
        elif options.mix:
            pools = languages if options.mix == "languages" else stretch.datasets
        else:
            pools = np.zeros_like(languages)
        pools = np.where(languages < 0, -1, pools)
        for ids in self._tags:
            if (pools >= 0).any():
                wanted = np.zeros(corpus.vocab_size, bool)
                wanted[ids] = True
                holding = np.zeros(len(pools), bool)
                holding[stretch.stories_at(stretch.find(wanted))] = True
                pools[~holding] = -1
        return pools

    def _languages(self) -> list[str]:
        return self.corpus.languages if self.options.languages is None else self.options.languages

    def check_pools(self, pools: Collection[int]) -> None:
        """Refuse a selection that leaves nothing, or nothing of what has a weight."""
        options = self.options
        asked = {"languages": options.languages, "tags": options.tags or None}
        selection = " and ".join(f"{name}={v}" for name, v in asked.items() if v is not None)
        if not pools:
            raise StorytokError(f"No story in {self.corpus.name} has {selection}. Select more.")
        folders = [redacted(dataset.folder) for dataset in self.corpus.datasets]
        names = self._languages() if options.mix == "languages" else folders
        for pool in range(len(options.weights or ())):
            if pool not in pools:
                raise StorytokError(
                    f"{names[pool]} has a weight, but no stories with {selection} in "
                    f"{self.corpus.name}. Leave it out of the mixture."
                )


def _check_names(corpus: Corpus, options: RowOptions) -> None:
    for lang in options.languages or ():
        check_known("story with the language", lang, corpus.languages)
    for kind in options.tags:
        check_known("kind of control", kind, corpus.controls)
    if options.balance:
        check_known("kind of control", options.balance, corpus.controls)
