"""Measure `--clean`: python scripts/evaluate_cleaning.py CORPUS MODERN [ADVERTS]

MODERN holds present-day books, a folder of chapters each. ADVERTS is a JSON list of
`{"lang": ..., "variants": [...]}`: each entry is one advert, planted by itself in each book of
its language.
"""

import argparse
import json
import random
import re
from collections import Counter, defaultdict
from pathlib import Path

import ftfy.bad_codecs  # noqa: F401  (the codecs that garble as browsers do)

import storytok
from storytok.cleaning import Cleaner
from storytok.cleaning.findings import HTML, MOJIBAKE, TOKENIZED
from storytok.config import CleanOptions
from storytok.text.language import language_of

ADVERTS = Path(__file__).with_name("cleaning_data") / "adverts.json"
PLANTED_SHARE = 0.8  # of a book's chapters
GARBLINGS = {
    "cp1252": lambda text: text.encode().decode("sloppy-cp1252"),
    "cp1252, unmapped bytes lost": lambda text: text.encode().decode("cp1252", "ignore"),
    "Latin-1": lambda text: text.encode().decode("latin-1"),
}


def cleaned(stories):
    """Return each story's clean text, empty if it is left out, and all removals."""
    results = list(Cleaner(CleanOptions(clean=True)).clean_all(stories))
    texts = [getattr(story, "text", "") for result in results for story in result.stories]
    return texts, [removal for result in results for removal in result.removals]


def lines(texts):
    return Counter(line.strip() for text in texts for line in text.split("\n") if line.strip())


def own_lines_lost(name, stories):
    texts, removals = cleaned(stories)
    before = lines(story.text for story in stories).total()
    lost = before - lines(texts).total()
    mended = sum(removal.step in (HTML, MOJIBAKE, TOKENIZED) for removal in removals)
    print(f"Own lines lost, {name}: {lost} of {before:,} ({lost / before:.3%}); {mended} mended")


def planted_lines_removed(books, adverts):
    rng, totals = random.Random(0), defaultdict(Counter)
    for advert in adverts:
        for chapters in books:
            if language_of(chapters[0]) != advert["lang"]:
                continue
            stories, planted = list(chapters), Counter()
            for number in rng.sample(range(len(chapters)), round(PLANTED_SHARE * len(chapters))):
                paragraphs, line = (
                    chapters[number].text.split("\n\n"),
                    rng.choice(advert["variants"]),
                )
                end = len(paragraphs)
                paragraphs.insert(rng.choice([0, end, rng.randrange(end)]), line)
                stories[number] = chapters[number].replace(text="\n\n".join(paragraphs))
                planted += lines([line])
            after = lines(cleaned(stories)[0])
            left, lost = after & planted, lines(cleaned(chapters)[0]) - after
            totals[advert["lang"]].update(
                planted=planted.total(), left=left.total(), lost=lost.total()
            )
            if left:
                print(f"  left {left.total()} of {planted.total()}: {next(iter(left))}")
    for lang, total in totals.items():
        share = 1 - total["left"] / total["planted"]
        print(
            f"Planted lines removed, {lang}: {share:.1%} of {total['planted']}; "
            f"own lines that went with them: {total['lost']}"
        )


def garbled_marks_mended(stories):
    """A mark is a quotation mark, dash or ellipsis; it counts if its whole line is restored."""
    marks = re.compile("[“”‘’„«»—–…]")
    for name, garble in GARBLINGS.items():
        texts, _ = cleaned([story.replace(text=garble(story.text)) for story in stories])
        before = lines(story.text for story in stories)
        counts = [
            sum(len(marks.findall(line)) * count for line, count in some.items())
            for some in (before, before & lines(texts))
        ]
        print(f"Garbled marks mended, {name}: {counts[1] / counts[0]:.1%} of {counts[0]:,}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("modern", type=Path)
    parser.add_argument("adverts", type=Path, nargs="?", default=ADVERTS)
    arguments = parser.parse_args()
    corpus, modern = list(storytok.read(arguments.corpus)), list(storytok.read(arguments.modern))
    own_lines_lost("corpus", corpus)
    own_lines_lost("present-day prose", modern)
    works = sorted({story.work for story in modern if story.work})
    books = [[story for story in modern if story.work == work] for work in works]
    planted_lines_removed(books, json.loads(arguments.adverts.read_text("utf-8")))
    latin = [story for story in corpus if story.lang in ("en", "de", "es", "fr", "pt")]
    garbled_marks_mended(latin[::40] + [story for story in modern if story.work is None])


if __name__ == "__main__":
    main()
