import functools
from copy import deepcopy

import pytest
from huggingface_hub import hf_hub_download

from storytok import Controls, Tokenizer

TRAINED = {
    "bpe": {},
    "span_words": {"span_words": True},
    "unigram": {"algorithm": "unigram"},
    "byte_bpe": {"algorithm": "byte_bpe"},
    "wordpiece": {"algorithm": "wordpiece"},
}
FROM_THE_HUB = {
    "gpt2": "openai-community/gpt2",
    "t5": "google-t5/t5-small",
    "bert": "google-bert/bert-base-multilingual-cased",
    "xlm-r": "FacebookAI/xlm-roberta-base",
}
WORDS = ["一马当先", "孙悟空", "Zorblax"]


@pytest.fixture(scope="session")
def tok(stories):
    """Learned from the sample stories. Tests must not add controls to it."""
    return Tokenizer.train(stories, vocab_size=3000)


@pytest.fixture(scope="session")
def saved(tok, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tokenizer")
    tok.save(folder)
    return folder


@pytest.fixture(scope="session")
def stock(stories):
    """Return a tokenizer of some kind as it was trained or brought. Tests may add controls."""

    @functools.cache
    def make(kind):
        if kind in TRAINED:
            return Tokenizer.train(stories, vocab_size=2400, words=WORDS, **TRAINED[kind])
        if kind == "t5.model":
            return Tokenizer.load(hf_hub_download(FROM_THE_HUB["t5"], "spiece.model"))
        return Tokenizer.load(FROM_THE_HUB[kind])

    return lambda kind: deepcopy(make(kind))


@pytest.fixture(scope="session")
def ready(stock, stories):
    """Like `stock`, with the default controls and those of the sample stories."""

    def make(kind):
        tok = stock(kind)
        tok.controls.update(Controls())
        tok.add_briefs()
        for tag in (tag for story in stories for tag in story.tags):
            tok.controls.add(tag.kind, tag.value)
        return tok

    return make


@pytest.fixture(scope="session", params=[*TRAINED, "gpt2", "t5", "bert", "t5.model"])
def every(request, ready):
    """Each kind of tokenizer in turn. Tests must not add controls to it."""
    return ready(request.param)


@pytest.fixture(scope="session", params=["bpe", "span_words", "unigram", "byte_bpe", "gpt2"])
def lossless(request, ready):
    return ready(request.param)
