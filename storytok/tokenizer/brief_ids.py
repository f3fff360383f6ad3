"""Briefs as ids: how they are written, and how to find them in an array.

    BOS [whole-story controls] [<title>…<cast><protagonist>…<keywords>…<keywords>…<story>] text EOS

Each text is encoded by itself, and each keyword has a marker, so that any part can be taken out.
A story with no field has no `<story>` either.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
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
                    self._add_fields(story.brief, controls, texts)
                except StorytokError as error:
                    raise type(error)(f"{story_name(story)}: {error}") from None
            firsts.append(len(controls))
        if vocabulary.dummy_prefix:  # it puts the space back
            pairs = zip(controls, texts, strict=True)
            texts = [text if self.opens_text(id) else text.removeprefix(" ") for id, text in pairs]
        ids, offsets = vocabulary.encode_all(texts)
        offsets = offsets.astype(np.int64)
        ids = np.insert(ids, offsets[:-1], np.array(controls, np.uint32))
        return Tokens(ids, offsets[firsts] + firsts)

    def _add_fields(self, given: Mapping[str, Any], controls: list[int], texts: list[str]) -> None:
        brief = checked_brief(given)
        if unknown := brief.keys() - self.fields.keys():
            raise StorytokError(
                f"This tokenizer has no brief field {min(unknown)!r}, only "
                f"{', '.join(self.fields)}. To add it, call tokenizer.add_briefs({min(unknown)!r})."
            )
        for field, marker in self.fields.items():
            if field not in brief:
                continue
            if field == KEYWORDS:
                controls += [marker] * len(brief[field])
                texts += map(spaced, brief[field])
                continue
            controls.append(marker)
            if field == CAST:
                texts.append("")
                for control, name in sorted(self._cast(brief[CAST])):
                    controls.append(control)
                    texts.append(spaced(name))
            else:
                texts.append(brief[field])
        if brief:
            controls.append(self.story)
            texts.append("")

    def _cast(self, cast: Mapping[str, str]) -> list[tuple[int, str]]:
        try:
            return [(self.characters[control], name) for control, name in cast.items()]
        except KeyError as error:
            raise StorytokError(
                f"The brief's cast gives names by control, as in {{'protagonist': 'Mimi'}}, and "
                f"{error} is none of {', '.join(self.characters)}. To add it, call "
                f"tokenizer.controls.add('character', {error})."
            ) from None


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
