"""Notices of settings that are valid, but seldom what was meant."""

import logging

import numpy as np

from storytok.cast import load_casts
from storytok.config import Config
from storytok.config.reading import listed
from storytok.paths import redacted
from storytok.pipeline.partitions import NO_WORK, work_hashes
from storytok.pipeline.reading import Input
from storytok.pipeline.shuffle import Shuffle
from storytok.shards.manifest import TRAIN, Manifest
from storytok.sources.listing import NEVER_STORIES
from storytok.sources.records import Listing
from storytok.story import control_name
from storytok.text.language import base_code

_log = logging.getLogger("storytok")


def of_other_annotators(dataset: Manifest, tagger_hash: str) -> None:
    """A cast file or a model can change under its name, which the settings do not show."""
    if dataset.tagger_hash and tagger_hash and dataset.tagger_hash != tagger_hash:
        _log.warning(
            "The new stories are tagged with another cast, teacher or tagger than the first ones. "
            "To tag them all alike, build again with --overwrite."
        )


def of_left_out(listing: Listing, reading: Input) -> None:
    """What a dataset's ledger would show, for a run that writes none."""
    if unread := [name for name, why in listing.passed_over.items() if why not in NEVER_STORIES]:
        _log.warning(f"Files passed over: {len(unread):,}. The first is {unread[0]}.")
    if bad := reading.bad_records:
        first = "{source}, line {line}: {error}".format(**bad[0])
        _log.warning(f"Bad records skipped: {len(bad):,}. The first is {first}")
    ledger = reading.ledger
    for label, counts in (
        ("Left out", ledger.skipped),
        ("No usable answer for", ledger.unanswered),
    ):
        if counts:
            _log.warning(f"{label}: {', '.join(f'{n:,} {what}' for what, n in counts.items())}.")


def of_idle_settings(config: Config, manifest: Manifest, shuffle: Shuffle) -> None:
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
    if config.cast and not config.no_tag and (idle := _unmatched_casts(config.cast, shuffle)):
        _log.warning(
            f"Casts in {redacted(config.cast)} that match no work: {len(idle):,}. The first "
            f"is {idle[0]!r}. `storytok tag --cast-out` shows the works' names."
        )


def _unmatched_casts(file: str, shuffle: Shuffle) -> list[str]:
    names = list(load_casts(file))
    hashes, matched = np.array(work_hashes(names), np.uint64), np.zeros(len(names), bool)
    for block in shuffle.blocks:
        works = block.rows(shuffle.store)["work_hash"]
        if NO_WORK in works:  # such a story is looked up by its id, which has no hash here
            return []
        matched |= np.isin(hashes, works)
    return [name for name, is_matched in zip(names, matched, strict=True) if not is_matched]
