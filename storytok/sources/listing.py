"""Paths, folders, globs and objects -> the list of sources."""

import os
from pathlib import Path
from typing import Any

from storytok.config import ReadOptions
from storytok.errors import StorytokError
from storytok.paths import as_path, redacted
from storytok.sources.records import Listing, Source
from storytok.story import Story


def find(inputs: Any, options: ReadOptions) -> Listing:
    """Return what `inputs` name, in an order that depends on their names alone."""
    if isinstance(inputs, str | os.PathLike | Story | dict):
        inputs = [inputs]
    if not (isinstance(inputs, list | tuple) and inputs and all(map(_is_location, inputs))):
        return Listing([Source("<iterable>", None, None, stream=inputs, format="objects")], {})
    listing = Listing([], {})
    for where in inputs:
        path = as_path(where)
        if path.is_file():
            listing.sources.append(_source(path))
        elif path.is_dir():
            _walk(path, listing)
        else:
            import glob

            matches = sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207
            if not matches:
                raise StorytokError(f"There is no file or folder {redacted(where)}.")
            listing.sources.extend(find(matches, options).sources)
    return listing


def _is_location(item: object) -> bool:
    if not isinstance(item, str):
        return not isinstance(item, dict | Story)
    return (
        bool(item)
        and "\n" not in item
        and (
            os.path.exists(item) or "/" in item or ".json" in item  # noqa: PTH110
        )
    )


def _walk(folder: Path, listing: Listing) -> None:
    for path in sorted(folder.iterdir(), key=str):
        if path.name.startswith("."):
            listing.passed_over[redacted(path)] = "hidden"
        elif (path / "manifest.json").exists():
            listing.passed_over[redacted(path)] = "a built dataset"
        elif path.is_dir():
            _walk(path, listing)
        elif ".jsonl" in path.suffixes:
            listing.sources.append(_source(path))
        else:
            listing.passed_over[redacted(path)] = "unknown type"


def _source(path: Path) -> Source:
    status = path.stat()
    version = f"{status.st_size}:{status.st_mtime}"
    location = str(path.absolute())
    return Source(redacted(path), status.st_size, version, location=location, format="jsonl")
