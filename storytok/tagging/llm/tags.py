"""Turns the answers about a work's windows into its tags and fields."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from storytok.cast import as_cast
from storytok.kinds import CAST, NARRATOR, OPENING_VALUES, ROLES, SECTIONS, UNNAMED
from storytok.story import Story, Tag
from storytok.tagging.annotator import Annotations, in_force
from storytok.tagging.llm.questions import NOBODY, NONE, Answer
from storytok.tagging.llm.windows import Span, Window
from storytok.tagging.recasting import assign_controls, cast_of

SOURCE, FALLBACK = "llm", "fallback"
_WORD, _VISIBLE = re.compile(r"[^\W_]"), re.compile(r"\S")
# A weak model may give the quotation itself for its speaker.
_SENTENCE = re.compile(r"[!?。！？，]|\.$|(\S+ ){6}")


class Judged(NamedTuple):
    window: Window
    answer: Answer
    source: str


def stand_in(window: Window, fast: Mapping[str, Sequence[Tag]]) -> Answer:
    """Return what the fast tier's tags of a chapter say about one of its windows."""

    def holding(kind: str, spans: Iterable[Span]) -> list[Tag]:
        found = in_force(fast.get(kind, ()), ((start + end) // 2 for start, end in spans))
        return [tag or Tag(kind, OPENING_VALUES.get(kind, NONE)) for tag in found]

    voices = holding("character", window.quotations)
    return Answer(
        cast=list(dict.fromkeys((tag.name, tag.value) for tag in voices if tag.name)),
        speakers=[NOBODY if tag.value == NARRATOR else tag.name or "" for tag in voices],
        moods=[tag.value for tag in holding("emotion", window.paragraphs)],
        sections=[tag.value for tag in holding("structure", window.paragraphs)],
        **{kind: tag.value for kind in ("style", "mood", "ending") for tag in fast.get(kind, ())},
    )


def annotations_of(work: Sequence[Story], judged: Sequence[Judged]) -> Annotations:
    chapters: list[list[Judged]] = [[] for _ in work]
    for one in judged:
        chapters[one.window.chapter].append(one)
    names = _names(work, judged)
    controls = _controls(work, judged, names)
    sections = iter(_in_order([value for one in judged for value in one.answer.sections]))
    tags: dict[str, list[list[Tag]]] = {}
    fields: dict[str, list[Any]] = {}
    for story, own in zip(work, chapters, strict=True):
        places = [(start, one.source) for one in own for start, _ in one.window.paragraphs]
        moods = [mood for one in own for mood in one.answer.moods]
        found = {
            "style": _commonest("style", own),
            "mood": _commonest("mood", own),
            "ending": _commonest("ending", own[-1:]) if story is work[-1] else [],
            "emotion": _changes("emotion", places, moods),
            "structure": _changes("structure", places, [next(sections) for _ in places]),
            "character": _voices(story.text, own, names, controls),
        }
        present = {names.get(name) for one in own for name, _ in one.answer.cast}
        brief = {
            CAST: {
                role: name for name, role in controls.items() if role in ROLES and name in present
            }
            | cast_of(found["character"]),
            "title": next((one.answer.title for one in own[::-1] if one.answer.title), None),
            "summary": _summary(story.text, own),
        }
        for kind, some in found.items():
            tags.setdefault(kind, []).append(some)
        for field, entry in brief.items():
            fields.setdefault(field, []).append(entry)
    return Annotations(tags, fields)


def _summary(text: str, judged: Sequence[Judged]) -> str | None:
    """Return the last one that is no copy of the text, which would give the story away."""
    line = " ".join(text.split())
    return next((o.answer.summary for o in judged[::-1] if o.answer.summary not in line), None)


def _commonest(kind: str, judged: Sequence[Judged]) -> list[Tag]:
    characters: Counter[str] = Counter()
    for one in judged:
        characters[getattr(one.answer, kind)] += one.window.size
    source = SOURCE if any(one.source == SOURCE for one in judged) else FALLBACK
    return [
        Tag(kind, value, source=source) for value, _ in characters.most_common(1) if value != NONE
    ]


def _changes(kind: str, places: Sequence[tuple[int, str]], values: Sequence[str]) -> list[Tag]:
    tags, current = [], OPENING_VALUES.get(kind)
    for (start, source), value in zip(places, values, strict=True):
        if value != current:
            tags.append(Tag(kind, value, start, source=source))
            current = value
    return tags


def _in_order(sections: Sequence[str]) -> list[str]:
    """Return the sections that never go back, and agree with the most of those given."""
    agreed = [[0] * len(SECTIONS)]  # after each paragraph, by the section that it is given
    for given in sections:
        before = agreed[-1]
        agreed.append([max(before[: n + 1]) + (s == given) for n, s in enumerate(SECTIONS)])
    chosen, latest = [], len(SECTIONS) - 1
    for row in agreed[:0:-1]:
        latest = max(range(latest + 1), key=row.__getitem__)
        chosen.append(SECTIONS[latest])
    return chosen[::-1]


def _names(work: Sequence[Story], judged: Sequence[Judged]) -> dict[str, str]:
    """Return the one name for each that the answers use. A name that the work lacks gets none."""
    known = {
        alias.casefold(): member["name"]
        for story in work
        for member in as_cast(story.cast)
        for alias in (*member.get("aliases", ()), member["name"])
    }
    text, names = "\n".join(story.text for story in work).casefold(), {}
    for one in judged:
        for name in (*(name for name, _ in one.answer.cast), *one.answer.speakers):
            key = name.casefold()
            if name in names or key == NOBODY or not _WORD.search(key):
                continue
            if key in known or (key.split()[-1] in text and not _SENTENCE.search(key)):
                names[name] = known.setdefault(key, name)
    return names


def _controls(
    work: Sequence[Story], judged: Sequence[Judged], names: Mapping[str, str]
) -> dict[str, str]:
    members = [member for story in work for member in as_cast(story.cast)]
    fixed = {member["name"]: member["control"] for member in members if "control" in member}
    roles = [pair for one in judged for pair in one.answer.cast]
    claims = Counter((names[name], role) for name, role in roles if name in names and role in ROLES)
    turns = Counter(names[name] for one in judged for name in one.answer.speakers if name in names)
    return assign_controls(claims, turns, fixed)


def _voices(
    text: str, judged: Sequence[Judged], names: Mapping[str, str], controls: Mapping[str, str]
) -> list[Tag]:
    speech = [
        (start, end, names.get(name), one.source)
        for one in judged
        for (start, end), name in zip(one.window.quotations, one.answer.speakers, strict=True)
        if name.casefold() != NOBODY
    ]
    tags = []
    for number, (start, end, name, source) in enumerate(speech, 1):
        tags.append(Tag("character", controls.get(name or "", UNNAMED), start, name, source))
        # The narrator comes back only to say a word, not for bare punctuation.
        if word := _WORD.search(
            text, end, speech[number][0] if number < len(speech) else len(text)
        ):
            line = max(text.rfind("\n", end, word.start()), end)
            visible = _VISIBLE.search(text, line) or word
            tags.append(Tag("character", NARRATOR, visible.start(), source=source))
    return [next(same) for _, same in groupby(tags, attrgetter("value", "name"))]
