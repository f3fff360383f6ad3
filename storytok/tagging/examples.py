"""Stories -> labelled examples, from their own tags, a teacher or a slower tier."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

import xxhash

from storytok.errors import StorytokError
from storytok.kinds import BRIEF_KINDS, INLINE_KINDS, OPENING_VALUES
from storytok.story import Story, control_name
from storytok.tagging.builtin import SCOPES
from storytok.tagging.fitting import Example
from storytok.tagging.llm.tags import FALLBACK, SOURCE
from storytok.tagging.model import Scope
from storytok.tagging.passages import Passages
from storytok.tagging.teachers import Labeller
from storytok.text.language import language_of

DEFAULT_KIND = "emotion"
PASSAGES_A_SCENE = 20  # a tier judges a passage by those around it, so it gets them together
_LABEL_KEYS = ("label", "labels")
# What it means when a tagger gives no tag. A missing ending may be that of a middle chapter.
_UNTAGGED = {"emotion": "neutral", "mood": "neutral", "style": "none"}


def likely_kind(stories: Sequence[Story]) -> str:
    """Return the one kind that the stories are tagged with; among ours, `DEFAULT_KIND`."""
    kinds = sorted({tag.kind for story in stories for tag in story.tags})
    if DEFAULT_KIND in kinds and set(kinds) <= {*INLINE_KINDS, *BRIEF_KINDS}:
        return DEFAULT_KIND
    if len(kinds) != 1:
        keys = Counter(key for story in stories for key in story.meta)
        found = ", ".join([*kinds, *(key for key, _ in keys.most_common(8))]) or "only text"
        raise StorytokError(
            f"Name the kind to learn with --kind. The records hold: {found}. To have a slower "
            "tier label them, add --tagging accurate."
        )
    return kinds[0]


def usual_scope(stories: Sequence[Story], kind: str) -> Scope:
    changes = any(tag.start for story in stories for tag in story.tags if tag.kind == kind)
    return "passage" if changes else SCOPES.get(kind, "story")


def is_labelled(story: Story, kind: str) -> bool:
    """Whether it has tags of the kind, or its `length` shows that a tagger has found none."""
    return any(tag.kind in (kind, "length") for tag in story.tags)


def own_examples(story: Story, kind: str) -> list[Example]:
    """Return the story's labelled spans.

    Labels are its tags of the kind, or else a record's key named after the kind, `label` or
    `labels`. Several labels share one example.
    """
    spans: list[tuple[int, list[str]]] = [
        (t.start, [t.value]) for t in story.tags if t.kind == kind
    ]
    if spans and spans[0][0] and kind in OPENING_VALUES:
        spans.insert(0, (0, [OPENING_VALUES[kind]]))
    if not spans:
        fields = {control_name(str(key)): value for key, value in story.meta.items()}
        given: object = next(
            (fields[k] for k in (kind, *_LABEL_KEYS) if fields.get(k) is not None), []
        )
        listed = given if isinstance(given, list | tuple) else [given]
        names = [name for label in listed if (name := control_name(str(label)))]
        if not names and kind in _UNTAGGED and is_labelled(story, kind):
            names = [_UNTAGGED[kind]]
        spans = [(0, names)]
    found, origin = [], _origin(story)
    for (start, names), (end, _) in pairwise([*spans, (len(story.text), [])]):
        if names and (text := story.text[start:end].strip()):
            labels = {name: names.count(name) / len(names) for name in names}
            found.append(Example(text, labels, *origin, story.text, story.text.index(text, start)))
    return found


def whole(text: str) -> list[str]:
    return [text]


def passages(text: str) -> list[str]:
    return Passages([text]).strings()


def scenes(text: str) -> list[str]:
    starts = Passages([text]).places[::PASSAGES_A_SCENE].tolist()
    return [text[start:end].strip() for start, end in pairwise([*starts, len(text)])]


def sample(stories: Iterable[Story], cut: Callable[[str], list[str]], size: int) -> list[Example]:
    """Return `size` different pieces of the stories, unlabelled, and chosen by their hashes.

    So the choice does not depend on order, and a larger sample holds a smaller one's answers.
    """

    def candidates() -> Iterator[tuple[int, str, Story]]:
        for story in stories:
            for text in cut(story.text):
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


def labels_from_tier(unlabelled: Example, tagged: Story, kind: str, failed: bool) -> list[Example]:
    """Return an example's spans as a tier tagged them. If any text `failed`, this one may have."""
    sources = {tag.source for tag in tagged.tags}
    if failed and (SOURCE not in sources or FALLBACK in sources):
        return []
    found = own_examples(tagged, kind)
    if not found and kind in _UNTAGGED:
        return [unlabelled._replace(labels={_UNTAGGED[kind]: 1.0})]
    return [example._replace(work=unlabelled.work) for example in found]


def _origin(story: Story) -> tuple[str, str]:
    """Return the language, and the name of what must stay on one side of a held-out split."""
    work = story.work or xxhash.xxh3_64_hexdigest(story.text[:1000].encode())
    return language_of(story), work
