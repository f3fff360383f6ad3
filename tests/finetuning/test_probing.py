import json

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM

from storytok import Shards, Story, StorytokError, Tag
from storytok.finetuning import Writer, prepare_model, probe, probing
from storytok.finetuning.probing import figures, judges, losses, trials


@pytest.fixture
def word_counter(monkeypatch):
    """The made-up stories' feelings are in four words."""

    def judge(texts):
        scores = {"glad": 1, "sorry": -1, "well": 3, "badly": -3}
        return [sum(text.count(word) * n for word, n in scores.items()) for text in texts]

    monkeypatch.setattr(probing, "Sentiment", lambda where: judge)


def test_a_model_that_obeys_is_told_from_one_that_does_not(tuned, stock, ordered, word_counter):
    found = {(one.name, one.guidance): one for one in probe(tuned, ordered, samples=32)}
    for name in ("mood", "ending"):
        assert found[name, 1].estimate.low > found[name, 1].chance, name
        assert len(found[name, 2].samples) == found[name, 2].count == 32
    for name in ("mood", "ending", "setting", "cast"):
        assert found[name, None].estimate.low > 0, name
    asked = found["keywords", 1]
    assert asked.estimate.value == np.mean([one.ordered in one.text for one in asked.samples])
    # The stories' weather was drawn at random, and the model knows only two names.
    assert abs(found["weather", None].estimate.value) < found["setting", None].estimate.value / 5
    assert found["cast", 1].estimate.value == 0

    tok = Shards(ordered).tokenizer
    untrained = Writer(prepare_model(AutoModelForCausalLM.from_pretrained(stock), tok), tok)
    for block in untrained.model.transformer.h:  # random attention would copy a little
        block.attn.c_proj.weight.data.zero_()
    for one in probe(untrained, ordered, samples=16, guidance=1):
        assert one.estimate.low - 0.01 <= one.chance <= one.estimate.high + 0.01, one.name


def test_the_command_prints_tables_samples_and_json(tuned, ordered, cli, word_counter):
    flags = ["probe", tuned, ordered, "--samples", 6, "--guidance", 1, "--untagged", tuned]
    status, out, _ = cli(*flags, "--show", 1)
    assert status == 0 and "--- mood: " in out and "setting: nats a token" in out
    found = json.loads(cli(*flags, "--json")[1])["figures"]
    assert {"ordered", "prompt", "text", "score"} == found[0]["samples"][0].keys()
    assert found[-1]["name"] == "all hidden" and found[-1]["estimate"]["value"] == 0


def test_a_model_for_other_data_is_refused(stock, ordered):
    with pytest.raises(StorytokError, match="Train it first"):
        probe(stock, ordered)


def test_held_out_loss_is_the_models_own_on_the_text_and_its_end(tuned, made_up_stories):
    writer, story = Writer.load(tuned), made_up_stories[0]
    ids = torch.tensor([writer.tok.encode(story, bos=True, eos=True)])
    text = writer.tok.encode(story.text, eos=True)
    labels = ids.masked_fill(torch.isin(ids, torch.tensor([*writer.tok.controls.by_id])), -100)
    labels[0, : ids[0].tolist().index(writer.tok.brief_ids.story)] = -100
    nats, counts = losses.text_losses(writer, [story])
    assert counts.tolist() == [len(text)]
    assert nats[0] / len(text) == pytest.approx(
        writer.model(ids, labels=labels).loss.item(), abs=0.01
    )


def test_figures_agree_with_those_worked_by_hand():
    assert figures.auc(np.array([3, 2, 2, 1]), np.array([1, 1, 0, 0])) == 3.5 / 4
    assert figures.estimate(figures.ratio, [1, 5], [1, 3]).value == 1.5
    for coin in (figures.estimate(np.mean, [0, 1] * 200), figures.share([0, 1] * 200)):
        assert (coin.low, coin.high) == pytest.approx((0.451, 0.549), abs=0.006)
    assert figures.share([1] * 200).low == pytest.approx(0.981, abs=0.001)


@pytest.mark.parametrize(
    "text, speaker",
    [
        ('"Hi, Ann," said Tom.', "Tom"),
        ("“Don’t go!” Ann cried.", "Ann"),
        ('"Who?" asked the crow.', "crow"),
        ('"Hi," she said to Tom.', None),
        ('"Hi." Tom was glad.', None),
        ('"Hi," Tom\'s mother said.', None),
        ('"Hi," said Anna.', None),
        ("Tom ran.", None),
    ],
)
def test_a_speech_tag_is_read(text, speaker):
    assert judges.tagged_speaker(text, ["Ann", "Tom", "crow"]) == speaker


def test_a_word_must_appear_whole():
    assert judges.holds("The Lamp.", "lamp") and judges.holds("一只狐狸跑了", "狐狸")
    assert not judges.holds("A clamp.", "lamp")


def test_speakers_are_tried_where_two_are_known(tuned):
    text = 'Ann sat.\n"Hi," said Ann. Tom came.\n"Hi," said Tom.'
    tags = [Tag("character", "protagonist", 9), Tag("character", "speaker_1", 35)]
    story = Story(text, tags=tags, brief={"cast": {"protagonist": "Ann", "speaker_1": "Tom"}})
    ((opening, pair),) = trials._turns(story)
    assert (opening.text, opening.tags, pair) == (text[:35], tags[:1], [*story.brief["cast"]])


def test_the_default_judge_tells_joy_from_grief():
    judge = judges.Sentiment(probing.ENGLISH_JUDGE)
    glad, sorry = judge(["They laughed. It was a lovely day.", "He wept, alone. All was lost."])
    assert glad > 0.9 > 0.1 > sorry
