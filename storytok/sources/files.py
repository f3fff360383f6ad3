"""A file's bytes: opened, unpacked, made UTF-8, and cut between records."""

import codecs
import contextlib
import importlib
import io
import itertools
import sys
from collections.abc import Callable, Iterator
from typing import IO, Any

from msgspec.structs import replace

from storytok.errors import StorytokError
from storytok.paths import as_path, is_url, redacted
from storytok.sources import limits, records
from storytok.sources.encodings import MARK_FAULTS
from storytok.sources.records import BadInput, Chunk, Source

HEAD_BYTES = 64 << 10
_BLOCK_BYTES = 1 << 20
_UNPACKERS = {
    b"\x1f\x8b": "gzip",
    b"\xfd7zXZ\x00": "lzma",
    b"\x28\xb5\x2f\xfd": "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd",
    **{b"BZh%d1AY&SY" % level: "bz2" for level in range(1, 10)},
}
_MAGIC = tuple(_UNPACKERS)


@contextlib.contextmanager
def open_file(location: str | None) -> Iterator[IO[bytes]]:
    """Failures here are not bad records: skipping would turn a passing one into lost stories."""
    assert location is not None
    try:
        if is_url(location):
            path: Any = as_path(location)
            file = path.open("rb", block_size=0 if _is_web(location) else _BLOCK_BYTES)
        else:
            file = open(location, "rb")  # noqa: PTH123, SIM115
        with file:
            yield file
    except StorytokError:
        raise
    except OSError as error:
        raise StorytokError(f"Cannot read {redacted(location)}: {error.strerror}.") from None


def _is_web(location: str | None) -> bool:
    """Not every web server serves ranges, so its files are read from start to end."""
    return (location or "").startswith(("http://", "https://"))


class Content:
    """A source's unpacked bytes, to be gone through once. `head` is their start."""

    def __init__(self, source: Source, file: IO[bytes]) -> None:
        self.source = source
        # While this holds, a range of the content is that range of the file.
        self.in_place = source.stream is None and not _is_web(source.location)
        head = _read(file, HEAD_BYTES)
        if head.startswith(_MAGIC):
            self._switch_to(_unpacked(_Rewound(head, file)))
        else:
            self.head = head
            rest = _blocks(file) if len(head) == HEAD_BYTES else ()
            self.blocks: Iterator[bytes] = itertools.chain([head], rest)

    def _switch_to(self, blocks: Iterator[bytes]) -> None:
        first = next(blocks, b"")
        self.head, self.blocks = first[:HEAD_BYTES], itertools.chain([first], blocks)
        self.in_place = False

    def to_utf8(self, encoding: str, *, unify_line_ends: bool = False) -> None:
        """From here on give UTF-8 whose lines end in a line feed."""
        first_line = self.head.partition(b"\n")[0].rstrip(b"\r")
        if unify_line_ends or b"\r" in first_line or not is_utf8(encoding):
            self._switch_to(_transcoded(self.blocks, encoding))

    def chunks_ending_with(self, terminator: bytes, template: Chunk) -> Iterator[Chunk]:
        """Cut after `terminator`. A plain file is not read for that, however large it is."""
        template = replace(template, terminator=terminator)
        # Where two can overlap, as in "***", only reading from the start tells which ones count.
        overlaps = any(terminator.endswith(terminator[:n]) for n in range(1, len(terminator)))
        if overlaps:
            yield from self.chunks(
                lambda data: len(data) - len(data.split(terminator)[-1]), template
            )
        elif not self.in_place or self.source.size is None:
            yield from self.chunks(lambda data: last_end(data, terminator), template)
        else:
            for start in range(0, self.source.size, records.CHUNK_BYTES):
                end = min(start + records.CHUNK_BYTES, self.source.size)
                yield replace(template, size=end - start, start=start, end=end)

    def chunks(self, whole_records: Callable[[bytearray], int], template: Chunk) -> Iterator[Chunk]:
        """Read through, and cut after the first `whole_records(data)` bytes of what has come."""
        start = 0
        for data, size in self.pieces(whole_records):
            yield self.chunk(template, start, data, size)
            start += size

    def chunk(self, template: Chunk, start: int, data: bytearray, size: int) -> Chunk:
        """Return the chunk of the first `size` bytes of `data`, which stand at `start`."""
        if self.in_place:
            chunk = replace(template, size=size, start=start, end=start + size, terminator=b"")
        else:
            chunk = replace(template, size=size, data=bytes(memoryview(data)[:size]))
        if size == len(data):
            data.clear()  # or one long story would be held twice while it is read
        return chunk

    def pieces(self, whole_records: Callable[[bytearray], int]) -> Iterator[tuple[bytearray, int]]:
        """Yield a buffer, good until the next, and how many of its bytes are whole records."""
        pending, wanted = bytearray(), records.CHUNK_BYTES
        for block in itertools.chain(self.blocks, [None]):
            if block is None:
                size = len(pending)
            else:
                pending += block
                if len(pending) < wanted:
                    continue
                size = whole_records(pending)
                if len(pending) - size > limits.RECORD_BYTES:
                    raise limits.too_large("If the file holds many, check what separates them.")
            if size:
                yield pending, size
            del pending[:size]
            # Doubling keeps the search for the end of a long record linear.
            wanted = min(max(records.CHUNK_BYTES, 2 * len(pending)), limits.RECORD_BYTES + 1)

    def whole(self, template: Chunk) -> Iterator[Chunk]:
        """Make one chunk of it all."""
        size = self.source.size
        if not self.in_place or size is None:
            yield from self.chunks(lambda data: 0, template)
        elif size > limits.RECORD_BYTES:
            raise limits.too_large()
        else:
            yield replace(template, size=size, end=size)


def read_bytes(chunk: Chunk) -> tuple[bytes, bool]:
    """Return a chunk's records, and whether one more follows them that is too large to read."""
    if chunk.data is not None:
        return chunk.data, False
    with open_file(chunk.location) as file:
        start, end = chunk.start, chunk.end
        if chunk.terminator:
            start = start and _record_start(file, start, chunk.terminator, give_up=end)
            if start >= end:
                return b"", False
            give_up = end + limits.RECORD_BYTES
            end = _record_start(file, end, chunk.terminator, give_up=give_up)
            if end >= give_up:
                file.seek(start)
                data = file.read(chunk.end - start)
                return data[: last_end(data, chunk.terminator)], True
        file.seek(start)
        return file.read(end - start), False


def last_end(data: bytes | bytearray, terminator: bytes) -> int:
    found = data.rfind(terminator)
    return 0 if found < 0 else found + len(terminator)


def _record_start(file: IO[bytes], position: int, terminator: bytes, *, give_up: int) -> int:
    """Return the first place from `position` on that follows a terminator or ends the file."""
    position = max(0, position - len(terminator))
    while position < give_up:
        file.seek(position)
        block = file.read(HEAD_BYTES)
        if (found := block.find(terminator)) >= 0:
            return position + found + len(terminator)
        if len(block) < HEAD_BYTES:
            return position + len(block)
        position += HEAD_BYTES - len(terminator) + 1
    return give_up


def is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def _read(file: IO[bytes], size: int) -> bytes:
    """A socket or a raw pipe may give less than is asked for before its end."""
    data = file.read(size)
    while 0 < len(data) < size and (more := file.read(size - len(data))):
        data += more
    return data


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    while block := _read(file, _BLOCK_BYTES):
        yield block


def _transcoded(blocks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)(MARK_FAULTS)
    decode = io.IncrementalNewlineDecoder(decoder, translate=True).decode
    try:
        for block in blocks:
            yield decode(block).encode(errors="surrogateescape")
        yield decode(b"", final=True).encode(errors="surrogateescape")
    except UnicodeError as error:
        raise BadInput("wrong encoding", f"it is not {encoding}: {error}.") from None


class _Rewound(io.RawIOBase):
    """A file with its head put back, since a pipe cannot seek."""

    def __init__(self, head: bytes, file: IO[bytes]) -> None:
        self.head, self._unread, self._file = head, io.BytesIO(head), file
        self.bytes_read = 0
        self.failed = False  # tells a broken connection from a broken archive

    def readinto(self, buffer: Any) -> int:
        self.failed = True
        data = self._unread.read(len(buffer)) or self._file.read(len(buffer))
        self.failed = False
        buffer[: len(data)] = data
        self.bytes_read += len(data)
        return len(data)


def _unpacked(packed: _Rewound) -> Iterator[bytes]:
    name = next(name for magic, name in _UNPACKERS.items() if packed.head.startswith(magic))
    file, size = importlib.import_module(name).open(packed), 0
    while True:
        try:
            block = file.read(_BLOCK_BYTES)
        except Exception as error:  # each library has classes of its own
            if packed.failed:
                raise
            what = "cut off" if isinstance(error, EOFError) else f"damaged ({error})"
            raise BadInput(
                "damaged file", f"the compressed file is {what}. Download or pack it again."
            ) from None
        if not block:
            return
        size += len(block)
        limits.check_expansion(packed.bytes_read, size)
        yield block
