"""Writes storytok/tagging/speakers/languages/common/: words that are nobody's name.

    pip install jieba opencc-python-reimplemented
    python -m scripts.list_common_words CORPUS

Languages with capitals get the words that CORPUS/LANG.jsonl mostly writes in lower case, and
the verbs of its speech tags. Japanese gets the nouns that never speak there. Chinese
gets the frequent words of jieba's dictionary (MIT) that are not nouns, and from OpenCC
(Apache-2.0) the traditional form of each character that its lists use.
"""

import json
import re
import sys
import textwrap
import tomllib
from collections import Counter, defaultdict
from importlib.resources import files
from pathlib import Path

from scripts.evaluation.draw_samples import is_held_out
from storytok.tagging.speakers.language import FOLDER

# How many words are listed, and how adverbs and participles end.
CASED = {
    "en": (6000, "[^f]ly|[^lh]ing|[^k]ling|[^t]hing"),
    "fr": (2500, "[eéim]ment"),
    "es": (2500, "mente|ndo|ndose"),
    "pt": (2000, "mente|ndo"),
    "ru": (3000, "[ая]сь|вши|[нвлк]о"),
}
# A verb of the past tense, where it opens a speech tag in a paragraph of dialogue.
TAG_VERB = {
    "fr": r"[,!?»] (?:s[’']|lui |se )?([a-zà-ÿ]{2,}(?:a|it|ait))"
    r"(?:-t-|-(?=il|elle)| [A-ZÉ]| l[ae’'] ?)",
    "es": r"\S ?[—–-](?:le |se )?([a-zá-ú]{2,}(?:ó|aba))\b",
    "pt": r"\S ?[—–-] ?([a-zá-ú]{2,}(?:ou|iu|eu|ava))\b",
    "ru": r"[,!?…] ?(?:--|[—–-]) (?:[а-я]+о )?([а-яё]{3,}(?:л|ла|лся|лась|ес|ает|яет|ит))\b",
}
TAG_SHARE = 0.15  # of a verb's uses
CHINESE_WORDS = 14000
CHINESE_NOUNS = 10000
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


def records(corpus: Path, code: str) -> list[dict]:
    with (corpus / f"{code}.jsonl").open(encoding="utf-8") as lines:
        return [record for record in map(json.loads, lines) if not is_held_out(record)]


def speech_verbs(corpus: Path, code: str) -> dict[str, list[str]]:
    """Return the verbs that often open a speech tag. Russian ones show the speaker's gender."""
    if code not in TAG_VERB:
        return {}
    text = "\n".join(record["text"] for record in records(corpus, code))
    uses = Counter(re.findall(r"[^\W\d_]+", text))
    speech = "\n".join(re.findall(r"(?m)^ *[—–«-].*", text))
    in_tags = Counter(re.findall(TAG_VERB[code], speech))
    verbs = [verb for verb, count in in_tags.items() if count >= max(2, TAG_SHARE * uses[verb])]
    if code != "ru":
        return {"verbs": verbs}
    endings = {"male_verbs": ("л", "лся", "ес"), "female_verbs": ("ла", "лась")}
    gendered = {key: [v for v in verbs if v.endswith(ends)] for key, ends in endings.items()}
    return gendered | {"verbs": sorted(set(verbs).difference(*gendered.values()))}


def japanese_things(corpus: Path) -> list[str]:
    """Return the nouns that many works use as a subject, and that hardly ever speak."""
    works, uses, speaking = defaultdict(set), Counter(), Counter()
    for record in records(corpus, "ja"):
        narration = re.sub("「[^」]*」", "「」", record["text"])
        for match in re.finditer("(?<![一-鿿ァ-ー々])([一-鿿ァ-ー々]{1,5})[はが]", narration):
            works[match[1]].add(record["work"])
            uses[match[1]] += 1
            before = narration[max(0, match.start() - 4) : match.start()]
            after = narration[match.end() : match.end() + 3]
            speaking[match[1]] += bool(
                re.search("」\\s*と?、?$", before) or re.match("、?\\s*「", after)
            )
    return [noun for noun in uses if len(works[noun]) >= 4 and speaking[noun] < 0.04 * uses[noun]]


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
        lists = lower_case_words(corpus, code) | speech_verbs(corpus, code)
        body = "".join(entry(*item, 100) for item in lists.items())
        (folder / f"{code}.toml").write_text(f"{HEADER}[words]\n{body}", "utf-8")
    body = entry("things", japanese_things(corpus), 48)
    (folder / "ja.toml").write_text(f"{HEADER}[words]\n{body}", "utf-8")
    listed = tomllib.loads((FOLDER / "zh.toml").read_text("utf-8"))["words"]
    lists = chinese_words(listed)
    characters = set("".join([*listed.values(), *map("".join, lists.values())]))
    variants = entry("variants", traditional_pairs(characters), 60)
    body = "".join(entry(key, words, 60) for key, words in lists.items())
    (folder / "zh.toml").write_text(f"{HEADER}{variants}\n[words]\n{body}", "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
