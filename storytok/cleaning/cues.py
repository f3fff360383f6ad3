"""The words of `cues.toml` as a table that a kernel can walk."""

import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from storytok.cleaning.letters import CLASSES, FOLDED, SPACE, UNSPACED, codes_of

# The score of each list. A line's score is the sum over the cues in it, one at each place.
SCORES = {"faint": 1, "hints": 2, "publishing": 4, "addresses": 6, "sure": 12}
# In place of a score, for a cue that may open a note and for a word of a story's world.
NOTE, STORY = 255, 254
_VALUES = SCORES | {"notes": NOTE, "story": STORY}
CUE = np.dtype([("key", np.uint32), ("score", np.uint8)], align=True)
SLOTS = 1 << 15
MULTIPLIER, KEY_MASK = 0x01000193, 0xFFFFFFFF


@cache
def cue_table() -> NDArray[np.void]:
    """Return a hash table of every beginning of every cue; only whole cues have a score."""
    scores: dict[int, int] = {}
    for name, cue in _cues():
        key = 1
        for code in cue:
            key = (key * MULTIPLIER + code) & KEY_MASK
            scores.setdefault(key, 0)
        scores[key] = max(scores[key], _VALUES[name])
    keys, values = [0] * SLOTS, [0] * SLOTS
    for key, score in scores.items():
        slot = key % SLOTS
        while keys[slot]:
            slot = (slot + 1) % SLOTS
        keys[slot], values[slot] = key, score
    table = np.zeros(SLOTS, CUE)
    table["key"], table["score"] = keys, values
    return table


def _cues() -> Iterator[tuple[str, list[int]]]:
    """Yield each cue as the kernel sees text: folded, with a space after a whole word."""
    for lists in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).values():
        for name, listed in lists.items():
            folded = FOLDED[codes_of(listed)].tobytes().decode("utf-32-le")
            start = 0
            for cue in listed.split(","):
                codes = list(map(ord, " ".join(folded[start : start + len(cue)].split())))
                is_open = cue.rstrip().endswith("*") or CLASSES[codes[-1]] & UNSPACED
                yield name, codes if is_open else [*codes, SPACE]
                start += len(cue) + 1
