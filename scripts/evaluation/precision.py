"""Precision and recall of emotion and style on the blind, model-labelled samples."""

from collections import Counter
from pathlib import Path

from scripts.evaluation.blind import Item, load
from scripts.evaluation.draw_samples import SAMPLES
from scripts.evaluation.emotion import value_at
from storytok import Story
from storytok.config import TagOptions
from storytok.tagging import Tagger

UNTAGGED = (None, "neutral", "none")


def run(labelled: Path, corpus: Path) -> None:
    """The present-day prose is read from `modern`, a folder beside `labelled`."""
    for kind in ("emotion", "style"):
        tagger = Tagger(TagOptions(tag=(kind,)))
        for file in sorted(SAMPLES.glob(f"{kind}.*.tsv")):
            items = load(corpus, labelled.parent / "modern", file.stem)
            print_row(file.stem, items, [answer(tagger, item, kind) for item in items])


def answer(tagger: Tagger, item: Item, kind: str) -> str | None:
    """For emotion the whole story is tagged. For style the excerpt is a story of its own."""
    text, place = item.record["text"], (item.start + item.end) // 2
    if kind == "style":
        text, place = text[item.start : item.end], place - item.start
    [story] = tagger.tag_all([Story(text, lang=item.record["lang"])])
    return value_at(story.tags, place)


def print_row(task: str, items: list[Item], answers: list[str | None]) -> None:
    """A second value counts as right. The baseline gives the commonest value to everything."""
    given = [(i, value) for i, value in zip(items, answers, strict=True) if value not in UNTAGGED]
    right = [item for item, value in given if value in (item.value, item.second)]
    wanted = Counter(item.value for item in items if item.value not in UNTAGGED)
    precision = len(right) / (len(given) or 1)
    recall = sum(item.value not in UNTAGGED for item in right) / (wanted.total() or 1)
    baseline = max(sum(v in (i.value, i.second) for i in items) for v in wanted or [None])
    ours = f"precision {precision:.2f} ({len(given)} tagged of {len(items)}), recall {recall:.2f}"
    print(f"| {task} | {ours} | one value always: precision {baseline / len(items):.2f} |")
