"""Listing a build's inputs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from storytok.config import Config
from storytok.errors import StorytokError
from storytok.paths import redacted
from storytok.pipeline.output import is_dataset_file
from storytok.shards.manifest import VAL
from storytok.sources import find, locations
from storytok.sources.records import Listing, Source


def list_inputs(inputs: Any, config: Config, out: Path) -> Listing:
    """Return the sources, validation files last, without the output folder's own files."""
    listing = find(inputs, config)
    sources, passed_over = listing.sources, dict(listing.passed_over)
    if config.val_inputs:
        named = find(locations(config.val_inputs), config)
        held_out = {_place(source) for source in named.sources}
        sources = [source for source in sources if _place(source) not in held_out]
        sources += [msgspec.structs.replace(source, split=VAL) for source in named.sources]
        passed_over |= named.passed_over
    inside = (f"{redacted(out)}/", f"{redacted(out.resolve())}/")
    return Listing(
        [source for source in sources if not _is_written_by_builds(_place(source), inside)],
        {name: why for name, why in passed_over.items() if not _is_under(name, inside)},
    )


def check_unchanged(before: Listing, inputs: Any, config: Config, out: Path) -> None:
    """Raise if a file was edited while it was being read."""
    files = [source for source in before.sources if source.stream is None]
    if files:
        if isinstance(inputs, Iterator):  # such as `Path.glob`'s, which is used up by now
            inputs = locations(source.location for source in files)
        now = {
            source.location: source.version for source in list_inputs(inputs, config, out).sources
        }
        for source in files:
            if now.get(source.location) != source.version:
                raise StorytokError(f"{source.name} changed during the build. Run the build again.")


def _place(source: Source) -> str:
    return redacted(source.location or source.name)


def _is_written_by_builds(place: str, inside: tuple[str, ...]) -> bool:
    """A user's own file is an input like any other, even if it lies in the output folder."""
    return place.startswith(inside) and any(
        is_dataset_file(place.removeprefix(folder)) for folder in inside
    )


def _is_under(name: str, inside: tuple[str, ...]) -> bool:
    return f"{Path(name).resolve()}/".startswith(inside)
