"""What tags cost: their share of the tokens, and the time to tag one story."""

from collections import Counter

import numpy as np

import storytok
from benchmarks.harness import Bench, row, seconds
from storytok.config import TagOptions
from storytok.tagging import Tagger


def run(bench: Bench) -> None:
    tokenizer, tagger = storytok.Tokenizer.load(bench.tokenizer), Tagger(TagOptions())
    for name, label in [("all", "the corpus"), ("1kb", "1 KB stories")]:
        stories, counts = bench.stories(name), np.zeros(tokenizer.vocab_size, np.int64)
        for first in range(0, len(stories), 1000):
            ids = tokenizer.encode_stories(tagger.tag_all(stories[first : first + 1000])).ids
            counts += np.bincount(ids, minlength=len(counts))
        controls = Counter(
            {kind: counts[[*ids.values()]].sum() for kind, ids in tokenizer.controls.items()}
        )
        untagged = counts.sum() - controls.total()
        kinds = ", ".join(f"{kind} {count / untagged:.2%}" for kind, count in controls.items())
        row(f"Tokens that controls add, {label}", f"{controls.total() / untagged:.2%} ({kinds})")

    english = [story for story in bench.stories("1kb") if story.lang == "en"]
    for label, stories in [("1 KB", english[::100]), ("corpus", bench.stories("en")[::20])]:
        texts = [story.text for story in stories]
        [least] = bench.race(lambda texts=texts: seconds(lambda: list(map(storytok.tag, texts))))
        row(f"`tag()` on one English {label} story", f"{least / len(texts) * 1000:.2f} ms")
