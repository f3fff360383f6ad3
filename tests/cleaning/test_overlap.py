import json
import random

import pytest

from storytok import read
from storytok.cleaning.overlap import PASSAGE_LETTERS, Overlap


def words(rng, letters):
    return " ".join("".join(rng.choices("abcdefghijklmnopqrst", k=5)) for _ in range(letters // 5))


@pytest.mark.parametrize("seed", range(5))
def test_a_passage_is_found_wherever_it_stands_and_a_shorter_one_is_not(seed):
    rng = random.Random(seed)
    long, short = words(rng, PASSAGE_LETTERS), words(rng, PASSAGE_LETTERS - 5)
    known = [
        f"{words(rng, rng.randrange(300))} x {shared} x {words(rng, 40)}"
        for shared in (short, long)
    ]
    overlap = Overlap(known, ["first", "second"])
    assert overlap.match(f"{words(rng, 100)} y {long.upper().replace(' ', ',  ')}") == "second"
    assert overlap.match(f"y {short} y") is None


def test_a_short_text_of_the_set_counts_whole_and_a_phrase_does_not():
    tale = "Tom lost his hat. He looked all day. The dog had it. Tom laughed."
    overlap = Overlap(["The end.", tale], ["phrase", "tale"])
    assert [overlap.match(text) for text in (tale, f"Listen. {tale} More.")] == ["tale"] * 2
    assert [overlap.match(text) for text in (tale[:-4], "The end.", "")] == [None] * 3


def test_stories_that_share_a_passage_with_a_file_are_left_out(data, stories, tmp_path):
    chosen = [next(story for story in stories if story.lang == lang) for lang in ("en", "zh")]
    excerpts = [{"text": story.text[20:420]} for story in chosen]
    (tmp_path / "eval.jsonl").write_text("\n".join(map(json.dumps, excerpts)))
    kept = read(data, exclude=tmp_path / "eval.jsonl")
    assert [story.id for story in kept] == [story.id for story in stories if story not in chosen]
