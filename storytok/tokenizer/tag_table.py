"""Stories' tags as arrays of control ids."""

import re
from array import array
from collections.abc import Sequence
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from storytok.controls import Controls, UnknownControlError
from storytok.errors import StorytokError
from storytok.kinds import BRIEF_KINDS, MARKER, length_value
from storytok.story import USER, Story, Tag, control_name
from storytok.tokenizer.brief_ids import WHOLE_STORY, BriefIds, story_name

NO_ID = -1
# The columns of a table of tags. A control goes before TOKEN, which starts at the character PLACED.
STORY, START, CONTROL, KIND, TOKEN, PLACED = range(6)
_NUMBER = re.compile(r"[0-9]{1,12}(\.[0-9]+)?")


def tag_table(
    stories: Sequence[Story], controls: Controls, briefs: BriefIds | None
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return a row for each inline tag, by story and start, and each story's whole-story controls.

    The latter have a column for each kind, with NO_ID where a story has none.
    """
    whole_story = np.full((len(stories), len(briefs.kinds) if briefs else 0), NO_ID, np.int64)
    table = _rows(stories, controls)
    if not len(table):
        return table, whole_story
    place = {kind: number for number, kind in enumerate(controls)}
    kinds = np.empty(len(controls.by_id), np.int64)
    for kind, values in controls.items():
        kinds[np.fromiter(values.ids.values(), np.int64) - controls.first_id] = place[kind]
    table[:, KIND] = kinds[table[:, CONTROL] - controls.first_id]
    if briefs:
        in_brief = (briefs.roles[table[:, CONTROL]] == WHOLE_STORY) & (table[:, START] == 0)
        columns = np.zeros(len(place), np.int64)
        columns[[place[kind] for kind in briefs.kinds]] = range(len(briefs.kinds))
        rows, table = table[in_brief], table[~in_brief]
        whole_story[rows[:, STORY], columns[rows[:, KIND]]] = rows[:, CONTROL]  # the last counts
    order = table[:, STORY] << 32 | table[:, START]
    if (order[1:] < order[:-1]).any():
        table = table[np.argsort(order, kind="stable")]
    return table, whole_story


def control_id(controls: Controls, kind: str, value: object) -> int:
    """Look a control up. In a brief, a length may be any number, and a language its name."""
    name = control_name(str(kind))
    if controls.has_briefs and value not in controls.get(kind, ()):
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


def _rows(stories: Sequence[Story], controls: Controls) -> NDArray[np.int64]:
    tags = [tag for story in stories for tag in story.tags]
    table = np.empty((len(tags), PLACED + 1), np.int64)
    if not tags:
        return table
    known = {kind: values.ids for kind, values in controls.items()}
    if controls.has_briefs:
        del known[MARKER]
    table[:, STORY] = np.repeat(np.arange(len(stories)), [len(story.tags) for story in stories])
    lengths = np.array([len(story.text) for story in stories])
    try:
        table[:, CONTROL] = array("Q", [known[tag.kind][tag.value] for tag in tags])
        starts = np.frombuffer(array("Q", [tag.start for tag in tags]), np.uint64)
        if (starts <= lengths[table[:, STORY]]).all():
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
    try:
        if tag.kind == MARKER:
            return control_id(controls, tag.kind, tag.value)
        return controls[tag.kind][tag.value]
    except UnknownControlError:
        pass
    try:
        return control_id(controls, tag.kind, tag.value)
    except UnknownControlError as error:
        if _is_optional(tag, controls):
            return NO_ID
        raise UnknownControlError(f"{story_name(story)}: {error}") from None


def _is_optional(tag: Tag, controls: Controls) -> bool:
    """Stories are read and tagged alike for all tokenizers, and some lack briefs or a language."""
    if tag.kind not in BRIEF_KINDS or tag.start:
        return False
    return tag.source != USER or (tag.kind not in controls and tag.value in BRIEF_KINDS[tag.kind])
