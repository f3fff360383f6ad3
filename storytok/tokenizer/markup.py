"""Controls given as keywords, or typed: `<poetic>The fox.<protagonist> “Who is there?”`."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from storytok.controls import Controls
from storytok.errors import StorytokError
from storytok.story import Story, Tag
from storytok.tokenizer.batches import as_story
from storytok.tokenizer.placement import encode_tagged

if TYPE_CHECKING:
    from storytok.tokenizer.tokenizer import Tokenizer

_BRACKETED = r"<[^<>\s]+>"


def encode_with_controls(
    tokenizer: "Tokenizer",
    text: str | Story,
    keywords: Mapping[str, str | None],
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
    if given := [Tag(kind, value) for kind, value in keywords.items() if value is not None]:
        at = int(parts[:1] == [bos_id])
        first = parts[at] if at < len(parts) else None
        if isinstance(first, Story):  # keywords come last, so they win at the story's start
            parts[at] = first.replace(tags=[*first.tags, *given])
        else:
            parts.insert(at, Story("", tags=given))
    ids: list[int] = []
    for part in parts:
        if isinstance(part, int):
            ids.append(part)
            continue
        # A bare string may go on with a story, where even the narrator needs a control.
        opening = ids[-1] == bos_id if ids else bos or isinstance(text, Story)
        encoded = encode_tagged([part], tokenizer.vocabulary, tokenizer.controls, opening=opening)
        ids += encoded.ids.tolist()
    return ids


def _typed_specials(tokenizer: "Tokenizer") -> dict[str, int]:
    """The five specials, and any others that a vocabulary has, such as `<|im_start|>`."""
    marks, controls = tokenizer.vocabulary.marks, tokenizer.controls.by_id
    others = {mark: id for id, mark in marks.items() if mark[0] in "<[" and id not in controls}
    return others | {special.spelling: special.id for special in tokenizer.specials.values()}


def read_markup(
    markup: str, controls: Controls, specials: Mapping[str, int]
) -> Iterator[Story | int]:
    """Yield the ids of the specials, and the text between them with its controls as tags.

    Anything in angle brackets that spells neither is text.
    """
    texts: list[str] = []
    tags: list[Tag] = []
    length = 0
    for part in _marks(tuple(specials)).split(markup):
        if part in specials:
            if length or tags:
                yield _story(texts, tags)
            yield specials[part]
            texts, tags, length = [], [], 0
        elif control := controls.by_spelling.get(part):
            tags.append(Tag(control.kind, control.value, length))
        else:
            texts.append(part)
            length += len(part)
    if length or tags:
        yield _story(texts, tags)


@lru_cache(maxsize=16)
def _marks(specials: tuple[str, ...]) -> re.Pattern[str]:
    odd = sorted((one for one in specials if not re.fullmatch(_BRACKETED, one)), key=len)
    return re.compile(f"({'|'.join([*map(re.escape, reversed(odd)), _BRACKETED])})")


def _story(texts: list[str], tags: list[Tag]) -> Story:
    text = "".join(texts)
    # The word that follows a final space will take the space along, and its control with it.
    last = len(text.removesuffix(" "))
    return Story(text, tags=[Tag(tag.kind, tag.value, min(tag.start, last)) for tag in tags])
