"""Groups stories into works, and works into batches that can be annotated alike."""

from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter

from storytok.story import Story
from storytok.text.language import base_code

_BATCH_CHARACTERS = 250_000  # keeps a batch's arrays in the processor's cache
_KIND = attrgetter("kind")

Carried = tuple[frozenset[str], frozenset[str]]  # the kinds and fields that a story comes with
_NOTHING: Carried = (frozenset(), frozenset())


def grouped_works(stories: list[Story]) -> dict[tuple[str, Carried], list[list[int]]]:
    """Return works as story numbers, by their language and what all their chapters carry."""
    groups, chapters = defaultdict(list), defaultdict(list)
    for number, story in enumerate(stories):
        lang = base_code(story.lang)
        if story.part is not None and story.work is not None:
            chapters[lang, story.work].append((story.part, number))
        elif story.tags or story.brief:
            groups[lang, _carried(story)].append([number])
        else:
            groups[lang, _NOTHING].append([number])
    for (lang, _), parts in chapters.items():
        work = [number for _, number in sorted(parts)]
        kinds, fields = zip(*(_carried(stories[number]) for number in work), strict=True)
        groups[lang, (frozenset.intersection(*kinds), frozenset.intersection(*fields))].append(work)
    return groups


def _carried(story: Story) -> Carried:
    return frozenset(map(_KIND, story.tags)), frozenset(story.brief)


def batches_of_works(works: list[list[int]], stories: list[Story]) -> Iterator[list[list[int]]]:
    """A work that is larger than a batch comes alone."""
    first = characters = 0
    for last, work in enumerate(works):
        size = 0
        for number in work:
            size += len(stories[number].text)
        if characters and characters + size > _BATCH_CHARACTERS:
            yield works[first:last]
            first, characters = last, 0
        characters += size + 1
    yield works[first:]
