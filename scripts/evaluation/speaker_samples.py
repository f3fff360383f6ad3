"""Speakers with no cast, on the model-labelled samples that `draw_speakers.py` drew.

A name is right if it is a labelled one or holds one as whole words (`Frau Briest` for `Briest`).
Recall counts the lines whose speaker has a name; precision also counts names given to crowds.
"""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from scripts.evaluation.draw_samples import SAMPLES, Record, read
from storytok import Story
from storytok.tagging.speakers import find_speakers

# Errors in these chapters guided the rules, so they are reported apart.
DEVELOPMENT = {f"ye_fan-0{n}" for n in (1, 2, 4, 5, 8)} | {"blue_switch-01", "blue_switch-03"}
SOURCES = {"zh": ("ye_fan", "blue_switch")} | {lang: (lang,) for lang in "de es fr ru ja".split()}
NOBODY = "-"


class Line(NamedTuple):
    record: Record
    start: int
    names: list[str]  # as labelled
    given: str | None  # by the tagger
    nearest: list[str]  # the labelled speaker of this story who is named nearest, in narration


def run(corpus: Path, modern: Path) -> None:
    for lang, sources in SOURCES.items():
        found = [line for source in sources for line in lines(corpus, modern, source)]
        for part, is_used in [("blind", False), ("development", True)]:
            if chosen := [line for line in found if (line.record["id"] in DEVELOPMENT) == is_used]:
                print(row(f"Speakers, {lang}, no cast, {part}", chosen))


def row(task: str, chosen: list[Line]) -> str:
    named = [line for line in chosen if line.names != [NOBODY]]
    right = sum(map(is_right, named))
    precision = right / max(1, sum(line.given is not None for line in chosen))
    baseline = sum(line.nearest == line.names for line in named) / len(named)
    scores = f"{right / len(named):.3f}, {precision:.3f} | {baseline:.2f} nearest labelled name"
    return f"| {task}, {len(named)} lines: recall, precision | {scores} |"


def is_right(line: Line) -> bool:
    return bool(line.given and pattern(line.names, line.record["lang"]).search(line.given))


def pattern(names: list[str], lang: str) -> re.Pattern[str]:
    edge = "" if lang in ("zh", "ja") else r"\b"
    return re.compile(f"{edge}(?:{'|'.join(map(re.escape, names))}){edge}", re.IGNORECASE)


def lines(corpus: Path, modern: Path, source: str, labels: Path = SAMPLES) -> Iterator[Line]:
    """Tag each work that has labels as a build would: all its chapters together."""
    labelled = defaultdict(list)
    for entry in (labels / f"speakers.{source}.tsv").read_text("utf-8").splitlines():
        story, start, names = entry.split("\t")
        labelled[story].append((int(start), names.split("|")))
    works = defaultdict(list)
    for record in read(corpus, modern, source):
        works[record["work"] if "part" in record else record["id"]].append(record)
    for chapters in works.values():
        if any(record["id"] in labelled for record in chapters):
            [found] = find_speakers([[Story(r["text"], lang=r["lang"]) for r in chapters]])
            for record, (tags, _) in zip(chapters, found, strict=True):
                starts = [tag.start for tag in tags]
                speakers = Counter(tuple(names) for _, names in labelled[record["id"]])
                for start, names in labelled[record["id"]]:
                    index = bisect_right(starts, start) - 1
                    given = tags[index].name if index >= 0 else None
                    yield Line(record, start, names, given, nearest(record, start, speakers))


def nearest(record: Record, start: int, speakers: Counter) -> list[str]:
    """The trivial baseline, which is told who the sample's speakers are."""
    speech = r'"[^"\n]*"|“[^”\n]*”|„[^“\n]*“|「[^」]*」|«[^«»\n]*»|»[^«»\n]*«'
    if record["lang"] == "de":
        speech = speech.replace(r"«[^«»\n]*»|", "")
    text = re.sub(speech, lambda match: " " * len(match[0]), record["text"])
    distances = {
        abs(match.start() - start): list(names)
        for names in speakers
        if names != (NOBODY,)
        for match in pattern(list(names), record["lang"]).finditer(text)
    }
    return distances[min(distances)] if distances else []
