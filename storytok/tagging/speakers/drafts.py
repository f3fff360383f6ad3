"""Drafts the cast of each work, for its user to correct."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from storytok.cast import as_cast
from storytok.story import Story
from storytok.tagging.speakers.analysis import analyse
from storytok.tagging.speakers.attribution.choosing import attribute
from storytok.tagging.speakers.characters.roles import PROTAGONIST
from storytok.tagging.speakers.language import language_code, load_language
from storytok.text.language import base_code, identify


def draft_casts(stories: Iterable[Story]) -> dict[str, list[dict[str, Any]]]:
    """Return the speakers of each work, busiest first, read from all its chapters as one text.

    A story without a work counts as one, under its id. A cast that the stories carry is kept.
    """
    works: dict[str, list[Story]] = {}
    for story in stories:
        if work := story.work or story.id:
            works.setdefault(work, []).append(story)
    return {work: _draft(chapters) for work, chapters in works.items()}


def _draft(chapters: list[Story]) -> list[dict[str, Any]]:
    text = "\n\n".join(chapter.text for chapter in chapters)
    lang = next((base_code(c.lang) for c in chapters if c.lang), None) or identify(text)
    given = {member["name"]: member for chapter in chapters for member in as_cast(chapter.cast)}
    whole = Story(text, cast=list(given.values()))
    attribution = attribute(analyse([whole], load_language(language_code(lang))))
    people, roles = attribution.people, attribution.roles

    rows = np.flatnonzero((roles["turns"] > 0) | (roles["control"] == PROTAGONIST))
    rows = rows[np.argsort(-roles["turns"][rows], kind="stable")]
    wordings: dict[int, list[str]] = {row: [] for row in rows.tolist()}
    for row, wording in enumerate(attribution.wordings(people["mention"])):
        if people["same"][row] in wordings:
            wordings[people["same"][row]].append(wording)

    cast: dict[str, dict[str, Any]] = {}
    claimed: set[str] = set()
    for row, name, control in zip(
        rows.tolist(), *attribution.names_and_controls(rows), strict=True
    ):
        known = given.get(name, {})
        if name in claimed:  # two rows can read alike, such as a noun and a name
            continue
        aliases = dict.fromkeys([*(known.get("aliases") or ()), *wordings[row]])
        unclaimed = [alias for alias in aliases if alias != name and alias not in claimed]
        claimed.update([name, *unclaimed])
        member = {"name": name, "aliases": unclaimed}
        cast[name] = member if control == "speaker" else member | {"control": control}
    return [*cast.values(), *(dict(member) for name, member in given.items() if name not in cast)]
