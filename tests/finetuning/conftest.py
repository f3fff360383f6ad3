"""Made-up stories whose briefs decide their text, and a tiny model that learns them."""

import random

import pytest
import torch
from tokenizers import Tokenizer as Backend
from tokenizers import decoders, models, pre_tokenizers, trainers
from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

import storytok
from storytok import Story, Tag
from storytok.finetuning import finetune

FEELINGS = {"happy": "glad", "sad": "sorry"}
ENDINGS = {"happy": "well", "sad": "badly"}
PLACES = {"sea": "ship", "farm": "barn"}
TEMPLATE = (
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)


def made_up(number):
    rng = random.Random(number)
    mood, ending, place = rng.choice([*FEELINGS]), rng.choice([*ENDINGS]), rng.choice([*PLACES])
    name, length = rng.choice(["Ann", "Tom"]), rng.choice([20, 70])
    keyword = rng.choice(["drum", "kite"])
    opening = f"{name} was {FEELINGS[mood]} in the {PLACES[place]}.\n"
    middle = f"It was {FEELINGS[mood]}. " * (1 if length == 20 else 4)
    text = f"{opening}{middle}So the {keyword} ended {ENDINGS[ending]}."
    values = {"language": "en", "length": str(length), "mood": mood, "ending": ending}
    tags = [Tag(kind, value) for kind, value in (values | {"setting": place}).items()]
    tags += [Tag("weather", rng.choice(["rain", "sun"])), Tag("emotion", mood, len(opening))]
    brief = {"cast": {"protagonist": name}, "keywords": [keyword]}
    return Story(text, id=str(number), lang="en", tags=tags, brief=brief)


@pytest.fixture(scope="session")
def made_up_stories():
    return [made_up(number) for number in range(400)]


def save_stock_model(folder, stories, **special):
    """Like GPT-2, it has one id for a text's start and its end."""
    backend = Backend(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=400,
        special_tokens=["<|end|>", "<|start|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    backend.train_from_iterator([story.text for story in stories] + [" happy sad"] * 99, trainer)
    ends = {"bos_token": "<|end|>", "eos_token": "<|end|>"}
    PreTrainedTokenizerFast(tokenizer_object=backend, **ends, **special).save_pretrained(folder)
    shape = {"n_embd": 64, "n_layer": 2, "n_head": 4, "n_positions": 256}
    config = GPT2Config(
        vocab_size=backend.get_vocab_size(), bos_token_id=0, eos_token_id=0, **shape
    )
    torch.manual_seed(0)
    GPT2LMHeadModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def stock(made_up_stories, tmp_path_factory):
    return save_stock_model(tmp_path_factory.mktemp("stock"), made_up_stories)


@pytest.fixture(scope="session")
def instruct(made_up_stories, tmp_path_factory):
    folder = tmp_path_factory.mktemp("instruct")
    return save_stock_model(folder, made_up_stories, chat_template=TEMPLATE)


@pytest.fixture(scope="session")
def ordered(made_up_stories, stock, tmp_path_factory):
    """The dataset of the made-up stories."""
    folder = tmp_path_factory.mktemp("ordered") / "out"
    storytok.build(made_up_stories, folder, tokenizer=stock, val=0.15, duplicates="keep", workers=1)
    return folder


@pytest.fixture(scope="session")
def tuned(stock, ordered, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuned")
    finetune(stock, ordered, folder, steps=600, batch_size=8, seq_len=64, learning_rate=0.004)
    return folder
