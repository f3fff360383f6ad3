"""Where an export goes. It appears whole or not at all, and never in place of other files."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from storytok.errors import StorytokError
from storytok.paths import is_url, redacted

UNFINISHED = "EXPORT-UNFINISHED"


class Destination:
    def __init__(self, folder: Path, final: Path) -> None:
        self.folder = folder  # where files are written
        self.final = final  # where users will find them
        self.sizes: dict[str, int] = {}

    @contextmanager
    def open(self, name: str) -> Iterator[BinaryIO]:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            self.sizes[name] = 0
            yield file
            self.sizes[name] = file.tell()

    def write(self, name: str, *parts: Iterable[Any]) -> None:
        """Write the buffers of each part, end to end."""
        with self.open(name) as file:
            for part in parts:
                for block in part:
                    file.write(memoryview(block).cast("B"))


def completed(path: Path, *, one_file: bool) -> AbstractContextManager[Destination]:
    """Give a place to write a folder's files, or with `one_file` the file called `path.name`."""
    _check_is_free(path, one_file)
    return (_uploaded if is_url(path) else _moved_into_place)(path, one_file)


def _check_is_free(path: Path, one_file: bool, own: str = "") -> None:
    if not path.exists():
        return
    wanted = "a new file" if one_file else "a new or empty folder"
    if one_file or not path.is_dir():
        raise StorytokError(f"{redacted(path)} already exists. Name {wanted} for -o.")
    if entries := {entry.name for entry in path.iterdir()} - {own}:
        raise StorytokError(f"{redacted(path)} holds {min(entries)!r}. Name {wanted} for -o.")


@contextmanager
def _moved_into_place(path: Path, one_file: bool) -> Iterator[Destination]:
    # A folder that is there may be a mount point or a shell's own, so it is filled, not replaced.
    filling = path.exists()
    partial = (path if filling else path.parent) / f".export-{os.urandom(4).hex()}.partial"
    partial.mkdir(parents=True)
    try:
        yield Destination(partial, path)
        _check_is_free(path, one_file, own=partial.name)
        if filling:
            with _marked_unfinished(path):
                for entry in list(partial.iterdir()):
                    entry.rename(path / entry.name)
        else:
            (partial / path.name if one_file else partial).rename(path)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


@contextmanager
def _uploaded(path: Path, one_file: bool) -> Iterator[Destination]:
    if one_file:  # an object appears only when its upload ends
        yield Destination(path.parent, path)
        return
    destination = Destination(path, path)
    path.mkdir(parents=True, exist_ok=True)
    with _marked_unfinished(path):
        try:
            yield destination
        except BaseException:
            with suppress(OSError):  # if the server is gone, the mark stays with the files
                for name in [*destination.sizes, UNFINISHED]:
                    (path / name).unlink(missing_ok=True)
            raise


@contextmanager
def _marked_unfinished(folder: Path) -> Iterator[None]:
    """Where files cannot appear together, a mark stands beside them until the last one has."""
    try:
        with (folder / UNFINISHED).open("xb") as file:
            file.write(b"An export is running here, or was killed. Do not use these files.\n")
    except FileExistsError:
        raise StorytokError(
            f"Another export is writing to {redacted(folder)}. Name another folder for -o."
        ) from None
    yield
    (folder / UNFINISHED).unlink()
