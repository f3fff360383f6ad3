"""Checking that each brief in a shard has the form that readers rely on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from storytok.tokenizer.brief_ids import BORDER, FIELD_MARKER, STORY_MARKER, WHOLE_STORY


class BriefCheck:
    """Takes a shard's ids block by block, and keeps only its markers."""

    def __init__(self, roles: NDArray[np.uint8]) -> None:
        self._roles, self._position, self._last_role = roles, 0, 0
        self._markers: list[NDArray[Any]] = []  # rows of position, role, and the role before

    def add(self, ids: NDArray[Any]) -> None:
        roles = np.r_[np.uint8(self._last_role), self._roles.take(ids)]
        places = np.flatnonzero(roles[1:] >= FIELD_MARKER)
        self._markers.append(np.stack([places + self._position, roles[places + 1], roles[places]]))
        self._position, self._last_role = self._position + len(ids), roles[-1]

    def broken(self, starts: NDArray[np.int64]) -> tuple[NDArray[np.intp], int]:
        """Return the stories whose markers are out of order, and how many have markers.

        A story's first marker opens a field before any text, and its last alone is `<story>`.
        """
        positions, roles, before = np.concatenate(self._markers, axis=1)
        stories = starts.searchsorted(positions, "right") - 1
        is_first, is_last = np.diff(stories, prepend=-1) != 0, np.diff(stories, append=-1) != 0
        wrong = is_last != (roles == STORY_MARKER)
        wrong |= is_first & (is_last | ~np.isin(before, (BORDER, WHOLE_STORY)))
        return stories[wrong], int(is_first.sum())
