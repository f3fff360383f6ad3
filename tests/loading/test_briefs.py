"""Briefs in rows: never targets, hidden part by part, restated, shortened; and context."""

import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storytok import Story, StoryDataset, StoryLoader, Tag
from storytok.loading import corpus
from tests.loading.helpers import (
    PACKINGS,
    contents,
    control_ids,
    segments_of,
    story_targets,
    targets,
)

CAST = {"protagonist": "Mimi", "speaker_1": "the crow"}
BRIEF = {"title": "The Lamp", "cast": CAST, "keywords": ["lamp", "river", "old gate"]}
WHOLE = [Tag("language", "en"), Tag("mood", "sad")]
SHOWN = {"control_dropout": 0, "brief_dropout": 0}
WORDS = ["the", " fox", " ran", ".", " She", "\n\n", "猫", "。", "🦊", "<title>", " "]
TAGS = [("style", "poetic"), ("emotion", "sad"), ("character", "protagonist")]


def encoded(tok, text, tags=(), brief=BRIEF):
    return tok.encode(Story(text, tags=[*WHOLE, *tags], brief=brief), bos=True, eos=True)


def before_targets(batches):
    """What each segment shows before its first target."""
    return [ids[: labels.count(-100)] for ids, labels in segments_of(batches)]


@pytest.fixture(scope="module")
def piles(tok, write):
    """Chapters of odd texts, with briefs of every size and none."""
    folders = []
    for seed in range(4):
        rng, stories = random.Random(seed), []

        def words(*counts, rng=rng):
            return "".join(rng.choices(WORDS, k=rng.choice(counts)))

        for _ in range(40):
            text = words(1, 12, 40, 300)
            starts = sorted(rng.randrange(len(text)) for _ in range(len(text) // 9))
            tags = [Tag("structure", "intro"), *(Tag(*rng.choice(TAGS), at) for at in starts)]
            fields = BRIEF | {"prompt": words(1, 30, 400)}
            brief = {name: value for name, value in fields.items() if rng.random() < 0.6}
            story = Story(text, tags=rng.choice([[], WHOLE]) + tags, brief=brief)
            stories.append(tok.encode(story, bos=True, eos=True))
        chapters = [(f"work {n % 3}", n // 3) for n in range(40)]
        folders.append(write(stories, per_shard=rng.choice([3, 100]), chapters=chapters))
    return folders


@pytest.mark.parametrize("packing", PACKINGS)
@settings(max_examples=25)
@given(st.integers(0, 3), st.integers(40, 300), st.sampled_from([0, 0.4, 1]), st.integers(0, 12))
def test_a_story_is_a_target_once_and_its_brief_never(
    piles, tok, packing, number, seq_len, share, context
):
    context *= packing != "stream"
    options = {"seq_len": seq_len, "packing": packing, "context": context}
    batches = list(
        StoryLoader(piles[number], control_dropout=share, brief_dropout=share, **options)
    )
    found, stored = targets(batches), story_targets(piles[number])
    assert not found - stored
    assert set(stored - found) <= (control_ids(tok) if share else set())
    assert all(labels[0] == -100 for _, labels in segments_of(batches))
    if share == 1:
        assert not control_ids(tok) & {id for ids, _ in segments_of(batches) for id in ids}


@pytest.mark.parametrize("packing", PACKINGS)
def test_reading_from_disk_gives_the_same_briefs_and_context(piles, packing, monkeypatch):
    options = {"seq_len": 50, "packing": packing, "context": 9 * (packing != "stream")}
    held = contents(StoryLoader(piles, **options))
    monkeypatch.setattr(corpus, "HELD_BYTES", 0)
    assert contents(StoryLoader(piles, **options)) == held


@pytest.fixture(scope="module")
def alike(tok, write):
    return write([encoded(tok, "Rain.", [Tag("structure", "intro"), Tag("emotion", "sad")])] * 8000)


def test_every_subset_of_a_brief_is_seen_as_prompt_spells_it(tok, alike):
    rain, seen = tok.encode("Rain."), Counter()
    for ids, _ in segments_of(StoryLoader(alike)):
        seen[ids[: -len(rain) - 1]] += 1
    subsets, casts, keywords = Counter(), set(), set()
    for opening, count in seen.items():
        story = tok.decode_story([*opening, *rain])
        controls = {tag.kind: tag.value for tag in story.tags}
        assert list(opening) == list(tok.prompt("", brief=story.brief, **controls))
        subsets[frozenset([*controls, *story.brief])] += count
        casts.add(tuple(story.brief.get("cast", ())))
        keywords.add(tuple(story.brief.get("keywords", ())))
    assert (len(casts), len(keywords)) == (4, 8)
    assert len({subset - {"emotion"} for subset in subsets}) == 2**6
    for part in ("language", "mood", "structure", *BRIEF):
        hidden = sum(count for subset, count in subsets.items() if part not in subset) / 8000
        assert hidden == pytest.approx(0.31 if part == "structure" else 0.25, abs=0.02)
    # Guidance compares against these two.
    assert subsets[frozenset()] > 200
    assert subsets[frozenset(["emotion"])] > 200


def test_shares_by_part_and_a_new_draw_each_epoch(tok, alike):
    loader = StoryLoader(alike, control_dropout={"mood": 1}, brief_dropout={"title": 0.5})
    first, second = (before_targets(loader) for _ in range(2))
    forms = Counter(tok.decode(ids, markup=True) for ids in first)
    assert len(forms) == 2
    assert min(forms.values()) > 3800
    assert not any("<mood" in form for form in forms)
    assert first != second


def test_a_later_part_restates_the_cast_and_the_whole_story_controls(tok, write):
    story = encoded(tok, "The river rose. " * 60, [Tag("style", "poetic")])
    openings = Counter(before_targets(StoryLoader(write([story]), seq_len=100, **SHOWN)))
    restated = tok.prompt("", language="en", mood="sad", style="poetic", brief={"cast": CAST})
    whole = tok.prompt("", language="en", mood="sad", brief=BRIEF)
    assert openings.keys() == {tuple(whole), (tok.cont_id, *restated[1:])}
    assert openings[tuple(whole)] == 1


def test_context_is_the_tokens_before_a_part_and_the_controls_at_their_start(tok, write):
    text = "".join(f"Day {n} was long. " for n in range(60))
    story = tok.encode(Story(text, tags=[Tag("emotion", "sad", 300)]), bos=True, eos=True)
    sad, done = tok.controls["emotion"]["sad"], 1
    rows = StoryDataset(write([story]), seq_len=80, context=30, packing="padded")
    for ids, labels in segments_of({key: value[None] for key, value in r.items()} for r in rows):
        count = labels.count(-100)
        if done > 1:
            in_force = [sad] * (sad in story[: done - 30])
            assert list(ids[:count]) == [tok.cont_id, *in_force, *story[done - 30 : done]]
        done += len(ids) - count
    assert done == len(story)


def test_context_comes_from_the_chapter_before_wherever_it_is_stored(tok, write):
    texts = ["Then the snow came down.", "At first the river rose and rose and rose.", "Alone."]
    stories = [encoded(tok, text, [Tag("style", "poetic")]) for text in [*texts, "A gap."]]
    folder = write(stories, per_shard=1, chapters=[("a", 2), ("a", 1), ("b", 2), ("a", 4)])
    found = segments_of(StoryLoader(folder, context=5, **SHOWN))
    before = (tok.cont_id, tok.controls["style"]["poetic"], *stories[1][-6:])
    assert {ids for ids, _ in found} == {(*before, *stories[0]), *map(tuple, stories[1:])}
    assert targets(StoryLoader(folder, context=5, **SHOWN)) == story_targets(folder)


@pytest.mark.parametrize("seq_len", range(100, 104))
def test_an_overlong_brief_loses_the_end_of_its_longest_field(tok, write, seq_len):
    story = encoded(tok, "The river rose. " * 4, brief=BRIEF | {"prompt": "🦊" * 900})
    ((ids, _),) = segments_of(StoryLoader(write([story]), seq_len=seq_len, **SHOWN))
    shown = tok.decode_story(ids)
    assert shown.text == "The river rose. " * 4
    assert set(shown.brief["prompt"]) == {"🦊"}
    assert {**shown.brief, "prompt": ""} == BRIEF | {"prompt": ""}
    assert len(ids) > seq_len - 4


def test_a_stream_stays_full_though_briefs_are_hidden(tok, write):
    folder = write([encoded(tok, "The river rose. " * n) for n in range(20, 120)])
    for options, most in ((SHOWN, 0), ({}, 0.005)):
        (batch,) = StoryLoader(folder, packing="stream", batch_size=999, shuffle=False, **options)
        assert (batch["input_ids"][1:-1] == tok.pad_id).float().mean() <= most


@pytest.mark.parametrize("options", [SHOWN, {}])
def test_a_stream_shortens_an_overlong_brief_and_keeps_its_stories_apart(tok, write, options):
    long = BRIEF | {"prompt": "🦊" * 900}
    folder = write([encoded(tok, "The river rose. " * n, brief=long) for n in range(1, 60)])
    (batch,) = StoryLoader(folder, seq_len=200, packing="stream", batch_size=999, **options)
    assert (batch["labels"] != -100).any(dim=1).all()
    assert (batch["input_ids"] == tok.pad_id).float().mean() < (0.02 if options else 0.1)
    for ids, labels in segments_of([batch]):
        assert tok.eos_id not in ids[:-1]
        if options and ids[0] == tok.bos_id and tok.eos_id in labels:
            assert tok.decode_story(ids).brief["cast"] == CAST


def test_a_field_that_a_stream_has_cut_is_hidden_as_itself(tok, write):
    brief = {"title": "猫" * 8, "prompt": "🦊" * 5}
    folder = write([encoded(tok, "Rain. " * (n % 17 + 1), brief=brief) for n in range(200)])
    for hidden, shown in (("title", "prompt"), ("prompt", "title")):
        loader = StoryLoader(folder, seq_len=128, packing="stream", brief_dropout={hidden: 1})
        seen = Counter(id for batch in loader for id in batch["input_ids"].flatten().tolist())
        assert not any(seen[id] for id in tok.encode(brief[hidden]))
        assert all(seen[id] == 200 * n for id, n in Counter(tok.encode(brief[shown])).items())


def test_a_number_selects_the_nearest_length(tok, write):
    stories = [encoded(tok, "Rain.", [Tag("length", value)]) for value in ("20", "225", "500")]
    found = segments_of(StoryLoader(write(stories), tags={"length": [200, "500"]}, **SHOWN))
    assert {ids for ids, _ in found} == {*map(tuple, stories[1:])}
