"""Stories laid end to end, and cut wherever a row is full."""

import numpy as np
from numpy.typing import NDArray

from storytok.loading.plan import (
    MID_STORY,
    NEXT_STORY,
    OPENING,
    SEGMENT,
    STORY_START,
    Numbers,
    Openings,
    ranges,
)
from storytok.loading.stretch import Stretch


def stream_rows(positions: Numbers, seq_len: int) -> Numbers:
    """Return the rows of a stream's tokens. Each but the first repeats the token before it."""
    return np.maximum(0, positions - 1) // (seq_len - 1)


def stream_segments(
    stretch: Stretch, chosen: Numbers, offset: int, seq_len: int, openings: Openings
) -> tuple[NDArray[np.void], Numbers]:
    """Return the segments of stories that follow `offset` tokens of a stream, and their rows.

    Stories of 5 and 4 tokens in rows of 4 part at 4, 5 and 7: rows [0:4], [4:5][5:7] and [7:9].
    """
    lengths = (stretch.ends - stretch.starts)[chosen]
    ends = offset + lengths.cumsum()
    begins = ends - lengths
    first_rows = stream_rows(begins, seq_len)
    counts = stream_rows(ends - 1, seq_len) - first_rows + 1
    rows, owners = ranges(first_rows, counts), np.arange(len(chosen)).repeat(counts)
    is_later = rows > first_rows[owners]
    places = np.where(is_later, rows * (seq_len - 1) + 1, begins[owners])
    starts = stretch.starts[chosen][owners] + places - begins[owners]
    lengths = np.diff(places, append=ends[-1])

    segments = np.empty(len(rows), SEGMENT)
    segments["story"] = stretch.first_story + chosen[owners]
    segments["opening"] = np.select([is_later, places > 0], [MID_STORY, NEXT_STORY], STORY_START)
    # A row that begins in a brief must know that it does. It opens with CONT and the brief's rest.
    texts = stretch.texts[chosen]
    has_brief, texts = (texts > stretch.starts[chosen] + 1)[owners], texts[owners]
    split = np.flatnonzero(is_later & has_brief & (starts <= texts))
    if len(split):
        lines, rests = np.zeros(len(split), OPENING), np.minimum(texts - starts, lengths)[split]
        lines["brief"] = openings.add_briefs(stretch.tokens[ranges(starts[split], rests)], rests)
        lines["brief_length"] = rests
        no_controls = np.full((len(split), len(stretch.corpus.controls)), -1, np.int32)
        segments["opening"][split] = openings.add(lines, no_controls)
        starts[split] += rests
        lengths[split] -= rests
    segments["start"], segments["length"] = stretch.first_token + starts, lengths
    return segments, rows
