"""A build's finished steps on disk, so that a stopped build goes on from them.

A result is named by a digest of everything that it depends on, so a stale one is never found.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import xxhash

from storytok import __version__
from storytok.errors import StorytokError
from storytok.paths import redacted, write_whole
from storytok.pipeline.lock import cannot_be_lost

Result = TypeVar("Result")
_CHECKSUM_BYTES = 8


def digest(*things: object) -> str:
    """Name a result by what it depends on, this version of storytok included."""
    # There is no telling what a user's callable does, so what depends on one is never reused.
    packed = msgspec.msgpack.encode(
        (__version__, things), enc_hook=lambda _: os.urandom(16), order="deterministic"
    )
    return xxhash.xxh3_128_hexdigest(packed)


@dataclass(frozen=True)
class Work:
    folder: Path
    check_lock: Callable[[], None] = cannot_be_lost  # raises if another build has taken over

    def write(self, name: str, result: object) -> None:
        data = bytearray(_CHECKSUM_BYTES)
        msgspec.msgpack.Encoder().encode_into(result, data, _CHECKSUM_BYTES)
        data[:_CHECKSUM_BYTES] = xxhash.xxh3_64_digest(memoryview(data)[_CHECKSUM_BYTES:])
        write_whole(self.folder / name, data)

    def find(self, name: str, kind: type[Result]) -> Result | None:
        """Return a stored result, or None if it is missing or was torn by a power cut."""
        try:
            data = memoryview((self.folder / name).read_bytes())
        except FileNotFoundError:
            return None
        checksum, packed = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
        if xxhash.xxh3_64_digest(packed) != checksum:
            return None
        return msgspec.msgpack.decode(packed, type=kind)

    def read(self, name: str, kind: type[Result]) -> Result:
        result = self.find(name, kind)
        if result is None:
            (self.folder / name).unlink(missing_ok=True)  # so that the next run makes it anew
            raise StorytokError(
                f"{redacted(self.folder / name)} is missing or damaged. Run the build again. On a "
                "cluster, every node must see that folder at the same path."
            )
        return result

    def has(self, name: str) -> bool:
        return (self.folder / name).exists()

    def once(
        self, name: str, kind: type[Result], compute: Callable[[], Any], *, beside: str = ""
    ) -> Result:
        """Return the stored result of a step, doing the step first if no run has.

        `beside` names a file that the step writes too, and without which it must be done again.
        """
        result = self.find(name, kind)
        if result is None or (beside and not self.has(beside)):
            result = compute()
            self.write(name, result)
        return result
