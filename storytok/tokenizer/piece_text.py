"""Each id's text: for decoding, and for finding a character among tokens."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from storytok.jit import kernel
from storytok.jit.machine import load64, store64

_STRIDE = 16  # bytes copied at a time: most pieces take one step, whatever their length


class PieceText:
    """Every id's bytes, end to end in `data`: id i has `data[starts[i]:starts[i + 1]]`."""

    def __init__(self, data: NDArray[np.uint8], lengths: NDArray[np.int64]) -> None:
        self.data = np.concatenate([data, np.zeros(_STRIDE, np.uint8)])
        self.starts = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)

    @classmethod
    def from_list(cls, pieces: Sequence[bytes]) -> "PieceText":
        return cls(np.frombuffer(b"".join(pieces), np.uint8), np.array(list(map(len, pieces))))

    def to_list(self) -> list[bytes]:
        data = self.data.tobytes()
        return [data[start:end] for start, end in pairwise(self.starts.tolist())]

    def decode(self, ids: NDArray[np.int64]) -> str:
        """Return the text of ids that are in range. Bytes that make no character give U+FFFD."""
        return str(_join(self.data, self.starts, ids).data, "utf-8", "replace")

    @cached_property
    def widths(self) -> NDArray[np.int32]:
        """Twice the characters that start in each piece, plus 1 if it starts inside one."""
        is_lead = self.data & 0xC0 != 0x80
        before = np.concatenate([[0], np.cumsum(is_lead)])[self.starts]
        return np.asarray(2 * np.diff(before) + ~is_lead[self.starts[:-1]], np.int32)


@kernel
def _join(
    data: NDArray[np.uint8], starts: NDArray[np.int32], ids: NDArray[np.int64]
) -> NDArray[np.uint8]:
    size = 0
    for token in range(len(ids)):
        size += starts[ids[token] + 1] - starts[ids[token]]
    text = np.empty(size + _STRIDE, np.uint8)
    size = 0
    for token in range(len(ids)):
        start, end = starts[ids[token]], starts[ids[token] + 1]
        step = 0
        while step < end - start:
            store64(text, size + step, load64(data, start + step))
            store64(text, size + step + 8, load64(data, start + step + 8))
            step += _STRIDE
        size += end - start
    return text[:size]
