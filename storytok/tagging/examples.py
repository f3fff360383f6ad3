"""Stories -> labelled examples, from their own tags or from a teacher."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import xxhash

from storytok.errors import StorytokError
from storytok.story import Story, control_name
from storytok.tagging.fitting import Example
from storytok.tagging.model import Scope
from storytok.tagging.passages import Passages
from storytok.tagging.teachers import Labeller
from storytok.text.language import language_of

_LABEL_KEYS = ("label", "labels")


def only_kind(stories: Sequence[Story]) -> str:
    """Return the one kind that the stories are tagged with."""
    kinds = sorted({tag.kind for story in stories for tag in story.tags})
    if len(kinds) != 1:
        keys = Counter(key for story in stories for key in story.meta)
        found = ", ".join([*kinds, *(key for key, _ in keys.most_common(8))]) or "only text"
        raise StorytokError(f"Name the kind to learn with --kind. The records hold: {found}.")
    return kinds[0]


def usual_scope(stories: Sequence[Story], kind: str) -> Scope:
    changes = any(tag.start for story in stories for tag in story.tags if tag.kind == kind)
    return "passage" if changes or kind == "emotion" else "story"


def own_examples(story: Story, kind: str) -> list[Example]:
    """Return the story's labelled spans.

    Labels are its tags of the kind, or else a record's key named after the kind, `label` or
    `labels`. Several labels share one example.
    """
    spans: list[tuple[int, list[str]]] = [
        (t.start, [t.value]) for t in story.tags if t.kind == kind
    ]
    if spans and spans[0][0] and kind == "emotion":
        spans.insert(0, (0, ["neutral"]))
    if not spans:
        fields = {control_name(str(key)): value for key, value in story.meta.items()}
        given: object = next(
            (fields[k] for k in (kind, *_LABEL_KEYS) if fields.get(k) is not None), []
        )
        listed = given if isinstance(given, list | tuple) else [given]
        spans = [(0, [name for label in listed if (name := control_name(str(label)))])]
    return [
        Example(text, {name: names.count(name) / len(names) for name in names}, *_origin(story))
        for (start, names), (end, _) in pairwise([*spans, (len(story.text), [])])
        if names and (text := story.text[start:end].strip())
    ]


def sample(stories: Iterable[Story], scope: Scope, size: int) -> list[Example]:
    """Return `size` different stories or passages, unlabelled, and chosen by their hashes.

    So the choice does not depend on order, and a larger sample holds a smaller one's answers.
    """

    def candidates() -> Iterator[tuple[int, str, Story]]:
        for story in stories:
            for text in [story.text] if scope == "story" else Passages([story.text]).strings():
                yield xxhash.xxh3_64_intdigest(text.encode()), text, story

    kept: dict[int, Example] = {}
    largest: list[int] = []
    for key, text, story in candidates():
        if key not in kept and (len(kept) < size or key < -largest[0]):
            kept[key] = Example(text, {}, *_origin(story))
            heapq.heappush(largest, -key)
            if len(kept) > size:
                del kept[-heapq.heappop(largest)]
    return [kept[key] for key in sorted(kept)]


def taught(unlabelled: Sequence[Example], teacher: Labeller) -> list[Example]:
    """Return the examples that the teacher can label, with its probabilities as their labels."""
    rows = teacher.judge([example.text for example in unlabelled])
    return [
        example._replace(labels=dict(zip(teacher.choices, row.tolist(), strict=True)))
        for example, row in zip(unlabelled, rows, strict=True)
        if row.max() > 0
    ]


def _origin(story: Story) -> tuple[str, str]:
    """Return the language, and the name of what must stay on one side of a held-out split."""
    work = story.work or xxhash.xxh3_64_hexdigest(story.text[:1000].encode())
    return language_of(story), work
