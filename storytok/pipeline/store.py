"""A build's finished steps on disk, so that a stopped build goes on from them.

A result is named by a digest of everything that it depends on, so a stale one is never found.
A file is a run of frames, each a msgpack value behind its size and checksum. So a worker can read
and check just the frames that it needs.
"""

import os
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
import xxhash
from numpy.typing import DTypeLike, NDArray

from storytok.errors import StorytokError
from storytok.paths import is_url, redacted, replacing
from storytok.pipeline.lock import cannot_be_lost
from storytok.version import __version__

Value = TypeVar("Value")
_HEADER = struct.Struct("<QQ")  # a frame's size and checksum


def digest(*things: object) -> str:
    """Name a result by what it depends on, this version of storytok included."""
    # There is no telling what a user's callable does, so what depends on one is never reused.
    packed = msgspec.msgpack.encode(
        (__version__, things), enc_hook=lambda _: os.urandom(16), order="deterministic"
    )
    return xxhash.xxh3_128_hexdigest(packed)


class Span(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Where some whole frames are."""

    file: str
    start: int
    stop: int


Add = Callable[[object], Span]  # writes a value, or an array's bytes, as the next frame of a file


@dataclass(frozen=True)
class Store:
    folder: Path
    check_lock: Callable[[], None] = cannot_be_lost  # raises if another build has taken over

    @contextmanager
    def writing(self, name: str) -> Iterator[Add]:
        """The file appears when the block ends."""
        size = 0

        def add(value: object) -> Span:
            nonlocal size
            if isinstance(value, np.ndarray):
                value = np.ascontiguousarray(value).reshape(-1).view(np.uint8).data
            packed, start = msgspec.msgpack.encode(value), size
            size += file.write(_HEADER.pack(len(packed), xxhash.xxh3_64_intdigest(packed)))
            size += file.write(packed)
            return Span(name, start, size)

        with replacing(self.folder / name) as partial, partial.open("wb") as file:
            yield add

    def write(self, name: str, value: object) -> Span:
        with self.writing(name) as add:
            return add(value)

    def read(self, span: Span, kind: type[Value]) -> Value:
        (value,) = self.read_all([span], kind)
        return value

    def read_all(self, spans: Iterable[Span], kind: type[Value]) -> Iterator[Value]:
        """Yield the value of each frame. Neighbouring spans take one request."""
        for span in _joined(spans):
            frames = self._frames(span)
            if frames is None:
                path = self.folder / span.file
                path.unlink(missing_ok=True)  # so that the next run makes it anew
                raise StorytokError(
                    f"{redacted(path)} is missing or damaged. Run the build again. On a cluster, "
                    "every node must see that folder at the same path."
                )
            frames.reverse()
            while frames:  # popped, so that the bytes of a huge story go once it is decoded
                yield msgspec.msgpack.decode(frames.pop(), type=kind)

    def array(self, spans: Iterable[Span], dtype: DTypeLike) -> NDArray[Any]:
        """Return the arrays of some frames, end to end."""
        return np.frombuffer(bytearray().join(self.read_all(spans, memoryview)), dtype)

    def find(self, name: str, kind: type[Value]) -> Value | None:
        """Return a file's one value, or None if it is missing or was torn by a power cut."""
        try:
            frames = _checked_frames((self.folder / name).read_bytes())
        except FileNotFoundError:
            return None
        return msgspec.msgpack.decode(frames[0], type=kind) if frames else None

    def has(self, name: str) -> bool:
        return (self.folder / name).exists()

    def once(self, name: str, kind: type[Value], step: Callable[[Add], Value]) -> Value:
        """Return the stored result of a step, doing the step first if no run has.

        The step writes whatever is large to the file `name`, and returns only where that is.
        """
        result = self.find(f"{name}.done", kind)
        if result is None or not self.has(name):
            with self.writing(name) as add:
                result = step(add)
            self.write(f"{name}.done", result)
        return result

    def _frames(self, span: Span) -> list[memoryview] | None:
        path: Any = self.folder / span.file
        try:
            if is_url(path):
                data = path.read_range(span.start, span.stop)
            else:
                with path.open("rb") as file:
                    file.seek(span.start)
                    data = file.read(span.stop - span.start)
        except FileNotFoundError:
            return None
        return _checked_frames(data) if len(data) == span.stop - span.start else None


def _checked_frames(data: bytes) -> list[memoryview] | None:
    frames, rest = [], memoryview(data)
    while len(rest) >= _HEADER.size:
        size, checksum = _HEADER.unpack_from(rest)
        frame, rest = rest[_HEADER.size :][:size], rest[_HEADER.size :][size:]
        if xxhash.xxh3_64_intdigest(frame) != checksum:
            return None
        frames.append(frame)
    return None if rest else frames


def _joined(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for span in spans:
        if joined and (joined[-1].file, joined[-1].stop) == (span.file, span.start):
            joined[-1] = Span(span.file, joined[-1].start, span.stop)
        else:
            joined.append(span)
    return joined
