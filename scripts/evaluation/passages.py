"""Precision and recall of emotion and style on the blind, model-labelled samples."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from scripts.evaluation.alm import value_at
from scripts.evaluation.blind import Item, load
from scripts.evaluation.draw_samples import SAMPLES, sentence_starts
from storytok import Story
from storytok.config import TagOptions
from storytok.tagging import Tagger

UNTAGGED = (None, "neutral", "none")
_SMALLEST_SAMPLE = 20  # smaller ones are pooled
_SCENE_CHARACTERS = 900  # on each side of an item; whole chapters would take the encoder an hour

Answered = Sequence[tuple[Item, str | None]]


def run(labelled: Path, corpus: Path, tier: str) -> None:
    """The present-day prose is read from `modern`, a folder beside `labelled`."""
    for kind in ("emotion", "style"):
        tagger, samples = Tagger(TagOptions(tag=(kind,), tagging=tier)), defaultdict(list)
        for file in sorted(SAMPLES.glob(f"{kind}.*.tsv")):
            items = load(corpus, labelled.parent / "modern", file.stem)
            spans = [span(item, kind, tier) for item in items]
            stories = [
                Story(item.record["text"][start:end], lang=item.record["lang"])
                for item, (start, end) in zip(items, spans, strict=True)
            ]
            name = file.stem if len(items) >= _SMALLEST_SAMPLE else f"{kind}.others"
            for item, (start, _), story in zip(items, spans, tagger.tag_all(stories), strict=True):
                samples[name].append(
                    (item, value_at(story.tags, (item.start + item.end) // 2 - start))
                )
        for name, answered in sorted(samples.items()):
            print_row(name, answered)
        pooled = [pair for answered in samples.values() for pair in answered]
        print_row(f"{kind}, all", pooled)
        for value in sorted({item.value for item, _ in pooled} - {*UNTAGGED}):
            print_row(f"{kind}, {value} alone", pooled, value.__eq__)


def span(item: Item, kind: str, tier: str) -> tuple[int, int]:
    """Return what is tagged: for style the excerpt alone, for emotion its story or its scene."""
    text = item.record["text"]
    if kind == "style":
        return item.start, item.end
    if tier == "fast":
        return 0, len(text)
    reach = _SCENE_CHARACTERS // (3 if item.record["lang"] in ("zh", "ja") else 1)
    cuts = [*sentence_starts(text), len(text)]
    near = [cut for cut in cuts if item.start - reach <= cut <= item.end + reach]
    return near[0], near[-1]


def print_row(task: str, answered: Answered, counts: Callable[[str], bool] | None = None) -> None:
    """Lenient scores take a second value as right. The baseline is the commonest value always."""
    counts = counts or (lambda value: value not in UNTAGGED)
    given = [(item, value) for item, value in answered if value and counts(value)]
    wanted = Counter(item.value for item, _ in answered if counts(item.value))
    strict = sum(item.value == value for item, value in given)
    lenient = [item for item, value in given if value in (item.value, item.second)]
    found, tagged = sum(counts(item.value) for item in lenient), len(given) or 1
    ours = (
        f"precision {strict / tagged:.2f} (lenient {len(lenient) / tagged:.2f}), "
        f"recall {strict / wanted.total():.2f} ({found / wanted.total():.2f}); "
        f"{len(given)} tagged and {wanted.total()} labelled of {len(answered)}"
    )
    most = max(wanted.values())
    baseline = f"precision {most / len(answered):.2f}, recall {most / wanted.total():.2f}"
    print(f"| {task} | {ours} | one value always: {baseline} |", flush=True)
