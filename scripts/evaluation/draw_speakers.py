"""Draw runs of dialogue to label with their speakers, and save the answers.

    python -m scripts.evaluation.draw_speakers draw CORPUS MODERN de 20 SHEET
    python -m scripts.evaluation.draw_speakers save SHEET LABELS.tsv < answers

A line of dialogue is a paragraph that opens with a dash or holds an opening mark; no tagger has a
say in that. Runs of them are drawn evenly over the held-out works and over each work's lines. A
present-day novel is given whole. The answer is who speaks the line's first quotation, under each
name that the text uses: `1 Effi; 2,4-6 Innstetten|Baron`. `-` is a crowd, or someone whom the text
gives no name. A line that is left out is no speech, or the passage does not tell who speaks it.
"""

import json
import random
import re
import sys
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from scripts.evaluation.draw_samples import NOVELS, is_held_out, read

LINE = re.compile(r"(?m)^(?:[ \u3000]*(?:--|[—–―-])|[^\n]*?[\"“„«»「])\W{0,3}(?=\w)")
RUN_LINES = 5
BEFORE, AFTER, LONGEST = 900, 200, 420  # characters; Japanese says as much in half


def draw(corpus: Path, modern: Path, source: str, runs: int, sheet: Path) -> None:
    records = [record for record in read(corpus, modern, source) if is_held_out(record)]
    lines = [[match.end() for match in LINE.finditer(record["text"])] for record in records]
    if source in NOVELS:
        drawn = list(zip(records, lines, strict=True))
    else:
        by_work = defaultdict(list)
        for record, starts in zip(records, lines, strict=True):
            firsts = range(0, len(starts) - RUN_LINES + 1, RUN_LINES)
            for first in firsts:
                by_work[record["work"]].append((record, starts[first : first + RUN_LINES]))
        chance = random.Random(source)
        works = [chance.sample(found, len(found)) for found in by_work.values()]
        chance.shuffle(works)
        rounds = range(max(map(len, works)))
        drawn = [work[turn] for turn in rounds for work in works if turn < len(work)][:runs]
    places: list[tuple[str, int]] = []
    for record, starts in drawn:
        print(f"\n=== {record['id']}\n{passage(record, starts, len(places))}")
        places += [(record["id"], start) for start in starts]
    sheet.write_text(json.dumps(places))


def passage(record: dict, starts: list[int], numbered: int) -> str:
    """Return the text around the lines, numbered, without the middle of long paragraphs."""
    text, width = record["text"], 2 if record["lang"] in ("zh", "ja") else 1
    edges = [max(0, starts[0] - BEFORE // width), *starts, starts[-1] + 2 * AFTER // width]
    parts, half = [text[edges[0] : edges[1]]], LONGEST // width
    for number, (start, stop) in enumerate(pairwise(edges[1:]), numbered + 1):
        part = text[start:stop]
        shown = part if len(part) < 2 * half else f"{part[: half // 2]} […] {part[-half:]}"
        parts.append(f"[{number}]{shown}")
    return re.sub(r"\n\s*", "\n", "".join(parts))


def save(sheet: Path, labels: Path) -> None:
    places, answers = json.loads(sheet.read_text()), {}
    for answer in filter(str.strip, re.split("[;\n]", sys.stdin.read())):
        numbers, names = answer.split(None, 1)
        for first, *last in (map(int, run.split("-")) for run in numbers.split(",")):
            answers |= dict.fromkeys(range(first, max([first, *last]) + 1), names.strip())
    rows = [(*places[number - 1], names) for number, names in sorted(answers.items())]
    labels.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), "utf-8")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["draw", corpus, modern, source, runs, sheet]:
            draw(Path(corpus), Path(modern), source, int(runs), Path(sheet))
        case ["save", sheet, labels]:
            save(Path(sheet), Path(labels))
        case _:
            sys.exit(__doc__)
