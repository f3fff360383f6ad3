"""What tags cost: their share of the tokens, and the time to tag one story."""

import os
import tempfile
from collections import Counter
from unittest import mock

import huggingface_hub.constants
import numpy as np

import storytok
from benchmarks.build import build_command
from benchmarks.harness import Bench, python, row, seconds, write_jsonl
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
    _accurate_tier(bench)


def _accurate_tier(bench: Bench) -> None:
    """A whole command, with no answer stored."""
    sample = bench.scratch / "accurate.jsonl"
    stories = bench.stories("all")[::50]
    write_jsonl(sample, stories)
    command = build_command(bench, sample, "--tagging", "accurate")
    with tempfile.TemporaryDirectory() as cache:
        kept = {"XDG_CACHE_HOME": cache, "HF_HOME": huggingface_hub.constants.HF_HOME}
        with mock.patch.dict(os.environ, kept):
            taken = seconds(lambda: python(*command))
    megabytes = sum(len(story.text.encode()) for story in stories) / 1e6
    row(f"`build --tagging accurate`, {megabytes:.1f} MB", f"{megabytes / taken:.3f} MB/s")
