"""Stories -> the records that read back as them."""

from typing import Any

import msgspec

from storytok.sources.field_names import BRIEF_NAMES, CLAIMED_NAMES, COLUMN_KINDS, SHIELDED, SPLIT
from storytok.sources.record_tags import ANCHORS, anchors_of
from storytok.story import USER, Story, control_name


def to_record(story: Story, split: str | None = None, tagger: str | None = None) -> dict[str, Any]:
    """Return the JSONL record that reads back as `story`, and into `split` if one is given.

    `tagger` is the fingerprint of the tagger that the story has just been through.
    """
    known = {"id": story.id, "lang": story.lang, "work": story.work, "part": story.part}
    record: dict[str, Any] = {key: value for key, value in known.items() if value is not None}
    for key, value in story.meta.items():
        if key == SHIELDED or _would_be_misread(control_name(str(key)), value, story):
            record.setdefault(SHIELDED, {})[key] = value
        else:
            record[key] = value
    if split:
        record[SPLIT] = split
    if story.brief:
        record["brief"] = dict(story.brief)
    record["text"] = story.text
    if story.cast:
        record["cast"] = [dict(member) for member in story.cast]
    if story.tags:
        record["tags"] = msgspec.to_builtins(list(story.tags))
        if anchors := anchors_of(story, tagger):
            record[ANCHORS] = anchors
    return record


def _would_be_misread(name: str, value: Any, story: Story) -> bool:
    if name in COLUMN_KINDS and control_name(str(value)) in COLUMN_KINDS[name]:
        return not any(tag.kind == name and tag.source == USER for tag in story.tags)
    if name in BRIEF_NAMES and name != "tags":
        return bool(value) and BRIEF_NAMES[name] not in story.brief
    return name in CLAIMED_NAMES or name == ANCHORS
