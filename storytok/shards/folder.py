"""A dataset's files as its manifest describes them, on a disk or at a URL."""

import io
import os
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import xxhash
from numpy.typing import NDArray

from storytok.errors import StorytokError
from storytok.paths import Location, as_path, is_url, redacted
from storytok.shards.cache import open_cached
from storytok.shards.manifest import TOKENIZER, VAL, Manifest, dataset_folder

if TYPE_CHECKING:
    from storytok.tokenizer import Tokenizer

_BLOCK_BYTES = 1 << 19  # stays in the processor's cache from being read to being used
_REMOTE_BLOCK_BYTES = 16 << 20  # each is a request
_NPY_HEADER_BYTES = 1 << 14  # at most

_Stamp = tuple[int, int, int]  # inode, size and time of writing


class Damage(StorytokError):
    """A file is not what the manifest says."""

    def __init__(self, where: str, fault: str = "") -> None:
        super().__init__(f"{where} {fault}. Restore it or build again." if fault else where)
        self.fault = fault


class DatasetFolder:
    """Gives the files that were there when it was opened or an error, never a mixture."""

    def __init__(self, where: Location) -> None:
        self.given = as_path(where).absolute()
        self.path = dataset_folder(self.given)
        self.remote = is_url(self.path)
        self.manifest = Manifest.load(self.path)
        self.dtype = np.dtype(self.manifest.dtype).newbyteorder("<")
        self._trusted: dict[str, _Stamp] = {}

    def split_named(self, split: str) -> str:
        name = VAL if split == "validation" else split
        if name not in self.manifest.splits:
            raise StorytokError(
                f"{redacted(self.given)} has no split {split!r}; "
                f"it has {', '.join(self.manifest.splits)}."
            )
        return name

    def check_sizes(self, subfolder: str) -> None:
        """Check sizes. Local tokens, too many to hash, are then trusted while they stay put."""
        files = {n: f for n, f in self.manifest.files.items() if n.startswith(f"{subfolder}/")}
        listed = self._listing(subfolder) if self.remote else {}
        for name, file in files.items():
            if listed.get(name) == file.size:
                continue
            if fault := file.fault(self.path / name):
                raise self.damage(name, fault)
            if not self.remote and name.endswith(".bin"):
                self._trusted[name] = _stamp((self.path / name).stat())
        if self._trusted and self._was_replaced(list(files)):  # between the manifest and now
            raise self.replaced()

    def open(self, name: str) -> BinaryIO:
        """Return a local file with the content that the manifest gives for `name`."""
        if self.remote:
            download = partial(self._download, name)
            file = open_cached(self.manifest.files[name], partial(self._is_sound, name), download)
        else:
            file = self._open_source(name)
            if not self._is_sound(name, file):
                file.close()
                raise self.damage(name, "does not match its hash")
        file.seek(0)
        return file

    def read(self, name: str) -> bytearray:
        """Return a file's checked content, without keeping a copy."""
        content = bytearray()
        for block in self.blocks(name):
            content += block
        return content

    def blocks(self, name: str) -> Iterator[memoryview]:
        """Yield a file's content, each block overwriting the last; raise at the end if damaged."""
        expected, hasher, size = self.manifest.files[name], xxhash.xxh3_128(), 0
        with self._open_source(name) as file:
            for block in _blocks(file, _REMOTE_BLOCK_BYTES if self.remote else _BLOCK_BYTES):
                hasher.update(block)
                size += len(block)
                yield block
        if size != expected.size:
            raise self.damage(name, f"has {size:,} bytes, not {expected.size:,}")
        if hasher.hexdigest() != expected.xxh3:
            raise self.damage(name, "does not match its hash")

    @cached_property
    def tokenizer_files(self) -> dict[str, bytes]:
        names = [name for name in self.manifest.files if name.startswith(f"{TOKENIZER}/")]
        return {Path(name).name: bytes(self.read(name)) for name in names}

    @cached_property
    def tokenizer(self) -> "Tokenizer":
        from storytok.tokenizer import Tokenizer

        tokenizer = Tokenizer.from_files(self.tokenizer_files)
        if tokenizer.fingerprint != self.manifest.tokenizer_hash:
            raise self.damage(TOKENIZER, "is not the tokenizer that the shards were encoded with")
        return tokenizer

    def damage(self, name: str, fault: str) -> StorytokError:
        """Return the error for a file that is not as it should be."""
        if name in self.manifest.files and self._was_replaced([name]):
            return self.replaced()
        return Damage(redacted(self.path / name), fault)

    def replaced(self) -> StorytokError:
        return StorytokError(
            f"{redacted(self.given)} was replaced or removed while in use. Open it again; to "
            "train on while building anew, build into another folder."
        )

    def _was_replaced(self, names: list[str]) -> bool:
        try:
            now = Manifest.load(dataset_folder(self.given)).files
        except OSError:
            raise
        except StorytokError:
            return True
        return any(now.get(name) != self.manifest.files[name] for name in names)

    def _listing(self, subfolder: str) -> dict[str, int]:
        folder: Any = self.path / subfolder
        if not folder.is_object:  # a web server need not list its folders
            return {}
        return {f"{subfolder}/{name}": size for name, size in folder.sizes().items()}

    def _open_source(self, name: str) -> BinaryIO:
        # A dataset that was opened while it replaced another has since moved into place.
        for folder in dict.fromkeys([self.path, self.given]):
            try:
                return (folder / name).open("rb")
            except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
                continue
        raise self.damage(name, "is missing")

    def _download(self, name: str, copy: BinaryIO) -> None:
        for block in self.blocks(name):
            copy.write(block)

    def _is_sound(self, name: str, file: BinaryIO) -> bool:
        stamp = _stamp(os.fstat(file.fileno()))
        if self._trusted.get(name) != stamp:
            hasher = xxhash.xxh3_128()
            for block in _blocks(file, _BLOCK_BYTES):
                hasher.update(block)
            if hasher.hexdigest() != self.manifest.files[name].xxh3:
                return False
            self._trusted[name] = stamp
        return True


def array_in(npy: Any) -> NDArray[np.void]:
    """Return the array in a buffer that holds a `.npy` file. `np.load` would copy it."""
    header = io.BytesIO(npy[:_NPY_HEADER_BYTES])
    np.lib.format.read_magic(header)
    shape, _, dtype = np.lib.format.read_array_header_1_0(header)
    return np.frombuffer(npy, dtype, offset=header.tell()).reshape(shape)


def _blocks(file: Any, block_bytes: int) -> Iterator[memoryview]:
    buffer = memoryview(bytearray(block_bytes))
    while size := file.readinto(buffer):
        yield buffer[:size]


def _stamp(status: os.stat_result) -> _Stamp:
    return status.st_ino, status.st_size, status.st_mtime_ns
