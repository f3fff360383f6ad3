"""A batch of texts as classifiers see it: sentences, the passages that they form, and features."""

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
    """Places count characters from the start of the first text, with all texts laid end to end.

    Text t starts at `text_starts[t]`. It has the passages from `firsts[t]` up to `firsts[t + 1]`,
    and none if it is blank; `text_sentences` bounds its sentences, and `first_sentences` those of
    each passage. Sentence s starts at `sentence_starts[s]`, and its features are
    `keys[offsets[s]:offsets[s + 1]]`.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        split = split_sentences(texts)
        self.text_starts, self.sentence_starts = split.text_starts, split.starts
        self.text_sentences, self.opens_paragraph = split.firsts, split.opens_paragraph
        opens = split.opens_paragraph.copy()
        _cut_long_paragraphs(split.codes, roles(), split.starts, opens)
        ends = split.text_starts[1:].repeat(np.diff(split.firsts))
        np.minimum(ends[:-1], split.starts[1:], out=ends[:-1])
        self.keys, self.offsets = hash_features(split.codes, split.starts, ends, opens)
        self.first_sentences: Indexes = np.append(np.flatnonzero(opens), len(opens))
        self.starts: Indexes = split.starts[opens]
        self.firsts: Indexes = np.searchsorted(self.first_sentences, split.firsts)
        self.owners: Indexes = np.repeat(np.arange(len(texts)), np.diff(self.firsts))

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def ends(self) -> Indexes:
        following = np.append(self.starts[1:], self.text_starts[-1])[: len(self)]
        return np.minimum(self.text_starts[self.owners + 1], following)

    @cached_property
    def features(self) -> tuple[Keys, Indexes]:
        """The keys, and where each passage's start and end."""
        return self.keys, self.offsets[self.first_sentences]

    @cached_property
    def sizes(self) -> Indexes:
        """Each passage's number of features: a length that compares across scripts."""
        return np.diff(self.features[1])

    @cached_property
    def text_sizes(self) -> Indexes:
        return np.diff(self.offsets[self.text_sentences])

    @cached_property
    def places(self) -> Indexes:
        """Where each passage starts in its own text."""
        return self.starts - self.text_starts[self.owners]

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
