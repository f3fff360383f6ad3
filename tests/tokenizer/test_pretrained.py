import http.server
import io
import json
import socket
import sys
import threading
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
import sentencepiece
import tiktoken
import tokenizers
from tiktoken_ext.openai_public import r50k_pat_str

import storytok
from storytok import Shards, Story, StorytokError, Tag, Tokenizer
from storytok.tokenizer.placement import DISPLACED
from storytok.tokenizer.pretrained.hub import hub_name
from storytok.tokenizer.pretrained.tiktoken_encoding import _PLAIN_PATTERNS

GPT2 = "openai-community/gpt2"
CL100K_PATTERN = list(_PLAIN_PATTERNS)[-1]


def hub_file(name, file="tokenizer.json"):
    return Path(huggingface_hub.hf_hub_download(name, file))


@pytest.mark.parametrize(
    ("kind", "name", "specials"),
    [
        ("gpt2", GPT2, ["<|endoftext|>"] * 5),
        ("t5", "google-t5/t5-small", ["<pad>", "</s>", "</s>", "<unk>", "</s>"]),
        (
            "bert",
            "google-bert/bert-base-multilingual-cased",
            "[PAD] [CLS] [SEP] [UNK] [SEP]".split(),
        ),
        ("xlm-r", "FacebookAI/xlm-roberta-base", ["<pad>", "<s>", "</s>", "<unk>", "</s>"]),
    ],
)
def test_text_ids_stay_its_own(stock, stories, kind, name, specials):
    tok, own = stock(kind), tokenizers.Tokenizer.from_file(str(hub_file(name)))
    for story in stories:
        assert tok.encode(story.text) == own.encode(story.text, add_special_tokens=False).ids
    assert [special.spelling for special in tok.specials.values()] == specials
    assert (tok.vocab_size, dict(tok.controls), tok.controls.spare) == (
        own.get_vocab_size(),
        {},
        None,
    )


def test_the_first_control_brings_the_missing_specials(stock, tmp_path):
    stock("gpt2").save(tmp_path)
    tok = Tokenizer.load(tmp_path)
    assert tok.controls.update({}) == []
    assert (tok.vocab_size, tok.prompt("Hello")) == (50_257, [50_256, 15_496])
    assert tok.controls.add("emotion", "sad") == 50_261
    assert [special.id for special in tok.specials.values()] == [
        50_257,
        50_258,
        50_256,
        50_259,
        50_260,
    ]
    assert (tok.vocab_size, tok.prompt("Hello", emotion="sad")) == (
        50_262,
        [50_258, 50_261, 15_496],
    )


def test_untagged_shards_fit_a_stock_gpt2(stories, tmp_path):
    storytok.build(
        [story.text for story in stories], tmp_path / "out", tokenizer="gpt2", no_tag=True
    )
    shards = Shards(tmp_path / "out")
    assert shards.tokenizer.vocab_size == 50_257
    assert np.concatenate(list(shards)).max() == 50_256


def test_losses_are_counted(ready):
    stories = [
        Story("Fine."),
        Story("One\n\n狐狸 two"),
        Story("foxes", tags=[Tag("emotion", "sad", 1)]),
    ]
    lost = {"altered stories": 1, "unknown characters": 2, "newlines": 2, DISPLACED: 1}
    assert ready("t5").encode_stories(stories).losses == lost
    assert ready("t5.model").encode_stories(stories).losses == lost
    assert ready("gpt2").encode_stories(stories).losses == {DISPLACED: 1}


@pytest.mark.parametrize(
    "options",
    [
        {"model_type": "unigram"},
        {"model_type": "bpe"},
        {"model_type": "char", "eos_id": -1, "bos_id": -1},
        {"model_type": "word"},
        {"model_type": "bpe", "treat_whitespace_as_suffix": True},
        {
            "model_type": "bpe",
            "byte_fallback": True,
            "normalization_rule_name": "identity",
            "remove_extra_whitespaces": False,
        },
    ],
    ids=str,
)
def test_any_sentencepiece_model_keeps_its_ids(stories, tmp_path, options):
    texts, model = [story.text for story in stories if story.lang == "en"], io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter("\n".join(texts).split("\n")),
        model_writer=model,
        vocab_size=500,
        minloglevel=2,
        **options,
    )
    (tmp_path / "mine.model").write_bytes(model.getvalue())
    own = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    Tokenizer.load(tmp_path).save(tmp_path / "saved")
    tok = Tokenizer.load(tmp_path / "saved")
    export = tokenizers.Tokenizer.from_file(str(tmp_path / "saved" / "tokenizer.json"))
    assert [tok.encode(text) for text in texts] == own.encode(texts)
    assert export.encode("The old man came home.").ids == own.encode("The old man came home.")
    assert tok.eos_id != tok.unk_id
    assert export.get_vocab_size() == tok.vocab_size


def test_a_folder_keeps_its_template_and_loses_its_code_and_truncation(tmp_path):
    layout = json.loads(hub_file(GPT2).read_bytes())
    layout["truncation"] = {"max_length": 2, "strategy": "LongestFirst", "stride": 0}
    layout["normalizer"] = {"type": "NFC"}
    (tmp_path / "tokenizer.json").write_text(
        json.dumps(layout, indent=1), "utf-8-sig", newline="\r\n"
    )
    config = {
        "auto_map": {"AutoTokenizer": ["x.Y", None]},
        "eos_token": {"content": "<|endoftext|>"},
    }
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    (tmp_path / "chat_template.jinja").write_text("{{ messages }}!")
    Tokenizer.load(tmp_path).save(tmp_path / "a")
    tok = Tokenizer.load(tmp_path / "a")
    tok.controls.add("emotion", "sad")
    tok.save(tmp_path / "b")
    config = json.loads((tmp_path / "b" / "tokenizer_config.json").read_bytes())
    assert config["chat_template"] == "{{ messages }}!"
    assert "auto_map" not in config
    assert tok.decode(tok.encode("one two three 狐 four")) == "one two three 狐 four"


@pytest.mark.parametrize(
    "pattern", [r50k_pat_str, CL100K_PATTERN, r" ?\p{L}++|\d{1,2}+|\s+$|[\s\S]"]
)
def test_a_tiktoken_encoding_keeps_its_ids(stock, stories, tmp_path, pattern):
    ranks = {piece: id for id, piece in enumerate(stock("gpt2").piece_bytes[:20_000])}
    specials = {"<|endoftext|>": 20_001, "<|endofprompt|>": 20_005}
    own = tiktoken.Encoding("mine", pat_str=pattern, mergeable_ranks=ranks, special_tokens=specials)
    Tokenizer.load(own).save(tmp_path)
    tok, export = (
        Tokenizer.load(tmp_path),
        tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json")),
    )
    assert (tok.eos_id, tok.vocab_size) == (20_001, 20_006)
    assert export.token_to_id("<|endofprompt|>") == 20_005
    assert tok.encode("<|endoftext|>") == own.encode_ordinary("<|endoftext|>")
    for text in ["In 1234567 \n\n  it's  ", *(story.text for story in stories)]:
        assert tok.encode(text) == export.encode(text).ids == own.encode_ordinary(text)


def test_a_tiktoken_name_is_checked(monkeypatch):
    with pytest.raises(StorytokError, match="Did you mean 'cl100k_base'"):
        Tokenizer.load("tiktoken:cl100k")
    monkeypatch.setitem(sys.modules, "tiktoken", None)
    with pytest.raises(StorytokError, match='"tiktoken" extra'):
        Tokenizer.load("tiktoken:cl100k_base")


def test_a_saved_folder_loads_from_a_url(stock):
    tok = stock("byte_bpe")
    tok.save("memory://vocabularies/out/tokenizer")
    assert Tokenizer.load("memory://vocabularies/out").fingerprint == tok.fingerprint
    with pytest.raises(StorytokError, match="no tokenizer at memory://vocabularies/other"):
        Tokenizer.load("memory://vocabularies/other")


@pytest.mark.parametrize(
    "typo", ["", "outt", "out/tokenzier", "ouut/mine", "x/tokenizer", "x/y.json", "./x", "a/b/c"]
)
def test_a_mistyped_path_is_not_taken_to_the_hub(typo, tmp_path, monkeypatch):
    (tmp_path / "out" / "mine").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    assert hub_name(typo) is None
    with pytest.raises(StorytokError, match="There is no tokenizer at"):
        Tokenizer.load(typo)
    assert (hub_name("hf:out/x"), hub_name("Qwen/Qwen2.5-7B")) == ("out/x", "Qwen/Qwen2.5-7B")


def test_a_silent_hub_is_given_up_on_and_the_cache_is_used(stock, monkeypatch):
    fetched = stock("gpt2")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"http://127.0.0.1:{silent.getsockname()[1]}"
        monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", address)
        monkeypatch.setattr("storytok.tokenizer.pretrained.hub.TIMEOUT_SECONDS", 0.1)
        assert Tokenizer.load(GPT2).fingerprint == fetched.fingerprint
        with pytest.raises(StorytokError, match=r"timed out.*network"):
            Tokenizer.load("nobody/nothing")


@pytest.mark.parametrize("status", [404, 401])
def test_a_hub_that_does_not_give_the_files_names_the_fix(status, monkeypatch):
    class Refusing(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(status)

    with http.server.HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(
            huggingface_hub.constants, "ENDPOINT", f"http://127.0.0.1:{server.server_port}"
        )
        with pytest.raises(StorytokError, match=r"nobody/nothing is no local path.*HF_TOKEN"):
            Tokenizer.load("nobody/nothing")
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("tokenizer.json", b'{"model": {"vocab": {"a": 0', "tokenizer.json: it is damaged"),
        ("tokenizer.json", b'{"model": {"vocab": {"a": 0}, "merges": [["a", "b"]]}}', "damaged"),
        ("config.json", b'{"model_type": "gpt2"}', "not a tokenizer.json"),
        ("list.json", b"[1]", "not a tokenizer.json"),
        ("empty.json", b"", "damaged"),
        ("words.model", b"version https://git-lfs.github.com/spec/v1", "not a SentencePiece model"),
    ],
)
def test_a_damaged_or_foreign_file_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(StorytokError, match=message):
        Tokenizer.load(tmp_path / name)


def test_a_folder_without_a_vocabulary_names_the_fix(stock, tmp_path):
    (tmp_path / "vocab.txt").write_text("a\n")
    with pytest.raises(StorytokError, match=r"holds no tokenizer.*save_pretrained"):
        Tokenizer.load(tmp_path)
    stock("wordpiece").save(tmp_path)
    (tmp_path / "base_tokenizer.json").unlink()
    with pytest.raises(StorytokError, match=r"lacks its base_tokenizer\.json"):
        Tokenizer.load(tmp_path)
