"""Fits one kind's tables for all its languages at once."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from scripts.tagger_fitting.labels import Label, simplified, traditional
from scripts.tagger_fitting.lexicons import Lexicon, bags, summed
from scripts.tagger_fitting.linear import fit_blocks, one_hot, targets_of, training_rows
from storytok.tagging.features import text_features
from storytok.tagging.fitting import as_model
from storytok.tagging.judging import VALUES
from storytok.tagging.model import Floats, Model, Scope, feature_value

MOST_KEYS = 32_000  # a table's slots then fit into a core's own cache
_BIAS_PENALTY = 1.0


class Source(NamedTuple):
    """A lexicon for each language, and the penalty on the map that they share."""

    lexicons: Mapping[str, Lexicon]
    penalty: float


class TableFit:
    """A feature's weights are its own, held down by `penalty`, plus what each source adds."""

    def __init__(
        self,
        kind: str,
        scope: Scope,
        labels: Sequence[Label],
        sources: Sequence[Source],
        penalty: float,
        counts: Mapping[str, Lexicon],
    ) -> None:
        self._kind, self._scope, self._sources, self._counts = kind, scope, sources, counts
        self._langs = sorted(sources[0].lexicons)
        self._labels = [one for lang in self._langs for one in labels if one.lang == lang]
        self._own: dict[str, Lexicon] = {}
        own, shared = [], []
        for lang in self._langs:
            texts = [label.text for label in self._labels if label.lang == lang]
            # A Chinese example counts half in either script.
            scripts = (simplified, traditional) if lang == "zh" else (str,)
            readings = [text_features(list(map(script, texts))) for script in scripts]
            keys, seen = np.unique(np.concatenate([k for k, _ in readings]), return_counts=True)
            # A rare feature says more than a common one, and so is freer to take a large weight.
            often = seen > len(scripts)
            rarity = np.log1p(len(texts) * len(scripts) / seen[often])
            self._own[lang] = Lexicon(keys[often], rarity / rarity.max(initial=1))
            own.append(self._bags(readings, keys[often]) @ sparse.diags_array(self._own[lang].rows))
            lexicons = (source.lexicons[lang] for source in sources)
            shared.append([self._bags(readings, keys) @ rows for keys, rows in lexicons])
        groups = [one.manner for one in self._labels], [one.lang for one in self._labels]
        self._groups = sorted({*groups[0], "even"}) + self._langs
        self._blocks = [
            (sparse.block_diag(own, "csr"), penalty),
            (sum(one_hot(names, self._groups) for names in groups), _BIAS_PENALTY),
            *(
                (np.vstack(p), s.penalty)
                for p, s in zip(zip(*shared, strict=True), sources, strict=True)
            ),
        ]

    def models(self, fold: int | None = None) -> dict[str, Model]:
        """Return the tables by language, fitted without one fold or on everything."""
        targets = targets_of(self._labels, VALUES[self._kind])
        own, biases, *maps = fit_blocks(self._blocks, targets, training_rows(self._labels, fold))
        bias = dict(zip(self._groups, biases, strict=True))
        cuts = np.cumsum([len(self._own[lang].keys) for lang in self._langs])[:-1]
        models = {}
        for lang, weights in zip(self._langs, np.split(own, cuts), strict=True):
            lexicons = [source.lexicons[lang] for source in self._sources]
            keys = np.concatenate([one.keys for one in (self._own[lang], *lexicons)])
            mapped = (
                one.rows @ m.astype(np.float32) for one, m in zip(lexicons, maps, strict=True)
            )
            table = summed(keys, np.vstack([weights * self._own[lang].rows[:, None], *mapped]))
            table = _strongest(table, self._counts.get(lang))
            values, even = VALUES[self._kind], bias["even"] + bias[lang]
            models[lang] = as_model(self._kind, self._scope, values, *table, even)
        return models

    def _bags(self, readings: list, known: np.ndarray) -> sparse.csr_array:
        return sum(
            sparse.diags_array(feature_value(np.diff(offsets), self._scope) / len(readings))
            @ bags(keys, offsets, known)
            for keys, offsets in readings
        ).astype(np.float32)


def _strongest(table: Lexicon, counts: Lexicon | None) -> Lexicon:
    """Keep the features that move the most text, but favour rare ones: other books use them."""
    seen: Floats = np.zeros(len(table.keys))
    if counts is not None:
        seen = bags(table.keys, np.arange(len(table.keys) + 1), counts.keys) @ counts.rows
    worth = table.rows.var(axis=1) * (seen + 20) ** 0.7
    kept = np.sort(np.argsort(-worth, kind="stable")[:MOST_KEYS])
    return Lexicon(table.keys[kept], table.rows[kept])
