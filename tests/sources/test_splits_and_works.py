import json

import pytest

from storytok import read
from storytok.sources.splits import named_splits


@pytest.mark.parametrize(
    "splits",
    [
        {"eval.jsonl": "test", "train.jsonl": "train"},
        {"test_data/a.jsonl": "test", "train_data/a.jsonl": "train"},
        {"test_data/a.txt": "test", "train_data/b.txt": "train"},
        {"test_sft-00000-of-00001.jsonl": "test", "train_sft-00000-of-00003.jsonl": "train"},
        {"a/dev2.jsonl": "val", "b/Training set.jsonl": "train", "c.jsonl": None},
        {"testing.jsonl": "test", "train/a.jsonl": "train"},
        {"stories.jsonl": None, "validation.jsonl": "val"},
        {"contest.jsonl": None, "train.jsonl": None},
        {"night train/a.txt": None, "the test/b.txt": None},
        {"test.jsonl": None},
        {"devset.jsonl": "val", "holdout.jsonl": "test", "TrainData.jsonl": "train"},
        {"测试集.jsonl": "test", "训练集.jsonl": "train"},
        {"tales.txt": None, "tales_test.txt": "test", "valid.txt": "val"},
        {"data/a.jsonl": None, "dev/a.jsonl": None, "test/a.jsonl": "test"},
        {"Blood Test.txt": None, "Blood.txt": None, "test.txt": None, "Val.txt": None},
    ],
)
def test_files_are_held_out_by_name(splits, save, tmp_path, account):
    for name in splits:
        save(name, '{"text": "Once."}' if name.endswith("jsonl") else "Once.")
    assert account(tmp_path).splits == list(splits.values())


def test_every_name_that_datasets_knows_is_a_split():
    from datasets.data_files import SPLIT_KEYWORDS

    for split, words in SPLIT_KEYWORDS.items():
        names = [form.format(word) for word in words for form in ("{}", "{}_sft", "my-{}2")]
        assert set(named_splits(names)) == {str(split).removesuffix("idation")}


def test_a_record_names_its_split(save, account):
    records = [{"text": "a", "Split": name} for name in ("Test", "validation", "train", "x", None)]
    result = account(records)
    assert (result.splits, result.unused) == (["test", "val", "train", None, None], {"Split": 2})
    assert account(records, ignore_field="split").splits == [None] * 5
    assert account(read(records)).splits == result.splits
    lists = json.dumps({"train": [{"text": "a"}], "eval": [{"text": "b"}]})
    assert account(save("a.json", lists)).splits == ["train", "test"]


def test_a_held_out_file_stays_held_out(save, tmp_path, account):
    save("test.jsonl", '{"text": "a", "split": "train"}')
    save("train.jsonl", '{"text": "b", "split": "dev"}')
    assert account(tmp_path).splits == ["test", "val"]


def works(save, tmp_path, names, **flags):
    for name in names:
        save(name, f"The text of {name}.")
    found = {story.text[12:-1]: (story.work, story.part) for story in read(tmp_path, **flags)}
    return [found[name] for name in names]


@pytest.mark.parametrize("form", ["{}.html", "ch{}.md", "0{} - Out and {}.txt", "第{}章.txt"])
def test_sibling_folders_of_numbered_files_are_works(form, save, tmp_path):
    stems = ["prologue.txt", form.format(1, "on"), form.format(2, "in"), "epilogue.txt"]
    names = [f"{book}/{stem}" for book in ("Emma", "Kim") for stem in stems]
    expected = [(book, part) for book in ("Emma", "Kim") for part in (1, 2, 3, 4)]
    assert works(save, tmp_path, names) == expected
    assert {part for _, part in works(save, tmp_path, names, file_as_work=True)} == {None}


@pytest.mark.parametrize(
    "forms",
    [
        ["{}/Chapter V.txt", "{}/Chapter IX.txt", "{}/Chapter X.txt"],
        ["{}/chapter-one.md", "{}/chapter-two.md", "{}/chapter-four.md"],
        ["{}/10234.html", "{}/10871.html", "{}/55012.html"],
        ["{}/1/index.html", "{}/2/index.html", "{}/10/index.html"],
        ["{}/vol1/1.txt", "{}/vol1/2.txt", "{}/vol2/1.txt"],
        ["{}_ch1.txt", "{}_ch2.txt", "{}_ch10.txt"],
        ["{} 第一章 出门.txt", "{} 第二章 回家.txt", "{} 第三章.txt"],
    ],
)
def test_other_shelves_of_books(forms, save, tmp_path):
    names = [form.format(book) for book in ("Emma", "Kim") for form in forms]
    expected = [(book, part) for book in ("Emma", "Kim") for part in (1, 2, 3)]
    assert works(save, tmp_path, names) == expected


def test_a_book_of_one_chapter_makes_a_shelf(save, tmp_path):
    found = works(save, tmp_path, ["Emma/1.txt", "Emma/2.txt", "Kim/1.txt", "Orwell/1984.txt"])
    assert found[:3] == [("Emma", 1), ("Emma", 2), ("Kim", 1)] and found[3][1] is None


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_the_chapters_in_a_record_are_one_work(name, save):
    chapters = [{"text": "The fox ran.", "work": None, "part": None}, {"text": "The owl slept."}]
    books = [
        {"id": "fox", "content": "A blurb.", "chapters": chapters},
        {"title": "Untitled", "episodes": ["It rained.", "It stopped."]},
        {"title": "Untitled", "chapters": chapters},
    ]
    content = json.dumps(books) if name == "a.json" else "\n".join(map(json.dumps, books))
    stories = list(read(save(name, content)))
    found = [story.work for story in stories]
    assert [story.part for story in stories] == [1, 2] * 3
    assert found[::2] == found[1::2] and len(set(found)) == 3 and found[0] == "fox"


@pytest.mark.parametrize(
    "names",
    [
        ["tales/1.txt", "tales/2.txt"],
        ["en/1.txt", "en/2.txt", "zh/1.txt", "zh/2.txt"],
        ["train/1.txt", "train/2.txt", "test/1.txt", "test/2.txt"],
        ["austen/pg158.txt", "austen/pg1342.txt", "wilde/pg174.txt", "wilde/pg902.txt"],
        ["x/prologue.txt", "y/prologue.txt", "x/fox.txt", "y/fox.txt", "z/y/fox.txt"],
    ],
)
def test_other_files_are_each_a_work(names, save, tmp_path):
    found = works(save, tmp_path, names)
    assert len(set(found)) == len(names) and {part for _, part in found} == {None}


def test_translations_and_copies_stay_one_work(save, tmp_path):
    names = ["en/fox.txt", "en/fox.md", "zh/fox.txt"]
    assert works(save, tmp_path, names) == [("fox", None)] * 3


@pytest.mark.parametrize("flags", [{}, {"folder_as_work": True}])
def test_folders_of_one_name_are_different_works(flags, save, tmp_path):
    names = [
        f"{book}/{n}.txt" for book in ("x/chapters", "y/chapters", "a/Kim", "b/Kim") for n in "12"
    ]
    found = [work for work, _ in works(save, tmp_path, names, **flags)]
    assert found[::2] == found[1::2] == ["x/chapters", "y/chapters", "a/Kim", "b/Kim"]


def test_cutting_chapters_leaves_folders_of_chapters_whole(save, tmp_path):
    for name in ("Emma/1.txt", "Emma/2.txt", "Kim/1.txt"):
        save(name, "Once.")
    save("Kim/2.txt", "Chapter 1\nOnce.\nChapter 2\nTwice.")
    found = [(story.work, story.part) for story in read(tmp_path, chapters=True)]
    assert found == [("Emma", 1), ("Emma", 2), ("Kim", 1), ("Kim/2", 1), ("Kim/2", 2)]
