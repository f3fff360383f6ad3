"""Batches in real models."""

import pickle

import pytest
import torch
import torch.nn.functional as F
import transformers
from torch.utils.data._utils.pin_memory import pin_memory

from storytok import StoryDataset, StoryLoader
from tests.loading.helpers import PACKINGS, contents, numbered_stories, on_all_ranks, segments_of


def tiny_model(tok, family="llama", attention="sdpa"):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    ids = {"vocab_size": tok.vocab_size, "bos_token_id": tok.bos_id, "eos_token_id": tok.eos_id}
    config = transformers.AutoConfig.for_model(
        family, intermediate_size=16, initializer_range=0.5, **sizes, **ids
    )
    return transformers.AutoModelForCausalLM.from_config(
        config, attn_implementation=attention
    ).eval()


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("attention", ["sdpa", "eager"])
@pytest.mark.parametrize("family", ["llama", "gpt2"])
@torch.no_grad()
def test_the_loss_is_that_of_each_story_alone(tok, write, family, attention, packing):
    model = tiny_model(tok, family, attention)
    texts = ["Hi.", "The river rose.", "猫说：“走吧。”", "Rain fell. " * 12, "Oh."]
    folder = write([tok.encode(text, bos=True, eos=True, emotion="sad") for text in texts])
    (batch,) = StoryLoader(folder, seq_len=32, packing=packing)
    total = 0
    for ids, labels in segments_of([batch]):
        logits = model(torch.tensor([ids])).logits[0]
        total += F.cross_entropy(logits[:-1], torch.tensor(labels)[1:], reduction="sum").item()
    moved = {key: value.to("cpu") for key, value in pickle.loads(pickle.dumps(batch)).items()}
    for arguments in (batch, moved):
        assert model(**arguments).loss.item() == pytest.approx(total / batch.num_targets, rel=1e-5)


@torch.no_grad()
def test_changing_one_story_leaves_the_next_in_its_row_unchanged(tok, write):
    model = tiny_model(tok)
    (batch,) = StoryLoader(write(numbered_stories(tok, 2, 6)), seq_len=12)
    before = model(**batch).logits
    batch["input_ids"][0, 1:5] = 900
    after = model(**batch).logits
    assert torch.equal(before[0, 6:], after[0, 6:])
    assert not torch.equal(before[0, :6], after[0, :6])


def test_labels_are_unshifted(write):
    (batch,) = StoryLoader(write([[1, 8, 9, 2]]), seq_len=6, control_dropout=0)
    assert batch["input_ids"].tolist() == [[1, 8, 9, 2, 0, 0]]
    assert batch["labels"].tolist() == [[-100, 8, 9, 2, -100, -100]]
    assert batch["position_ids"].tolist() == [[0, 1, 2, 3, 0, 1]]
    assert {batch[key].dtype for key in ("input_ids", "labels", "position_ids")} == {torch.int64}
    x, y = batch.shifted(ignore_index=-1)
    assert (x.tolist(), y.tolist()) == ([[1, 8, 9, 2, 0, 0]], [[8, 9, 2, -1, -1, -1]])
    assert batch.num_targets == 3


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("family", ["llama", "gpt2"])
def test_a_rank_without_a_row_has_no_loss_and_no_gradient(tok, write, family, packing):
    model = tiny_model(tok, family)
    loaders = on_all_ranks(write([[1, 8, 9, 2]]), 4, seq_len=8, packing=packing)
    (_,), *others = loaders
    for (batch,) in others:
        loss = model(**batch).loss
        loss.backward()
        assert (loss.item(), batch.num_targets) == (0, 0)
    assert all(not parameter.grad.any() for parameter in model.parameters())


def test_the_mask_and_the_flash_lengths_keep_stories_apart(dataset):
    batch = next(iter(StoryLoader(dataset, seq_len=48, batch_size=16, packing="stories")))
    states = torch.randn(16, 1, 48, 4)
    masked = F.scaled_dot_product_attention(states, states, states, batch.causal_mask())
    flash = batch.flash_lengths()
    lengths = flash["cu_seq_lens_q"].diff().tolist()
    assert (flash["cu_seq_lens_k"].dtype, flash["max_length_k"]) == (torch.int32, max(lengths))
    assert [n for length in lengths for n in range(length)] == batch[
        "position_ids"
    ].flatten().tolist()
    alone = [
        F.scaled_dot_product_attention(story, story, story, is_causal=True)
        for story in states.view(1, -1, 4).split(lengths, dim=1)
    ]
    torch.testing.assert_close(masked.view(1, -1, 4), torch.cat(alone, dim=1))


@pytest.fixture(scope="module")
def two_a_row(tok, write):
    return write(numbered_stories(tok, 8, 6))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"num_workers": 1},
        {"collate_fn": transformers.default_data_collator},
        {"collate_fn": lambda rows: {key: torch.stack([r[key] for r in rows]) for key in rows[0]}},
    ],
)
@torch.no_grad()
def test_any_collator_keeps_a_datasets_stories_apart(tok, two_a_row, options):
    model, rows = tiny_model(tok), StoryDataset(two_a_row, seq_len=12)
    (batch,) = torch.utils.data.DataLoader(rows, batch_size=4, **options)
    alone = model(batch["input_ids"].view(8, 6)).logits.view(4, 12, -1)
    torch.testing.assert_close(model(**batch).logits, alone, atol=1e-4, rtol=0)
    one_row = {key: value[None] for key, value in rows[0].items()}
    torch.testing.assert_close(model(**one_row).logits, alone[:1], atol=1e-4, rtol=0)


def test_a_trainer_that_makes_its_own_model_keeps_stories_apart(tok, two_a_row, tmp_path):
    arguments = transformers.TrainingArguments(
        tmp_path, max_steps=1, save_strategy="no", report_to=[], use_cpu=True, disable_tqdm=True
    )
    rows = StoryDataset(two_a_row, seq_len=12)
    trainer = transformers.Trainer(None, arguments, None, rows, model_init=lambda: tiny_model(tok))
    ids = torch.tensor(numbered_stories(tok, 8, 6))
    alone = tiny_model(tok)(ids, labels=ids).loss.item()
    assert trainer.train().training_loss == pytest.approx(alone, rel=1e-5)


@pytest.mark.parametrize("source", ["loader", "dataset", "with flash_lengths"])
@torch.no_grad()
def test_flash_attention_keeps_the_stories_of_several_rows_apart(tok, dataset, source):
    def by_bounds(module, query, key, value, mask, *, cu_seq_lens_q, max_length_q, **_):
        """What flash attention does with the arguments that `transformers` hands it."""
        lengths = cu_seq_lens_q.diff().tolist()
        assert (cu_seq_lens_q.dtype, max_length_q) == (torch.int32, max(lengths))
        runs = [x.transpose(0, 1).flatten(1, 2).split(lengths, dim=1) for x in (query, key, value)]
        out = [
            F.scaled_dot_product_attention(*run, is_causal=True) for run in zip(*runs, strict=True)
        ]
        return torch.cat(out, dim=1).transpose(0, 1).reshape(len(query), query.shape[2], -1), None

    transformers.AttentionInterface.register("by_bounds", by_bounds)
    loader = StoryLoader(dataset, seq_len=48, batch_size=8)
    if source == "dataset":
        loader = torch.utils.data.DataLoader(StoryDataset(dataset, seq_len=48), batch_size=8)
    batch = next(iter(loader))
    more = batch.flash_lengths() if source == "with flash_lengths" else {}
    found = tiny_model(tok, attention="by_bounds")(**batch, **more).logits
    torch.testing.assert_close(found, tiny_model(tok)(**batch).logits, atol=1e-4, rtol=0)


def test_a_batch_moves_whole(dataset):
    batch = next(iter(StoryLoader(dataset, seq_len=48)))
    moved = batch.to("meta")
    assert moved.keys() == batch.keys()
    assert moved["labels"].is_meta
    assert moved["max_length_q"] == 48
    assert moved.num_targets == batch.num_targets > 0


def test_pinning_keeps_a_batch_whole(dataset, monkeypatch):
    if not torch.accelerator.is_available():  # pinning needs one
        monkeypatch.setattr(torch.Tensor, "pin_memory", torch.Tensor.clone)
    batch = next(iter(StoryLoader(dataset, seq_len=48)))
    pinned = pin_memory(batch)  # as DataLoader does it
    assert contents([pinned]) == contents([batch])
    assert pinned["labels"].data_ptr() != batch["labels"].data_ptr()
    assert pinned.num_targets == batch.num_targets


def test_the_trainer_learns_from_a_dataset_and_keeps_stories_apart(dataset, tok, tmp_path):
    model = tiny_model(tok)
    arguments = transformers.TrainingArguments(
        tmp_path,
        max_steps=4,
        learning_rate=0.03,
        per_device_eval_batch_size=1000,
        save_strategy="no",
        report_to=[],
        use_cpu=True,
        disable_tqdm=True,
    )
    trainer = transformers.Trainer(
        model,
        arguments,
        train_dataset=StoryDataset(dataset, seq_len=64, control_dropout=0.1),
        eval_dataset=StoryDataset(dataset, "val", seq_len=64),
    )
    (batch,) = StoryLoader(dataset, "val", seq_len=64, batch_size=1000)
    before = trainer.evaluate()["eval_loss"]
    assert before == pytest.approx(model(**batch).loss.item(), rel=1e-5)
    trainer.train()
    assert trainer.evaluate()["eval_loss"] < before
