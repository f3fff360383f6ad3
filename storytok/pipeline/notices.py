"""Notices of settings that are valid, but seldom what was meant."""

import logging
from typing import Any

import numpy as np
from numpy.typing import NDArray

from storytok.config import BuildOptions, Config
from storytok.config.reading import Cleaning, listed
from storytok.paths import redacted
from storytok.pipeline.selection import NO_WORK, work_hashes
from storytok.shards.manifest import TRAIN, Manifest
from storytok.story import control_name
from storytok.text.language import base_code

_log = logging.getLogger("storytok")
# Stories that differ in these would teach a model two conventions.
_SHAPE_STORIES = (*Cleaning.__struct_fields__, "cleaning_by_language", "no_tag", "tag", "taggers")


def of_unlike_append(first: dict[str, Any], now: dict[str, Any]) -> None:
    """Compare the recorded settings of a dataset's first build with those of an append."""
    if unlike := [key for key in _SHAPE_STORIES if first.get(key, now[key]) != now[key]]:
        changes = "; ".join(f"`{key}` was {first[key]!r} and is {now[key]!r}" for key in unlike)
        _log.warning(f"The new stories are not treated like the first ones: {changes}.")
    if now["val"] not in (first["val"], BuildOptions.val):
        _log.warning(f"An append keeps the dataset's `val` of {first['val']}, not {now['val']}.")


def of_idle_settings(config: Config, manifest: Manifest, works: NDArray[np.uint64]) -> None:
    """A misspelled field, language or work matches nothing, which no single record can show."""
    kinds = {kind for counts in manifest.languages.values() for kind in counts.user_tags}
    for mapping in listed(config.tag_field):
        field, _, kind = mapping.partition("=")
        if control_name(kind or field) not in kinds:
            _log.warning(f"`tag_field` {mapping} gave no tags. Has any record a field {field!r}?")
    for lang in listed(config.languages):
        if base_code(lang) not in manifest.languages:
            _log.warning(f"`languages` names {lang!r}, and no story is in it. Write codes: en,zh.")
    if not manifest.splits[TRAIN]:
        _log.warning("The train split is empty: every story is held out.")
    # A story without a work is looked up by its id, which the driver never sees.
    if config.cast and not config.no_tag and NO_WORK not in works:
        from storytok.tagging.speakers import load_casts

        named, present = list(load_casts(config.cast)), set(np.unique(works).tolist())
        hashes = zip(named, work_hashes(named), strict=True)
        if idle := [name for name, hashed in hashes if hashed not in present]:
            _log.warning(
                f"Casts in {redacted(config.cast)} that match no work: {len(idle):,}. The first "
                f"is {idle[0]!r}. `storytok tag --cast-out` shows the works' names."
            )
