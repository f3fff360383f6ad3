"""Fit the built-in emotion and style classifiers, with the code behind `storytok learn`.

    python scripts/fit_taggers.py LABELLED CORPUS [emotion.en style.zh ...]

LABELLED holds `alm.jsonl.xz`; CORPUS holds a JSONL file a language. The cues, labels and passages
in `tagger_data/` are described in its README. Needs `opencc-python-reimplemented`.
"""

import bisect
import json
import lzma
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import msgspec
from opencc import OpenCC

from storytok.config.options import read_yaml
from storytok.tagging.builtin import WEIGHTS
from storytok.tagging.fitting import Cues, Example
from storytok.tagging.learning import learn

DATA = Path(__file__).parent / "tagger_data"
CUE_STRENGTHS = {"mild": 0.4, "clear": 1.0}
ALM_VALUES = {
    "neutral": "neutral",
    "happy": "happy",
    "sad": "sad",
    "fearful": "tense",
    "angry": "tense",
}
MYSTERY = re.compile("strange|myster|ghost|phantom|spectr|apparition|unearthly|vanish|shadow")
# Six in seven of its sentences are neutral, and would drown all other examples.
ALM_NEUTRAL_WEIGHT, ALM_FEELING_WEIGHT = 0.3, 1.5


def main(labelled: Path, corpus: Path, chosen: list[str]) -> None:
    for name, recipe in read_yaml(DATA / "recipes.yaml").items():
        if chosen and name not in chosen:
            continue
        kind, lang = name.split(".")
        learned = learn(
            examples(kind, lang, labelled, corpus),
            kind=kind,
            scope="passage" if kind == "emotion" else "story",
            cues=cues(kind, lang, corpus),
            penalty=recipe["penalty"],
        )
        model = learned.model
        # A value with no threshold is never given: it is not precise enough in this language.
        thresholds = tuple(recipe["thresholds"].get(value, 1.0) for value in model.values)
        msgspec.structs.replace(model, thresholds=thresholds).save(WEIGHTS / f"{name}.tagger")
        print(f"{name}: {learned.examples} examples, held-out macro-F1 {learned.macro_f1:.2f}")


def examples(kind: str, lang: str, labelled: Path, corpus: Path) -> list[Example]:
    found = [*corpus_examples(kind, lang, corpus), *written_examples(kind, lang)]
    if (kind, lang) == ("emotion", "en"):
        # Alm had no label for mystery, so these sentences would teach that it is neutral.
        found += (e for e in alm_examples(labelled) if not MYSTERY.search(e.text))
    if lang == "zh":  # each example counts half in either script
        found = [
            example._replace(text=convert(example.text), labels={example.label: 0.5})
            for convert in (OpenCC("t2s").convert, OpenCC("s2t").convert)
            for example in found
        ]
    return found


def corpus_examples(kind: str, lang: str, corpus: Path) -> Iterator[Example]:
    for line in (DATA / "labels" / f"{kind}.{lang}.tsv").read_text().splitlines():
        story_id, start, end, value = line.split("\t")
        story = corpus_records(corpus, lang)[story_id]
        yield Example(story["text"][int(start) : int(end)], {value: 1.0}, lang, story["work"])


def written_examples(kind: str, lang: str) -> Iterator[Example]:
    file = DATA / "written" / f"{lang}.yaml"
    for value, texts in (read_yaml(file).get(kind, {}) if file.exists() else {}).items():
        yield from (Example(text, {value: 1.0}, lang, text) for text in texts)


def alm_examples(labelled: Path) -> Iterator[Example]:
    """Yield the training sentences on which both of her labellers agree."""
    with lzma.open(labelled / "alm.jsonl.xz") as file:
        for record in map(json.loads, file):
            value, other = map(ALM_VALUES.get, record["primary"])
            if record["split"] == "train" and value and value == other:
                weight = ALM_NEUTRAL_WEIGHT if value == "neutral" else ALM_FEELING_WEIGHT
                yield Example(record["text"], {value: weight}, "en", record["work"])


def cues(kind: str, lang: str, corpus: Path) -> Cues:
    """Spell out a language's cue file: `a_b` is two words, `stem*` every word that so begins."""
    listed = read_yaml(DATA / "cues" / f"{lang}.yaml")
    spelled = {
        value: {
            phrase: strength
            for tier, strength in CUE_STRENGTHS.items()
            for cue in tiers[tier].split()
            for phrase in completions(cue.replace("_", " "), lang, corpus)
        }
        for value, tiers in listed[kind].items()
    }
    for value in {"happy", "tense"} & {*spelled}:  # "not afraid" takes back what "afraid" says
        phrases, gap = spelled[value], "" if lang in ("zh", "ja") else " "
        clear = [phrase for phrase, strength in phrases.items() if strength == 1]
        single = [phrase for phrase in clear if " " not in phrase and (gap or len(phrase) < 3)]
        phrases |= {
            f"{no}{gap}{word}": -1.0 for no in listed["negators"].split() for word in single
        }
    if lang == "zh":
        traditional = OpenCC("s2t").convert
        for phrases in spelled.values():
            phrases |= {traditional(phrase): strength for phrase, strength in phrases.items()}
    return spelled


def completions(cue: str, lang: str, corpus: Path) -> list[str]:
    if not cue.endswith("*"):
        return [cue]
    words, stem = vocabulary(corpus, lang), cue[:-1]
    return [stem, *words[bisect.bisect(words, stem) : bisect.bisect(words, stem + "\uffff")]]


@cache
def vocabulary(corpus: Path, lang: str) -> list[str]:
    chunks = {chunk for r in corpus_records(corpus, lang).values() for chunk in r["text"].split()}
    return sorted(set(re.findall(r"\w+", " ".join(chunks).lower().replace("ё", "е"))))


@cache
def corpus_records(corpus: Path, lang: str) -> dict[str, dict[str, str]]:
    records = msgspec.json.Decoder().decode_lines((corpus / f"{lang}.jsonl").read_bytes())
    return {record["id"]: record for record in records}


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
