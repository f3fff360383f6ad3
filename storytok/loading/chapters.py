"""The context of a chapter's first row: the end of the chapter before it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.loading.corpus import Corpus
from storytok.loading.cuts import controls_in_force
from storytok.loading.stretch import Stretch


class ChapterEnd(NamedTuple):
    start: int  # in the corpus's tokens
    length: int  # with EOS
    controls: NDArray[np.int32]  # in force at `start`, by kind
    size: int  # in a row, with CONT and those controls


def previous_chapters(corpus: Corpus, shards: Iterable[int], context: int) -> dict[int, ChapterEnd]:
    """Return, by the number of each chapter, the last `context` tokens of the one before it.

    That is the story of the same dataset, work and language whose `part` is one less.
    """
    numbers, ends = [], {}
    for shard in shards if context else ():
        position, number = corpus.shards[shard]
        names, stretch = corpus.datasets[position].names(number), Stretch(corpus, [shard])
        places = zip(names.work, stretch.languages.tolist(), names.part, strict=True)
        keys = {
            story: ((position, work, lang), part)
            for story, (work, lang, part) in enumerate(places)
            if work is not None and part is not None
        }
        if not keys:
            continue
        texts, stops = stretch.texts[list(keys)], stretch.ends[list(keys)]
        starts = np.maximum(texts, stops - 1 - context)
        in_force = controls_in_force(stretch.tokens, texts, starts, corpus.kind_of)
        sizes = 1 + (in_force >= 0).sum(axis=1) + stops - starts
        columns = (starts + stretch.first_token).tolist(), (stops - starts).tolist(), in_force
        for (story, (work, part)), *end in zip(keys.items(), *columns, sizes.tolist(), strict=True):
            numbers.append((stretch.first_story + story, (work, part)))
            ends[work, part + 1] = ChapterEnd(*end)
        corpus.unmap(shard)
    return {number: ends[key] for number, key in numbers if key in ends}
