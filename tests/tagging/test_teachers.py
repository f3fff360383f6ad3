import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import storytok
from storytok import StorytokError
from storytok.tagging.teachers import chat

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
SEA, FARM = "The sailors steered the ship into the harbour.", "The farmer milked his cows."


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(chat, "FIRST_WAIT_SECONDS", 0.001)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        status, content = self.server.answer(body["messages"][-1]["content"])
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": content}}]}).encode())

    def do_GET(self):
        self.server.requests.append((self.path, self.headers["Authorization"], None))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.requests = []
        running.answer = lambda text: (200, "Sea." if "ship" in text else "**farm**")
        running.url = f"http://127.0.0.1:{running.server_port}/v1"
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield running
        running.shutdown()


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
        ({"function": "json:nothing"}, "cannot find"),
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
    [(path, key, body)] = server.requests
    assert (path, key, body["model"]) == ("/v1/chat/completions", "Bearer key-1", "m")
    assert [message["content"] for message in body["messages"][1:]] == [FARM, "farm", SEA]
    assert taught(SEA, model="other", url=server.url) == ["sea"]
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("The setting is: deep sea", ["deep_sea"]),
        ("<think>farm?</think>SEA", ["sea"]),
        ("Not farm.", []),
        ("sea or farm", []),
        ("seaside", []),
        (None, []),
    ],
)
def test_only_a_clear_reply_counts(server, reply, expected):
    server.answer = lambda text: (200, reply)
    assert taught(SEA, model="m", url=server.url, values=["sea", "deep sea", "farm"]) == expected


def test_passing_failures_are_retried_a_few_times(server):
    server.answer = lambda text: (429 if len(server.requests) < 3 else 200, "sea")
    assert taught(SEA, model="m", url=server.url) == ["sea"]
    server.answer = lambda text: (503, "busy")
    with pytest.raises(StorytokError, match="HTTP 503"):
        taught(FARM, model="m", url=server.url)
    assert len(server.requests) == 3 + chat.ATTEMPTS


def test_the_key_is_neither_shown_nor_redirected(server, monkeypatch):
    monkeypatch.setenv("MY_KEY", "key-2")
    server.answer = lambda text: (401, "key-2 is wrong")
    with pytest.raises(StorytokError, match=r"attempt 1: HTTP 401.*\$MY_KEY") as error:
        taught(SEA, model="m", url=server.url, key_env="MY_KEY")
    assert "key-2" not in str(error.value)
    server.answer = lambda text: (302, "")
    with pytest.raises(StorytokError, match="not a chat completion"):
        taught(SEA, model="m", url=server.url, key_env="MY_KEY")
    assert server.requests[-1] == ("/elsewhere", None, None)


def test_a_failed_learn_goes_on_from_its_answers(cli, server, tmp_path):
    lines = [json.dumps({"text": f"{text} Day {n}."}) for n in range(20) for text in (SEA, FARM)]
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    command = ["learn", tmp_path / "a.jsonl", "--kind", "setting", "-o", tmp_path / "model"]
    command += ["--teacher", "m", "--url", server.url, "--values", "sea, farm"]
    working, answered = server.answer, []

    def tiring(text):
        if len(answered) >= 15:
            return 400, "no credit"
        answered.append(text)
        return working(text)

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
