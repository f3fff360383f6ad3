import json
import random
from pathlib import Path

import msgspec
import numpy as np
import pytest

import storytok
from storytok import StorytokError
from storytok.tagging.features import phrase_features
from storytok.tagging.model import Model, feature_values, softmax
from storytok.tagging.passages import Passages

WORDS = {
    "sea": ["ship", "sailor", "harbour", "anchor", "waves"],
    "farm": ["barn", "plough", "cattle", "harvest", "tractor"],
    "space": ["rocket", "orbit", "planet", "comet", "astronaut"],
}
STORED = Path(__file__).parent / "setting-v1.tagger"


def sentence(value, chance):
    first, second, third = chance.sample(WORDS[value], 3)
    return f"In the morning they saw the {first} and then the {second} near the old {third}."


def write(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.fixture
def labelled(tmp_path):
    chance = random.Random(0)
    records = [{"text": sentence(value, chance), "setting": value} for value in [*WORDS] * 20]
    return write(tmp_path / "labelled.jsonl", records)


def settings(text, model, lang="en"):
    return [t.value for t in storytok.tag(text, lang, tag="setting", taggers=[str(model)]).tags]


def test_much_text_is_sampled_and_keeps_its_rare_values(cli, labelled, tmp_path, monkeypatch):
    monkeypatch.setattr("storytok.tagging.learning.MOST_CHARACTERS", 2000)
    rare = write(tmp_path / "rare.jsonl", [{"text": "Sand and dunes.", "setting": "desert"}])
    model = tmp_path / "setting.tagger"
    _, out, err = cli("learn", labelled, rare, "--kind", "setting", "-o", model, "--json")
    assert 20 < json.loads(out)["examples"] < 35 and "of the 61 labelled texts" in err
    assert "desert" in Model.load(model).values


def test_a_learned_kind_reaches_the_shards(cli, labelled, tmp_path):
    model = tmp_path / "setting.tagger"
    status, out, _ = cli("learn", labelled, "--kind", "setting", "-o", model, "--json")
    figures = json.loads(out)
    assert (status, figures["scope"], figures["langs"]) == (0, "story", ["en"])
    assert figures["macro_f1"] > 0.9 > 0.35 > figures["baseline_macro_f1"]
    assert 0 < figures["held_out"] < figures["examples"] == 60

    text = "The sailor dropped the anchor, and the ship lay still in the harbour."
    assert settings(text, model) == ["sea"]
    assert settings(text, model, "de") == []
    assert settings("In the morning they saw that it was late.", model) == []
    storytok.build([{"text": text}], tmp_path / "out", taggers=[str(model)], vocab_size=600, val=0)
    shards = storytok.Shards(tmp_path / "out")
    assert shards.tokenizer.controls["setting"]["sea"] in shards[0]


def test_learning_twice_gives_the_same_file(cli, labelled, tmp_path):
    for name in "ab":
        status, out, _ = cli("learn", labelled, "--kind", "setting", "-o", tmp_path / name)
        assert status == 0 and "Macro-F1" in out
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_only_an_earlier_tagger_is_replaced(cli, labelled, tmp_path):
    before = labelled.read_bytes()
    status, _, err = cli("learn", labelled, "--kind", "setting", "-o", labelled)
    assert status == 1 and "not a tagger" in err and labelled.read_bytes() == before
    (tmp_path / "old").write_bytes(STORED.read_bytes())
    assert cli("learn", labelled, "--kind", "setting", "-o", tmp_path / "old")[0] == 0


def test_tags_within_stories_teach_passages(cli, tmp_path):
    chance, records = random.Random(1), []
    for _ in range(20):
        parts = [(value, sentence(value, chance)) for value in chance.sample([*WORDS], 3)]
        text = "\n\n".join(part for _, part in parts)
        tags = [{"kind": "setting", "value": v, "start": text.index(part)} for v, part in parts]
        records.append({"text": text, "tags": tags})
    model = tmp_path / "model"
    assert cli("learn", write(tmp_path / "a.jsonl", records), "-o", model)[0] == 0
    text = "\n\n".join(sentence(value, chance) for value in ["farm", "farm", "space", "sea"])
    assert settings(text, model) == ["farm", "space", "sea"]


def test_a_cue_counts_though_no_example_holds_it(cli, labelled, tmp_path):
    cues, model = tmp_path / "cues.yaml", tmp_path / "model"
    cues.write_text("Sea: [kraken, coral reef]\nspace: {nebula: 2}\n")
    assert cli("learn", labelled, "--kind", "setting", "--cues", cues, "-o", model)[0] == 0
    assert settings("A kraken slept on the coral reef.", model) == ["sea"]
    assert settings("It was a nebula.", model) == ["space"]


def test_none_is_never_a_tag_and_a_user_model_replaces_ours(cli, tmp_path):
    chance = random.Random(2)
    labels = {"sea": "Salty", "farm": "none"}
    records = [{"text": sentence(v, chance), "labels": [labels[v]]} for v in [*labels] * 10]
    model = tmp_path / "model"
    cli("learn", write(tmp_path / "a.jsonl", records), "--kind", "style", "-o", model)
    for value, expected in [("sea", ["salty"]), ("farm", [])]:
        story = storytok.tag(sentence(value, chance), tag="style", taggers=[str(model)])
        assert [tag.value for tag in story.tags] == expected


@pytest.mark.parametrize(
    ("labels", "flags", "message"),
    [
        (["a", "a"], ["--kind", "genre"], "Add passages with another value"),
        (["a", "b"], [], "--kind. The records hold: genre"),
        (["a", "b"], ["--kind", "mood"], "No passage is labelled with a mood"),
        (["a", "b"], ["--kind", "genre", "--values", "a,b"], "--teacher"),
        (range(300), ["--kind", "genre"], "the most is 256"),
    ],
)
def test_mistakes_are_explained(cli, tmp_path, labels, flags, message):
    records = [{"text": f"Story {n}.", "genre": label} for n, label in enumerate(labels)]
    status, _, err = cli(
        "learn", write(tmp_path / "a.jsonl", records), "-o", tmp_path / "m", *flags
    )
    assert status == 1 and message in err and not (tmp_path / "m").exists()


def test_two_examples_are_enough_to_run(cli, tmp_path):
    records = [{"text": "Same text.", "genre": genre} for genre in "ab"]
    file = write(tmp_path / "a.jsonl", records)
    assert cli("learn", file, "--kind", "genre", "-o", tmp_path / "m")[0] == 0


def test_the_table_agrees_with_a_dictionary_of_weights():
    chance = np.random.default_rng(0)
    words = [f"w{number}" for number in range(3000)]
    keys = np.unique([own[0] for own in phrase_features(words[:2000])] + [0, 2**32 - 1])
    weights = chance.integers(-127, 128, (len(keys), 6), dtype=np.int8)
    model = Model(
        **{"kind": "k", "scope": "passage", "values": tuple("abcdefg"), "langs": (), "step": 0.01},
        **{"thresholds": (0.5,) * 7, "bias": (0.0,) * 6, "weights": weights.tobytes()},
        keys=keys.astype("<u4").tobytes(),
    )
    passages = Passages([" ".join(chance.choice(words, 30)) for _ in range(200)])
    rows, (found, offsets) = dict(zip(keys, weights.astype(int), strict=True)), passages.features
    sums = [sum(rows.get(key, 0) for key in own) for own in np.split(found, offsets[1:-1])]
    scores = np.array(sums) * 0.01 * feature_values(passages, "passage")[:, None]
    expected = softmax(np.pad(scores, [(0, 0), (1, 0)]))
    assert np.allclose(model.probabilities(passages), expected)


def test_a_stored_model_still_reads_the_same():
    story = storytok.tag("The rocket left its orbit.", "en", tag="setting", taggers=[str(STORED)])
    assert [(tag.value, tag.confidence) for tag in story.tags] == [("space", 0.89)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3, "keys": None}, "Upgrade storytok"),
        ({"format": "other"}, "not a tagger file"),
        ({"weights": b"1"}, "damaged"),
        ({"values": ["a", "<b>", "c"]}, "damaged"),
    ],
)
def test_other_files_are_refused(tmp_path, change, message):
    file = tmp_path / "model"
    file.write_bytes(msgspec.msgpack.encode(msgspec.msgpack.decode(STORED.read_bytes()) | change))
    with pytest.raises(StorytokError, match=message):
        Model.load(file)


def test_a_cut_or_missing_file_is_refused(tmp_path):
    with pytest.raises(StorytokError, match="Cannot read the tagger"):
        Model.load(tmp_path / "model")
    (tmp_path / "model").write_bytes(STORED.read_bytes()[:-9])
    with pytest.raises(StorytokError, match="damaged"):
        Model.load(tmp_path / "model")
