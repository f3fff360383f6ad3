import pytest

from storytok import Shards, Story, StorytokError, Tokenizer, build


def works_in(folder, split):
    shards = Shards(folder, split)
    return {shards.origin(number).work for number in range(len(shards))}


def test_the_first_of_exact_duplicates_is_kept(tmp_path, plain):
    stories = [Story("Same.", id="first"), Story("same."), Story("Same.", id="second")]
    ledger = build(stories, tmp_path / "out", val=0, **plain).ledger
    assert (ledger.written, ledger.skipped) == (2, {"duplicate": 1})
    assert Shards(tmp_path / "out").origin(0).id == "first"


def test_near_duplicates_go_on_request_in_unspaced_scripts_too(tmp_path, plain, stories):
    originals = [story.text for story in stories]
    copies = [story.text[:-2].upper() + "又" for story in stories if story.lang in ("en", "zh")]
    texts = [*originals, *copies, "a", "b", "?!", "…"]
    assert build(iter(texts), tmp_path / "exact", **plain).ledger.written == len(texts)
    ledger = build(iter(texts), tmp_path / "near", duplicates="near", **plain).ledger
    assert ledger.skipped == {"near duplicate": len(copies)}
    more = build([copies[0] + "!"], tmp_path / "near", duplicates="near", append=True, **plain)
    assert more.ledger.written == ledger.written


def test_kept_duplicates_never_straddle_the_splits(tmp_path, plain, texts_in):
    stories = [Story(f"Tale {n % 10}.", work=f"work {n}") for n in range(100)]
    ledger = build(stories, tmp_path / "out", duplicates="keep", val=0.5, **plain).ledger
    train, val = (texts_in(tmp_path / "out", split) for split in ("train", "val"))
    assert train and val and not set(train) & set(val)
    assert 10 < ledger.written == 100 - ledger.skipped["duplicate across splits"]


def test_a_story_keeps_its_split_when_data_is_added(tmp_path, plain, make_texts, texts_in):
    texts = make_texts(2000, 3)
    build(iter(texts[:1000]), tmp_path / "few", val=0.1, **plain)
    build(reversed(texts), tmp_path / "many", val=0.1, **plain)
    few, many = (set(texts_in(tmp_path / name, "val")) for name in ("few", "many"))
    assert few == many & set(texts[:1000])
    assert 160 < len(many) < 240


def test_a_work_goes_to_one_split(tmp_path, plain):
    stories = [Story(f"Chapter {n}.", work=f"book {n % 20}") for n in range(200)]
    build(stories, tmp_path / "out", val=0.3, **plain)
    train, val = (works_in(tmp_path / "out", split) for split in ("train", "val"))
    assert train and val and not train & val


def test_a_lone_work_is_trained_on(tmp_path, plain):
    manifest = build([Story("One.", work="a")], tmp_path / "out", val=0.999, **plain)
    assert (len(manifest.splits["train"]), len(manifest.splits["val"])) == (1, 0)


def test_files_named_as_validation_are_that_split(tmp_path, plain, write_jsonl, texts_in):
    folder = tmp_path / "in"
    write_jsonl(folder / "a.jsonl", ["One.", "Two.", {"text": "Chapter 1.", "work": "book"}])
    held = write_jsonl(folder / "b.jsonl", ["Two.", {"text": "Chapter 2.", "work": "book"}])
    build(folder, tmp_path / "out", val_inputs=[str(held)], val=0.9, **plain)
    assert texts_in(tmp_path / "out") == ["One.", "Two."]
    assert texts_in(tmp_path / "out", "val") == ["Chapter 1.", "Chapter 2."]


def test_an_append_adds_new_stories_and_touches_no_shard(
    tmp_path, plain, make_texts, texts_in, files_in
):
    texts, out = make_texts(60, 3), tmp_path / "out"
    build(iter(texts[:40]), out, val=0.3, **plain)
    before = files_in(out)
    ledger = build(iter(texts[30:]), out, append=True, no_tag=True).ledger
    after = files_in(out)
    assert {name for name in before if before[name] != after[name]} == {"manifest.json"}
    assert (ledger.read, ledger.written, ledger.skipped) == (70, 60, {"duplicate": 10})
    build(iter(texts), tmp_path / "whole", val=0.3, **plain)
    for split in ("train", "val"):
        assert texts_in(out, split) == texts_in(tmp_path / "whole", split)
    build(iter(texts[30:]), out, append=True, no_tag=True)
    assert files_in(out) == after


def test_an_appended_chapter_follows_its_work(tmp_path, plain, write_jsonl):
    held = write_jsonl(tmp_path / "held.jsonl", [{"text": "B1.", "work": "b"}])
    build([Story("A1.", work="a")], tmp_path / "out", val_inputs=[str(held)], val=0.99, **plain)
    more = [Story("A2.", work="a"), Story("B2.", work="b")]
    build(more, tmp_path / "out", append=True, **plain)
    assert [works_in(tmp_path / "out", split) for split in ("train", "val")] == [{"a"}, {"b"}]


def test_an_append_refuses_another_tokenizer_and_new_controls(tmp_path, plain, files_in):
    out = tmp_path / "out"
    build(iter(["One."]), out, **plain)
    before = files_in(out)
    with pytest.raises(StorytokError, match="names another"):
        build(iter(["Two."]), out, append=True, no_tag=True, tokenizer=Tokenizer.train(["abab"]))
    with pytest.raises(StorytokError, match="no genre 'myth'"):
        build(iter(["Two."]), out, append=True, no_tag=True, controls={"genre": ["myth"]})
    assert files_in(out) == before


def test_a_train_story_stays_out_of_the_test_split(tmp_path, plain, write_jsonl, texts_in):
    write_jsonl(tmp_path / "in" / "train.jsonl", [{"text": "One.", "work": "book"}])
    write_jsonl(tmp_path / "in" / "test.jsonl", [{"text": "Two.", "work": "book"}])
    build(tmp_path / "in", tmp_path / "out", val=0, **plain)
    assert texts_in(tmp_path / "out") == ["One."]


@pytest.mark.parametrize("name", ["001.txt", "chapter_1.md", "第一章.txt"])
def test_files_of_one_number_in_two_folders_are_two_works(tmp_path, plain, texts_in, name):
    for folder in ("learn", "held"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / name).write_text(f"To be {folder}.")
    build(tmp_path / "learn", tmp_path / "out", val_inputs=[tmp_path / "held"], **plain)
    assert texts_in(tmp_path / "out") == ["To be learn."]


def test_an_append_adds_nothing_to_a_chosen_validation_set(tmp_path, plain, write_jsonl, texts_in):
    held, out = write_jsonl(tmp_path / "held.jsonl", ["Held."]), tmp_path / "out"
    build(["One."], out, val_inputs=held, val=0.99, **plain)
    build(["Two.", "Three."], out, append=True, **plain)
    assert texts_in(out, "val") == ["Held."]


def test_an_append_never_replaces_and_is_not_the_whole_dataset(tmp_path, plain, texts_in):
    build(["One."], tmp_path, val=0, **plain)
    with pytest.raises(StorytokError, match="Pass one"):
        build(["Two."], tmp_path, val=0, append=True, overwrite=True, **plain)
    build(["Two."], tmp_path, val=0, append=True, **plain)
    with pytest.raises(StorytokError, match="other inputs"):
        build(["Two."], tmp_path, val=0, **plain)
    assert texts_in(tmp_path) == ["One.", "Two."]


def test_a_users_file_in_the_output_folder_can_be_appended(tmp_path, plain, write_jsonl, texts_in):
    build(["One."], tmp_path, val=0, **plain)
    build(write_jsonl(tmp_path / "more.jsonl", ["Two."]), tmp_path, append=True, **plain)
    assert texts_in(tmp_path) == ["One.", "Two."]
