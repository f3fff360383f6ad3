"""A URL with the methods of a `Path`, made safe for builds and loaders.

It adds four things to `UPath`: it survives a fork, never answers from a cached listing, never
creates a bucket, and turns every failure into one error that holds no credentials.
"""

import copy
import errno
import os
import re
import stat
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, Self

from upath import UPath
from upath.extensions import ProxyUPath
from upath.implementations.cloud import CloudPath

from storytok.errors import StorytokError, import_extra
from storytok.urls import StorageError, redacted

_REQUESTS_AT_ONCE = 16
_S3 = ("s3", "s3a")
_S3_KEYS = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
_LOST_RACE = re.compile("PreconditionFailed|ConditionalRequestConflict")
# A forked child must not collect its parent's clients: that would close the parent's connections.
_clients: dict[int, Any] = {}


def remote_path(where: object) -> "RemotePath":
    """Take a URL, or a `UPath` with the storage options that it carries."""
    if isinstance(where, RemotePath):
        return where
    url = str(where)
    if url.partition("://")[0] in _S3:
        import_extra("s3fs", extra="s3", purpose=redacted(url))
        if not redacted(url).startswith(url.partition("?")[0]):
            raise StorytokError(f"{redacted(url)}: keys cannot go in the URL. Set {_S3_KEYS}.")
    try:
        path = where if isinstance(where, UPath) else UPath(url)
        if isinstance(path, CloudPath):
            # Some stores, such as Cloudflare R2, refuse an upload whose parts differ in size.
            even_parts: dict[str, Any] = {"fixed_upload_size": True} if path.protocol in _S3 else {}
            path = UPath(path, use_listings_cache=False, **even_parts)
        return RemotePath._from_upath(path)
    except (ValueError, ImportError) as error:
        raise StorytokError(
            f"Cannot use {redacted(url)} ({_reason(error)}). Name a local path or a URL that "
            "fsspec knows, such as s3://bucket/folder."
        ) from None


class RemotePath(ProxyUPath):
    __slots__ = ("_path", "_process")

    @property
    def __wrapped__(self) -> UPath:
        if self._process != os.getpid():  # a client's event loop does not survive a fork
            self.__wrapped__ = copy.copy(self._path)
        return self._path

    @__wrapped__.setter
    def __wrapped__(self, path: UPath) -> None:
        self._path, self._process = path, os.getpid()

    def __repr__(self) -> str:
        return f"RemotePath({redacted(self)!r})"

    def stat(self, **options: Any) -> Any:
        with self.request():
            return super().stat(**options)

    def exists(self, **options: Any) -> bool:
        return self._is(bool, super().exists)

    def is_file(self, **options: Any) -> bool:
        return self._is(stat.S_ISREG, super().is_file)

    def is_dir(self, **options: Any) -> bool:
        return self._is(stat.S_ISDIR, super().is_dir)

    def iterdir(self) -> Iterator[Self]:
        with self.request():
            return iter(list(super().iterdir()))

    def glob(self, pattern: Any, **options: Any) -> Iterator[Self]:
        with self.request():
            return iter(list(super().glob(pattern, **options)))

    def sizes(self) -> dict[str, int]:
        """Return the size of each file under this folder by its path there, from one listing."""
        with self.request():
            found = self.fs.find(self.path, detail=True)
        folder = self.path.rstrip("/") + "/"
        return {
            name.removeprefix(folder): info["size"]
            for name, info in found.items()
            if info["type"] == "file" and name.startswith(folder) and not name.endswith("/")
        }

    def open(self, mode: str = "r", *arguments: Any, **options: Any) -> Any:
        with self.request(writing="r" not in mode):
            return _RemoteFile(super().open(mode, *arguments, **options), self, "r" not in mode)

    def read_bytes(self) -> bytes:
        with self.request():
            return bytes(self.fs.cat_file(self.path))

    def read_range(self, start: int, stop: int) -> bytes:
        with self.request():
            return bytes(self.fs.cat_file(self.path, start=start, end=stop))

    def write_bytes(self, data: Any) -> int:
        with self.open("wb") as file:
            return int(file.write(data))

    def mkdir(self, *arguments: Any, **options: Any) -> None:
        if not self.is_object:  # an object store has no folders, and would make a bucket
            with self.request():
                super().mkdir(*arguments, **options)

    def unlink(self, missing_ok: bool = False) -> None:
        with suppress(FileNotFoundError if missing_ok else ()), self.request():  # type: ignore[arg-type]
            self.fs.rm_file(self.path)  # `rm` and `copy` would read a name as a glob

    def rename(self, target: Any, **options: Any) -> Self:
        with self.request():
            return super().rename(getattr(target, "__wrapped__", target), **options)

    def duplicate(self, target: "RemotePath") -> None:
        """Copy a file on the server."""
        with self.request():
            self.fs.cp_file(self.path, target.path)

    def remove_files(self) -> None:
        """Remove every file under this folder."""
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
            list(pool.map(lambda name: (self / name).unlink(missing_ok=True), self.sizes()))

    @property
    def is_object(self) -> bool:
        return isinstance(self.__wrapped__, CloudPath)

    def _is(self, kind: Callable[[int], bool], otherwise: Callable[[], bool]) -> bool:
        if not self.is_object:
            with self.request():
                return otherwise()
        try:  # fsspec's own answer is False for a refused key or a dead server too
            return kind(self.stat().st_mode)
        except FileNotFoundError:
            return False

    @contextmanager
    def request(self, writing: bool = False) -> Iterator[None]:
        """Explain the failures of calls to `self.fs`."""
        try:
            _clients[id(self.fs)] = self.fs
            yield
        except (StorytokError, StopIteration):
            raise
        except FileNotFoundError as error:
            if writing and self.is_object:
                raise self._failure(error, "Create the bucket first, or check its name.") from None
            raise FileNotFoundError(errno.ENOENT, "No such file", redacted(self)) from None
        except NotADirectoryError:
            raise NotADirectoryError(errno.ENOTDIR, "Not a folder", redacted(self)) from None
        except Exception as error:  # each client library has error classes of its own
            # S3 servers word their refusal of mode "x" in ways that s3fs does not all know.
            if isinstance(error, FileExistsError) or (
                writing and _LOST_RACE.search(str(error.__cause__))
            ):
                raise FileExistsError(errno.EEXIST, "File exists", redacted(self)) from None
            raise self._failure(error, self._advice(error)) from None

    def _advice(self, error: Exception) -> str:
        s3 = self.protocol in _S3
        if isinstance(error, PermissionError) or "credentials" in str(error).lower():
            return f"Check your keys{f' ({_S3_KEYS})' * s3}, their rights, and the address."
        return f"Check the address{' (and AWS_ENDPOINT_URL)' * s3} and the network, and try again."

    def _failure(self, error: Exception, advice: str) -> StorageError:
        return StorageError(f"Cannot use {redacted(self)} ({_reason(error)}). {advice}")


class _RemoteFile:
    """An open file whose failures read like its path's. An interrupted upload stores nothing."""

    def __init__(self, file: Any, path: RemotePath, writing: bool) -> None:
        self._file, self._path, self._writing = file, path, writing

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(self._file, name)

        def guarded(*arguments: Any, **options: Any) -> Any:
            with self._path.request(self._writing):
                return attribute(*arguments, **options)

        return guarded if callable(attribute) else attribute

    def __iter__(self) -> Iterator[Any]:
        while line := self.readline():
            yield line

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure and self._writing and self._path.is_object and hasattr(self._file, "discard"):
            with suppress(StorageError):
                self.discard()
            self._file.closed = True
        else:
            self.close()


def _reason(error: Exception) -> str:
    """A library's message may quote a signed URL, or a header that holds a key."""
    reason = re.sub(r"\w+://[^\s'\"]+", lambda url: redacted(url[0]), str(error))
    reason = re.sub(r"^\[Errno \d+\] ", "", reason)
    reason = re.sub(r"(Credential|Signature)=.*", "", reason, flags=re.DOTALL)
    return reason.strip().rstrip(".") or type(error).__name__
