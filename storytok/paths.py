"""Local paths and fsspec URLs behind one interface."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from storytok.urls import StorageError as StorageError
from storytok.urls import is_url as is_url
from storytok.urls import redacted as redacted

Location = str | os.PathLike[str]


def as_path(where: Location) -> Path:
    """Return a `Path`, or for a URL a `RemotePath`, which has the same methods."""
    if not is_url(where):
        return Path(where).expanduser()
    if str(where).startswith("file://"):
        return Path(str(where).removeprefix("file://"))
    from storytok import remote  # slow to import, and local work never needs it

    return cast(Path, remote.remote_path(where))


def cache_folder(name: str) -> Path:
    """Return a folder for things that can be made or fetched again."""
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "storytok" / name


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a place to write, which becomes `path` at the end: it is never seen half written."""
    if is_url(path):  # an object appears only when its upload ends
        yield path
        return
    partial = path.with_name(f".{path.name}.{os.urandom(6).hex()}.partial")
    try:
        yield partial
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


def write_whole(path: Path, data: bytes | bytearray) -> None:
    with replacing(path) as partial:
        partial.write_bytes(data)
