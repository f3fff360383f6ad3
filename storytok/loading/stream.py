"""Stories laid end to end, and cut wherever a row is full."""

import numpy as np
from numpy.typing import NDArray

from storytok.loading.briefs import shortened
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
) -> tuple[NDArray[np.void], Numbers, int]:
    """Return the segments of stories that follow `offset` tokens of a stream, their rows, and the
    stream's new length.

    Stories of 5 and 4 tokens in rows of 4 part at 4, 5 and 7: rows [0:4], [4:5][5:7] and [7:9].
    """
    texts = stretch.texts[chosen]
    has_brief = texts > stretch.starts[chosen] + 1
    briefs, brief_lengths = _shorten_briefs(stretch, chosen, seq_len // 2, openings)
    is_shortened = briefs >= 0
    origins = texts - brief_lengths - 1  # where BOS would be stored, with a brief of that length

    lengths = stretch.ends[chosen] - origins
    ends = offset + lengths.cumsum()
    begins = ends - lengths
    first_rows = stream_rows(begins, seq_len)
    counts = stream_rows(ends - 1, seq_len) - first_rows + 1
    rows, owners = ranges(first_rows, counts), np.arange(len(chosen)).repeat(counts)
    is_later = rows > first_rows[owners]
    places = np.where(is_later, rows * (seq_len - 1) + 1, begins[owners])
    starts = origins[owners] + places - begins[owners]
    lengths = np.diff(places, append=ends[-1])

    segments = np.empty(len(rows), SEGMENT)
    segments["story"] = stretch.first_story + chosen[owners]
    segments["opening"] = np.select([is_later, places > 0], [MID_STORY, NEXT_STORY], STORY_START)
    # A row that begins in a brief must know that it does. It opens with CONT and the brief's rest.
    is_split = is_later & has_brief[owners] & (starts <= texts[owners])
    opened = np.flatnonzero(is_split | (~is_later & is_shortened[owners]))
    if len(opened):
        stories = owners[opened]
        whole = np.unique(stories[~is_shortened[stories]])
        ids = stretch.tokens[ranges(origins[whole] + 1, brief_lengths[whole])]
        briefs[whole] = openings.add_briefs(ids, brief_lengths[whole])
        before_text = np.minimum(texts[stories] - starts[opened], lengths[opened])
        lines = np.zeros(len(opened), OPENING)
        lines["is_first"] = is_first = ~is_later[opened]
        lines["brief"] = briefs[stories] + np.maximum(0, starts[opened] - origins[stories] - 1)
        lines["brief_length"] = before_text - is_first
        no_controls = np.full((len(opened), len(stretch.corpus.controls)), -1, np.int32)
        segments["opening"][opened] = openings.add(lines, no_controls)
        starts[opened] += before_text
        lengths[opened] -= before_text
    segments["start"], segments["length"] = stretch.first_token + starts, lengths
    return segments, rows, int(ends[-1])


def _shorten_briefs(
    stretch: Stretch, chosen: Numbers, most: int, openings: Openings
) -> tuple[Numbers, Numbers]:
    """Return where the plan has each story's shortened brief, or -1, and every brief's length."""
    corpus, starts, stops = stretch.corpus, stretch.starts[chosen] + 1, stretch.texts[chosen]
    briefs, lengths = np.full(len(chosen), -1), stops - starts
    for story in np.flatnonzero(lengths > most).tolist():
        assert corpus.brief_ids is not None
        brief = stretch.tokens[starts[story] : stops[story]]
        brief = shortened(brief, most, corpus.brief_ids, corpus.alphabet)
        (briefs[story],), lengths[story] = openings.add_briefs(brief, len(brief)), len(brief)
    return briefs, lengths
