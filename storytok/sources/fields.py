"""Records -> stories."""

from typing import Any

import msgspec

from storytok.config import ReadOptions
from storytok.sources.records import Reading, Skip
from storytok.story import Story, Tag, control_name

_KINDS = ("style", "structure", "emotion", "character")


def to_record(story: Story) -> dict[str, Any]:
    """Return the JSONL record that reads back as `story`."""
    record = {
        key: value
        for key in ("id", "lang", "work", "part")
        if (value := getattr(story, key)) is not None
    }
    record |= story.meta
    record["text"] = story.text
    if story.cast:
        record["cast"] = [dict(member) for member in story.cast]
    if story.tags:
        record["tags"] = msgspec.to_builtins(list(story.tags))
    return record


class Collector:
    """Turns one chunk's records into stories and skips."""

    def __init__(self, options: ReadOptions) -> None:
        self._kinds = dict.fromkeys((*_KINDS, *options.controls))
        self._reading = Reading([], [], [], 0)

    def reading(self, line_count: int) -> Reading:
        self._reading.line_count = line_count
        return self._reading

    def reject(self, line: int, reason: str, error: str | None = None) -> None:
        self._reading.skips.append(Skip(line, reason, error))

    def add(self, record: Any, line: int) -> None:
        if type(record) is not dict or type(text := record.pop("text", None)) is not str:
            return self.reject(line, "no text", "the record has no `text`.")
        if not text or text.isspace():
            return self.reject(line, "empty")
        pop = record.pop
        tags = [Tag(kind, value) for kind in self._kinds if (value := pop(kind, None))]
        if given := pop("tags", None):
            tags += msgspec.convert(given, list[Tag])
        if tags:
            tags = [
                msgspec.structs.replace(
                    tag, kind=control_name(tag.kind), value=control_name(tag.value)
                )
                for tag in sorted(tags, key=lambda tag: tag.start)
            ]
            if not 0 <= tags[0].start <= tags[-1].start < len(text):
                return self.reject(line, "bad tag", "a tag lies outside its story.")
        name = pop("id", None)
        self._reading.stories.append(
            Story(
                text,
                None if name is None else str(name),
                pop("lang", None),
                pop("work", None),
                pop("part", None),
                tuple(tags),
                pop("cast", None) or (),
                record,
            )
        )
        return self._reading.lines.append(line)
