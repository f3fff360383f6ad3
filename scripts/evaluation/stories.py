"""Mood, ending, climax and antagonist on the blind, model-labelled samples of whole stories."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

from scripts.evaluation.blind import Item, load, same_character
from storytok import Story
from storytok.config import TagOptions
from storytok.tagging import Tagger
from storytok.tagging.structure import SECTIONS, USUAL_STARTS

Tagged = Sequence[tuple[Item, Story]]
_SHARES = [share / 100 for share in range(40, 96, 2)]


def run(labelled: Path, corpus: Path, tier: str) -> None:
    tagger = Tagger(TagOptions(tag=("mood", "ending", "structure", "character"), tagging=tier))

    def tagged(pattern: str) -> Tagged:
        items = load(corpus, labelled.parent / "modern", pattern)
        stories = [Story(item.record["text"], lang=item.record["lang"]) for item in items]
        return list(zip(items, tagger.tag_all(stories), strict=True))

    short, tales = tagged("story.*"), tagged("tale.*")
    samples = {
        "short stories": short,
        "TinyStories": [pair for pair in short if _source(pair[0]) == "tinystories"],
        "other English": [pair for pair in short if _source(pair[0]) == "en"],
        "other languages": [pair for pair in short if pair[1].lang != "en"],
        "folk tales": tales,
    }
    for kind in ("mood", "ending"):
        for name, sample in samples.items():
            whole_story_row(kind, name, sample)
    for name, sample in samples.items():
        climax_row(name, [pair for pair in sample if pair[0].climax])
    antagonist_row("all stories", [*short, *tales])
    antagonist_row("folk tales", tales)


def whole_story_row(kind: str, name: str, sample: Tagged) -> None:
    """A neutral story has no mood. Every story has an ending, if only an open one."""
    rows = [
        (
            (item.value, item.second) if kind == "mood" else (item.ending,),
            next((tag.value for tag in story.tags if tag.kind == kind), None),
        )
        for item, story in sample
    ]
    given = [(truths, answer) for truths, answer in rows if answer]
    having = [(truths, answer) for truths, answer in rows if truths[0] != "neutral"]
    right = sum(truths[0] == answer for truths, answer in given) / (len(given) or 1)
    lenient = sum(answer in truths for truths, answer in given) / (len(given) or 1)
    sad = Counter((truths[0] == "sad", answer == "sad") for truths, answer in rows)
    ours = (
        f"right for {right:.2f} (lenient {lenient:.2f}) of {len(given)}, "
        f"given for {mean(bool(answer) for _, answer in having):.2f} of {len(having)}; "
        f"sad: {sad[True, True]} found, {sad[True, False]} missed, {sad[False, True]} wrong"
    )
    [(value, count)] = Counter(truths[0] for truths, _ in having).most_common(1)
    print(f"| {kind}, {name} | {ours} | always {value}: {count / len(rows):.2f} |", flush=True)


def climax_row(name: str, sample: Tagged) -> None:
    """A hit is a climax tag in the labelled paragraph."""

    def hits(places: Sequence[int]) -> float:
        return mean(
            _paragraph(story.text, place) == _paragraph(story.text, item.climax.start)
            for (item, story), place in zip(sample, places, strict=True)
        )

    def fixed(share: float) -> float:
        return hits([int(share * len(story.text)) for _, story in sample])

    starts = [next((t.start for t in s.tags if t.value == "climax"), 0) for _, s in sample]
    usual, best = USUAL_STARTS[SECTIONS.index("climax")], max(_SHARES, key=fixed)
    baselines = (
        f"at {usual:.0%}: {fixed(usual):.2f}; at the best place, {best:.0%}: {fixed(best):.2f}"
    )
    print(f"| climax, {name} | {hits(starts):.2f} of {len(sample)} | {baselines} |", flush=True)


def antagonist_row(name: str, sample: Tagged) -> None:
    """Only a speaker can be tagged, but recall counts the silent antagonists too."""
    counts: Counter[str] = Counter()
    for item, story in sample:
        speakers = Counter(tag.name for tag in story.tags if tag.name)
        named = next((tag.name for tag in story.tags if tag.value == "antagonist"), None)
        if not item.antagonist:
            counts["needless"] += bool(named)
            continue
        guilty = {one for one in speakers if same_character(one, item.antagonist)}
        second = [one for one, _ in speakers.most_common(2)][1:]
        counts.update(has=1, speaks=bool(guilty), given=bool(named), right=named in guilty)
        counts.update(guessed=len(second), lucky=len(guilty.intersection(second)))
    ours = (
        f"precision {counts['right'] / (counts['given'] or 1):.2f} of {counts['given']}, recall "
        f"{counts['right'] / counts['has']:.2f} of {counts['has']} ({counts['speaks']} speak); "
        f"also given in {counts['needless']} of {len(sample) - counts['has']} without one"
    )
    baseline = f"{counts['lucky'] / counts['guessed']:.2f}, {counts['lucky'] / counts['has']:.2f}"
    print(f"| antagonist, {name} | {ours} | the second busiest speaker: {baseline} |", flush=True)


def _source(item: Item) -> str:
    return item.record["id"].partition("-")[0]


def _paragraph(text: str, place: int) -> int:
    return text.count("\n", 0, place + 1)
