"""How far the sections start from TRIPOD's turning points, as a share of each synopsis."""

from itertools import accumulate
from pathlib import Path
from statistics import mean

import storytok
from scripts.evaluation.alm import records
from storytok.tagging.structure import SECTIONS, USUAL_STARTS

# The opportunity ends the introduction; the climax runs from the major setback to the last point.
TURNING_POINTS = {"rising_action": 0, "climax": 3, "falling_action": 4}


def run(labelled: Path, corpus: Path, tier: str) -> None:
    ours, fixed, snapped, even = [], [], [], []
    for film in records(labelled / "evaluate-only" / "tripod.jsonl.xz"):
        sentences = film["sentences"]
        starts = list(accumulate((len(sentence) + 1 for sentence in sentences), initial=0))
        story = storytok.tag(" ".join(sentences), "en", tag="structure", tagging=tier)
        length = len(story.text)
        found = {tag.value: tag.start / length for tag in story.tags}
        for section, point in TURNING_POINTS.items():
            truth = starts[film["turning_points"][point]] / length
            number = SECTIONS.index(section)
            ours.append(abs(found[section] - truth))
            usual = min(starts, key=lambda start: abs(start / length - USUAL_STARTS[number]))
            snapped.append(abs(usual / length - truth))
            fixed.append(abs(USUAL_STARTS[number] - truth))
            even.append(abs(number / len(SECTIONS) - truth))
    baselines = (
        f"{mean(fixed):.4f} our usual positions, {mean(snapped):.4f} at the nearest sentence; "
        f"{mean(even):.2f} even fifths"
    )
    print(f"| Structure, TRIPOD, mean distance | {mean(ours):.4f} | {baselines} |", flush=True)
