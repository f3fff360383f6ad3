"""Choose the stories for docs/steering.md: TinyStories, and short tales in English and French.

python scripts/steering_stories.py tinystories.txt CORPUS > stories.jsonl

Most of TinyStories are happy and of one length, and a short run learns little from those. So all
stories with something rarer are kept, and half of the others. The corpus has few tales in
French, so their first scenes count as a story each.
"""

import json
import re
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import storytok
from storytok import Story
from storytok.story import in_batches
from storytok.text.length import count_words

TALES = re.compile(r"^(asp|pb)/|aesop|grimm")  # picture books, fables and fairy tales
FEWEST_WORDS, SHORT_WORDS, MOST_WORDS = 25, 100, 370
SCENE_WORDS, SCENES_A_TALE = 60, 3
RARE = {("mood", "sad"), ("ending", "sad"), ("language", "fr")}


def candidates(tinystories: str, corpus: str) -> Iterator[Story]:
    yield from (Story(story.text, lang="en") for story in storytok.read(Path(tinystories)))
    for story in tales(corpus, "en"):
        yield Story(story.text, lang="en", brief={"title": story.brief["title"]})
    for story in tales(corpus, "fr"):
        paragraphs = story.text.splitlines(keepends=True)
        for scene in islice(in_batches(paragraphs, SCENE_WORDS, count_words), SCENES_A_TALE):
            yield Story("".join(scene).strip(), lang="fr", work=story.work)


def tales(corpus: str, lang: str) -> Iterator[Story]:
    return (s for s in storytok.read(Path(corpus) / f"{lang}.jsonl") if TALES.search(s.work))


def is_rare(story: Story) -> bool:
    tagged = storytok.tag(story)
    converses = len(tagged.brief.get("cast", ())) >= 2 and story.text.count('\n"') >= 2
    has_rare_value = any((tag.kind, tag.value) in RARE for tag in tagged.tags)
    return has_rare_value or converses or count_words(story.text) < SHORT_WORDS


def main(tinystories: str, corpus: str) -> None:
    for number, story in enumerate(candidates(tinystories, corpus)):
        fits = FEWEST_WORDS <= count_words(story.text) <= MOST_WORDS
        if fits and (number % 2 == 0 or is_rare(story)):
            record = {"text": story.text, "lang": story.lang, "work": story.work}
            print(json.dumps(record | dict(story.brief)))


if __name__ == "__main__":
    main(*sys.argv[1:])
