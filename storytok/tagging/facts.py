"""The parts of a brief that need no judgement: language, length, and a chapter's place."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache

from storytok.kinds import BRIEF_KINDS, LANGUAGES, LENGTHS, length_value
from storytok.story import Story, Tag
from storytok.tagging.annotator import Annotations, Annotator, Batch
from storytok.text.length import word_counts

SOURCE = "facts"
_COUNTED_CHARACTERS = 50 * LENGTHS[-1]  # more cannot change a length, and counting copies the text

Column = list[tuple[Tag, ...]]


class Facts(Annotator):
    fingerprint = SOURCE
    takes_any_length = True

    @property
    def values(self) -> Mapping[str, Sequence[str]]:
        return {kind: list(BRIEF_KINDS[kind]) for kind in _FINDERS}

    def covers(self, name: str, lang: str) -> bool:
        return name != "language" or lang in LANGUAGES

    def annotate(self, batch: Batch, wanted: Collection[str]) -> Annotations:
        return Annotations({kind: _FINDERS[kind](batch) for kind in wanted})


def _languages(batch: Batch) -> Column:
    tags = _tags("language", batch.lang)
    return [tags if text else () for text in batch.texts]


def _lengths(batch: Batch) -> Column:
    counts = word_counts([text[:_COUNTED_CHARACTERS] for text in batch.texts])
    return [_tags("length", length_value(words)) if words else () for words in counts]


def _places(batch: Batch) -> Column:
    if len(batch.works) == len(batch.stories):
        return [()] * len(batch.stories)
    return [tags for work in batch.works for tags in _places_in(work)]


def _places_in(work: Sequence[Story]) -> Column:
    """A chapter that comes alone gets none, since nothing tells whether more follow."""
    if len(work) == 1:
        return [()]
    places = ["first", *["middle"] * (len(work) - 2), "last"]
    return [_tags("chapter", place) for place in places]


@cache
def _tags(kind: str, value: str) -> tuple[Tag, ...]:
    return (Tag(kind, value, source=SOURCE),)


_FINDERS = {"language": _languages, "length": _lengths, "chapter": _places}
