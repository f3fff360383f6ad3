"""Stories' tags as arrays of control ids."""

import re
from array import array
from collections.abc import Sequence
from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.controls import Controls, UnknownControlError
from storytok.errors import StorytokError
from storytok.kinds import BRIEF_KINDS, MARKER, OPENING_VALUES, length_value
from storytok.story import USER, Story, Tag, control_name
from storytok.tokenizer.brief_ids import BriefIds, story_name

NO_ID = -1
# The columns of a table of tags. A control goes before TOKEN, which starts at the character PLACED.
STORY, START, CONTROL, KIND, TOKEN, PLACED = range(6)
_NUMBER = re.compile(r"[0-9]{1,12}(\.[0-9]+)?")


class Lookup(NamedTuple):
    """The controls as they are now, in the forms that encoding reads."""

    ids: dict[str, dict[str, int]]  # by kind and value; no markers
    places: NDArray[np.int64]  # of each id's kind, among the kinds
    columns: NDArray[np.int64]  # of each id's kind, among a brief's; NO_ID for any other
    implied: NDArray[np.bool_]  # whether an id needs no writing at a story's start
    briefs: BriefIds | None

    @classmethod
    def of(cls, controls: Controls, briefs: BriefIds | None) -> "Lookup":
        ids = {kind: dict(values.ids) for kind, values in controls.items()}
        places, columns = np.full((2, controls.next_id), NO_ID)
        implied = np.zeros(controls.next_id, np.bool_)
        for place, (kind, values) in enumerate(ids.items()):
            places[list(values.values())] = place
            if OPENING_VALUES.get(kind) in values:
                implied[values[OPENING_VALUES[kind]]] = True
        if briefs:
            del ids[MARKER]
            for column, kind in enumerate(briefs.kinds):
                columns[list(ids[kind].values())] = column
        return cls(ids, places, columns, implied, briefs)


def tag_table(
    stories: Sequence[Story], controls: Controls, lookup: Lookup, bos_id: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return a row for each inline tag, by story and start, and each story's first ids.

    Those are `bos_id` and a column for each whole-story kind, with NO_ID where a story has none.
    """
    heads = np.full((len(stories), 1 + len(BRIEF_KINDS)), NO_ID, np.int64)
    heads[:, 0] = bos_id
    table = _rows(stories, controls, lookup.ids)
    if not len(table):
        return table, heads
    table[:, KIND] = lookup.places[table[:, CONTROL]]
    columns = lookup.columns[table[:, CONTROL]]
    in_brief = (columns != NO_ID) & (table[:, START] == 0)
    if np.count_nonzero(in_brief):
        rows, table = table[in_brief], table[~in_brief]
        heads[rows[:, STORY], 1 + columns[in_brief]] = rows[:, CONTROL]  # the last counts
    order = table[:, STORY] << 32 | table[:, START]
    if np.count_nonzero(order[1:] < order[:-1]):
        table = table[order.argsort(kind="stable")]
    return table, heads


def control_id(controls: Controls, kind: str, value: object) -> int:
    """Look a control up. In a brief, a length may be any number, and a language its name."""
    name = control_name(str(kind))
    if controls.has_briefs and kind in controls and value not in controls[kind]:
        if name == "length" and _NUMBER.fullmatch(str(value)):
            value = length_value(float(str(value)))
        elif name == "language":
            from storytok.text.language import base_code  # slow to import

            value = base_code(str(value))
    if controls.has_briefs and name == MARKER:
        raise StorytokError("A brief is no tag. Give it as `brief={'title': 'The Lamp'}`.")
    if name in BRIEF_KINDS and kind not in controls:
        raise no_briefs(f"Unknown kind of control {kind!r}")
    return controls[kind][value]  # type: ignore[index]


def no_briefs(what: str) -> UnknownControlError:
    return UnknownControlError(
        f"{what}: this tokenizer has no ids for briefs. To add them, call "
        "tokenizer.add_briefs(); a model must then be trained on them."
    )


def _rows(
    stories: Sequence[Story], controls: Controls, known: dict[str, dict[str, int]]
) -> NDArray[np.int64]:
    tags = [tag for story in stories for tag in story.tags]
    table = np.empty((len(tags), PLACED + 1), np.int64)
    if not tags:
        return table
    table[:, STORY] = np.arange(len(stories)).repeat([len(story.tags) for story in stories])
    lengths = np.array([len(story.text) for story in stories])
    try:
        table[:, CONTROL] = array("Q", [known[tag.kind][tag.value] for tag in tags])
        starts = np.frombuffer(array("Q", [tag.start for tag in tags]), np.uint64)
        if not np.count_nonzero(starts > lengths[table[:, STORY]]):
            table[:, START] = table[:, PLACED] = starts
            return table
    except (KeyError, AttributeError, TypeError, OverflowError):
        pass  # a tag is spelled loosely, or wrong
    table[:, CONTROL] = [_checked_id(tag, one, controls) for one in stories for tag in one.tags]
    table[:, START] = table[:, PLACED] = [tag.start for tag in tags]
    return table.compress(table[:, CONTROL] != NO_ID, axis=0)


def _checked_id(tag: object, story: Story, controls: Controls) -> int:
    """Return NO_ID for a tag that is left out."""
    if not isinstance(tag, Tag):
        raise StorytokError(f"{story_name(story)}: {tag!r} must be a Tag(kind, value, start).")
    if not isinstance(tag.start, Integral) or not 0 <= tag.start <= len(story.text):
        raise StorytokError(
            f"{story_name(story)}: the tag {tag.kind}={tag.value} starts at {tag.start!r}, outside "
            f"its {len(story.text)} characters. `start` is an index into the text."
        )
    if _is_left_out(tag, controls):
        return NO_ID
    try:
        return control_id(controls, tag.kind, tag.value)
    except UnknownControlError as error:
        raise UnknownControlError(f"{story_name(story)}: {error}") from None


def _is_left_out(tag: Tag, controls: Controls) -> bool:
    """Stories are read and tagged alike for all tokenizers, and some lack briefs or a language."""
    if tag.kind not in BRIEF_KINDS or tag.start:
        return False
    if tag.kind not in controls:
        return tag.source != USER or tag.value in BRIEF_KINDS[tag.kind]
    return tag.source != USER and tag.value not in controls[tag.kind]
