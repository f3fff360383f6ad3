"""The briefs that a plan keeps: what later parts restate, and overlong ones made shorter."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from storytok.kinds import CAST, KEYWORDS
from storytok.loading.boundaries import Alphabet
from storytok.loading.plan import Numbers, ranges
from storytok.tokenizer.brief_ids import FIELD_MARKER, TEXT, WHOLE_STORY, BriefIds

_SHORTEST_FIELD = 8  # tokens; below this, it is better to leave other items out


def restated_briefs(
    tokens: NDArray[Any], starts: Numbers, lengths: Numbers, brief_ids: BriefIds
) -> tuple[NDArray[Any], Numbers, Numbers]:
    """Return the whole-story controls and the cast of briefs, end to end; their lengths; and how
    many of those are controls."""
    ids, owners = tokens[ranges(starts, lengths)], np.arange(len(starts)).repeat(lengths)
    roles = brief_ids.roles[ids]
    openers = ids[np.maximum.accumulate(np.where(roles >= WHOLE_STORY, np.arange(len(ids)), 0))]
    in_cast = openers == brief_ids.fields[CAST]
    has_cast = np.bincount(owners[in_cast], minlength=len(starts)) > 0
    is_control = roles == WHOLE_STORY
    kept = is_control | in_cast | ((ids == brief_ids.story) & has_cast[owners])
    sizes, controls = (np.bincount(owners[m], minlength=len(starts)) for m in (kept, is_control))
    return ids[kept], sizes, controls


def shortened(
    brief: NDArray[Any], room: int, brief_ids: BriefIds, alphabet: Alphabet
) -> NDArray[Any]:
    """Return a brief of at most `room` ids.

    The longest fields of free text lose their ends first. If that is not enough, items are left
    out from the last one back: keywords, names, fields, and then controls.
    """
    brief = brief[brief != brief_ids.story]
    starts = np.flatnonzero(brief_ids.roles[brief] != TEXT)
    lengths = np.diff(starts, append=len(brief))
    is_field = brief_ids.roles[brief[starts]] == FIELD_MARKER
    is_free = is_field & (brief[starts] != brief_ids.fields[KEYWORDS])
    left = room - 1 - lengths[~is_free].sum()  # one for `<story>`
    free = np.sort(lengths[is_free])
    # If the n shortest stay whole, the others get equal shares of the rest. The best n wins.
    shares = (left - free.cumsum() + free) // np.arange(len(free), 0, -1)
    longest = shares.max(initial=_SHORTEST_FIELD)
    for item in np.flatnonzero(is_free & (lengths > longest)):
        lengths[item] = longest
        while alphabet.is_mid_character(brief[starts[item] + lengths[item]]):
            lengths[item] -= 1
    has_fields = is_field.cumsum() > 0
    count = int((lengths.cumsum() + has_fields <= room).sum())
    if count and is_field[count - 1] and lengths[count - 1] == 1:  # a marker with nothing after it
        count -= 1
    kept = brief[ranges(starts[:count], lengths[:count])]
    return np.append(kept, brief.dtype.type(brief_ids.story)) if is_field[:count].any() else kept
