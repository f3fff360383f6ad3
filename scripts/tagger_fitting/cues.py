"""Spells out the cue words in `tagger_data/cues`."""

import bisect
import re
from functools import cache

from scripts.tagger_fitting.labels import DATA, Data, traditional
from storytok.config.options import read_yaml
from storytok.tagging.fitting import Cues

CUE_STRENGTHS = {"mild": 0.4, "clear": 1.0}


def cues(kind: str, lang: str, data: Data) -> Cues:
    """Spell out a language's cue file: `a_b` is two words, `stem*` every word that so begins."""
    file = DATA / "cues" / f"{lang}.yaml"
    listed = read_yaml(file) if file.exists() else {}
    spelled = {
        value: {
            phrase: strength
            for tier, strength in CUE_STRENGTHS.items()
            for cue in tiers[tier].split()
            for phrase in completions(cue.replace("_", " "), lang, data)
        }
        for value, tiers in listed.get(kind, {}).items()
    }
    for value in {"happy", "tense"} & {*spelled}:  # "not afraid" takes back what "afraid" says
        phrases, gap = spelled[value], "" if lang in ("zh", "ja") else " "
        clear = [phrase for phrase, strength in phrases.items() if strength == 1]
        single = [phrase for phrase in clear if " " not in phrase and (gap or len(phrase) < 3)]
        phrases |= {
            f"{no}{gap}{word}": -1.0 for no in listed["negators"].split() for word in single
        }
    if lang == "zh":
        for phrases in spelled.values():
            phrases |= {traditional(phrase): strength for phrase, strength in phrases.items()}
    return spelled


def completions(cue: str, lang: str, data: Data) -> list[str]:
    if not cue.endswith("*"):
        return [cue]
    words, stem = vocabulary(data, lang), cue[:-1]
    return [stem, *words[bisect.bisect(words, stem) : bisect.bisect(words, stem + "\uffff")]]


@cache
def vocabulary(data: Data, lang: str) -> list[str]:
    chunks = {chunk for text in data.texts(lang) for chunk in text.split()}
    return sorted(set(re.findall(r"\w+", " ".join(chunks).lower().replace("ё", "е"))))
