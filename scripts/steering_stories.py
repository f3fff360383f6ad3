"""Choose the stories for docs/steering.md: TinyStories, and short tales in English and French.

python scripts/steering_stories.py tinystories.txt CORPUS > stories.jsonl

Most of TinyStories are happy and of one length, and a short run learns little from those. So all
stories with something rarer are kept, and a third of the others.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import storytok
from storytok import Story
from storytok.text.length import count_words

TALES = re.compile(r"^(asp|pb)/|aesop|grimm")  # picture books, fables and fairy tales
FEWEST_WORDS, SHORT_WORDS, MOST_WORDS = 25, 100, 370
RARE = {("mood", "sad"), ("ending", "sad"), ("language", "fr")}


def candidates(tinystories: str, corpus: str) -> Iterator[Story]:
    yield from (Story(story.text, lang="en") for story in storytok.read(Path(tinystories)))
    for lang in ("en", "fr"):
        for story in storytok.read(Path(corpus) / f"{lang}.jsonl"):
            if TALES.search(story.work):
                yield Story(story.text, lang=lang, brief={"title": story.brief["title"]})


def is_rare(story: Story) -> bool:
    tagged = storytok.tag(story)
    converses = len(tagged.brief.get("cast", ())) >= 2 and story.text.count('\n"') >= 2
    has_rare_value = any((tag.kind, tag.value) in RARE for tag in tagged.tags)
    return has_rare_value or converses or count_words(story.text) < SHORT_WORDS


def main(tinystories: str, corpus: str) -> None:
    for number, story in enumerate(candidates(tinystories, corpus)):
        fits = FEWEST_WORDS <= count_words(story.text) <= MOST_WORDS
        if fits and (number % 3 == 0 or is_rare(story)):
            print(json.dumps({"text": story.text, "lang": story.lang, **story.brief}))


if __name__ == "__main__":
    main(*sys.argv[1:])
