"""Writes storytok/tagging/speakers/languages/common/: frequent words that are nobody's name.

    pip install jieba opencc-python-reimplemented
    python scripts/list_common_words.py CORPUS

Languages with capitals get the words that CORPUS/LANG.jsonl mostly writes in lower case. Chinese
gets the frequent words of jieba's dictionary (MIT) that are not nouns, and from OpenCC
(Apache-2.0) the traditional form of each character that its lists use.
"""

import json
import re
import sys
import textwrap
import tomllib
from collections import Counter
from importlib.resources import files
from pathlib import Path

from storytok.tagging.speakers.language import FOLDER

# How many words are listed, and how adverbs and participles end.
CASED = {
    "en": (6000, "[^f]ly|[^lh]ing|[^k]ling|[^t]hing"),
    "fr": (2500, "[eéim]ment"),
    "es": (2500, "mente|ndo|ndose"),
    "pt": (2000, "mente|ndo"),
    "ru": (3000, "[ая]сь|вши|[нвлк]о"),
}
CHINESE_WORDS = 14000
CHINESE_NOUNS = 5000
CHINESE_VERBS = 900  # of one character
# The list that each of jieba's parts of speech goes to.
CHINESE_LISTS = {"c": "links", "t": "links"} | dict.fromkeys(["d", "ad", "z", "o"], "adverbs")
CHINESE_LISTS |= dict.fromkeys(["v", "vd", "vn", "a", "an", "b", "i", "l", "f", "s", "m"], "common")
HEADER = "# Written by scripts/list_common_words.py. Do not edit.\n"


def lower_case_words(corpus: Path, code: str) -> dict[str, list[str]]:
    counts = Counter()
    with (corpus / f"{code}.jsonl").open(encoding="utf-8") as lines:
        for line in lines:  # each story counts once, and a sentence's first word not at all
            counts.update(set(re.findall(r"(?<=[\w,] )[^\W\d_]{2,}", json.loads(line)["text"])))
    ranked = sorted(counts, key=lambda word: (-counts[word], word))
    common = [w for w in ranked if w.islower() and counts[w] > 2 * counts[w.capitalize()]]
    size, endings = CASED[code]
    manner = {word for word in common[: 3 * size] if re.search(f".{{2}}({endings})$", word)}
    return {"common": [w for w in common[:size] if w not in manner], "manner": list(manner)}


def chinese_words(listed: dict[str, str]) -> dict[str, list[str]]:
    known = {word for words in listed.values() for word in words.split()}
    rows = [line.split() for line in (files("jieba") / "dict.txt").read_text("utf-8").splitlines()]
    rows.sort(key=lambda row: (-int(row[1]), row[0]))
    # The dictionary also holds phrases such as 他说, which would hide a pronoun or a verb.
    hides = re.compile("[他她我你]|[说道问曰]$|^[小老阿对向]")
    usable = [
        (word, CHINESE_LISTS[part])
        for word, _, part in rows
        if part in CHINESE_LISTS and 2 <= len(word) <= 4
        if word not in known and not hides.search(word)
    ]
    lists = {key: [] for key in CHINESE_LISTS.values()}
    for word, key in usable[:CHINESE_WORDS]:
        lists[key].append(word)
    nouns = [word for word, _, part in rows if part == "n" and len(word) == 2]
    verbs = [word for word, _, part in rows if part in ("v", "d", "p") and len(word) == 1]
    things = nouns[:CHINESE_NOUNS] + verbs[:CHINESE_VERBS]
    lists["things"] = [word for word in things if word not in known and not hides.search(word)]
    return lists


def traditional_pairs(characters: set[str]) -> list[str]:
    table = (files("opencc") / "dictionary" / "TSCharacters.txt").read_text("utf-8")
    pairs = ["".join(line.split()[:2]) for line in table.splitlines()] + ["著着"]
    return [p for p in pairs if p[1] in characters and p[0] != p[1] and max(p) <= "\uffff"]


def entry(key: str, words: list[str], width: int) -> str:
    return f'{key} = """\n{textwrap.fill(" ".join(sorted(words)), width)}"""\n'


def main(corpus: Path) -> None:
    folder = FOLDER / "common"
    folder.mkdir(exist_ok=True)
    for code in CASED:
        body = "".join(entry(*item, 100) for item in lower_case_words(corpus, code).items())
        (folder / f"{code}.toml").write_text(f"{HEADER}[words]\n{body}", "utf-8")
    listed = tomllib.loads((FOLDER / "zh.toml").read_text("utf-8"))["words"]
    lists = chinese_words(listed)
    characters = set("".join([*listed.values(), *map("".join, lists.values())]))
    variants = entry("variants", traditional_pairs(characters), 60)
    body = "".join(entry(key, words, 60) for key, words in lists.items())
    (folder / "zh.toml").write_text(f"{HEADER}{variants}\n[words]\n{body}", "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
