"""These use the real encoder, from the Hub."""

import numpy as np
import pytest

from storytok import Story, StorytokError, tag
from storytok.config import TagOptions
from storytok.tagging import Tagger, accurate
from storytok.tagging.accurate import encoder
from storytok.tagging.accurate.on_gpu import GpuNetwork

PLAIN = "The carter loaded the sacks and drove along the road to the mill."
TEXTS = [PLAIN, "她哭了。", "Er zitterte vor Angst, als die Tür aufging. " * 2]


def values(story, kind):
    return [tag.value for tag in story.tags if tag.kind == kind]


@pytest.mark.parametrize(
    ("lang", "value", "text"),
    [
        (
            "en",
            "sad",
            "He would never see his brother again, and the house felt empty without him.",
        ),
        ("zh", "tense", "警报突然响起，有人举着枪冲了进来，大家拼命往外跑。"),
        ("th", "sad", "เธอร้องไห้ด้วยความเศร้าเพราะแม่ของเธอเสียชีวิต"),  # it has no table
    ],
)
def test_a_feeling_is_found_in_any_language_that_the_encoder_knows(lang, value, text):
    [found] = tag(text, lang, tag="emotion", tagging="accurate").tags
    assert (found.value, found.source) == (value, "encoder")


def test_another_language_is_left_to_the_fast_tier():
    text = " ".join(["Mtoto alikwenda sokoni kununua matunda."] * 9)
    assert tag(text, "sw", tagging="accurate") == tag(text, "sw")


def test_a_story_does_not_depend_on_its_batch(stories, tmp_path, monkeypatch):
    plain = [story.replace(tags=(), text=story.text[:400]) for story in stories[:6]]
    plain += [Story(" ", lang="en"), Story("a \ud800 </s>", lang="en")]
    together = Tagger(TagOptions(tagging="accurate")).tag_all(plain)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert together == [tag(story, tagging="accurate") for story in plain]


def test_answers_are_stored(monkeypatch):
    first = tag(PLAIN * 3, "en", tagging="accurate")
    monkeypatch.setattr(accurate, "_encoder", None)
    assert tag(PLAIN * 3, "en", tagging="accurate") == first


def test_a_long_sentence_is_read_to_its_end():
    start = "and the carter drove on " * 60
    sad, glad = accurate._encoder().embed(
        [start + "weeping for the dead", start + "singing for joy"]
    )
    assert np.abs(sad - glad).max() > 0.01


def test_the_8_bit_network_agrees_with_the_published_one():
    ours = accurate._encoder()
    windows = [ours.tokenizer.encode(text).ids for text in TEXTS]
    encoder.download("config.json")
    exact = GpuNetwork(encoder.download("model.safetensors").parent, "cpu", encoder.DEPTHS, rows=2)
    expected = exact(windows)
    for found, row in zip(ours.embed(TEXTS), expected, strict=True):
        assert np.corrcoef(found, row)[0, 1] > 0.98
    assert (exact(windows[1:2]) == expected[1]).all()


def test_a_failed_download_says_what_to_do(monkeypatch):
    def offline(*arguments):
        raise OSError("no network")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(StorytokError, match=r"no network.*--tagging fast"):
        encoder.Encoder("cpu").embed([PLAIN])
