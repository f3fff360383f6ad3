import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, GPT2Config, GPT2LMHeadModel

import storytok
from scripts import finetune_gpt2
from storytok import Tokenizer


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    """GPT-2's own tokenizer and architecture, with few and random weights."""
    folder = tmp_path_factory.mktemp("gpt2")
    torch.manual_seed(0)
    GPT2LMHeadModel(GPT2Config(n_embd=16, n_layer=1, n_head=2)).save_pretrained(folder)
    AutoTokenizer.from_pretrained("openai-community/gpt2").save_pretrained(folder)
    return str(folder)


def test_a_stock_model_grows_learns_and_takes_a_tagged_prompt(stock, data, tmp_path, capsys):
    storytok.build(data / "en.jsonl", tmp_path / "out", tokenizer=stock, no_tag=True, val=0)
    shape = ["--steps=12", "--batch-size=2", "--seq-len=32", "--learning-rate=0.02"]
    out = tmp_path / "model"
    arguments = [str(tmp_path / "out"), f"--out={out}", f"--model={stock}", "--new-tokens=5"]
    losses = finetune_gpt2.main([*arguments, *shape])
    assert losses[-1] < losses[0] - 1
    assert "<BOS><sad>Once upon a time" in capsys.readouterr().out
    tok, export = Tokenizer.load(out), AutoTokenizer.from_pretrained(out)
    assert AutoModelForCausalLM.from_pretrained(out).config.vocab_size == tok.vocab_size > 50_257
    assert export("<BOS><sad>Once").input_ids == tok.prompt("Once", emotion="sad")


def test_growing_leaves_the_old_ids_logits_alone(stock):
    tok, ids = Tokenizer.load(stock), torch.tensor([[7454, 2402, 257]])
    tok.controls.add("emotion", "sad")
    before = AutoModelForCausalLM.from_pretrained(stock)(ids).logits
    after = finetune_gpt2.grown_model(stock, tok)(ids).logits
    torch.testing.assert_close(after[..., :50_257], before)


def test_another_vocabulary_is_refused(stock, dataset):
    with pytest.raises(SystemExit, match="Build it with --tokenizer"):
        finetune_gpt2.grown_model(stock, Tokenizer.load(dataset))
