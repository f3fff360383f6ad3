"""Fitting the stories that were read to a build: their briefs, and the controls that they name."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal

import msgspec

from storytok.cast import controls_of
from storytok.controls import Controls
from storytok.errors import StorytokError
from storytok.kinds import BRIEF_KINDS, CAST, MARKER
from storytok.pipeline.records import Records
from storytok.shards.manifest import Ledger
from storytok.story import USER, Story, Tag

Value = tuple[str, str]  # with its kind in front
# "finished" keeps only briefs as `tag` and `export` write them, and not a record's mere title.
Briefs = Literal["all", "finished", "none"]


class Admission(msgspec.Struct, frozen=True):
    briefs: Briefs = "all"
    own_kinds: frozenset[str] = frozenset()  # the user's, though a brief has one of that name
    controls: dict[str, list[str]] | None = None  # the tokenizer's, if none can be added

    def admit(self, records: Records) -> list[Value]:
        """Change `records` in place, and return the controls that its stories name."""
        if self.briefs != "all":
            self._take_off_briefs(records)
        naming = [story for story in records.stories if story.tags or story.cast or story.brief]
        values = list(dict.fromkeys(chain.from_iterable(map(_values_named_by, naming))))
        if self.controls is not None:
            known = self.controls
            if unknown := {(k, v) for k, v in values if v not in known.get(k, ())}:
                records.reject(
                    _errors(records.stories, unknown, Controls(known)), "unknown control"
                )
        return values

    def _take_off_briefs(self, records: Records) -> None:
        unused: list[str] = []
        stories, replace = records.stories, msgspec.structs.replace
        for position, story in enumerate(stories):
            if not (story.brief or story.tags):
                continue
            whole = [tag for tag in story.tags if tag.kind in BRIEF_KINDS and self._is_brief(tag)]
            if _is_finished(story, whole):
                if self.briefs == "finished":
                    continue
            elif self.controls is None:  # so a tag that the user wrote can have a kind of its own
                whole = [t for t in whole if t.source != USER or t.kind in records.column_kinds]
            unused += story.brief
            if whole:
                unused += [tag.kind for tag in whole]
                story = replace(story, tags=[tag for tag in story.tags if tag not in whole])
            stories[position] = replace(story, brief={})
        records.ledger.add(Ledger(unused_fields=Counter(unused)))

    def _is_brief(self, tag: Tag) -> bool:
        is_ours = tag.value in BRIEF_KINDS[tag.kind] or (tag.kind, tag.start) == ("language", 0)
        return is_ours and not tag.start and tag.kind not in self.own_kinds


def is_of_briefs(kind: str, value: str) -> bool:
    """Whether a control comes with briefs, and needs no registering of its own."""
    return kind == "language" or value in BRIEF_KINDS.get(kind, ())


def _is_finished(story: Story, whole_story_tags: Iterable[Tag]) -> bool:
    return CAST in story.brief or any(tag.kind == "length" for tag in whole_story_tags)


def _values_named_by(story: Story) -> Iterator[Value]:
    # A tokenizer leaves out a tagger's language that it has no control for.
    yield from {
        (tag.kind, tag.value): None
        for tag in story.tags
        if tag.kind != "language" or tag.source == USER
    }
    if story.cast:
        yield from (("character", control) for control in controls_of(story.cast))
    if story.brief:
        yield from ((MARKER, field) for field in story.brief)
        yield from (("character", control) for control in story.brief.get(CAST, ()))


def _errors(stories: list[Story], unknown: set[Value], controls: Controls) -> dict[int, str]:
    """Return what is wrong with each story that names a control which the tokenizer lacks."""
    errors = {}
    for position, story in enumerate(stories):
        try:
            for kind, value in filter(unknown.__contains__, _values_named_by(story)):
                controls[kind][value]
        except StorytokError as error:
            errors[position] = f"story {story.id!r}: {error}" if story.id else str(error)
    return errors
