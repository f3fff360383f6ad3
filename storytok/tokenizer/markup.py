"""Reading typed controls: `<poetic>The fox looked up.<protagonist> “Who is there?”`."""

import re
from collections.abc import Iterator, Mapping

from storytok.controls import Controls
from storytok.story import Story, Tag

_BRACKETED = r"<[^<>\s]+>"


def read_markup(
    markup: str, controls: Controls, specials: Mapping[str, int]
) -> Iterator[Story | int]:
    """Yield the ids of the specials, and the text between them with its controls as tags.

    Anything in angle brackets that spells neither is text.
    """
    longest_first = sorted(specials, key=len, reverse=True)
    parts = re.split(f"({'|'.join([*map(re.escape, longest_first), _BRACKETED])})", markup)
    texts: list[str] = []
    tags: list[Tag] = []
    length = 0
    for part in parts:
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


def _story(texts: list[str], tags: list[Tag]) -> Story:
    text = "".join(texts)
    # The word that follows a final space will take the space along, and its control with it.
    last = len(text.removesuffix(" "))
    return Story(text, tags=[Tag(tag.kind, tag.value, min(tag.start, last)) for tag in tags])
