import contextlib

import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from storytok import StorytokError, Tokenizer
from storytok.finetuning import Writer, prepare_model
from storytok.finetuning.preparing import keeps_stories_apart
from storytok.finetuning.sampling import Order, Sampling, sample
from storytok.loading.batch import Batch, story_bounds

SMALL = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 32,
}
GROUPED = SMALL | {"num_key_value_heads": 2}
ARCHITECTURES = {
    "gpt2": {"n_embd": 32, "n_layer": 2, "n_head": 2},
    "llama": GROUPED,
    "phi": SMALL,  # its output layer has a bias
    "gemma2": GROUPED | {"head_dim": 16, "final_logit_softcapping": 1.0},
    "bloom": {"hidden_size": 32, "n_layer": 2, "n_head": 2},
    "mpt": {"d_model": 32, "n_layers": 2, "n_heads": 2},
    "mamba": {"hidden_size": 32, "num_hidden_layers": 2, "state_size": 4},
    "lfm2": GROUPED | {"layer_types": ["conv", "full_attention"]},
    "qwen3_next": GROUPED
    | {"layer_types": ["linear_attention", "full_attention"], "head_dim": 16, "num_experts": 0}
    | {"linear_key_head_dim": 8, "linear_value_head_dim": 8}
    | {"linear_num_key_heads": 2, "linear_num_value_heads": 2},
}


@pytest.fixture
def tok(stock):
    tok = Tokenizer.load(stock)
    tok.add_briefs()
    return tok


def model_for(tok, name="llama", padding=0, **settings):
    torch.manual_seed(0)
    ids = {"vocab_size": tok.vocabulary.size + padding, "bos_token_id": 0, "eos_token_id": 0}
    config = AutoConfig.for_model(name, **ARCHITECTURES[name], **ids, **settings)
    return AutoModelForCausalLM.from_config(config).eval()


def tables(model):
    return [model.get_input_embeddings().weight, model.get_output_embeddings().weight]


@pytest.mark.parametrize("tied", [True, False])
@pytest.mark.parametrize("padding", [0, 20, 500])
def test_controls_start_from_their_words_and_old_logits_stay(tok, tied, padding):
    model, size = model_for(tok, padding=padding, tie_word_embeddings=tied), tok.vocabulary.size
    ids = torch.tensor([tok.encode("Ann was glad.")])
    before = model(ids).logits
    prepare_model(model, tok)
    torch.testing.assert_close(model(ids).logits[..., :size], before[..., :size])
    assert (tables(model)[0] is tables(model)[1]) == tied
    for table in tables(model):
        assert len(table) == max(tok.vocab_size, size + padding)
        for kind, value in [("emotion", "sad"), ("emotion", "happy"), ("mood", "sad")]:
            likeness = torch.cosine_similarity(table[:size], table[tok.controls[kind][value]], 1)
            assert [int(likeness.argmax())] == tok.encode(f" {value}")
        assert len(table[list(tok.controls.by_id)].unique(dim=0)) == len(tok.controls.by_id)
    assert torch.equal(tables(model)[0][tok.bos_id], tables(model)[0][tok.eos_id])
    for config in (model.config, model.generation_config):
        specials = config.bos_token_id, config.eos_token_id, config.pad_token_id
        assert specials == (tok.bos_id, tok.eos_id, tok.pad_id)
    suppressed = set(model.generation_config.suppress_tokens)
    assert {tok.bos_id, tok.controls["mood"]["sad"]} <= suppressed
    assert not {tok.eos_id, tok.controls["emotion"]["sad"]} & suppressed


def test_a_prepared_model_keeps_what_it_learned_and_gains_only_later_controls(tok, tmp_path):
    model = prepare_model(model_for(tok, padding=500), tok)
    tables(model)[0].data += 1
    model.save_pretrained(tmp_path)
    model = AutoModelForCausalLM.from_pretrained(tmp_path)
    before = tables(model)[0].clone()
    assert torch.equal(tables(prepare_model(model, tok))[0], before)
    new = tok.controls.add("setting", "sea")
    changed = (tables(prepare_model(model, tok))[0] != before).any(dim=1)
    assert changed.nonzero().flatten().tolist() == [new]
    assert new not in model.generation_config.suppress_tokens


def test_a_model_that_was_grown_by_hand_or_trained_from_scratch_is_left_alone(tok, dataset):
    grown = model_for(tok, padding=tok.vocab_size - tok.vocabulary.size)
    grown.config.bos_token_id, grown.config.pad_token_id = tok.bos_id, tok.pad_id
    own = Tokenizer.load(dataset)
    for model, its_tok in [(grown, tok), (model_for(own), own)]:
        before = tables(model)[0].clone()
        assert torch.equal(tables(prepare_model(model, its_tok))[0], before)


def test_a_stock_vocabulary_may_still_end_a_story(stock):
    tok = Tokenizer.load(stock)
    model = prepare_model(model_for(tok), tok)
    assert tok.bos_id == tok.eos_id and model.generation_config.suppress_tokens is None


def test_another_vocabulary_or_other_controls_are_refused(tok, stock, dataset):
    with pytest.raises(StorytokError, match="Build the dataset with --tokenizer"):
        prepare_model(model_for(tok), Tokenizer.load(dataset))
    other = Tokenizer.load(stock)
    other.controls.add("setting", "sea")
    with pytest.raises(StorytokError, match="other controls"):
        prepare_model(prepare_model(model_for(tok), other), tok)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_a_model_is_refused_exactly_if_a_packed_story_changes_the_next(tok, name):
    model, positions = model_for(tok, name).train(), torch.arange(3).repeat(1, 2)

    def second_story(first):
        batch = Batch(input_ids=torch.tensor([[*first, 7, 8, 9]]), position_ids=positions)
        batch.keep_apart(*story_bounds(positions))
        return model.eval()(**batch).logits[:, 3:]

    with torch.no_grad():
        apart = keeps_stories_apart(model)
        assert model.training
        same = False
        with contextlib.suppress(ValueError):  # some versions refuse packed rows themselves
            same = torch.equal(second_story([10, 11, 12]), second_story([20, 21, 22]))
    assert apart == same
    assert apart or name not in ("gpt2", "llama")
    assert not apart or name not in ("mamba", "bloom")
    if not apart:
        with pytest.raises(StorytokError, match=r'see each other.*packing="padded"'):
            prepare_model(model, tok)
    assert len(tables(prepare_model(model, tok, packed=apart))[0]) == tok.vocab_size


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_guided_batches_choose_what_whole_passes_over_each_story_do(tok, name, monkeypatch):
    monkeypatch.setattr("storytok.finetuning.models._has_bfloat16", lambda kind: False)
    model = prepare_model(model_for(tok, name), tok, packed=False)
    layout = Writer(model, tok).layout
    orders = [
        Order(tok.prompt(text, mood="sad"), tok.prompt(text), tokens, banned=layout.writable())
        for text, tokens in [("Ann was", 2), ("Tom was glad in the barn", 5), ("It", 4)]
    ]
    written = sample(model, layout, orders, Sampling(3, temperature=1e-6, top_k=5), seed=0)
    for order, ids in zip(orders, written, strict=True):
        assert len(ids) == order.max_tokens
        for step, id in enumerate(ids):
            ordered, contrast = (
                model(torch.tensor([prompt + ids[:step]])).logits[0, -1]
                for prompt in (order.prompt, order.contrast)
            )
            best = ordered.masked_fill(torch.from_numpy(~layout.is_text), -1e9).topk(5).indices
            assert id == best[(3 * ordered - 2 * contrast)[best].argmax()]
