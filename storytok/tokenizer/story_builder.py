"""Putting a `Story` together from runs of text and controls, typed or decoded."""

from typing import Any

from storytok.briefs import split_keywords
from storytok.controls import Control, Controls
from storytok.kinds import BRIEF_KINDS, CAST, KEYWORDS, MARKER, PROTAGONIST, STORY
from storytok.story import Story, Tag


class StoryBuilder:
    def __init__(self, controls: Controls) -> None:
        self._has_briefs = controls.has_briefs
        self._texts: list[str] = []
        self._tags: list[Tag] = []
        self._length = 0
        self._fields: dict[str, list[str]] = {}
        self._cast: dict[str, list[str]] = {}
        self._keywords: list[list[str]] = []
        self._field: str | None = None
        self._target = self._texts  # where the next text goes

    def __bool__(self) -> bool:
        return bool(self._texts or self._tags or self._fields)

    def is_marker(self, control: Control) -> bool:
        return self._has_briefs and control.kind == MARKER

    @property
    def in_text(self) -> bool:
        """Whether the story's text has begun, after which a marker means nothing."""
        return bool(self._length) or self._field == STORY

    def drop_blanks_before(self, control: Control) -> None:
        """Blanks that are typed between the parts of a brief do not begin the story."""
        in_brief = self._has_briefs and (control.kind == MARKER or control.kind in BRIEF_KINDS)
        if in_brief and self._field != STORY and all(map(str.isspace, self._texts)):
            self._texts.clear()
            self._length, self._tags = 0, [Tag(tag.kind, tag.value) for tag in self._tags]

    def add_text(self, text: str) -> None:
        if text:
            self._target.append(text)
            self._length += len(text) * (self._target is self._texts)

    def add_control(self, control: Control) -> None:
        if self.is_marker(control):
            if not self.in_text:
                self._field = field = control.value
                self._target = self._texts if field == STORY else self._fields.setdefault(field, [])
                if field == KEYWORDS:
                    self._target = []
                    self._keywords.append(self._target)
        elif self._field == CAST and control.kind == "character":
            self._target = self._cast[control.value] = []
        else:
            self._tags.append(Tag(control.kind, control.value, self._length))

    def story(self, *, typed: bool = False) -> Story:
        """People put blanks around a field's text, and commas between keywords."""

        def joined(texts: list[str]) -> str:
            return "".join(texts).strip() if typed else "".join(texts)

        brief: dict[str, Any] = {field: joined(texts) for field, texts in self._fields.items()}
        if KEYWORDS in brief:
            words = list(map(joined, self._keywords))
            if typed and len(words) == 1:
                words = split_keywords(words[0])
            brief[KEYWORDS] = [word.removeprefix(" ") for word in words]
        if CAST in brief:
            names = {control: joined(texts) for control, texts in self._cast.items()}
            if brief[CAST].strip():  # a name with no control before it
                names = {PROTAGONIST: brief[CAST]} | names
            brief[CAST] = {control: name.removeprefix(" ") for control, name in names.items()}
        return Story("".join(self._texts), tags=tuple(self._tags), brief=brief)
