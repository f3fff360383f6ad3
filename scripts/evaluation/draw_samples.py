"""Draw samples to label, evenly over works and over each work's text, and save the answers.

    python -m scripts.evaluation.draw_samples draw CORPUS MODERN emotion de 100 SHEET [--held-out]
    python -m scripts.evaluation.draw_samples save SHEET LABELS.tsv < answers

`draw` prints numbered items and keeps their places in SHEET. `save` appends them, with the answers
and no text, to a TSV file. samples/README.md has the guide and the form of the answers.
"""

import argparse
import json
import lzma
import random
import re
import sys
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any

from storytok.kinds import BRIEF_KINDS, INLINE_KINDS

Record = dict[str, Any]

SAMPLES = Path(__file__).parent / "samples"
HELD_OUT = frozenset((SAMPLES / "held_out.txt").read_text("utf-8").splitlines())
NOVELS = {"by_sound_alone": "en", "blue_switch": "zh", "ye_fan": "zh"}  # for measuring only
# In characters. Chinese and Japanese say as much in a third.
LENGTHS = {"emotion": (250, 450), "style": (450, 700), "story": (300, 2500), "tale": (2500, 7000)}
SENTENCE_END = re.compile(
    r"""(?<!\bMr)(?<!\bMrs)(?<!\bDr)(?<!\b[A-Z])[.!?…।؟]+["'”’»«)]*\s+(?![\sa-zа-я»])"""
    r"|[。！？]+[”」』]*\s*|\n\s*"
)
MOODS = {value[0]: value for value in INLINE_KINDS["emotion"]}
STYLES = {value[0]: value for value in (*INLINE_KINDS["style"], "none")}
ENDINGS = {value[0]: value for value in BRIEF_KINDS["ending"]}


def read(corpus: Path, modern: Path, source: str) -> list[Record]:
    """Return the records of a language of the corpus, of "tinystories" or of one of NOVELS."""
    if source == "tinystories":
        whole = lzma.decompress((modern / "tinystories.txt.xz").read_bytes()).decode()
        texts = [text.strip() for text in whole.split("<|endoftext|>") if text.strip()]
        named = {f"{source}-{number:05}": text for number, text in enumerate(texts)}
        return [{"id": id_, "work": id_, "lang": "en", "text": text} for id_, text in named.items()]
    if source in NOVELS:
        shared = {"work": source, "lang": NOVELS[source]}
        return [
            {"id": f"{source}-{file.stem}", "part": part, "text": prose(file), **shared}
            for part, file in enumerate(sorted((modern / source).glob("*.md")), 1)
        ]
    with (corpus / f"{source}.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def prose(markdown: Path) -> str:
    """Return a chapter without its comments, headings, rules and marks of emphasis."""
    text = re.sub(r"(?m)^(\[//\]|#|---).*|^> ?|[*_]", "", markdown.read_text("utf-8"))
    return re.sub(r"\n\s*\n", "\n\n", text).strip()


def is_held_out(record: Record) -> bool:
    """Return whether nothing may be fitted or tuned on this record."""
    if record["id"].startswith("tinystories"):
        return record["id"].endswith(("0", "5"))
    return record["work"] in NOVELS or record["work"] in HELD_OUT or record["id"] in HELD_OUT


def sentence_starts(text: str) -> list[int]:
    return sorted({0, *(end.end() for end in SENTENCE_END.finditer(text))} - {len(text)})


def unit_starts(text: str) -> list[int]:
    """Return where paragraphs start, or sentences if there are under five paragraphs."""
    starts = [0, *(gap.end() for gap in re.finditer(r"\n\s*(?=\S)", text))]
    return starts if len(starts) >= 5 else sentence_starts(text)


def candidates(record: Record, kind: str) -> list[tuple[int, int]]:
    """Return spans of whole sentences that do not overlap, or the whole story."""
    text, width = record["text"], 3 if record["lang"] in ("zh", "ja") else 1
    least, most = (length // width for length in LENGTHS[kind])
    if kind in ("story", "tale"):
        return [(0, len(text))] if "part" not in record and least <= len(text) <= most else []
    spans, start = [], 0
    for end in [*sentence_starts(text), len(text)]:
        if end - start >= least:
            spans.append((start, end))
            start = end
    return [(start, end) for start, end in spans if end - start <= most]


def draw(records: list[Record], kind: str, size: int, seed: str) -> list[tuple[Record, int, int]]:
    """Take a random span from each work in turn. All picture books count as one work."""
    chance, works = random.Random(kind + seed), defaultdict(list)
    for record in records:
        work = "picture books" if record["work"].startswith(("asp/", "pb/")) else record["work"]
        works[work] += [(record, *span) for span in candidates(record, kind)]
    piles = [chance.sample(spans, min(size, len(spans))) for spans in works.values()]
    chance.shuffle(piles)
    return [pile[turn] for turn in range(size) for pile in piles if turn < len(pile)][:size]


def show(options: argparse.Namespace) -> None:
    records = [
        record
        for source in options.sources.split(",")
        for record in read(options.corpus, options.modern, source)
        if is_held_out(record) == options.held_out and re.search(options.works, record["work"])
    ]
    items = []
    for record, start, end in draw(records, options.kind, options.size, options.seed):
        text, units = record["text"][start:end], []
        if options.kind in ("story", "tale"):
            units = [*unit_starts(text), end]
            text = " ".join(f"[{n}] {text[a:b]}" for n, (a, b) in enumerate(pairwise(units), 1))
        items.append([record["id"], start, end, units])
        print(len(items), re.sub(r"\s*\n\s*", " " if units else " / ", text.strip()))
    options.sheet.write_text(json.dumps([options.kind, items]))


def save(options: argparse.Namespace) -> None:
    kind, items = json.loads(options.sheet.read_text())
    values, rows = STYLES if kind == "style" else MOODS, []
    form = r"(\d+) ?([^;\n]+)" if kind in ("story", "tale") else r"(\d+) ?([a-z]+)"
    for number, answer in re.findall(form, sys.stdin.read()):
        id_, start, end, units = items[int(number) - 1]
        letters, *rest = answer.strip().split(maxsplit=3)
        if letters == "x":
            continue
        row = [id_, start, end, values[letters[0]], values[letters[1]] if letters[1:] else ""]
        if units:
            ending, climax, *antagonist = rest
            span = units[int(climax) - 1 : int(climax) + 1] if int(climax) else ("", "")
            row += [ENDINGS[ending], *span, "".join(antagonist)]
        rows.append("\t".join(map(str, row)) + "\n")
    with options.labels.open("a", encoding="utf-8") as file:
        file.writelines(rows)
    print(f"{options.labels}: saved {len(rows)} of {len(items)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True)
    drawing, saving = commands.add_parser("draw"), commands.add_parser("save")
    drawing.set_defaults(run=show)
    drawing.add_argument("corpus", type=Path)
    drawing.add_argument("modern", type=Path)
    drawing.add_argument("kind", choices=LENGTHS)
    drawing.add_argument("sources", help="languages, tinystories or novels, parted by commas")
    drawing.add_argument("size", type=int)
    drawing.add_argument("sheet", type=Path)
    drawing.add_argument("--held-out", action="store_true", help="draw a test sample")
    drawing.add_argument("--works", default="", help="a pattern that a work's name must hold")
    drawing.add_argument("--seed", default="0")
    saving.set_defaults(run=save)
    saving.add_argument("sheet", type=Path)
    saving.add_argument("labels", type=Path)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
