"""Full rows at every length."""

import random

import numpy as np
import pytest

from storytok import Story, StoryLoader, Tag
from tests.loading.helpers import numbered_stories, segments_of, story_targets, targets

WORDS = [" the", " and", " of", " was", " she"]
CAST = {"protagonist": "Mimi", "speaker_1": "the old crow", "speaker_2": "Edith"}


def chapter(tok, rng, tokens):
    """Paragraphs of a few sentences, with a brief."""
    text = ""
    while text.count(" ") + 2 * text.count(".") + text.count("\n") < tokens:
        sentences = ["The" + "".join(rng.choices(WORDS, k=rng.randint(2, 30))) for _ in range(4)]
        text += ". ".join(sentences[: rng.randint(1, 4)]) + ".\n\n"
    story = Story(text, tags=[Tag("language", "en"), Tag("mood", "sad")], brief={"cast": CAST})
    return tok.encode(story, bos=True, eos=True)


def padding(loader):
    ids = np.concatenate([batch["input_ids"] for batch in loader])
    return (ids == loader.tokenizer.pad_id).mean()


@pytest.fixture(scope="module")
def chapters(tok, write):
    rng = random.Random(0)
    return write([chapter(tok, rng, 3200) for _ in range(40)] * 5, per_shard=70)


@pytest.mark.parametrize("seq_len", [512, 1024, 2048, 4096, 8192])
def test_chapters_of_one_length_leave_under_three_percent(chapters, seq_len):
    assert padding(StoryLoader(chapters, seq_len=seq_len)) < 0.03
    loader = StoryLoader(chapters, seq_len=seq_len, control_dropout=0, brief_dropout=0)
    assert targets(loader) == story_targets(chapters)


def test_few_stories_that_fit_are_cut_and_at_paragraph_ends(tok, chapters):
    segments = [ids for ids, _ in segments_of(StoryLoader(chapters, seq_len=4096))]
    cut = [ids for ids in segments if ids[-1] != tok.eos_id]
    assert all(tok.decode(ids).endswith(".\n\n") for ids in cut)
    assert 0 < sum(ids[0] == tok.bos_id for ids in cut) <= 200 * 0.25


def test_an_option_keeps_them_whole(tok, chapters):
    loader = StoryLoader(chapters, seq_len=4096, whole_stories=True)
    assert padding(loader) > 0.1
    assert all(ids[0] == tok.bos_id for ids, _ in segments_of(loader))


def test_nothing_is_cut_that_is_short_or_where_rows_are_full(tok, write):
    rng = random.Random(1)
    short = write([[*chapter(tok, rng, 120)[:179], tok.eos_id] for _ in range(60)])
    full = write([[*chapter(tok, rng, 700)[: size - 1], tok.eos_id] for size in (680, 340) * 30])
    for folder, seq_len in ((short, 512), (full, 1024), (write(numbered_stories(tok, 9, 40)), 64)):
        found = segments_of(StoryLoader(folder, seq_len=seq_len))
        assert all(ids[0] == tok.bos_id for ids, _ in found)


def test_a_paragraph_that_fits_no_gap_does_not_leave_the_gaps_empty(tok, write):
    rng = random.Random(2)

    def story(number):
        sizes = [50] * 14 if number % 4 else [50] * 4 + [500]
        rng.shuffle(sizes)
        text = "".join("".join(rng.choices(WORDS, k=size)) + ".\n\n" for size in sizes)
        return tok.encode(Story(text, tags=[Tag("language", "en")]), bos=True, eos=True)

    folder = write([story(number) for number in range(800)])
    assert padding(StoryLoader(folder, seq_len=4096)) < 0.03
    assert targets(StoryLoader(folder, seq_len=4096)) == story_targets(folder)
