import json
import multiprocessing
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import sentencepiece
from hypothesis import given
from hypothesis import strategies as st

from storytok import Story, StorytokError, Tag, Tokenizer


@given(st.text())
def test_any_text_round_trips_without_specials_or_controls(tok, text):
    ids = tok.encode(text)
    assert tok.decode(ids) == text
    assert all(id >= tok.controls.end_id for id in ids)


@pytest.mark.parametrize(
    "text",
    [
        "The sign read <EOS> and <sad>.",
        "Rain.\n\n  Sun.\t",
        "\r\n",
        "a\x00b",
        "猫说：“走吧，好吗？”……",
        "x\u2581y",
        "\ufeff\uffff\ufffe",
        "<0x41> <SPARE_40>",
        "",
    ],
)
def test_text_stays_text(tok, text):
    ids = tok.encode(text)
    assert tok.decode(ids) == text
    assert b"".join(tok.piece_bytes[id] for id in ids) == text.encode()
    assert all(tok.piece_bytes[id] for id in ids)


def test_the_space_mark_is_not_a_space(tok):
    assert tok.encode("x\u2581y") != tok.encode("x y")


def test_specials_come_first_and_can_be_respelled(tok):
    assert (tok.pad_id, tok.bos_id, tok.eos_id, tok.unk_id, tok.cont_id) == (0, 1, 2, 3, 4)
    assert [tok.id_to_piece(id) for id in range(5)] == [
        "<PAD>",
        "<BOS>",
        "<EOS>",
        "<UNK>",
        "<CONT>",
    ]
    other = Tokenizer.train(["Hi there."], specials={"bos": "[start]", "eos": "<sad>"})
    ids = other.encode("Hi", bos=True, eos=True, emotion="sad")
    assert other.decode(ids, markup=True) == "[start]<emotion:sad>Hi<sad>"
    assert other.encode("[start]<emotion:sad>Hi<sad>", markup=True) == ids


def test_keywords_stand_in_the_order_of_their_kinds(tok):
    ids = tok.encode("Once", emotion="Sad", style="poetic", character=None)
    assert ids == [tok.piece_to_id("<poetic>"), tok.piece_to_id("<sad>"), *tok.encode("Once")]


def test_a_prompt_is_the_start_of_a_stored_story(tok):
    tags = [Tag("emotion", "neutral"), Tag("character", "narrator"), Tag("style", "poetic")]
    stored = tok.encode_stories([Story("Once upon a time", tags=tags)]).ids.tolist()
    prompt = tok.prompt("Once", style="poetic", emotion="neutral", character="narrator")
    assert prompt == stored[: len(prompt)]
    assert tok.decode(prompt, markup=True) == "<BOS><poetic>Once"


def test_a_string_may_go_on_in_the_narrators_voice(tok):
    assert tok.encode(" she said", character="narrator")[0] == tok.piece_to_id("<narrator>")


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("<sad><poetic>Rain.", "<BOS><poetic><sad>Rain."),
        ("Go. <protagonist>“The end.”", "<BOS>Go.<protagonist> “The end.”"),
        ("Go. <protagonist>", "<BOS>Go.<protagonist> "),
        ("<BOS>1 < 2 <b><<sad>", "<BOS>1 < 2 <b><<sad>"),
        ("One<EOS><BOS><sad>Two", "<BOS>One<EOS><BOS><sad>Two"),
    ],
)
def test_markup_is_placed_as_in_training(tok, typed, shown):
    assert tok.decode(tok.prompt(typed, markup=True), markup=True) == shown


def test_stored_stories_survive_a_trip_through_markup(tok, stories):
    for story in stories:
        ids = tok.encode(story, bos=True, eos=True)
        assert tok.encode(tok.decode(ids, markup=True), markup=True) == ids


def test_batches_equal_single_calls(tok, stories):
    texts = [story.text for story in stories] * 20 + [""]  # several blocks
    assert [ids.tolist() for ids in tok.encode_batch(iter(texts))] == list(map(tok.encode, texts))
    mixed = [*stories, "Hi"]
    batch = tok.encode_batch(mixed, eos=True)
    assert [ids.tolist() for ids in batch] == [tok.encode(one, eos=True) for one in mixed]
    assert {ids.dtype for ids in batch} == {np.dtype("uint16")}
    assert tok.encode_batch([]) == []


def test_stories_are_stored_end_to_end(tok, stories):
    ids, offsets, losses = tok.encode_stories(stories * 20)
    expected = [tok.encode(story, bos=True, eos=True) for story in stories] * 20
    assert [part.tolist() for part in np.split(ids, offsets[1:-1])] == expected
    assert (ids.dtype, offsets.dtype, losses) == (tok.dtype, np.int64, {})


def test_threads_share_one_tokenizer(tok, saved, stories):
    texts, cold = [story.text for story in stories] * 8, Tokenizer.load(saved)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(cold.encode, texts)) == list(map(tok.encode, texts))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_encodes_batches(tok, stories):
    texts = [story.text for story in stories] * 20
    expected = sum(map(len, tok.encode_batch(texts)))
    context = multiprocessing.get_context("fork")
    answers = context.Queue()
    child = context.Process(target=lambda: answers.put(sum(map(len, tok.encode_batch(texts)))))
    child.start()
    assert answers.get(timeout=300) == expected
    child.join()


def test_added_controls_survive_saving_and_pickling(tok, saved, tmp_path):
    grown = Tokenizer.load(saved)
    assert grown.fingerprint == tok.fingerprint
    new = grown.controls.add("character", "悟空")
    grown.save(tmp_path)
    for copy in (Tokenizer.load(tmp_path), pickle.loads(pickle.dumps(grown))):
        assert copy.fingerprint == grown.fingerprint != tok.fingerprint
        assert copy.vocab_size == tok.vocab_size == 3000
        assert copy.encode("Hi", character="悟空") == [new, *tok.encode("Hi")]
    oracle = sentencepiece.SentencePieceProcessor(model_file=str(tmp_path / "tokenizer.model"))
    assert oracle.id_to_piece(new) == "<悟空>"
    assert oracle.encode("<悟空>") == tok.encode("<悟空>")


def test_saving_again_writes_the_same_bytes(saved, tmp_path):
    Tokenizer.load(saved).save(tmp_path)
    assert all(path.read_bytes() == (tmp_path / path.name).read_bytes() for path in saved.iterdir())


def test_the_first_format_still_loads():
    old = Tokenizer.load(Path(__file__).parent / "format_1")
    assert old.fingerprint == "4fbfee84323955e1c873dd63d3be0e47"
    assert old.prompt("the fox 狐", genre="fable") == [1, 31, 302, 303, 305, 319]


def test_a_newer_format_is_refused(saved, tmp_path):
    shutil.copytree(saved, tmp_path, dirs_exist_ok=True)
    (tmp_path / "storytok.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(StorytokError, match=r"version 99.*Upgrade"):
        Tokenizer.load(tmp_path)


@pytest.mark.parametrize("name", ["storytok.json", "tokenizer.model"])
def test_a_cut_file_is_named(saved, tmp_path, name):
    shutil.copytree(saved, tmp_path, dirs_exist_ok=True)
    (tmp_path / name).write_bytes((saved / name).read_bytes()[:500])
    with pytest.raises(StorytokError, match=f"{name}.*damaged"):
        Tokenizer.load(tmp_path)


@pytest.mark.parametrize(
    "edit",
    [
        lambda settings: settings["controls"].pop(0),
        lambda settings: settings["controls"].reverse(),
        lambda settings: settings.update(first_control_id=900),
        lambda settings: settings.update(end_control_id=None),
        lambda settings: settings["specials"]["eos"].update(id=1000),
    ],
)
def test_an_edit_that_would_move_ids_is_refused(saved, tmp_path, edit):
    shutil.copytree(saved, tmp_path, dirs_exist_ok=True)
    settings = json.loads((saved / "storytok.json").read_bytes())
    edit(settings)
    (tmp_path / "storytok.json").write_text(json.dumps(settings))
    with pytest.raises(StorytokError, match=r"storytok\.json is damaged"):
        Tokenizer.load(tmp_path)


@pytest.mark.parametrize(
    ("place", "message"),
    [("", "a dataset"), ("tokenizer", "a dataset"), ("manifest.json/new", "is a file")],
)
def test_saving_does_not_spoil_a_dataset(dataset, tmp_path, place, message):
    shutil.copytree(dataset, tmp_path, dirs_exist_ok=True)
    grown = Tokenizer.load(tmp_path)
    grown.controls.add("genre", "brand_new")
    with pytest.raises(StorytokError, match=message):
        grown.save(tmp_path / place)
    assert Tokenizer.load(tmp_path).fingerprint == Tokenizer.load(dataset).fingerprint


def test_ids_and_seeds_may_come_from_arrays(saved):
    grown = Tokenizer.load(saved)
    assert grown.id_to_piece(np.array(grown.controls.add("genre", "brand_new"))) == "<brand_new>"
    assert grown.sample("Once upon", seed=np.int64(1)) == grown.sample("Once upon", seed=1)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda tok: tok.encode("hi \ud83d"), "half of a surrogate pair"),
        (lambda tok: tok.encode_batch(["hi \ud83d"]), "half of a surrogate pair"),
        (lambda tok: tok.encode_stories([Story("hi \ud83d")]), "half of a surrogate pair"),
        (lambda tok: tok.encode(b"hi"), "not bytes"),
        (lambda tok: tok.encode_batch(["hi", None]), "not NoneType"),
        (lambda tok: tok.encode_batch("hi"), "call encode"),
        (lambda tok: tok.encode_batch({"text": ["hi"]}), "text column"),
        (lambda tok: tok.train({"text": ["hi"]}), "not a dict"),
        (lambda tok: tok.train(Path("stories")), "storytok.read"),
        (lambda tok: tok.train([Story("hi", tags=[Tag("age", 3)])]), "3 cannot name a control"),
        (lambda tok: tok.train([Story("hi", cast=[7])]), "Member 1"),
        (lambda tok: tok.load(None), "path or name"),
        (lambda tok: tok.encode("hi", emotion="sadd"), "Did you mean 'sad'.*neutral, happy"),
        (lambda tok: tok.encode("hi", feeling="sad"), "Known kinds: style"),
        (lambda tok: tok.decode([5, 3000]), "3000 is out of range"),
        (lambda tok: tok.decode([5, -100]), "decode input_ids"),
        (lambda tok: tok.decode([[5], [6]]), "row by row"),
        (lambda tok: tok.id_to_piece(-1), "out of range"),
        (lambda tok: tok.piece_to_id("no such piece"), "not a piece"),
    ],
)
def test_mistakes_get_a_clear_error(tok, mistake, message):
    with pytest.raises(StorytokError, match=message):
        mistake(tok)
