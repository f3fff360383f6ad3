"""Reading many short stretches from many shard files.

They are read, not mapped: mapped pages would pile up in the process over an epoch, and a file
that shrinks or a network disk that fails would kill it instead of raising an error.
"""

import os
from collections.abc import Callable
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from storytok.jit import kernel

Numbers = NDArray[np.int64]

_CLOSED = -1
_pread: Any = types.ExternalFunction(
    "pread", types.intp(types.intc, types.uintp, types.uintp, types.int64)
)


class Files:
    """Files that hold one run of tokens in turn, file n from `first_token[n]` on."""

    def __init__(
        self, open_file: Callable[[int], BinaryIO], first_token: Numbers, most_open: int
    ) -> None:
        self._open_file, self._first_token = open_file, first_token
        self._most_open = min(most_open, os.sysconf("SC_OPEN_MAX") // 4)
        self._open = _OpenFiles(np.full(len(first_token), _CLOSED, np.int32), [])

    def read_into(self, out: NDArray[Any], starts: Numbers, lengths: Numbers) -> bool:
        """Fill `out` with stretches of tokens, end to end. Returns False if a file ends early."""
        files, stretch, filled = self._open, 0, 0
        while True:
            stretch, filled, file = _read(
                out, filled, starts, lengths, stretch, self._first_token, files.descriptors
            )
            if stretch == len(starts):
                return True
            if files.descriptors[file] != _CLOSED:
                offset = (starts[stretch] - self._first_token[file]) * out.itemsize
                # If the system refused the read, this raises its error.
                os.pread(files.descriptors[file], lengths[stretch] * out.itemsize, offset)
                return False
            files = self._open = self._with_file(files, file)

    def _with_file(self, files: "_OpenFiles", number: int) -> "_OpenFiles":
        descriptors, held = files.descriptors.copy(), files.held.copy()
        if len(held) >= self._most_open:
            descriptors[held.pop(0)[0]] = _CLOSED
        with self._open_file(number) as file:
            held.append((number, _Descriptor(os.dup(file.fileno()))))
        descriptors[number] = held[-1][1]
        return _OpenFiles(descriptors, held)


class _OpenFiles(NamedTuple):
    """Replaced and never changed, so that no thread closes what another is reading."""

    descriptors: NDArray[np.int32]  # by file
    held: list[tuple[int, "_Descriptor"]]  # with their files, oldest first


class _Descriptor(int):
    """Closes with its last reference."""

    def __del__(self, close: Any = os.close) -> None:  # `os` may be gone at exit
        close(self)


@kernel
def _read(
    out: NDArray[Any],
    filled: int,
    starts: Numbers,
    lengths: Numbers,
    first_stretch: int,
    first_token: Numbers,
    descriptors: NDArray[np.int32],
) -> tuple[int, int, int]:
    """Read until a file is closed or fails; return that stretch, the tokens filled and the file."""
    for stretch in range(first_stretch, len(starts)):
        file, above = 0, len(first_token) - 1
        while above - file > 1:
            middle = (file + above) // 2
            file, above = (
                (middle, above) if first_token[middle] <= starts[stretch] else (file, middle)
            )
        if descriptors[file] == _CLOSED:
            return stretch, filled, file
        address = out.ctypes.data + filled * out.itemsize
        offset = (starts[stretch] - first_token[file]) * out.itemsize
        done, size = 0, lengths[stretch] * out.itemsize
        while done < size:
            got = _pread(descriptors[file], address + done, size - done, offset + done)
            if got <= 0:
                return stretch, filled, file
            done += got
        filled += lengths[stretch]
    return len(starts), filled, 0
