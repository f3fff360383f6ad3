"""Names an antagonist in a tale where the speakers' rules found none.

Each speaker is judged by three texts: the name, what they say, and the words after the name.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from storytok.cast import controls_of
from storytok.kinds import ANTAGONIST, CAST, PROTAGONIST, SPEAKERS
from storytok.story import Story, Tag
from storytok.tagging import builtin
from storytok.tagging.annotator import Annotations, Batch, fingerprint_of
from storytok.tagging.characters import Characters
from storytok.tagging.features import text_features
from storytok.tagging.judging import Judge
from storytok.tagging.model import Floats, softmax
from storytok.tagging.passages import Passages

TEXTS_A_SPEAKER = 3
MOST_CHARACTERS = 60_000  # a few lines do not tell who opposes whom in a novel
_MOST_LINES, _MOST_MENTIONS = 8, 10
_LINE_CHARACTERS, _DEED_CHARACTERS = 160, 60
_SUSPECT_NAME = 5.0  # in summed weights; the fast tier looks at no tale without such a name
_DEED = re.compile(r"[^\n.!?。！？“”\"]*")


class Suspect(NamedTuple):
    work: int
    name: str
    control: str
    share: float  # of the work's turns
    texts: tuple[str, str, str]


class FastRoles(Characters):
    """The speakers, with an antagonist where one's name and words show it."""

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint_of(super().fingerprint, builtin.weights_fingerprint())

    def annotate(self, batch: Batch, wanted: Collection[str]) -> Annotations:
        found, tables = super().annotate(batch, wanted), builtin.tables(batch.lang)
        if ANTAGONIST not in tables:
            return found
        casts = found.fields[CAST]
        names = list({name for cast in casts for name in cast.values()})
        keys, offsets = text_features(names)
        table = tables[ANTAGONIST]
        scores = table.sums(keys, offsets[:-1], offsets[1:])[:, 0] * table.step
        dark = {names[number] for number in np.flatnonzero(scores > _SUSPECT_NAME)}
        stories = [at for at, cast in enumerate(casts) if not dark.isdisjoint(cast.values())]
        works = np.unique(np.searchsorted(batch.firsts, stories, "right") - 1).tolist()
        heads = builtin.heads(batch.lang)
        return with_antagonists(self, batch, found, works, lambda some: Judge(some, tables, heads))


def with_antagonists(
    characters: Characters,
    batch: Batch,
    found: Annotations,
    works: Sequence[int],
    judge_of: Callable[[Passages], Judge],
) -> Annotations:
    """Return the speakers' tags and casts, with an antagonist in some of the numbered works."""
    tags, casts = list(found.tags["character"]), list(found.fields[CAST])
    suspects: list[Suspect] = []
    for work in works:
        own, chapters = slice(*batch.firsts[work : work + 2]), batch.works[work]
        given = any(controls_of(characters.with_cast(one, batch.lang).cast) for one in chapters)
        if not given and not any(ANTAGONIST in cast for cast in casts[own]):
            suspects += suspects_of(work, chapters, tags[own])
    if not suspects:
        return found
    judge = judge_of(Passages([text for suspect in suspects for text in suspect.texts]))
    head = judge.head(ANTAGONIST)
    chances = softmax(head.scores(suspect_inputs(suspects, judge)))[:, 1]
    likely = np.flatnonzero(chances > head.thresholds[1])
    for villain in {
        suspects[at].work: suspects[at] for at in sorted(likely, key=chances.item)
    }.values():
        controls = _recast(villain, [one for one in suspects if one.work == villain.work])
        for at in range(*batch.firsts[villain.work : villain.work + 2]):
            tags[at] = [replace(tag, value=controls.get(tag.value, tag.value)) for tag in tags[at]]
            casts[at] = {controls.get(old, old): name for old, name in casts[at].items()}
    return Annotations({"character": tags}, {CAST: casts})


def suspects_of(
    work: int, chapters: Sequence[Story], tags: Sequence[Sequence[Tag]]
) -> Iterator[Suspect]:
    """Yield a work's speakers that have a control of their own."""
    if sum(len(chapter.text) for chapter in chapters) > MOST_CHARACTERS:
        return
    lines: dict[tuple[str, str], list[str]] = {}
    for chapter, some in zip(chapters, tags, strict=True):
        ends = [*(tag.start for tag in some[1:]), len(chapter.text)]
        for tag, end in zip(some, ends, strict=False):
            if tag.name and tag.value in (PROTAGONIST, *SPEAKERS):
                line = chapter.text[tag.start : min(end, tag.start + _LINE_CHARACTERS)]
                lines.setdefault((tag.name, tag.value), []).append(line)
    whole = "\n".join(chapter.text for chapter in chapters)
    turns = sum(map(len, lines.values()))
    for (name, control), said in lines.items():
        speech = " ".join(said[:: -(-len(said) // _MOST_LINES)])
        deeds = ". ".join(islice(_deeds(whole, name.split()[-1]), _MOST_MENTIONS))
        yield Suspect(work, name, control, len(said) / turns, (name, speech, deeds))


def suspect_inputs(suspects: Sequence[Suspect], judge: Judge) -> Floats:
    """Return a column for each suspect. `judge` has their texts, in order."""
    evidence = np.arcsinh(judge.inputs(ANTAGONIST))
    parts = [evidence[:, part::TEXTS_A_SPEAKER] for part in range(TEXTS_A_SPEAKER)]
    works = np.unique([one.work for one in suspects], return_inverse=True)[1]
    # The tale's other speakers set the standard, and show whether it has a conflict at all.
    words = parts[1] + parts[2]
    usual = np.array([np.bincount(works, row) for row in words]) / np.bincount(works)
    facts = [(one.control == PROTAGONIST, np.log(one.share), one.share == 1) for one in suspects]
    return np.vstack([parts[0], words, usual[:, works], np.array(facts, float).T])


def _deeds(text: str, name: str) -> Iterator[str]:
    at = text.find(name)
    while at >= 0:
        at += len(name)
        deed = _DEED.match(text, at, at + _DEED_CHARACTERS)
        if deed and len(deed[0]) > 3:
            yield deed[0].strip()
        at = text.find(name, at)


def _recast(villain: Suspect, speakers: Sequence[Suspect]) -> Mapping[str, str]:
    """Return new controls by old. A lead that the villain had goes to the next busiest speaker."""
    controls = {villain.control: ANTAGONIST}
    others = [one for one in speakers if one.control not in (villain.control, PROTAGONIST)]
    if villain.control == PROTAGONIST and others:
        controls[max(others, key=lambda one: one.share).control] = PROTAGONIST
    numbered = sorted({one.control for one in others} - {*controls})
    return controls | dict(zip(numbered, SPEAKERS, strict=False))
