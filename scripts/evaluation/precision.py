"""Precision and recall on model-labelled samples of the corpus. See `draw_samples.py`."""

import bisect
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

import storytok
from storytok import Story
from storytok.config import TagOptions
from storytok.tagging import Tagger
from storytok.tagging.decisions import RESTING_VALUES

SAMPLES = Path(__file__).parent / "samples"


class Span(NamedTuple):
    story: Story
    start: int
    end: int


def run(labelled: Path, corpus: Path) -> None:
    for file in [*sorted(SAMPLES.glob("emotion.*.tsv")), *sorted(SAMPLES.glob("style.*.tsv"))]:
        kind, lang, *children = file.stem.split(".")
        stories = {story.id: story for story in storytok.read(corpus / f"{lang}.jsonl")}
        rows = [line.split("\t") for line in file.read_text().splitlines()]
        spans = [Span(stories[row[0]], int(row[1]), int(row[2])) for row in rows]
        truths, weights = np.array([row[3] for row in rows]), np.array([float(r[4]) for r in rows])
        given = np.array([answer or "" for answer in answers(spans, kind)])
        values = sorted(set(truths) - set(RESTING_VALUES))
        print_row(", ".join([kind.title(), lang, *children]), values, truths, given, weights)
        if lang in ("en", "zh") and not children:
            for value in values:
                print_row(f"– {value}", [value], truths, given, weights)


def print_row(task, values, truths, given, weights) -> None:
    """The baseline gives the commonest of `values` to everything."""
    said, true = np.isin(given, values), np.isin(truths, values)
    right = weights[said & (given == truths)].sum()
    precision, recall = right / (weights[said].sum() or 1), right / weights[true].sum()
    baseline = max(weights[truths == value].sum() for value in values) / weights.sum()
    ours = f"precision {precision:.2f} ({said.sum()} tagged of {len(truths)}), recall {recall:.2f}"
    ours = ours if said.any() else "never given"
    print(f"| {task} | {ours} | one value always: precision {baseline:.2f} |", flush=True)


def answers(spans: Sequence[Span], kind: str) -> list[str | None]:
    """Return the value in force in each span, or None.

    For emotion the whole story is tagged. For style the span is a story of its own.
    """
    if kind == "style":
        spans = [Span(s.replace(text=s.text[start:end]), 0, end - start) for s, start, end in spans]
    stories = list({id(span.story): span.story for span in spans}.values())
    tagged = Tagger(TagOptions(tag=(kind,))).tag_all(stories)
    tags = {id(story): result.tags for story, result in zip(stories, tagged, strict=True)}
    values = [value_at(tags[id(story)], (start + end) // 2) for story, start, end in spans]
    return [None if value in RESTING_VALUES else value for value in values]


def value_at(tags: Sequence[storytok.Tag], place: int) -> str | None:
    passed = bisect.bisect(tags, place, key=lambda tag: tag.start)
    return tags[passed - 1].value if passed else None
