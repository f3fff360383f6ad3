import functools
import http.server
import shutil
import threading
from pathlib import Path

import fsspec
import pytest

from storytok import StorytokError, build, read
from storytok.config import ReadOptions
from storytok.sources import find, locations


def listing(inputs):
    return find(inputs, ReadOptions())


def test_a_folder_accounts_for_every_file(save, tmp_path, dataset, monkeypatch):
    stories = ["a/2.txt", "a/10.TXT", "b [1].jsonl.gz", "license-to-dream.md"]
    others = ["README.md", "LICENSE", ".hidden/a.txt", "scan.pdf", "cover.png", "tokenizer.json"]
    for name in stories + others:
        save(name, "text")
    shutil.copytree(dataset, tmp_path / "out")
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    monkeypatch.chdir(tmp_path)
    found = listing(".")
    assert [source.name for source in found.sources] == stories
    assert found.passed_over == {
        ".hidden": "hidden",
        "cover.png": "unknown type",
        "LICENSE": "about the folder",
        "out": "a dataset or tokenizer",
        "README.md": "about the folder",
        "scan.pdf": "a PDF",
        "tokenizer.json": "a dataset or tokenizer",
    }
    (tmp_path / "a" / "loop").unlink()
    assert [source.name for source in listing(["**/*.json*", "b [1].jsonl.gz"]).sources] == [
        "b [1].jsonl.gz"
    ]
    assert [source.name for source in listing("README.md").sources] == ["README.md"]
    with pytest.raises(StorytokError, match="is a built dataset"):
        listing("out")


def test_missing_inputs_are_named_at_once(save, tmp_path, monkeypatch):
    save("stories/scan.pdf", "x")
    monkeypatch.chdir(tmp_path)
    for inputs, message in [
        ("stoires", "no such file.*Did you mean 'stories'"),
        (locations(["stoires"]), "no such file"),
        (["stories", "stoires"], "no such file"),
        (["gone.jsonl"], "no such file"),
        ("someone/tales", "no such file.*hf:someone/tales"),
        ("*.csv", "No file matches"),
        ("stories", r"no stories.*scan\.pdf \(a PDF\)"),
        ("Once.\nTwice.", "put it in a list"),
        (7, "Cannot read stories from int"),
    ]:
        with pytest.raises(StorytokError, match=message):
            read(inputs)


def test_lists_of_strings_are_stories_unless_they_are_paths(save, tmp_path):
    for texts in (["Hi"], ["...", "Yes and/or no."], ["She opened notes.txt"], ["a" * 5000]):
        assert [story.text for story in read(texts)] == texts
    save("a.txt", "A fox.")
    assert [story.text for story in read(tmp_path.glob("*.txt"))] == ["A fox."]


@pytest.mark.parametrize(
    "splits",
    [
        {"TinyStoriesV2-GPT4-train.txt": "train", "TinyStoriesV2-GPT4-valid.txt": "val"},
        {"test-00000-of-00001.parquet": "test", "train-00000-of-00002-9f2a.parquet": "train"},
        {"dev/a/1.txt": "val", "train/2.txt": "train", "x.txt": None},
        {"night-train.txt": None, "the-test.txt": None},
        {"train.jsonl": None},
    ],
)
def test_only_unmistakable_layouts_are_splits(splits, save, tmp_path):
    for name in splits:
        save(name, "x")
    assert [source.split for source in listing(tmp_path).sources] == list(splits.values())


def test_the_version_changes_with_the_file(save):
    before = listing(save("a.txt", "one")).sources[0].version
    assert listing(save("a.txt", "three")).sources[0].version != before


def test_urls_are_listed_and_read_in_ranges(account, small_chunks):
    files = fsspec.filesystem("memory")
    files.pipe({"/tales/a/b.jsonl": b'{"text": "A fox."}\n' * 3000, "/tales/c.txt": b"A hen."})
    try:
        assert account("memory://tales").texts == ["A fox."] * 3000 + ["A hen."]
        assert [s.name for s in listing("memory://tales/*/*.jsonl").sources] == [
            "memory://tales/a/b.jsonl"
        ]
    finally:
        files.rm("/tales", recursive=True)


def test_a_plain_web_server_serves_stories_and_no_secret_shows(save, account, small_chunks):
    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

    folder = save("a.jsonl", '{"text": "A fox."}\n' * 9000).parent
    handler = functools.partial(Quiet, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        host = f"127.0.0.1:{server.server_port}"
        try:
            url = f"http://ann:sesame@{host}/a.jsonl?token=sesame"
            assert listing(url).sources[0].name == f"http://{host}/a.jsonl"
            assert account(url).texts == ["A fox."] * 9000
            with pytest.raises(StorytokError, match=r"gone\.jsonl") as error:
                read(url.replace("a.jsonl", "gone.jsonl"))
            assert "sesame" not in str(error.value)
        finally:
            server.shutdown()


def test_the_same_stories_give_the_same_shards_from_any_format(save, dataset, tmp_path):
    forms = {
        "a.jsonl": '{"text": "Il était tard.\\nTrès tard.", "style": "poetic"}',
        "a.csv": 'Story;Style\r\n"Il était tard.\r\nTrès tard."; Poetic\r\n'.encode("utf-16"),
    }
    shards = set()
    for name, content in forms.items():
        out = tmp_path / f"{name}.out"
        build(save(name, content), out, tokenizer=dataset, no_tag=True, val=0)
        shards.add((out / "train" / "00000.bin").read_bytes())
    assert len(shards) == 1


@pytest.mark.parametrize("recipe", ["tinystories", "simplestories", "books"])
def test_the_recipes_read_the_sample_stories(recipe, data):
    assert list(read(data, Path(__file__).parents[2] / "configs" / f"{recipe}.yaml"))
