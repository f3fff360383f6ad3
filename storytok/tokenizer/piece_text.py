"""Decoding and offsets, for any vocabulary whose pieces' bytes join to the text."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from storytok.jit import kernel
from storytok.jit.machine import load64, store64
from storytok.tokenizer.vocabulary import Tokens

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

    def spans(self, tokens: Tokens, prefix: int = 0) -> NDArray[np.int32]:
        """Return each token's characters, where encoding put `prefix` more before each text."""
        spans = np.empty((len(tokens.ids), 2), np.int32)
        _fill_spans(self._widths, *tokens, prefix, spans)
        return spans

    @cached_property
    def _widths(self) -> NDArray[np.int32]:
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


@kernel
def _fill_spans(
    widths: NDArray[np.int32],
    ids: NDArray[np.uint32],
    offsets: NDArray[np.int64],
    prefix: int,
    spans: NDArray[np.int32],
) -> None:
    for text in range(len(offsets) - 1):
        end = -prefix
        for token in range(np.uint64(offsets[text]), np.uint64(offsets[text + 1])):
            width = widths[ids[token]]
            spans[token, 0] = max(end - (width & 1), 0)
            end += width >> 1
            spans[token, 1] = max(end, 1)  # a prefix alone belongs to the first character
