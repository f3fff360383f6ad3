import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, BloomConfig

import storytok
from storytok import StoryLoader, StorytokError, Tokenizer
from storytok.finetuning import Writer, finetune, prepare_model, updates

SHORT = {"steps": 15, "seq_len": 128, "learning_rate": 0.01}


def test_plain_transformers_writes_what_is_typed(tuned):
    model, export = (
        AutoModelForCausalLM.from_pretrained(tuned),
        AutoTokenizer.from_pretrained(tuned),
    )
    for mood, word in [("happy", "glad"), ("sad", "sorry")]:
        controls = f"<language:en><length:20><mood:{mood}><ending:sad>"
        inputs = export(
            f"{controls}<cast><protagonist> Tom<keywords> kite<story>", return_tensors="pt"
        )
        ids = model.generate(**inputs, do_sample=False)[0]
        assert Tokenizer.load(tuned).decode(ids).startswith(f"Tom was {word}")
        assert ids[-1] == export.eos_token_id


@pytest.mark.parametrize("tied", [True, False])
def test_lora_trains_the_new_rows_and_no_old_one(stock, ordered, tied, tmp_path, cli):
    start = AutoModelForCausalLM.from_pretrained(stock, tie_word_embeddings=tied)
    start.save_pretrained(tmp_path / "start")
    flags = ["--steps", 8, "--seq-len", 128, "--lora"]
    status, _, error = cli("finetune", tmp_path / "start", ordered, "-o", tmp_path / "out", *flags)
    assert status == 0 and "step 1  loss" in error
    tok = Tokenizer.load(ordered)
    before = prepare_model(start, tok).state_dict()
    after = AutoModelForCausalLM.from_pretrained(tmp_path / "out").state_dict()
    for name in ("transformer.wte.weight", "lm_head.weight"):
        moved = set((after[name] != before[name]).any(dim=1).nonzero().flatten().tolist())
        assert {tok.controls["mood"]["sad"], tok.controls["setting"]["sea"]} <= moved
        assert not any(tok.piece_bytes[id] for id in moved)
    layer = "transformer.h.0.mlp.c_fc.weight"
    assert torch.linalg.matrix_rank(after[layer] - before[layer], atol=1e-5) in range(1, 17)


def test_a_model_whose_stories_would_mix_gets_rows_of_one(stock, ordered, tmp_path, monkeypatch):
    config = BloomConfig(vocab_size=Tokenizer.load(stock).vocab_size, hidden_size=16, n_head=2)
    AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path / "bloom")
    batches, step = [], updates.Updates.step
    monkeypatch.setattr(updates.Updates, "step", lambda *a: batches.append(a[1]) or step(*a))
    losses = finetune(tmp_path / "bloom", ordered, tmp_path / "out", **SHORT)
    assert losses[-1] < losses[0] - 1
    assert all(
        (one["input_ids"] == Tokenizer.load(ordered).eos_id).sum(1).max() == 1 for one in batches
    )


def test_untagged_shards_train_a_stock_model_and_a_seed_repeats_the_run(stock, tmp_path):
    texts = [f"Ann was glad {n} times." for n in range(50)]
    storytok.build(texts, tmp_path / "data", tokenizer=stock, no_tag=True, val=0, workers=1)
    first, second = (finetune(stock, tmp_path / "data", tmp_path / out, **SHORT) for out in "ab")
    assert first == second and first[-1] < first[0] - 1
    writer = Writer.load(tmp_path / "a")
    assert writer.tok.vocab_size == Tokenizer.load(stock).vocab_size
    assert any(story.meta["ended"] for story in writer.write_many(20, seed=0, max_tokens=60))


def test_the_sampled_loss_is_near_the_whole_one(stock, ordered, monkeypatch):
    loader = StoryLoader(ordered, batch_size=2, seq_len=128)
    model = prepare_model(AutoModelForCausalLM.from_pretrained(stock), loader.tokenizer)
    batch = next(iter(loader))
    whole = model(**batch).loss.item()
    monkeypatch.setattr(updates, "_ALWAYS_SCORED", 40)
    one = updates.Updates(model, loader.tokenizer, 1, 0.1, whole=True)
    torch.manual_seed(0)
    losses = [one.losses(batch)[0].item() for _ in range(20)]
    assert len(set(losses)) > 1 and sum(losses) / 20 == pytest.approx(whole, abs=0.04)


def test_mistakes_stop_before_training_and_leave_nothing(stock, tuned, ordered, dataset, tmp_path):
    for arguments, options, message in [
        ((stock, dataset, tmp_path / "out"), {}, "Build the dataset with --tokenizer"),
        ((stock, ordered, tuned), {}, "new or empty folder"),
        ((tmp_path, ordered, tmp_path / "out"), {}, "could not be loaded"),
        ((stock, ordered, tmp_path / "out"), {"steps": 0}, "steps must be"),
        ((stock, ordered, tmp_path / "out"), {"chat": True}, "no chat template"),
        ((stock, ordered, tmp_path / "out"), {"learning_rate": 1e30}, "Lower --learning-rate"),
    ]:
        with pytest.raises(StorytokError, match=message):
            finetune(*arguments, **options)
    assert list(tmp_path.iterdir()) == []
