"""A batch of texts, cut into the passages that classifiers judge."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from storytok.jit import in_place_kernel
from storytok.tagging.features import Keys, hash_features
from storytok.text.sentences import UNSPACED, Codes, Indexes, Roles, role_at, roles, split_sentences

# A paragraph is cut at the first sentence's end after this many characters.
PASSAGE_CHARACTERS = 160
_UNSPACED_WIDTH = 3  # a Han character says about as much as three letters


class Passages:
    """Text t has the passages from `firsts[t]` up to `firsts[t + 1]`; a blank text has none.

    Passage p is `sentences.codes[starts[p]:ends[p]]`, in the text numbered `owners[p]`.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        self.sentences = split = split_sentences(texts)
        opens = split.opens_paragraph.copy()
        _cut_long_paragraphs(split.codes, roles(), split.starts, opens)
        chosen = np.flatnonzero(opens)
        self.starts: Indexes = split.starts[chosen]
        self.firsts: Indexes = np.searchsorted(chosen, split.firsts)
        self.owners: Indexes = np.repeat(np.arange(len(texts)), np.diff(self.firsts))
        self.ends: Indexes = split.text_starts[self.owners + 1]
        np.minimum(self.ends[:-1], self.starts[1:], out=self.ends[:-1])

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def features(self) -> tuple[Keys, Indexes]:
        return hash_features(self.sentences.codes, self.starts, self.ends)

    @cached_property
    def sizes(self) -> Indexes:
        """Each passage's number of features: a length that compares across scripts."""
        return np.diff(self.features[1])

    @cached_property
    def places(self) -> Indexes:
        """Where each passage starts in its own text."""
        return self.starts - self.sentences.text_starts[self.owners]

    def strings(self) -> list[str]:
        spans = zip(self.owners, self.places, self.places + self.ends - self.starts, strict=True)
        return [self.texts[owner][start:end].strip() for owner, start, end in spans]


@in_place_kernel
def _cut_long_paragraphs(
    codes: Codes, table: Roles, starts: Indexes, opens: NDArray[np.bool_]
) -> None:
    width = 0
    for sentence in range(1, len(starts)):
        before, start = starts[sentence - 1], starts[sentence]
        unspaced = role_at(codes, table, (before + start) // 2) == UNSPACED
        width += (start - before) * (_UNSPACED_WIDTH if unspaced else 1)
        if opens[sentence] or width >= PASSAGE_CHARACTERS:
            opens[sentence], width = True, 0
