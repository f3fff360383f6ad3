"""Emotion on Alm's development tales, where both of her labellers agree."""

import bisect
import json
import lzma
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from storytok import Story, Tag
from storytok.config import TagOptions
from storytok.tagging import Tagger
from storytok.tagging.scores import macro_f1, score_values

VALUES = ("neutral", "happy", "sad", "tense")
_MERGED = {"fearful": "tense", "angry": "tense"}


def run(labelled: Path, corpus: Path, tier: str) -> None:
    """Each tale is tagged whole, with a sentence to a paragraph."""
    tagger, truths, answers = Tagger(TagOptions(tag=("emotion",), tagging=tier)), [], []
    for _, group in groupby(sentences(labelled, "dev"), lambda sentence: sentence["work"]):
        tale = list(group)
        [story] = tagger.tag_all([Story("\n\n".join(s["text"] for s in tale), lang="en")])
        start = 0
        for sentence in tale:
            if truth := agreed(sentence):
                answer = value_at(story.tags, start + len(sentence["text"]) // 2)
                truths.append(truth)
                answers.append(answer if answer in VALUES else "neutral")
            start += len(sentence["text"]) + 2
    ours = macro_f1(score_values(truths, answers, VALUES))
    baseline = macro_f1(score_values(truths, ["neutral"] * len(truths), VALUES))
    print(f"| Emotion, Alm, macro-F1 | {ours:.3f} | {baseline:.2f} always neutral |", flush=True)


def sentences(labelled: Path, split: str) -> list[dict]:
    return [record for record in records(labelled / "alm.jsonl.xz") if record["split"] == split]


def agreed(sentence: dict) -> str | None:
    first, second = (_MERGED.get(label, label) for label in sentence["primary"])
    return first if first == second and first in VALUES else None


def records(file: Path) -> list[dict]:
    with lzma.open(file) as lines:
        return [json.loads(line) for line in lines]


def value_at(tags: Sequence[Tag], place: int) -> str | None:
    passed = bisect.bisect(tags, place, key=lambda tag: tag.start)
    return tags[passed - 1].value if passed else None
