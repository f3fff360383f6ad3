"""Listing local and remote files alike."""

import contextlib
import os
import re
import stat
from collections.abc import Iterator
from typing import Any, NamedTuple

from storytok.errors import StorytokError
from storytok.paths import as_path, is_url, redacted


class Entry(NamedTuple):
    name: str  # as the user would write it, without credentials
    location: str  # opens from any process
    identity: str  # the same for two ways to one file
    kind: str  # "file", "folder" or "pipe"
    size: int | None = None
    version: str | None = None


class _Local:
    """On `os` itself: `pathlib` would double the time that listing takes."""

    def entry(self, where: str) -> Entry | None:
        name = str(as_path(where))
        return self._entry(name, os.path.abspath(name)) if where else None  # noqa: PTH100

    def children(self, folder: Entry) -> list[Entry]:
        prefix = "" if folder.name == "." else f"{folder.name.rstrip('/')}/"
        entries = []
        for name in os.listdir(folder.location):  # noqa: PTH208
            location = f"{folder.location}{os.sep}{name}"
            broken_link = Entry(_printable(prefix + name), location, location, "pipe")
            entries.append(self._entry(prefix + name, location) or broken_link)
        return entries

    def glob(self, pattern: str) -> list[Entry]:
        import glob

        matches = glob.glob(str(as_path(pattern)), recursive=True)  # noqa: PTH207
        return list(filter(None, map(self.entry, matches)))

    def _entry(self, name: str, location: str) -> Entry | None:
        try:
            status = os.stat(location)  # noqa: PTH116
        except PermissionError:
            raise
        except (OSError, ValueError):
            return None
        name = _printable(name.replace(os.sep, "/"))
        if not stat.S_ISREG(status.st_mode):
            kind = "folder" if stat.S_ISDIR(status.st_mode) else "pipe"
            return Entry(name, location, os.path.realpath(location), kind)
        version = f"{status.st_size}:{status.st_mtime_ns}"
        return Entry(name, location, location, "file", status.st_size, version)


class _Remote:
    """One request lists a folder with its sizes and versions."""

    def __init__(self, url: str, path: Any) -> None:
        self._url, self._system, self._path = url, path.fs, path.path

    def entry(self, where: str) -> Entry | None:
        try:
            return self._entry(self._system.info(self._path), where.rstrip("/"))
        except FileNotFoundError:
            return None

    def children(self, folder: Entry) -> list[Entry]:
        found = self._system.ls(folder.identity, detail=True)
        return [self._entry(info) for info in found if info["name"].rstrip("/") != folder.identity]

    def glob(self, pattern: str) -> list[Entry]:
        return list(map(self._entry, self._system.glob(self._path, detail=True).values()))

    def _entry(self, info: dict[str, Any], url: str | None = None) -> Entry:
        path = info["name"].rstrip("/")
        url = url or self._url_of(path)
        if info["type"] == "directory":
            return Entry(redacted(url), url, path, "folder")
        marks = (
            "ETag",
            "etag",
            "md5Hash",
            "blob_id",
            "mtime",
            "LastModified",
            "Last-Modified",
            "created",
        )
        mark = next((info[key] for key in marks if info.get(key)), None)
        size = info.get("size")
        return Entry(redacted(url), url, url, "file", size, mark and f"{size}:{mark}")

    def _url_of(self, path: str) -> str:
        """Spell a listed path as the user's URL is spelled, with its host and credentials."""
        if is_url(path):
            return path
        # The typed path up to its first wildcard is what all that it lists have in common.
        shared = re.split(r"[*?[]", self._path.strip("/"))[0]
        base, mark, query = self._url.partition("?")
        root = base.rstrip("/").removesuffix(self._path.strip("/")[len(shared) :])
        return root + path.strip("/")[len(shared) :] + mark + query


FileSystem = _Local | _Remote


@contextlib.contextmanager
def file_system_for(where: str) -> Iterator[FileSystem]:
    """Give the means to list `where`, and explain their failures."""
    path: Any = as_path(where)
    if is_url(path):
        with path.request():
            yield _Remote(where, path)
        return
    try:
        yield _Local()
    except OSError as error:
        raise StorytokError(f"Cannot read {error.filename}: {error.strerror}.") from None


def _printable(name: str) -> str:
    return name if name.isascii() else os.fsencode(name).decode(errors="replace")
