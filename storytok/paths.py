"""Local paths and fsspec URLs behind one interface."""

import os
import re
from pathlib import Path
from typing import cast

Location = str | os.PathLike[str]


def is_url(where: object) -> bool:
    return "://" in str(where)


def as_path(where: Location) -> Path:
    """Return a `Path`, or for a URL a `UPath`, which has the same methods."""
    if not is_url(where):
        return Path(where).expanduser()
    from upath import UPath  # slow to import, and local work never needs it

    return cast(Path, UPath(where))


def redacted(where: object) -> str:
    """Return a location fit for messages and manifests: a URL loses its password and query."""
    text = str(where)
    return re.sub(r"(?<=://)[^/]*@|\?.*", "", text) if is_url(text) else text


def write_whole(path: Path, data: bytes | bytearray) -> None:
    """Write a file so that it is never seen half written."""
    if is_url(path):  # an object appears only when its upload ends
        path.write_bytes(data)
        return
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    partial.write_bytes(data)
    partial.replace(path)
