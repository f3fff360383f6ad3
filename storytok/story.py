"""The records that flow through every stage."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import msgspec

Item = TypeVar("Item")

USER = "user"  # `Tag.source` of a tag that came with the story


class Tag(msgspec.Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    """From `text[start]` on, the story's `kind` is `value`, until the next tag of that kind.

    `name` is who speaks, on a character tag. `source` is "user" or the tagger that made it.
    """

    kind: str
    value: str
    start: int = 0
    name: str | None = None
    source: str = USER
    confidence: float = 1.0


class Story(msgspec.Struct, frozen=True):
    """One text with what is known about it.

    Stories of one `work` go to one split. `part` numbers a chapter of a longer story. Each
    member of `cast` is `{"name": ..., "aliases": [...], "control": ...}`; only `name` is needed.
    `brief` holds the text that a model is given before the story, by field: `title`, `prompt`,
    `summary` or one of your own (text), `keywords` (a list), and `cast` (names by control).
    """

    text: str
    id: str | None = None
    lang: str | None = None
    work: str | None = None
    part: int | None = None
    tags: Sequence[Tag] = ()
    cast: Sequence[Mapping[str, Any]] = ()
    meta: dict[str, Any] = {}
    brief: Mapping[str, Any] = {}

    def replace(self, **changes: Any) -> "Story":
        """Return a copy with some fields changed."""
        return msgspec.structs.replace(self, **changes)


def in_batches(
    items: Iterable[Item],
    characters: int,
    size: Callable[[Any], int] = lambda story: len(story.text),
) -> Iterator[list[Item]]:
    """Yield runs of stories or other items, each ending with the one that fills `characters`."""
    batch, filled = [], 0
    for item in items:
        batch.append(item)
        filled += size(item)
        if filled >= characters:
            yield batch
            batch, filled = [], 0
    if batch:
        yield batch


@lru_cache(maxsize=4096)
def control_name(spelling: str) -> str:
    """Return the one spelling of a kind or value: "Fairy tale-like" -> "fairy_tale_like"."""
    return re.sub(r"[\s_\-<>:]+", "_", spelling.lower()).strip("_")
