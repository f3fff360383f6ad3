"""Reads the labels in `tagger_data/` and Alm's training tales, with their text."""

import json
import lzma
import re
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from opencc import OpenCC

from scripts.evaluation.draw_samples import Record, is_held_out, read
from storytok.config.options import read_yaml
from storytok.tagging.antagonists import Suspect

DATA = Path(__file__).parent.parent / "tagger_data"
FOLDS = 4
SECOND_SHARE = 0.35  # of a label's weight goes to its second value
ALM_VALUES = {"fearful": "tense", "angry": "tense", **{v: v for v in ("neutral", "happy", "sad")}}
# Alm had no label for mystery, so these sentences would teach that it is neutral.
MYSTERY = re.compile("strange|myster|ghost|phantom|spectr|apparition|unearthly|vanish|shadow")
# Six in seven of her sentences are neutral, and would drown all other examples.
ALM_NEUTRAL_WEIGHT, ALM_FEELING_WEIGHT = 0.4, 1.3


def traditional(text: str) -> str:
    return text.translate(_script_table("s2t"))


def simplified(text: str) -> str:
    return text.translate(_script_table("t2s"))


@cache
def _script_table(direction: str) -> dict[int, str]:
    """Convert by characters: by phrases, the corpus would take minutes."""
    codes = range(0x4E00, 0xA000)
    converted = OpenCC(direction).convert("\n".join(map(chr, codes))).split("\n")
    return dict(zip(codes, converted, strict=True))


class Label(NamedTuple):
    """`story[start:end]` has these values, by weight. `source` tells how it was drawn."""

    story: str
    start: int
    end: int
    values: Mapping[str, float]
    lang: str
    work: str
    source: str
    suspect: Suspect | None = None  # whose text this is, among the labels of antagonists

    @property
    def text(self) -> str:
        return self.story[self.start : self.end]

    @property
    def value(self) -> str:
        return next(iter(self.values))

    @property
    def manner(self) -> str:
        """Labels that were drawn in one manner share a bias."""
        return "alm" if self.source == "disputed" else self.source

    @property
    def fold(self) -> int:
        """A label of no work is never left out."""
        return zlib.crc32(self.work.encode()) % FOLDS if self.work else -1


@dataclass(frozen=True)
class Data:
    """LABELLED holds the public sets, and has the folder `modern` beside it."""

    labelled: Path
    corpus: Path

    @cache  # noqa: B019
    def records(self, source: str) -> dict[str, Record]:
        found = read(self.corpus, self.labelled.parent / "modern", source)
        return {record["id"]: record for record in found if not is_held_out(record)}

    def texts(self, lang: str) -> list[str]:
        """Return all of a language's text that may be learned from."""
        sources = [lang, "tinystories"] if lang == "en" else [lang]
        return [record["text"] for source in sources for record in self.records(source).values()]

    def labels(self, kind: str) -> list[Label]:
        found = [*self._written(kind)]
        if kind in ("emotion", "style"):
            found += (_label(*row, columns[:2]) for *row, columns in self._rows(f"{kind}*"))
        if kind == "emotion":
            found += self._alm()
        if kind == "ending":
            found += (_label(*row, columns) for *row, columns in self._rows("ending.*"))
        for record, start, end, source, columns in self._rows("story.*"):
            mood, second, ending, first, last, antagonist = columns
            if kind == "climax" and first:
                found.append(_label(record, int(first), int(last), source, [kind]))
            elif kind in ("mood", "ending", "antagonist"):
                values = {"mood": [mood, second], "ending": [ending]}.get(kind, [antagonist])
                found.append(_label(record, start, end, source, values))
        return list({(one.story, one.start, one.end): one for one in found}.values())

    def _rows(self, pattern: str) -> Iterator[tuple[Record, int, int, str, list[str]]]:
        for file in sorted((DATA / "labels").glob(f"{pattern}.tsv")):
            source = next((s for s in ("even", "chosen", "known") if s in file.stem), "chosen")
            source = "even" if file.stem in ("story.tales", "story.tinystories") else source
            for line in file.read_text("utf-8").splitlines():
                id_, start, end, *columns = line.split("\t")
                if record := self.records(id_.partition("-")[0]).get(id_):
                    yield record, int(start), int(end), source, columns

    def _written(self, kind: str) -> Iterator[Label]:
        for file in sorted((DATA / "written").glob("*.yaml")):
            lang = file.name.partition(".")[0]
            for value, texts in read_yaml(file).get(kind, {}).items():
                yield from (Label(t, 0, len(t), {value: 1.0}, lang, t, "written") for t in texts)

    def _alm(self) -> Iterator[Label]:
        """Yield her training sentences. Where the two labellers differ, each counts half."""
        with lzma.open(self.labelled / "alm.jsonl.xz") as file:
            sentences = [record for record in map(json.loads, file) if record["split"] == "train"]
        for work, group in groupby(sentences, lambda sentence: sentence["work"]):
            tale, end = list(group), -2
            story = "\n\n".join(sentence["text"] for sentence in tale)
            for sentence in tale:
                start, end = end + 2, end + 2 + len(sentence["text"])
                value, other = map(ALM_VALUES.get, sentence["primary"])
                if not (value and other) or MYSTERY.search(sentence["text"]):
                    continue
                if value != other:
                    yield Label(story, start, end, {value: 0.5, other: 0.5}, "en", work, "disputed")
                else:
                    weight = ALM_NEUTRAL_WEIGHT if value == "neutral" else ALM_FEELING_WEIGHT
                    yield Label(story, start, end, {value: weight}, "en", work, "alm")


def _label(record: Record, start: int, end: int, source: str, values: list[str]) -> Label:
    first, second = [*values, ""][:2]
    weights = {first: 1 - SECOND_SHARE, second: SECOND_SHARE} if second else {first: 1.0}
    return Label(record["text"], start, end, weights, record["lang"], record["work"], source)
