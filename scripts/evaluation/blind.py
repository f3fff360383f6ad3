"""Load the blind samples with their stories. samples/README.md describes the files."""

import functools
from pathlib import Path
from typing import NamedTuple

from scripts.evaluation.draw_samples import SAMPLES, Record, is_held_out, read


class Item(NamedTuple):
    record: Record
    start: int
    end: int
    value: str
    second: str  # another acceptable value, or ""
    ending: str = ""
    climax: range = range(0)  # its paragraph or sentence; empty if there is none
    antagonist: str = ""


def load(corpus: Path, modern: Path, pattern: str) -> list[Item]:
    """Return the items of the files that match, such as "emotion.de" or "story.*"."""
    items = []
    for file in sorted(SAMPLES.glob(f"{pattern}.tsv")):
        for line in file.read_text("utf-8").splitlines():
            id_, start, end, value, second, *rest = line.split("\t")
            record = _held_out(corpus, modern, id_.partition("-")[0])[id_]
            item = Item(record, int(start), int(end), value, second)
            if rest:
                ending, first, last, antagonist = rest
                climax = range(int(first or 0), int(last or 0))
                item = item._replace(ending=ending, climax=climax, antagonist=antagonist)
            items.append(item)
    return items


@functools.cache
def _held_out(corpus: Path, modern: Path, source: str) -> dict[str, Record]:
    return {record["id"]: record for record in read(corpus, modern, source) if is_held_out(record)}


def same_character(name: str, labelled: str) -> bool:
    """Return whether one name holds the other: "the old witch" is "Witch"."""
    one, other = (text.lower().removeprefix("the ") for text in (name, labelled))
    if not other.isascii():
        return one in other or other in one
    return bool(other) and (f" {one} " in f" {other} " or f" {other} " in f" {one} ")
