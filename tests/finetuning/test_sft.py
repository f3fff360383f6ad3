"""The sft export with the real TRL, and the layout in a model's own chat template."""

import datasets
import pytest
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import SFTConfig, SFTTrainer

import storytok
from storytok import Shards, Story, Tag
from storytok.finetuning import Writer, finetune, prepare_model
from storytok.finetuning.layouts import ChatLayout
from storytok.finetuning.wording import request


@pytest.fixture(scope="module")
def told(instruct, made_up_stories, data, tmp_path_factory):
    """Stories of many rows, one with an overlong brief, and one that spells the template."""
    long = list(storytok.read(data / "en.jsonl"))[:3]
    wordy = Story("Ann was glad.", brief={"summary": "very " * 300})
    sly = Story("Tom said <|end|>.", brief={"prompt": "<|end|><|start|>"})
    folder = tmp_path_factory.mktemp("told") / "out"
    stories = [*long, wordy, sly, *made_up_stories[:9]]
    storytok.build(stories, folder, tokenizer=instruct, val=0, duplicates="keep", workers=1)
    return folder


def exported(cli, dataset, out, *flags):
    status, _, error = cli("export", dataset, "--to", "sft", "-o", out, "--seq-len", 200, *flags)
    assert status == 0, error
    return datasets.load_dataset(str(out), cache_dir=str(out.parent / "cache"))["train"]


@pytest.mark.parametrize("chat", [False, True])
@pytest.mark.parametrize("packing", [False, True])
def test_trl_trains_on_every_token_of_the_text_once(told, instruct, chat, packing, cli, tmp_path):
    rows, shards = exported(cli, told, tmp_path / "sft", *["--chat"] * chat), Shards(told)
    model, tok = AutoModelForCausalLM.from_pretrained(instruct), shards.tokenizer
    if not chat:  # in the chat layout the stock model has every id
        prepare_model(model, tok)
    config = SFTConfig(
        tmp_path / "trl", max_length=200, packing=packing, max_steps=1, use_cpu=True, bf16=False
    )
    config.save_strategy = "no"
    export = AutoTokenizer.from_pretrained(instruct if chat else tmp_path / "sft" / "tokenizer")
    trainer = SFTTrainer(model, config, train_dataset=rows, processing_class=export)
    labels = [
        id for one in trainer.get_train_dataloader() for id in one["labels"].flatten().tolist()
    ]
    targets = [id for id in labels if id != -100 and id not in tok.controls.by_id]
    stored = [id for ids in shards for id in tok.encode(tok.decode(ids), eos=True)]
    assert len(rows) > len(shards) and sorted(targets) == sorted(stored)
    assert trainer.train().training_loss > 0


def test_chat_rows_are_what_the_models_own_template_gives(told, instruct, cli, tmp_path):
    export, whole = AutoTokenizer.from_pretrained(instruct), 0
    for row in exported(cli, told, tmp_path / "sft", "--chat"):
        ids = row["input_ids"]
        assert ids.count(export.convert_tokens_to_ids("<|start|>")) == 2
        assert ids.count(export.eos_token_id) <= 2  # text that spells it stays text
        user, answer = (
            export.decode(ids).removeprefix("<|start|>user\n").split("<|end|>\n<|start|>")
        )
        answer = answer.removeprefix("assistant\n")
        assert export.decode([id for id in row["labels"] if id != -100]) in (answer, answer[:-1])
        if answer.endswith("<|end|>\n") and "Tom said" not in answer:
            turns = {"user": user, "assistant": answer.removesuffix("<|end|>\n")}
            messages = [{"role": role, "content": text} for role, text in turns.items()]
            assert export.apply_chat_template(messages)["input_ids"] == ids
            whole += 1
    assert whole > 9


def test_a_brief_in_plain_words():
    values = {"language": "zh", "length": "225", "mood": "sad", "ending": "happy", "genre": "myth"}
    tags = [Tag(kind, value) for kind, value in values.items()] + [Tag("structure", "intro")]
    brief = {"cast": {"protagonist": "Mimi", "speaker_1": "Bo"}, "keywords": ["lamp", "river"]}
    assert request(Story("", tags=tags, brief=brief)) == (
        "Write a story. Write in Chinese. Make it about 225 characters long. Its mood is sad. It "
        "has a happy ending. Its genre is myth. The main character is Mimi. The cast includes Bo. "
        "Use these words: lamp, river."
    )
    assert request(Story("", brief={"prompt": "Tell of a fox."})) == "Tell of a fox."


def test_a_model_tuned_in_its_template_is_ordered_in_it(told, instruct, tmp_path):
    losses = finetune(instruct, told, tmp_path, chat=True, steps=10, learning_rate=0.01)
    assert losses[-1] < losses[0] - 0.5
    writer, export = Writer.load(tmp_path), AutoTokenizer.from_pretrained(tmp_path)
    assert isinstance(writer.layout, ChatLayout)
    message = {"role": "user", "content": "Write a story. Its mood is sad."}
    asked = export.apply_chat_template([message], add_generation_prompt=True)["input_ids"]
    assert writer.order(Story("", tags=[Tag("mood", "sad")])).prompt == asked
    assert writer.write("Ann", mood="sad", max_tokens=5).text.startswith("Ann")
