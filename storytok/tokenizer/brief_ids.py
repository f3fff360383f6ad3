"""Briefs as ids: how they are written, and how to find them in an array.

    BOS [whole-story controls] [<title>…<cast><protagonist>…<keywords>…<keywords>…<story>] text EOS

Each text is encoded by itself, and each keyword has a marker, so that any part can be taken out.
A story with no field has no `<story>` either.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from storytok.briefs import checked_brief, spaced
from storytok.controls import Controls
from storytok.errors import StorytokError
from storytok.jit import kernel
from storytok.kinds import BRIEF_KINDS, CAST, KEYWORDS, MARKER, STORY
from storytok.story import Story
from storytok.tokenizer.vocabulary import Tokens, Vocabulary

# An id's role. BORDER is BOS, EOS or CONT; INLINE is any other special, or an inline control.
TEXT, INLINE, BORDER, WHOLE_STORY, FIELD_MARKER, STORY_MARKER = range(6)
# Where a reader of ids is. Only at the OPENING, before any text, does a marker open a brief.
OPENING, IN_FIELDS, IN_TEXT = range(3)
_PLAIN_TYPES = {KEYWORDS: list, CAST: dict}  # any other field is a str


@dataclass(frozen=True, eq=False)
class BriefIds:
    """The ids that briefs are made of, for code that works on arrays."""

    roles: NDArray[np.uint8]  # by id
    kinds: Mapping[str, Mapping[str, int]]  # whole-story controls by kind and value, in their order
    fields: Mapping[str, int]  # each field's marker, in the order in which fields stand
    story: int  # the marker that ends the fields
    characters: Mapping[str, int]  # the controls that a cast can name

    @classmethod
    def of(cls, controls: Controls, vocab_size: int, borders: Sequence[int]) -> "BriefIds":
        fields = dict(controls[MARKER])
        story = fields.pop(STORY)
        fields = dict(sorted(fields.items(), key=lambda field: field[0] in (CAST, KEYWORDS)))
        kinds = {kind: dict(controls[kind]) for kind in BRIEF_KINDS if kind in controls}
        roles = np.full(vocab_size, TEXT, np.uint8)
        roles[list(controls.by_id)] = INLINE
        roles[[id for values in kinds.values() for id in values.values()]] = WHOLE_STORY
        roles[list(fields.values())] = FIELD_MARKER
        roles[story], roles[list(borders)] = STORY_MARKER, BORDER
        return cls(roles, kinds, fields, story, dict(controls.get("character", {})))

    def text_starts(self, ids: ArrayLike, starts: ArrayLike = (0,)) -> NDArray[np.int64]:
        """For stories that start at these places of `ids`, return the place after each one's brief.

        The story's opening controls stand there, or its text. With no brief, it is just after BOS.
        """
        return _text_starts(np.asarray(ids), np.array(starts, np.int64), self.roles)

    def opens_text(self, id: int) -> bool:
        """Whether a text with no space before it follows this marker, as it does BOS."""
        return self.roles[id] >= FIELD_MARKER and id != self.fields[KEYWORDS]

    def without_fields(
        self, ids: NDArray[np.int64], state: int = OPENING
    ) -> tuple[NDArray[np.int64], int]:
        """Drop the fields' ids in place. Returns the rest, and the state for the ids to come."""
        size, state = _drop_fields(ids, self.roles, state)
        return ids[:size], state

    def encode_fields(self, stories: Sequence[Story], vocabulary: Vocabulary) -> Tokens:
        """Return each story's ids from its first marker to `<story>`."""
        controls: list[int] = []  # each is followed by its text
        texts: list[str] = []
        firsts = [0]
        for story in stories:
            if story.brief:
                try:
                    parts = self._parts(story.brief)
                except (KeyError, TypeError, AttributeError):  # loose, or wrong
                    parts = self._parts(self._checked(story))
                controls += parts[0]
                texts += parts[1]
            firsts.append(len(controls))
        if vocabulary.dummy_prefix:  # it puts the space back
            pairs = zip(controls, texts, strict=True)
            texts = [text if self.opens_text(id) else text.removeprefix(" ") for id, text in pairs]
        ids, offsets = vocabulary.encode_all(texts)
        offsets = offsets.astype(np.int64)
        ids = np.insert(ids, offsets[:-1], np.array(controls, np.uint32))
        return Tokens(ids, offsets[firsts] + firsts)

    def _parts(self, brief: Mapping[str, Any]) -> tuple[list[int], list[str]]:
        """Return the controls of a brief in its plain form, and the text after each."""
        controls: list[int] = []
        texts: list[str] = []
        for field in sorted(brief.keys(), key=self._order.__getitem__):
            value, marker = brief[field], self.fields[field]
            if type(value) is not _PLAIN_TYPES.get(field, str) or not value:
                raise TypeError
            if field == KEYWORDS:
                controls += [marker] * len(value)
                texts += map(_spaced, value)
            elif field == CAST:
                controls.append(marker)
                texts.append("")
                for control in sorted(value, key=self.characters.__getitem__):
                    controls.append(self.characters[control])
                    texts.append(_spaced(value[control]))
            else:
                controls.append(marker)
                texts.append(value)
        if controls:
            controls.append(self.story)
            texts.append("")
        return controls, texts

    @cached_property
    def _order(self) -> dict[str, int]:
        return {field: place for place, field in enumerate(self.fields)}

    def _checked(self, story: Story) -> dict[str, Any]:
        try:
            brief = checked_brief(story.brief)
        except StorytokError as error:
            raise StorytokError(f"{story_name(story)}: {error}") from None
        if kind := min(brief.keys() & self.kinds.keys() - self.fields.keys(), default=None):
            raise StorytokError(
                f"{story_name(story)}: {kind!r} is a control, not a field of text. Give it beside "
                f"the brief, as {kind}={brief[kind]!r} or as a Tag."
            )
        if unknown := min(brief.keys() - self.fields.keys(), default=None):
            raise StorytokError(
                f"{story_name(story)}: This tokenizer has no brief field {unknown!r}, only "
                f"{', '.join(self.fields)}. To add it, call tokenizer.add_briefs({unknown!r})."
            )
        if unknown := min(brief.get(CAST, {}).keys() - self.characters.keys(), default=None):
            raise StorytokError(
                f"{story_name(story)}: The brief's cast gives names by control, as in "
                f"{{'protagonist': 'Mimi'}}, and {unknown!r} is none of "
                f"{', '.join(self.characters)}. To add it, call "
                f"tokenizer.controls.add('character', {unknown!r})."
            )
        return brief


@lru_cache(maxsize=2**14)
def _spaced(word: str) -> str:
    if not isinstance(word, str) or not word:
        raise TypeError
    return spaced(word)


def story_name(story: Story) -> str:
    return f"Story {story.id!r}" if story.id is not None else f"Text {story.text[:30]!r}"


@kernel
def _text_starts(
    ids: NDArray[np.integer[Any]], starts: NDArray[np.int64], roles: NDArray[np.uint8]
) -> NDArray[np.int64]:
    for story in range(len(starts)):
        at = starts[story]
        if at < len(ids) and roles[ids[at]] == BORDER:
            at += 1
        while at < len(ids) and roles[ids[at]] == WHOLE_STORY:
            at += 1
        if at < len(ids) and roles[ids[at]] == FIELD_MARKER:
            while at < len(ids) and roles[ids[at]] != BORDER:
                at += 1
                if roles[ids[at - 1]] == STORY_MARKER:
                    break
        starts[story] = at
    return starts


@kernel
def _drop_fields(ids: NDArray[np.int64], roles: NDArray[np.uint8], state: int) -> tuple[int, int]:
    size = 0
    for at in range(len(ids)):
        role = roles[ids[at]]
        if role == BORDER:
            state = OPENING
        elif role == STORY_MARKER or (role == TEXT and state == OPENING):
            state = IN_TEXT
        elif role == FIELD_MARKER and state == OPENING:
            state = IN_FIELDS
        if state != IN_FIELDS:
            ids[size] = ids[at]
            size += 1
    return size, state
