"""Annotates a work that is too long to hold in arrays at once, in bounded memory.

Kinds that are judged from nearby text are found a volume at a time. The others are found on an
abridgement: stretches spread evenly over each chapter, its opening and its close among them.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from typing import Any

from msgspec.structs import replace

from storytok.kinds import CAST, INLINE_KINDS, NARRATOR, OPENING_VALUES, UNNAMED
from storytok.story import Tag
from storytok.tagging.annotator import Annotations, Annotator, Batch
from storytok.tagging.recasting import assign_controls, cast_of
from storytok.text import marks

MOST_CHARACTERS = 6_000_000
_PIECES_A_VOLUME = 4  # a long chapter is cut into pieces of this share of a volume
_STRETCHES = 1000  # in an abridgement, about
_CUTS = tuple(map(re.compile, (r"\n\s*", rf"[{marks.SENTENCE_ENDS}]\s*", r"\s+")))

Piece = tuple[int, int, int]  # a chapter's number, a start and an end


def annotate_long(annotator: Annotator, batch: Batch, wanted: Collection[str]) -> Annotations:
    """Like `annotator.annotate`, for a batch of one work."""
    local = [name for name in wanted if annotator.is_local(name)]
    rest = [name for name in wanted if name not in local and name != CAST]
    near = _by_volumes(annotator, batch, local) if local else Annotations()
    far = _by_abridgement(annotator, batch, rest) if rest else Annotations()
    tags, fields = {**near.tags, **far.tags}, dict(far.fields)
    if CAST in annotator.fields and "character" in tags:
        tags["character"] = _recast(tags["character"])
        fields[CAST] = list(map(cast_of, tags["character"]))
    return Annotations(tags, fields, Counter(near.failures) + Counter(far.failures))


def _by_volumes(annotator: Annotator, batch: Batch, kinds: list[str]) -> Annotations:
    tags: dict[str, list[list[Tag]]] = {kind: [[] for _ in batch.stories] for kind in kinds}
    failures: Counter[str] = Counter()
    for volume in _volumes(batch.texts):
        pieces = [replace(batch.stories[n], text=batch.texts[n][a:b]) for n, a, b in volume]
        found = annotator.annotate(Batch(batch.lang, [pieces]), kinds)
        failures.update(found.failures)
        for kind in kinds:
            for (chapter, start, _), some in zip(volume, found.tags.get(kind, ()), strict=False):
                _extend(tags[kind][chapter], kind, some, start)
    return Annotations(tags, {}, failures)


def _extend(tags: list[Tag], kind: str, more: Sequence[Tag], start: int) -> None:
    """Add the tags of a piece, which began in its kind's opening value if there is one."""
    if tags and kind in OPENING_VALUES and not (more and more[0].start == 0):
        more = [Tag(kind, OPENING_VALUES[kind], source=tags[-1].source), *more]
    if tags and more and (tags[-1].value, tags[-1].name) == (more[0].value, more[0].name):
        more = more[1:]
    tags += [replace(tag, start=tag.start + start) for tag in more] if start else more


def _volumes(texts: list[str]) -> Iterator[list[Piece]]:
    volume: list[Piece] = []
    size, most = 0, MOST_CHARACTERS // _PIECES_A_VOLUME
    for chapter, text in enumerate(texts):
        start = 0
        while start < len(text):
            end = _cut_after(text, start + most, most // 2)
            if volume and size + end - start > MOST_CHARACTERS:
                yield volume
                volume, size = [], 0
            volume.append((chapter, start, end))
            size, start = size + end - start, end
    yield volume


def _by_abridgement(annotator: Annotator, batch: Batch, wanted: list[str]) -> Annotations:
    share = MOST_CHARACTERS / 2 / sum(map(len, batch.texts))
    kept = [_stretches(text, share) for text in batch.texts]
    chapters = [
        replace(story, text="".join(story.text[start:end] for start, end in spans))
        for story, spans in zip(batch.stories, kept, strict=True)
    ]
    found = annotator.annotate(Batch(batch.lang, [chapters]), wanted)
    tags: dict[str, Any] = {
        kind: list(map(_in_place, column, kept))
        for kind, column in found.tags.items()
        if kind in wanted
    }
    return Annotations(tags, found.fields, found.failures)


def _stretches(text: str, share: float) -> list[tuple[int, int]]:
    count = max(round(len(text) * share * _STRETCHES / MOST_CHARACTERS), 2)
    size = int(len(text) * share / count) + 1
    spans, end = [], 0
    for number in range(count):
        aim = number * (len(text) - size) // (count - 1)
        start = max(_cut_after(text, aim, size // 2), end) if number else 0
        end = _cut_after(text, start + size, size // 2)
        spans.append((start, end))
    return spans


def _in_place(tags: Sequence[Tag], spans: list[tuple[int, int]]) -> list[Tag]:
    """Move tags from an abridged chapter to their places in the whole one."""
    offsets = [0, *accumulate(end - start for start, end in spans[:-1])]
    numbers = [bisect_right(offsets, tag.start) - 1 for tag in tags]
    return [
        replace(tag, start=spans[number][0] + tag.start - offsets[number])
        for tag, number in zip(tags, numbers, strict=True)
    ]


def _cut_after(text: str, aim: int, reach: int) -> int:
    """Return the start of the next paragraph within reach, or else of a sentence or a word."""
    for cut in _CUTS:
        if found := cut.search(text, aim, aim + reach):
            return found.end()
    return min(aim, len(text))


def _recast(column: Sequence[Sequence[Tag]]) -> list[list[Tag]]:
    """Each volume gave out the built-in controls by itself, so give them out once for all."""
    shared = INLINE_KINDS["character"].keys() - {NARRATOR}
    named = Counter(
        (t.name, t.value) for tags in column for t in tags if t.name and t.value in shared
    )
    turns: Counter[str] = Counter()
    for (name, _), count in named.items():
        turns[name] += count
    claims = Counter({pair: count for pair, count in named.items() if pair[1] != UNNAMED})
    controls = assign_controls(claims, turns, {})

    def recast(tag: Tag) -> Tag:
        value = controls.get(tag.name, UNNAMED) if tag.name and tag.value in shared else tag.value
        return tag if value == tag.value else replace(tag, value=value)

    return [list(map(recast, tags)) for tags in column]
