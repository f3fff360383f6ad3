"""Checking that each brief in a shard has the form that readers rely on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from storytok.tokenizer.brief_ids import STORY_MARKER, WHOLE_STORY


class BriefCheck:
    """Takes a shard's ids block by block, and keeps only where its briefs' controls are."""

    def __init__(self, roles: NDArray[np.uint8]) -> None:
        self._roles, self._position = roles, 0
        self._controls: list[NDArray[Any]] = []  # a row of positions and a row of roles

    def add(self, ids: NDArray[Any]) -> None:
        roles = self._roles.take(ids)
        places = np.flatnonzero(roles >= WHOLE_STORY)
        self._controls.append(np.stack([places + self._position, roles[places]]))
        self._position += len(ids)

    def broken(self, starts: NDArray[np.int64]) -> tuple[NDArray[np.intp], int]:
        """Return the stories whose markers are out of order, and how many have markers.

        A story's first marker opens a field before any text, and its last alone is `<story>`.
        """
        positions, roles = np.concatenate(self._controls, axis=1)
        stories: NDArray[Any] = np.asarray(starts.searchsorted(positions, "right")) - 1
        controls_before = np.arange(len(stories)) - stories.searchsorted(stories)
        follows_text = positions != starts[stories] + 1 + controls_before
        markers = roles != WHOLE_STORY
        stories, roles, follows_text = stories[markers], roles[markers], follows_text[markers]
        is_first, is_last = np.diff(stories, prepend=-1) != 0, np.diff(stories, append=-1) != 0
        wrong = (is_last != (roles == STORY_MARKER)) | (is_first & (is_last | follows_text))
        return stories[wrong], int(is_first.sum())
