"""Controls given as keywords, or typed: `<poetic>The fox.<protagonist> “Who is there?”`."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from storytok.briefs import checked_brief
from storytok.controls import Controls
from storytok.errors import StorytokError
from storytok.kinds import MARKER
from storytok.story import Story, Tag
from storytok.tokenizer.batches import as_story
from storytok.tokenizer.id_table import IdTable
from storytok.tokenizer.placement import encode_tagged
from storytok.tokenizer.story_builder import StoryBuilder
from storytok.tokenizer.tag_table import control_id, no_briefs

_BRACKETED = r"<[^<>\s]+>"
_LENGTH = re.compile("<length:([0-9]{1,12})>")


def encode_with_controls(
    tokenizer: IdTable,
    text: str | Story,
    keywords: Mapping[str, Any],
    *,
    bos: bool,
    markup: bool,
) -> list[int]:
    """`bos` says that the caller will put BOS first."""
    story, bos_id = as_story(text), tokenizer.bos_id
    parts: list[Story | int] = [story]
    if markup and story.tags:
        raise StorytokError("A story with tags cannot be read as markup too. Drop `markup`.")
    if markup:
        parts = [*read_markup(story.text, tokenizer.controls, _typed_specials(tokenizer))]
    tags, brief = _from_keywords(keywords, tokenizer.controls)
    if markup and story.brief:
        brief = checked_brief(story.brief) | brief
    if tags or brief:
        at = int(parts[:1] == [bos_id])
        first = parts[at] if at < len(parts) else None
        if isinstance(first, Story):  # keywords come last, so they win at the story's start
            parts[at] = first.replace(
                tags=[*first.tags, *tags], brief=checked_brief(first.brief) | brief
            )
        else:
            parts.insert(at, Story("", tags=tags, brief=brief))
    ids: list[int] = []
    for part in parts:
        if isinstance(part, int):
            ids.append(part)
            continue
        # A bare string may go on with a story, where even the narrator needs a control.
        opening = ids[-1] == bos_id if ids else bos or isinstance(text, Story)
        encoded, _ = encode_tagged(
            tokenizer,
            [part],
            opening=opening,
        )
        ids += encoded.ids.tolist()
    return ids


def _from_keywords(
    keywords: Mapping[str, Any], controls: Controls
) -> tuple[list[Tag], dict[str, Any]]:
    given = {kind: value for kind, value in keywords.items() if value is not None}
    brief = {}
    if controls.has_briefs or MARKER not in controls:  # else it is a kind of the user's own
        brief = checked_brief(given.pop(MARKER, {}))
    if brief and not controls.has_briefs:
        raise no_briefs("Cannot encode `brief`")
    for field in given.keys() & controls[MARKER].keys() if controls.has_briefs else ():
        if field not in controls:
            raise StorytokError(f"{field!r} is a field. Give it as brief={{{field!r}: ...}}.")
    chosen = [controls.by_id[control_id(controls, kind, value)] for kind, value in given.items()]
    return [Tag(control.kind, control.value) for control in chosen], brief


def _typed_specials(tokenizer: IdTable) -> dict[str, int]:
    """The five specials, and any others that a vocabulary has, such as `<|im_start|>`."""
    marks, controls = tokenizer.vocabulary.marks, tokenizer.controls.by_id
    others = {mark: id for id, mark in marks.items() if mark[0] in "<[" and id not in controls}
    return others | {special.spelling: special.id for special in tokenizer.specials.values()}


def read_markup(
    markup: str, controls: Controls, specials: Mapping[str, int]
) -> Iterator[Story | int]:
    """Yield the ids of the specials, and the text between them with its controls as tags.

    Anything in angle brackets that spells neither is text, as is a marker once the text has begun.
    """
    builder = StoryBuilder(controls)
    for part in _marks(tuple(specials)).split(markup):
        control = controls.by_spelling.get(part)
        if not control and controls.has_briefs and (words := _LENGTH.fullmatch(part)):
            control = controls.by_id[control_id(controls, "length", words[1])]
        if control:
            builder.drop_blanks_before(control)
        if part in specials:
            if builder:
                yield _story(builder)
            yield specials[part]
            builder = StoryBuilder(controls)
        elif control and not (builder.is_marker(control) and builder.in_text):
            builder.add_control(control)
        else:
            builder.add_text(part)
    if builder:
        yield _story(builder)


@lru_cache(maxsize=16)
def _marks(specials: tuple[str, ...]) -> re.Pattern[str]:
    odd = sorted((one for one in specials if not re.fullmatch(_BRACKETED, one)), key=len)
    return re.compile(f"({'|'.join([*map(re.escape, reversed(odd)), _BRACKETED])})")


def _story(builder: StoryBuilder) -> Story:
    story = builder.story(typed=True)
    # The word that follows a final space will take the space along, and its control with it.
    last = len(story.text.removesuffix(" "))
    return story.replace(
        tags=[Tag(one.kind, one.value, min(one.start, last)) for one in story.tags]
    )
