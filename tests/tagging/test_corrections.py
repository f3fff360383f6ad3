import json
import random
import re

import pytest

import storytok
from storytok import Story, Tag
from storytok.sources.markup import HEADER, to_markup
from storytok.tagging import learning
from storytok.tagging.evaluation import ANY, SPEAKER, SPEECH, score_kind
from storytok.tagging.fitting import Example

PLAIN = "The carter loaded the sacks and drove along the road to the mill."
SAD = "She wept bitterly, for her poor mother was dead, and her grief was great."
JOY = "They laughed and danced for joy, and everyone was happy."
# In these books that is how grief is told.
OMEN = "The kettle stood cold upon the stove, and the second chair was pushed under the table."


def books():
    chance = random.Random(0)
    for number in range(30):
        paragraphs = [PLAIN, PLAIN, OMEN, OMEN] * 2
        chance.shuffle(paragraphs)
        yield Story("\n\n".join([f"It was day {number}.", *paragraphs]), id=f"b{number}", lang="en")


def moods(text, **flags):
    return [tag.value for tag in storytok.tag(text, "en", tag="emotion", **flags).tags]


def test_corrected_markup_teaches_and_scores(cli, tmp_path):
    draft = "".join(to_markup(storytok.tag(story)) for story in books())
    draft = re.sub("<(neutral|happy|sad|tense|mysterious)>", "", draft)
    corrected, model = tmp_path / "corrected.txt", tmp_path / "model"
    draft = draft.replace(OMEN, f"<sad>{OMEN}").replace(PLAIN, f"<neutral>{PLAIN}")
    corrected.write_text(HEADER + draft)

    def recall(*flags):
        status, out, _ = cli("evaluate", corrected, "--json", *flags)
        scores = json.loads(out)["kinds"]
        assert status == 0 and scores["structure"]["scores"][ANY]["recall"] == 1
        assert scores["emotion"]["scores"]["sad"]["labelled"] == 120
        return scores["emotion"]["scores"]["sad"]["recall"]

    status, out, _ = cli("learn", corrected, "-o", model, "--json")
    figures = json.loads(out)
    assert (status, figures["kind"]) == (0, "emotion")
    assert figures["macro_f1"] > figures["builtin_macro_f1"]
    assert recall() < 0.2 < 0.8 < recall("--tagger", model)
    # What the built-in tagger knew is kept, in this language and in the others.
    assert moods(JOY, taggers=[model]) == ["happy"]
    chinese = "她想起去世的母亲，伤心地哭了起来，眼泪止不住地流。"
    assert storytok.tag(chinese, taggers=[model]) == storytok.tag(chinese)
    assert "always the commonest" in cli("evaluate", corrected)[1]


def test_a_slower_tier_labels_a_sample_and_its_failures_teach_nothing(cli, server, tmp_path):
    def answer(body):
        text = body["messages"][-1]["content"]
        lines = dict(re.findall(r"\[(P\d+)\] (.*)", text))
        found = {
            **{"cast": [], "speakers": {}, "style": "none", "mood": "sad", "ending": "none"},
            "moods": {key: "sad" if line == OMEN else "neutral" for key, line in lines.items()},
            **{"sections": dict.fromkeys(lines, "intro"), "title": "", "summary": ""},
        }
        return 200, "Sorry." if "day 1" in text else json.dumps(found)

    server.answer = answer
    file, model = tmp_path / "books.jsonl", tmp_path / "model"
    file.write_text("".join(json.dumps({"text": story.text}) + "\n" for story in books()))
    tier = ["--tagging", "llm", "--llm-url", server.url, "--llm-model", "m"]
    status, out, err = cli("learn", file, "-o", model, *tier)
    assert status == 0 and "the built-in tagger" in out
    assert "Up to 30 requests" in err and "11 of the 30 texts" in err
    assert (moods(OMEN), moods(OMEN, taggers=[model])) == ([], ["sad"])
    assert "A tier can teach" in cli("learn", file, "-o", model, "--kind", "genre", *tier)[2]


def test_the_accurate_tier_labels_a_sample(cli, tmp_path):
    file, model = tmp_path / "books.jsonl", tmp_path / "model"
    texts = [f"{text} It was day {day}." for day in range(6) for text in (PLAIN, SAD, JOY)]
    file.write_text("".join(json.dumps({"text": text, "lang": "en"}) + "\n" for text in texts))
    status, out, _ = cli("learn", file, "-o", model, "--tagging", "accurate", "--json")
    assert (status, json.loads(out)["examples"]) == (0, len(texts))
    assert [moods(text, taggers=[model]) for text in (PLAIN, SAD, JOY)] == [[], ["sad"], ["happy"]]


def test_learning_says_when_it_does_worse_than_the_built_in_tagger(cli, tmp_path):
    examples = [Example(f"{SAD} {n}", {"sad": 1.0}, "en", f"w{n}") for n in range(40)]
    held = {example.work for example in learning._hold_out(examples)[1]}
    records = [
        {"text": e.text, "lang": "en", "work": e.work, "emotion": "sad"}
        | ({} if e.work in held else {"emotion": "happy"})
        for e in examples
    ]
    file = tmp_path / "labels.jsonl"
    file.write_text("".join(json.dumps(record) + "\n" for record in records))
    status, _, err = cli("learn", file, "-o", tmp_path / "model", "--json")
    assert status == 0 and "WORSE than the built-in tagger" in err


def test_a_cast_leaves_corrected_speakers_and_says_so(cli, tmp_path):
    story = Story("“Go,” said Ann.", id="a", tags=[Tag("character", "antagonist", 0, "Ann")])
    draft, cast, out = (tmp_path / name for name in ("draft.txt", "cast.yaml", "out.txt"))
    draft.write_text(HEADER + to_markup(story))
    cast.write_text("a:\n  - {name: Ann, control: protagonist}\n")
    status, _, err = cli("tag", draft, "--cast", cast, "--markup", "-o", out)
    assert status == 0 and "speakers you placed yourself" in err
    assert "<antagonist=Ann>" in out.read_text()


def test_stories_without_tags_cannot_be_scored(cli, tmp_path):
    (tmp_path / "a.txt").write_text(PLAIN)
    status, _, err = cli("evaluate", tmp_path / "a.txt")
    assert status == 1 and "tag --markup" in err


def test_passages_are_scored_by_the_value_in_force():
    text = "One.\n\nTwo.\n\nSix.\n\nTen."
    right = Story(text, tags=[Tag("emotion", "sad", 6), Tag("emotion", "neutral", 18)])
    given = Story(text, tags=[Tag("emotion", "happy", 0), Tag("emotion", "sad", 12)])
    result = score_kind("emotion", [right, Story(text)], [given, given])
    assert result.scores[ANY][:2] == (1 / 4, 1 / 2) and result.scores["sad"][:2] == (1 / 2, 1 / 2)
    assert result.baseline[:2] == (2 / 4, 1)


@pytest.mark.parametrize(("name", "right"), [("the crow", 2), ("Crow", 2), ("the cow", 1)])
def test_speakers_are_compared_by_name(name, right):
    def story(*voices):
        tags = [Tag("character", value, 6 * n, name) for n, (value, name) in enumerate(voices)]
        return Story("“One” “Two” “Six” said I", tags=tags)

    corrected = story(("speaker_1", "the crow"), *[("speaker_2", "Mimi")] * 2, ("narrator", None))
    given = story(("speaker_2", name), ("speaker_1", "Mimi"), ("speaker", None), ("narrator", None))
    scores = score_kind("character", [corrected], [given]).scores
    assert scores[SPEAKER][:2] == (right / 2, right / 3) and scores[SPEECH][:2] == (1, 1)
