"""A model with the default tokenizer, in a real `llama-server`."""

import json
from urllib.request import ProxyHandler, Request, build_opener

import pytest
import torch
from transformers import LlamaConfig, LlamaForCausalLM

from storytok import Tokenizer, prepare_model
from tests.llama_server import llama_server, needs_llama_server, write_gguf

pytestmark = needs_llama_server
TYPED = "<ending:happy><length:200> <mood:sad>\n<title>The Lamp\n<cast>Mimi<keywords> lamp, river"
BRIEF = {"title": "The Lamp", "cast": {"protagonist": "Mimi"}, "keywords": ["lamp", "river"]}


@pytest.fixture(scope="module")
def tok(stories):
    return Tokenizer.train(stories, vocab_size=3000)


@pytest.fixture(scope="module")
def model(tok):
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    config = LlamaConfig(
        vocab_size=tok.vocab_size, num_hidden_layers=1, initializer_range=0.5, **shape
    )
    return prepare_model(LlamaForCausalLM(config).eval(), tok)


@pytest.fixture(scope="module")
def post(model, tok, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    model.save_pretrained(folder)
    tok.save(folder)
    write_gguf(folder / "model.gguf", model, folder)
    with llama_server(folder / "model.gguf") as url:

        def post(path, **body):
            request = Request(url + path, json.dumps(body).encode())
            with build_opener(ProxyHandler({})).open(request, timeout=60) as answer:
                return json.load(answer)

        yield post


def test_the_server_gives_our_ids(post, tok, stories):
    for story in stories:
        assert post("/tokenize", content=story.text)["tokens"] == tok.encode(story.text), story.id


def test_a_brief_typed_into_a_message_reaches_the_model(post, model, tok):
    ids = tok.prompt(length=200, mood="sad", ending="happy", brief=BRIEF)
    messages = [{"role": "user", "content": TYPED}]
    prompt = post("/apply-template", messages=messages)["prompt"]
    assert post("/tokenize", content=prompt, add_special=True)["tokens"] == ids

    options = {"max_tokens": 1, "temperature": 0, "logprobs": True, "top_logprobs": 3}
    answer = post("/v1/chat/completions", messages=messages, **options)
    assert answer["usage"]["prompt_tokens"] == len(ids)
    served = answer["choices"][0]["logprobs"]["content"][0]["top_logprobs"]
    ours = model(torch.tensor([ids])).logits[0, -1].log_softmax(0)
    for one in served:
        assert one["logprob"] == pytest.approx(ours[one["id"]].item(), abs=0.1)
