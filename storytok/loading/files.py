"""Reading many short stretches from many shard files.

They are read, not mapped: mapped pages would pile up in the process over an epoch, and a file
that shrinks or a network disk that fails would kill it instead of raising an error.
"""

import fcntl
import logging
import os
import resource
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from storytok.jit import in_place_kernel
from storytok.loading.plan import Numbers
from storytok.loading.spans import LENGTH, START
from storytok.shards import Shards

_CLOSED = -1
_SHARE = 4  # one reader takes at most one in so many of the process's descriptors
_SELECTABLE = 1024  # `select` fails on higher descriptors, so the lower ones are left to others
_pread: Any = types.ExternalFunction(
    "pread", types.intp(types.intc, types.uintp, types.uintp, types.int64)
)


class Files:
    """Shards that hold one run of tokens in turn, file n from `first_token[n]` on.

    Each is given as its dataset and its number there. Up to `wanted` of them stay open.
    """

    def __init__(self, shards: list[tuple[Shards, int]], first_token: Numbers, wanted: int) -> None:
        self._shards, self._first_token = shards, first_token
        self._dtype, self._vocab_size = shards[0][0].dtype, shards[0][0].manifest.vocab_size
        limit = _descriptor_limit(wanted)
        self._most_open = min(wanted, limit // _SHARE)
        self._lowest = _SELECTABLE if limit >= _SHARE * _SELECTABLE else 0
        self._open = _OpenFiles(np.full(len(shards), _CLOSED, np.int32), [])

    def read(self, spans: Numbers, most_tokens: int) -> NDArray[Any]:
        """Return the spans' tokens end to end, and point each span's START at its own."""
        tokens = np.empty(most_tokens, self._dtype)
        files, span, filled = self._open, 0, 0
        while True:
            span, filled, file = _read(
                tokens, filled, spans, span, self._first_token, files.descriptors, self._vocab_size
            )
            if span == len(spans):
                return tokens
            if files.descriptors[file] == _CLOSED:
                files = self._open = self._with_file(files, file)
            else:
                self._raise_fault(spans[span], file, files.descriptors[file])

    def _raise_fault(self, span: Numbers, file: int, descriptor: int) -> None:
        """Say why a span could not be read. Returns if it now can: a signal had interrupted it."""
        (dataset, number), id_bytes = self._shards[file], self._dtype.itemsize
        size, offset = span[LENGTH] * id_bytes, (span[START] - self._first_token[file]) * id_bytes
        data = os.pread(descriptor, size, offset)
        if len(data) < size:
            name = f"{dataset.entries[number].name}.bin"
            raise dataset.files.damage(name, "was cut short while in use")
        dataset.check_ids(np.frombuffer(data, self._dtype), number)

    def _with_file(self, files: "_OpenFiles", file: int) -> "_OpenFiles":
        if len(files.held) >= self._most_open:
            files = _OpenFiles(files.descriptors.copy(), files.held.copy())
            files.descriptors[files.held.pop(0)[0]] = _CLOSED
        dataset, number = self._shards[file]
        with dataset.open_tokens(number) as opened:
            descriptor = _Descriptor(fcntl.fcntl(opened, fcntl.F_DUPFD_CLOEXEC, self._lowest))
        files.held.append((file, descriptor))
        files.descriptors[file] = descriptor
        return files


class _OpenFiles(NamedTuple):
    """Only added to. A copy drops a file, so that no thread closes what another is reading."""

    descriptors: NDArray[np.int32]  # by file
    held: list[tuple[int, "_Descriptor"]]  # with their files, oldest first


class _Descriptor(int):
    """Closes with its last reference."""

    def __del__(self, close: Any = os.close) -> None:  # `os` may be gone at exit
        close(self)


def _descriptor_limit(files: int) -> int:
    """Return the process's limit on open files, raised if it is too low for so many shards."""
    limit = os.sysconf("SC_OPEN_MAX")
    if limit < _SHARE * files:
        hard, needed = (
            resource.getrlimit(resource.RLIMIT_NOFILE)[1],
            _SHARE * max(files, _SELECTABLE),
        )
        allowed = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
        with suppress(ValueError, OSError):  # macOS may allow less than its hard limit says
            resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
            limit = allowed
    if limit < _SHARE * files:
        logging.getLogger("storytok").warning(
            f"Only {limit // _SHARE:,} of {files:,} shards can stay open, which makes loading far "
            f"slower. Raise the limit on open files (ulimit -n) to {_SHARE * files:,}."
        )
    return limit


@in_place_kernel
def _read(
    out: NDArray[Any],
    filled: int,
    spans: Numbers,
    first_span: int,
    first_token: Numbers,
    descriptors: NDArray[np.int32],
    vocab_size: int,
) -> tuple[int, int, int]:
    """Read until a file is closed or faulty; return that span, the tokens filled and the file."""
    for span in range(first_span, len(spans)):
        start, length = spans[span, START], spans[span, LENGTH]
        file, above = 0, len(descriptors)
        while above - file > 1:
            middle = (file + above) // 2
            file, above = (middle, above) if first_token[middle] <= start else (file, middle)
        if descriptors[file] == _CLOSED:
            return span, filled, file
        address = out.ctypes.data + filled * out.itemsize
        offset = (start - first_token[file]) * out.itemsize
        done, size = 0, length * out.itemsize
        while done < size:
            got = _pread(descriptors[file], address + done, size - done, offset + done)
            if got <= 0:
                return span, filled, file
            done += got
        highest = out.dtype.type(0)
        for place in range(length):
            highest = max(highest, out[np.uint64(filled + place)])
        if highest >= vocab_size:
            return span, filled, file
        spans[span, START] = filled
        filled += length
    return len(spans), filled, 0
