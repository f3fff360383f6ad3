"""A saved folder, as transformers reads it."""

import json
import shutil
from pathlib import Path

import pytest
import tokenizers
from jinja2 import TemplateError
from transformers import AutoTokenizer

from scripts.check_export import messages
from storytok import Story, Tag, Tokenizer

AWKWARD = ["x▁y", "a\0b \r\n\t ", " <0x41> 🦊", "孙悟空一马当先 Zorblax", "", "  "]


def exported(tok, folder):
    tok.save(folder)
    return AutoTokenizer.from_pretrained(folder)


def ids_of(export, text):
    return export(text, add_special_tokens=False).input_ids


@pytest.fixture(scope="module")
def export(saved):
    return AutoTokenizer.from_pretrained(saved)


@pytest.mark.parametrize("kind", ["bpe", "span_words", "unigram", "byte_bpe", "wordpiece"])
def test_text_markup_and_messages_give_our_ids(ready, stories, tmp_path, kind):
    tok = ready(kind)
    tok.controls.add("character", "悟空")
    export = exported(tok, tmp_path)
    assert len(export) == tok.vocab_size
    assert ids_of(export, "<悟空>") == [tok.controls["character"]["悟空"]]
    for text in AWKWARD:
        assert export(text).input_ids == tok.encode(text)
        assert kind == "wordpiece" or export.decode(tok.encode(text)) == text
    for story in stories:
        ids = tok.encode(story, bos=True, eos=True)
        assert export(story.text).input_ids == tok.encode(story.text)
        assert export(tok.decode(ids, markup=True)).input_ids == ids
        assert export.apply_chat_template(messages(story), return_dict=False) == ids
        assert export.decode(ids, skip_special_tokens=True).endswith(story.text)


@pytest.mark.parametrize("kind", ["gpt2", "t5", "t5.model", "bert"])
def test_a_brought_tokenizer_is_exported_with_its_controls(ready, stories, tmp_path, kind):
    tok = ready(kind)
    export = exported(tok, tmp_path)
    assert len(export) == tok.vocab_size
    specials = export.pad_token_id, export.bos_token_id, export.eos_token_id
    assert specials == (tok.pad_id, tok.bos_id, tok.eos_id)
    assert all(ids_of(export, story.text) == tok.encode(story.text) for story in stories)
    message = {"role": "user", "content": "Hi", "emotion": "sad"}
    ids = export.apply_chat_template([message], return_dict=False)
    assert ids == tok.encode("Hi", bos=True, eos=True, emotion="sad")
    assert export.decode(ids, skip_special_tokens=True) == "Hi"


@pytest.mark.parametrize("text", ["Run", " Run"])
def test_a_control_adds_and_eats_no_space(tok, export, text):
    assert ids_of(export, f"<sad>{text}") == tok.encode(text, emotion="sad")


def test_messages_are_placed_as_in_training(tok, export):
    parts = [
        {"text": "She ran. ", "character": "narrator", "emotion": "Sad", "style": "poetic"},
        {"content": "“Who?”", "character": "protagonist", "emotion": "sad", "structure": None},
        {"text": "", "structure": "rising action"},
        {"text": " she asked. ", "character": "narrator"},
    ]
    tags = [
        *(Tag("style", "poetic"), Tag("emotion", "sad"), Tag("character", "protagonist", 9)),
        *(Tag("structure", "rising_action", 15), Tag("character", "narrator", 15)),
    ]
    story = Story("She ran. “Who?” she asked. ", tags=tags)
    assert export.apply_chat_template(parts, return_dict=False) == tok.encode(
        story, bos=True, eos=True
    )


def test_each_unknown_speaker_gets_a_control(export):
    parts = [{"text": text, "character": "speaker", "emotion": "sad"} for text in ("A\n", "B")]
    assert (
        export.apply_chat_template(parts, tokenize=False) == "<BOS><sad><speaker>A\n<speaker>B<EOS>"
    )


def test_an_open_prompt_has_no_eos(tok, export):
    parts = [{"role": "user", "content": "Go. "}, {"role": "user", "character": "protagonist"}]
    ids = export.apply_chat_template(parts, add_generation_prompt=True, return_dict=False)
    assert ids == tok.prompt("Go. <protagonist>", markup=True)
    once = [{"role": "assistant", "content": "Once", "emotion": "sad"}]
    ids = export.apply_chat_template(once, continue_final_message=True, return_dict=False)
    assert ids == tok.prompt("Once", emotion="sad")


def test_an_unknown_value_in_a_message_lists_the_known_ones(export):
    with pytest.raises(TemplateError, match=r"Unknown emotion 'glad'.*neutral, happy"):
        export.apply_chat_template([{"text": "Hi", "emotion": "glad"}])


def test_byte_level_bpe_has_its_two_older_files(stock, stories, tmp_path):
    tok = Tokenizer.train(stories, 1500, "byte_bpe")
    tok.save(tmp_path)
    older = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    files = str(tmp_path / "vocab.json"), str(tmp_path / "merges.txt")
    older.model = tokenizers.models.BPE.from_file(*files)
    assert all(older.encode(story.text).ids == tok.encode(story.text) for story in stories)
    stock("unigram").save(tmp_path)
    assert not (tmp_path / "vocab.json").exists()


def test_saving_over_a_transformers_copy_leaves_no_old_template(saved, export, tmp_path):
    export.save_pretrained(tmp_path)
    tok = Tokenizer.load(saved)
    tok.controls.add("genre", "brand_new")
    parts = [{"text": "Hi", "genre": "brand_new"}]
    chat = exported(tok, tmp_path).apply_chat_template(parts, tokenize=False)
    assert chat == "<BOS><brand_new>Hi<EOS>"
    (tmp_path / "chat_template.jinja").write_text("mine")
    assert exported(tok, tmp_path).chat_template == "mine"


def test_an_unchanged_tokenizer_saves_the_files_it_was_loaded_from(saved, tmp_path):
    shutil.copytree(saved, tmp_path / "a")
    config = tmp_path / "a" / "tokenizer_config.json"
    config.write_text(json.dumps(json.loads(config.read_bytes()) | {"model_max_length": 77}))
    tok = Tokenizer.load(tmp_path / "a")
    tok.save(tmp_path / "b")
    assert (tmp_path / "b" / config.name).read_bytes() == config.read_bytes()
    tok.controls.add("genre", "fable_of_old")
    tok.save(tmp_path / "b")
    assert "<fable_of_old>" in (tmp_path / "b" / "tokenizer.json").read_text("utf-8")


@pytest.mark.parametrize("kind", ["bpe", "unigram", "byte_bpe", "wordpiece", "gpt2", "t5.model"])
def test_a_checkpoint_keeps_its_controls(ready, stories, tmp_path, kind):
    tok = ready(kind)
    exported(tok, tmp_path / "ours").save_pretrained(tmp_path / "checkpoint")
    again = Tokenizer.load(tmp_path / "checkpoint")
    assert (again.controls.by_id, again.specials) == (tok.controls.by_id, tok.specials)
    assert (again.vocab_size, again.controls.spare) == (tok.vocab_size, tok.controls.spare)
    assert again.encode_stories(stories).ids.tolist() == tok.encode_stories(stories).ids.tolist()
    assert kind not in ("bpe", "unigram") or again.fingerprint == tok.fingerprint
    again.controls.add("genre", "new")
    assert Tokenizer.from_files(again.to_files()).controls == again.controls


def test_a_checkpoint_of_format_1_keeps_its_controls(tmp_path):
    folder = Path(__file__).parents[1] / "fixtures" / "format_1" / "dataset" / "tokenizer"
    AutoTokenizer.from_pretrained(folder).save_pretrained(tmp_path)
    assert Tokenizer.load(tmp_path).fingerprint == Tokenizer.load(folder).fingerprint


BRIEF = {
    "title": "A < B",
    "keywords": ["red, hot", "灯"],
    "cast": {"speaker_1": "乌鸦", "protagonist": "Mimi"},
}
TYPED = [
    "<ending:happy><length:200><keywords>lamp, river<cast>Mimi<speaker_2>the crow<title>A <b>",
    "<BOS><sad><language:zh><keywords>灯，河<story><intro>Once. <protagonist>“Go<sad>",
    "<narrator>Once <sad>more",
    "<mood:sad>",
    " <mood:sad> <poetic> <length:200>\n<title> A <b>\n<cast> Mimi <keywords> lamp, river\n",
    "<mood:sad>\n<sad>Once",
]


def test_a_message_gives_a_brief_by_its_keys(tok, export):
    order = {"mood": "sad", "length": 184, "language": "zh", "structure": "intro", "brief": BRIEF}
    for text in ("", "Once"):
        ids = export.apply_chat_template(
            [{"content": text, **order}], add_generation_prompt=True, return_dict=False
        )
        assert ids == tok.prompt(text, **order)
    with pytest.raises(TemplateError, match="'moral' is unknown"):
        export.apply_chat_template([{"brief": {"moral": "Be kind"}}])


@pytest.mark.parametrize("typed", TYPED)
def test_what_is_typed_into_a_message_is_placed_as_in_training(tok, export, typed):
    chat = [{"role": "user", "content": typed}]
    ids = export.apply_chat_template(chat, add_generation_prompt=True, return_dict=False)
    assert ids == tok.prompt(typed, markup=True)
