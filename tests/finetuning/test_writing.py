import json

import pytest

from storytok import StorytokError, Tag
from storytok.finetuning import Writer


@pytest.fixture(scope="module")
def writer(tuned):
    return Writer.load(tuned)


def values(story, kind):
    return [tag.value for tag in story.tags if tag.kind == kind]


def test_a_story_is_ordered_from_the_command_line(tuned, cli):
    order = ["--mood", "sad", "--ending", "happy", "--protagonist", "Tom", "--keywords", "kite"]
    status, out, _ = cli("write", tuned, *order, "--control", "setting=sea", "--top-k", 1)
    assert status == 0
    assert out.startswith("Tom was sorry in the ship.")
    (record,) = json.loads(cli("write", tuned, "Ann was", *order, "--json")[1])
    assert record["text"].startswith("Ann was") and record["brief"]["keywords"] == ["kite"]


def test_the_printed_seed_gives_the_same_stories(tuned, cli):
    _, out, error = cli("write", tuned, "-n", 5, "--markup")
    seed = error.split("seed ")[1].split()[0]
    assert cli("write", tuned, "-n", 5, "--markup", "--seed", seed)[1] == out
    assert len(set(out.split("* * *"))) > 1


def test_an_order_that_training_never_showed_gets_a_notice(writer, caplog):
    writer.write(mood="sad", language="zh", brief={"title": "Ann"}, max_tokens=1)
    assert "never showed the model <title> <language:zh>," in caplog.text


def test_a_held_mood_is_never_left(writer):
    free = writer.write_many(10, mood="happy", seed=0, max_tokens=40)
    assert any("happy" in values(story, "emotion") for story in free)
    for story in writer.write_many(10, mood="happy", hold="sad", seed=0, max_tokens=40):
        assert values(story, "emotion") == ["sad"]


def test_guidance_closes_a_story_in_the_feeling_of_its_ending(writer, monkeypatch):
    def closes(**options):
        story = writer.write(ending="sad", mood="happy", length=20, seed=0, **options)
        last = [tag for tag in story.tags if tag.kind == "emotion"][-1]
        return last.value == "sad" and Tag("structure", "resolution", last.start) in story.tags

    assert not closes()  # training never showed it some of those controls
    monkeypatch.setitem(writer.model.config.storytok, "unseen", [])
    assert closes() and not closes(guidance=1)


def test_a_plan_starts_each_section_at_a_sentence_after_its_share(writer):
    plan = ["intro", "climax+tense", "resolution"]
    story = writer.write(length=20, plan=plan, top_k=1, max_tokens=80)
    assert values(story, "structure") == ["intro", "climax", "resolution"]
    assert values(story, "emotion") == ["tense"]
    starts = [tag.start for tag in story.tags if tag.kind == "structure"][1:]
    for start, words in zip(starts, (6, 13), strict=True):
        before = story.text[:start]
        assert before.rstrip().endswith(".") and len(before.split()) >= words


@pytest.mark.parametrize(
    "options, message",
    [
        ({"hold": "sadd"}, "Did you mean 'sad'"),
        ({"mood": "glum"}, "Unknown mood"),
        ({"hold": "sad", "plan": ["happy"]}, "both be held"),
        ({"guidance": 0}, "guidance must be"),
        ({"temperature": 0}, "top_k of 1"),
        ({"text": "x" * 300}, "the model reads 256"),
    ],
)
def test_a_bad_order_says_what_to_change(writer, options, message):
    with pytest.raises(StorytokError, match=message):
        writer.write(**options)
