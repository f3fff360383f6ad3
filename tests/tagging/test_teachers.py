import json

import numpy as np
import pytest

import storytok
from storytok import Story, StorytokError
from storytok.config import TagOptions
from storytok.paths import cache_folder
from storytok.tagging import Tagger
from storytok.tagging.server import RETRIES
from storytok.tagging.teachers.hub import HubModel

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
SEA, FARM = "The sailors steered the ship into the harbour.", "The farmer milked his cows."


def asked(body):
    return body["messages"][-1]["content"]


@pytest.fixture
def server(server):
    server.answer = lambda body: (200, "Sea." if "ship" in asked(body) else "**farm**")
    return server


def tagger(**teacher):
    teacher = {"kind": "setting", "values": ["sea", "farm"], **teacher}
    return Tagger(TagOptions.load(tag="setting", teachers=[teacher]))


def taught(text, **teacher):
    teacher = {"kind": "setting", "values": ["sea", "farm"], **teacher}
    story = storytok.tag(text, "en", tag=teacher["kind"], teachers=[teacher])
    assert all(tag.source == "teacher" for tag in story.tags)
    return [tag.value for tag in story.tags]


def test_a_function_tags_stories_or_passages():
    def setting(text):
        return "Sea" if "ship" in text else {"farm": 0.9} if "cows" in text else None

    assert taught(SEA, function=setting) == ["sea"]
    assert taught("Nothing.", function=setting) == []
    text = "\n\n".join([SEA, FARM, "Nothing.", FARM, SEA])
    assert taught(text, function=setting, scope="passage") == ["sea", "farm", "sea"]
    assert taught(FARM, function=setting, min_confidence=0.95) == []


def test_a_function_named_in_a_config_teaches_a_model(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "rules.py").write_text("def setting(t): return 'sea' if 'ship' in t else 'farm'")
    (tmp_path / "c.yaml").write_text(
        "teachers:\n- {kind: setting, values: [sea, farm], function: 'rules:setting'}"
    )
    lines = [json.dumps({"text": f"{text} Day {n}."}) for n in range(20) for text in (SEA, FARM)]
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    status, out, _ = cli("learn", "a.jsonl", "-c", "c.yaml", "--sample", 30, "--json")
    assert (status, json.loads(out)["examples"]) == (0, 30)
    assert storytok.tag(SEA, tag="setting", taggers=["setting.tagger"]).tags[0].value == "sea"


@pytest.mark.parametrize(
    ("teacher", "message"),
    [
        ({"function": lambda text: "see"}, "Did you mean 'sea'"),
        ({"function": lambda text: {"sea": 7}}, "between 0 and 1"),
        ({"function": "json:nothing"}, "json:nothing"),
        ({"function": len, "values": []}, "two or more `values`"),
        ({}, "either a `model` or a `function`"),
        ({"model": "m", "url": "127.0.0.1/v1"}, "must look like"),
        ({"model": "m", "url": "http://me:secret@127.0.0.1/v1"}, "no password"),
    ],
)
def test_mistakes_are_explained(teacher, message):
    with pytest.raises(StorytokError, match=message) as error:
        taught(SEA, **teacher)
    assert "secret" not in str(error.value)


def test_a_chat_model_is_asked_once_with_the_key(server, monkeypatch):
    monkeypatch.setenv("STORYTOK_API_KEY", "key-1")
    for _ in range(2):
        assert taught(SEA, model="m", url=server.url, examples={"farm": [FARM]}) == ["sea"]
    [(path, headers, body)] = server.requests
    key = {name.lower(): value for name, value in headers.items()}["authorization"]
    assert (path, key, body["model"]) == ("/v1/chat/completions", "Bearer key-1", "m")
    assert [message["content"] for message in body["messages"][1:]] == [FARM, "farm", SEA]
    assert taught(SEA, model="other", url=server.url) == ["sea"]
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("The setting is: deep sea", ["deep_sea"]),
        ("<think>farm?</think>SEA", ["sea"]),
        ("Farm. It has cows.", ["farm"]),
        ([{"type": "thinking", "text": "farm"}, {"type": "text", "text": "sea"}], ["sea"]),
        ("```\nfarm\n```", ["farm"]),
        ("It is farm, because cows are there.", ["farm"]),
        ("Farm. Or maybe not.", []),
        ("farm\nNo, it isn't.", []),
        ("Not farm.", []),
        ("It isn't sea.", []),
        ("Sea? Hardly.", []),
        ("unsure, maybe sea", []),
        ("<think>Is it sea", []),
        ({"message": {"content": "sea"}, "finish_reason": "length"}, []),
        ({"message": {}}, []),
        ("sea or farm", []),
        ("seaside", []),
        (None, []),
    ],
)
def test_only_a_clear_reply_counts(server, reply, expected):
    server.answer = lambda body: (200, reply)
    assert taught(SEA, model="m", url=server.url, values=["sea", "deep sea", "farm"]) == expected


def test_passing_failures_are_retried_and_a_rate_limit_for_long(server):
    server.answer = lambda body: (429 if len(server.requests) < 15 else 200, "sea")
    assert taught(SEA, model="m", url=server.url) == ["sea"]
    server.answer, server.requests = lambda body: (503, "busy"), []
    with pytest.raises(StorytokError, match="HTTP 503"):
        taught(FARM, model="m", url=server.url)
    assert sum(asked(body) == FARM for _, _, body in server.requests) == 1 + RETRIES


@pytest.mark.parametrize(
    ("refusal", "needles"),
    [
        ((400, "Invalid parameter"), ["temperature"]),
        ((500, "Temperature must be positive"), ["temperature"]),
        ((400, "Roles must alternate"), ["'system'"]),
        ((422, "No"), ["temperature", "'system'"]),
    ],
)
def test_what_a_server_refuses_is_done_without(server, refusal, needles):
    server.answer = lambda body: refusal if any(n in str(body) for n in needles) else (200, "sea")
    one = tagger(model="m", url=server.url)
    for text in SEA, FARM:
        server.requests.clear()
        assert [tag.value for tag in one.tag_all([Story(text)])[0].tags] == ["sea"]
    [(_, _, body)] = server.requests
    assert ("temperature" in body) == ("temperature" not in needles)
    assert "Answer with one of these names" in str(body)


def test_a_refused_passage_costs_the_others_no_parameter(server, caplog):
    server.answer = lambda body: (400, f"bad: {body}") if FARM in asked(body) else (200, "sea")
    one = tagger(model="m", url=server.url)
    assert [len(one.tag_all([Story(text)])[0].tags) for text in (FARM, SEA)] == [0, 1]
    assert "temperature" in server.requests[-1][2] and "HTTP 400" in caplog.text


@pytest.mark.parametrize("failure", [(400, "filtered"), (500, "broken"), (200, None), (200, "Hm.")])
def test_a_text_without_an_answer_is_counted_and_asked_for_again(server, failure):
    working, stories = server.answer, [Story(SEA), Story(FARM)]
    server.answer = lambda body: failure if FARM in asked(body) else working(body)
    one = tagger(model="m", url=server.url)
    assert one.estimate(stories)["requests"] == 2 and not server.requests
    for runs in 1, 2:
        assert [len(story.tags) for story in one.tag_all(stories)] == [1, 0]
        assert one.failures.total() == runs
    server.answer, server.requests = working, []
    assert [len(story.tags) for story in one.tag_all(stories)] == [1, 1]
    assert len(server.requests) == 1


def test_the_key_is_neither_shown_nor_redirected(server, monkeypatch):
    monkeypatch.setenv("MY_KEY", "key-2")
    server.answer = lambda body: (401, "key-2 is wrong")
    with pytest.raises(StorytokError, match=r"HTTP 401.*\$MY_KEY") as error:
        taught(SEA, model="m", url=server.url, key_env="MY_KEY")
    assert "key-2" not in str(error.value)
    server.answer = lambda body: (307, "")
    with pytest.raises(StorytokError, match="HTTP 307"):
        taught(SEA, model="m", url=server.url, key_env="MY_KEY")
    assert {path for path, _, _ in server.requests} == {"/v1/chat/completions"}


def test_nothing_that_was_set_for_another_host_is_sent(server, monkeypatch):
    for name in "API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID":
        monkeypatch.setenv(f"OPENAI_{name}", "secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Key: secret")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/secret")
    assert taught(SEA, model="m", url=f"{server.url}?api-version=1") == ["sea"]
    assert server.requests[0][0] == "/v1/chat/completions?api-version=1"
    assert "secret" not in str(server.requests) and "Bearer" not in str(server.requests)


@pytest.mark.parametrize("harm", ["garbage", "changed answer", "no folder"])
def test_a_broken_cache_costs_only_a_request(server, harm):
    assert taught(SEA, model="m", url=server.url) == ["sea"]
    [file] = cache_folder("teachers").iterdir()
    content = file.read_bytes()
    file.write_bytes(b"x" * 5000 if harm == "garbage" else content.replace(b"sea", b"see"))
    if harm == "no folder":
        file.unlink()
        file.parent.rmdir()
        file.parent.touch()
    assert taught(SEA, model="m", url=server.url) == ["sea"]
    assert len(server.requests) == 2


def test_a_failed_learn_goes_on_from_its_answers(cli, server, tmp_path):
    lines = [json.dumps({"text": f"{text} Day {n}."}) for n in range(20) for text in (SEA, FARM)]
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    command = ["learn", tmp_path / "a.jsonl", "--kind", "setting", "-o", tmp_path / "model"]
    command += ["--teacher", "m", "--url", server.url, "--values", "sea, farm"]
    working, answered = server.answer, []

    def tiring(body):
        if len(answered) >= 15:
            return 400, "no credit"
        answered.append(body)
        return working(body)

    server.answer = tiring
    assert cli(*command)[0] == 1
    server.answer, server.requests = working, []
    assert cli(*command)[0] == 0
    assert len(server.requests) == 40 - len(answered)


def test_an_encoder_chooses_by_meanings_or_examples():
    assert taught(SEA, model=ENCODER, values={"a": "boats at sea", "b": "life on a farm"}) == ["a"]
    examples = {"a": ["The captain dropped anchor."], "b": ["Pigs and sheep fed in the barn."]}
    assert taught(FARM, model=ENCODER, values=[], examples=examples) == ["b"]


def test_an_encoder_of_a_built_in_kind_is_blended_with_the_built_in_classifier():
    # The descriptions say nothing of feelings, so only the classifier can know.
    values = {"sad": "a table", "happy": "a table", "neutral": "a table"}
    teacher = {"model": ENCODER, "values": values, "scope": "passage"}
    text = "She wept bitterly, for her poor mother was dead, and her grief was great."
    assert taught(text, kind="emotion", **teacher) == ["sad"]
    assert taught(text, kind="mood", **teacher) == []


def test_a_classifier_is_asked_as_its_labels_allow(tmp_path):
    import torch
    import transformers

    def saved(labels):
        """A real, tiny classifier that favours its last label."""
        tokenizer = transformers.AutoTokenizer.from_pretrained(ENCODER)
        sizes = {"hidden_size": 4, "num_attention_heads": 1, "intermediate_size": 4}
        config = transformers.BertConfig(
            num_hidden_layers=1, id2label=dict(enumerate(labels)), **sizes
        )
        model = transformers.BertForSequenceClassification(config)
        model.classifier.bias.data = torch.tensor([0.0, 5.0])
        for part in model, tokenizer:
            part.save_pretrained(tmp_path / labels[1])
        return str(tmp_path / labels[1])

    folder = saved(["anger", "JOY"])
    values = {"tense": "anger or fear", "happy": "joy, love"}
    assert taught(SEA, kind="emotion", model=folder, values=values) == ["happy"]
    with pytest.raises(StorytokError, match="answers with anger, joy"):
        taught(SEA, model=folder)
    # It finds both values entailed alike, so it is half sure of each.
    folder = saved(["contradiction", "entailment"])
    assert len(taught(SEA, model=folder, min_confidence=0.4)) == 1
    assert taught(SEA, model=folder, min_confidence=0.6) == []
    with pytest.raises(StorytokError, match="Cannot load the teacher"):
        taught(SEA, model=str(tmp_path))


def test_an_encoder_is_run_with_its_own_layers_and_a_retrained_one_is_noticed(tmp_path):
    from sentence_transformers import SentenceTransformer, models

    words = models.Transformer(ENCODER, config_args={"num_hidden_layers": 1})
    fingerprints = set()
    for _ in range(2):
        layers = [words, models.Pooling(384, "cls"), models.Dense(384, 8)]
        encoder = SentenceTransformer(modules=layers)
        encoder.save(str(tmp_path), create_model_card=False)
        vectors = HubModel(str(tmp_path)).run([SEA, FARM])
        assert np.allclose(vectors, encoder.encode([SEA, FARM]), atol=1e-5)
        fingerprints.add(tagger(model=str(tmp_path)).fingerprint)
    assert len(fingerprints) == 2


def test_a_build_with_workers_finishes_after_a_model_has_run_here(tmp_path):
    teacher = {"kind": "setting", "model": ENCODER, "values": {"a": "boats at sea", "b": "a farm"}}
    assert taught(SEA, **teacher) == ["a"]
    for number in range(4):
        (tmp_path / f"story-{'abcd'[number]}.txt").write_text(f"{FARM} Day {number}.")
    settings = {"teachers": [teacher], "tag": "setting", "workers": 2, "vocab_size": 600, "val": 0}
    storytok.build(sorted(tmp_path.iterdir()), tmp_path / "out", **settings)
    shards = storytok.Shards(tmp_path / "out")
    assert [shards.tokenizer.controls["setting"]["b"] in ids for ids in shards] == [True] * 4
