"""What the stages between reading and writing promise, however the input is divided."""

import json
import multiprocessing
import os
import random
import subprocess
import sys

import pytest

from storytok import Shards, Story, StorytokError, Tokenizer, build
from storytok.config import TagOptions
from storytok.tagging import Tagger

NAMES = ["Edith", "Tobin", "Marlow", "Greta"]


@pytest.fixture(scope="module")
def chapters():
    """Three works with their chapters shuffled, and some stories of no work."""
    chance, records = random.Random(0), []
    for number in range(90):
        one, other = chance.sample(NAMES, 2)
        text = f"It was day {number}.\n\n“Come,” said {one}.\n\n“Where?” asked {other}."
        place = {"work": f"book {number % 3}", "part": number // 3} if number < 75 else {}
        records.append({"text": text, "lang": "en", "id": str(number), **place})
    chance.shuffle(records)
    return records


def shards_of(files):
    return {name: data for name, data in files.items() if name != "manifest.json"}


def test_a_work_is_tagged_as_one_without_its_duplicates_wherever_its_chapters_lie(
    cli, tmp_path, chapters, with_briefs, write_jsonl, small_tasks
):
    late_copy = {**chapters[0], "work": "book 0", "part": 99}
    write_jsonl(tmp_path / "in" / "a.jsonl", chapters[:40])
    write_jsonl(tmp_path / "in" / "b.jsonl", chapters[40:])
    expected = Tagger(TagOptions()).tag_all([Story(**record) for record in chapters])
    small_tasks()
    assert cli("tag", tmp_path / "in", "-o", tmp_path / "tagged.jsonl", "--workers", 2)[0] == 0
    write_jsonl(tmp_path / "in" / "c.jsonl", [late_copy])
    build(tmp_path / "in", tmp_path / "out", tokenizer=with_briefs, val=0, workers=2)
    build(tmp_path / "tagged.jsonl", tmp_path / "again", tokenizer=with_briefs, val=0)
    encode = Tokenizer.load(with_briefs).encode
    for name in ("out", "again"):
        stored = [ids.tolist() for ids in Shards(tmp_path / name)]
        assert stored == [encode(story, bos=True, eos=True) for story in expected]


@pytest.mark.parametrize("duplicates", ["exact", "near", "keep"])
def test_many_blocks_and_buckets_give_the_bytes_of_one(
    tmp_path, plain, make_texts, write_jsonl, files_in, small_tasks, duplicates
):
    chance, texts = random.Random(1), make_texts(120, 8)
    records = [
        {"text": chance.choice([str, str.upper])(chance.choice(texts)), "id": n, "work": work}
        for n, work in enumerate(chance.choices([None, *range(30)], k=240))
    ]
    first, more = (write_jsonl(tmp_path / f"{n}.jsonl", records[n::2]) for n in range(2))
    for name in ("one", "many"):
        flags = {"duplicates": duplicates, "shard_tokens": 900, "val": 0.1, "workers": 1}
        build(first, tmp_path / name, **flags, **plain)
        manifest = build(more, tmp_path / name, append=True, workers=1)
        small_tasks()
    assert manifest.ledger.skipped and manifest.splits["val"]
    assert shards_of(files_in(tmp_path / "one")) == shards_of(files_in(tmp_path / "many"))


def test_all_that_is_removed_is_counted_and_listed_with_its_place(
    cli, tmp_path, tokenizer, write_jsonl, small_tasks
):
    small_tasks()
    filler = [f"Tale number {number} of the fox." for number in range(100)]
    records = [{"text": "Same tale.", "id": "a"}, *filler, "No.", "Same tale.", "A fox.\nBUY NOW"]
    file, out = write_jsonl(tmp_path / "in.jsonl", records), tmp_path / "out"
    flags = ["--no-tag", "--min-characters", 5, "--drop-line", "^BUY", "--val", 0]
    summary = cli("build", file, "-o", out, "--tokenizer", tokenizer, *flags)[1]
    short, copy, advert = map(json.loads, (out / "removed.jsonl").read_bytes().splitlines())
    assert (short["line"], short["reason"]) == (102, "too short")
    assert (copy["line"], copy["matches"]) == (103, {"source": str(file), "line": 1, "id": "a"})
    assert (advert["line"], advert["text"].strip()) == (104, "BUY NOW")
    ledger = Shards(out).manifest.ledger
    assert ledger.dropped_characters == {"duplicate": 10, "too short": 3, advert["reason"]: 8}
    assert ledger.cleaned == {advert["reason"]: 1} and "removed.jsonl" in summary

    build(["Same tale."], out, append=True)
    assert json.loads((out / "removed-1.jsonl").read_bytes())["matches"]["id"] == "a"


def test_recurring_lines_are_counted_over_all_tasks(
    tmp_path, plain, write_jsonl, texts_in, stories
):
    advert = "Read the newest chapters first at Moonlit Library, thank you for your support!"
    texts = [story.text for story in stories if story.lang == "en"]
    for part, text in enumerate(texts):
        record = {"text": f"{text}\n\n{advert}", "work": "w", "part": part, "lang": "en"}
        # Large enough that no two files share a task.
        write_jsonl(tmp_path / "in" / f"{part}.jsonl", [record | {"pad": " " * 2_200_000}])
    build(tmp_path / "in", tmp_path / "out", clean=True, val=0, **plain)
    assert texts_in(tmp_path / "out") == texts


def test_a_plain_build_says_what_it_noticed_and_which_fields_it_left(
    cli, tmp_path, tokenizer, write_jsonl
):
    record = {"text": "â€œHello,â€\x9d said the fox.", "title": "Fox", "author": "Aesop"}
    file = write_jsonl(tmp_path / "in.jsonl", [record])
    lines = cli("build", file, "-o", tmp_path / "o", "--tokenizer", tokenizer)[1].splitlines()
    assert "fields that did not reach the shards: author (1), title (1)" in lines
    assert "mojibake" in lines[-1]


def test_a_slow_annotator_runs_in_one_process_and_sees_no_duplicate(
    tmp_path, chapters, tokenizer, write_jsonl, small_tasks
):
    small_tasks()
    asked = []

    def teacher(text):
        asked.append((os.getpid(), text))
        return "poetic"

    file = write_jsonl(tmp_path / "in.jsonl", chapters * 2)
    flags = {"teachers": [{"kind": "style", "function": teacher}], "tag": "style", "workers": 2}
    manifest = build(file, tmp_path / "out", tokenizer=tokenizer, **flags)
    assert manifest.languages["en"].automatic_tags == {"style": {"poetic": 90}}
    assert len(asked) == 90 and {pid for pid, _ in asked} == {os.getpid()}


def test_spawned_workers_write_the_same_bytes_and_a_lambda_still_works(
    tmp_path, chapters, with_briefs, write_jsonl, files_in, monkeypatch
):
    monkeypatch.setattr("storytok.pipeline.tasks.CHUNK_BYTES", 1500)
    files = [write_jsonl(tmp_path / f"{n}.jsonl", chapters[n::2]) for n in range(2)]
    flags = {"tokenizer": with_briefs, "workers": 2, "filter": lambda story: story.id != "7"}
    build(files, tmp_path / "forked", **flags)
    monkeypatch.setattr(multiprocessing, "get_start_method", lambda allow_none: "spawn")
    assert build(files, tmp_path / "spawned", **flags).ledger.written == 89
    assert shards_of(files_in(tmp_path / "forked")) == shards_of(files_in(tmp_path / "spawned"))


def test_workers_can_use_torch_after_their_parent_has():
    code = (
        "import torch\n"
        "from storytok.pipeline.executors import local_executor\n"
        "torch.set_num_threads(2)\n"
        "def work(_): return float(torch.ones(4_000_000).exp().sum() > 0)\n"
        "with local_executor(2) as executor: print(work(0), *executor.map(work, range(2)))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert done.stdout == "1.0 1.0 1.0\n"


RECORD = {"text": "Die Eule schlief.", "lang": "cy", "title": "Owl", "mood": "sad", "moral": "Rest"}


def test_a_default_build_registers_languages_and_own_fields(tmp_path, stories_in):
    manifest = build([RECORD], tmp_path, brief_field="moral", val=0, vocab_size=600)
    (story,) = stories_in(tmp_path)
    assert {"title": "Owl", "moral": "Rest"}.items() <= story.brief.items()
    assert {("language", "cy"), ("mood", "sad")} <= {(tag.kind, tag.value) for tag in story.tags}
    assert (manifest.format_version, manifest.ledger.unused_fields) == (2, {})


@pytest.mark.parametrize("flag", ["no_brief", "no_tag", None])
def test_briefs_can_be_left_out(tmp_path, with_briefs, tokenizer, stories_in, caplog, flag):
    flags = {"tokenizer": with_briefs, flag: True} if flag else {"tokenizer": tokenizer}
    manifest = build([RECORD], tmp_path, val=0, **flags)
    (story,) = stories_in(tmp_path)
    assert not story.brief and not {"language", "length", "mood"} & {t.kind for t in story.tags}
    assert set(manifest.ledger.unused_fields) == {"title", "mood", "moral"}
    assert ("no ids for briefs" in caplog.text) == (flag is None) and not manifest.has_briefs


def test_someone_elses_tokenizer_gains_only_what_the_build_needs(tmp_path, tokenizer):
    stock = tmp_path / "stock.model"
    stock.write_bytes((tokenizer / "tokenizer.model").read_bytes())
    flags = {"untagged": {"no_tag": True}, "tagged": {"no_brief": True}, "default": {}}
    sizes = [build([RECORD], tmp_path / n, tokenizer=stock, **flags[n]).vocab_size for n in flags]
    assert Tokenizer.load(stock).vocab_size == sizes[0] < sizes[1] < sizes[2]


def test_without_briefs_a_tag_named_mood_is_the_users_own(tmp_path, stories_in):
    record = {"text": "Die Eule schlief.", "tags": [{"kind": "mood", "value": "sad"}]}
    build([record], tmp_path, no_tag=True, val=0)
    assert [(tag.kind, tag.value) for tag in stories_in(tmp_path)[0].tags] == [("mood", "sad")]


def test_a_saved_tokenizer_refuses_an_unknown_brief_field(tmp_path, with_briefs):
    with pytest.raises(StorytokError, match=r"line 1: .*genre"):
        build([Story("Hi.", brief={"genre": "fable"})], tmp_path, tokenizer=with_briefs)


def test_an_append_takes_the_datasets_own_settings(tmp_path, plain, stories_in, caplog):
    build(["One."], tmp_path, val=0, lowercase=True, min_characters=4, **plain)
    build(["“Come,” said EDITH.", "No."], tmp_path, append=True)
    assert stories_in(tmp_path)[1:] == [Story("“come,” said edith.")]
    assert not caplog.messages


def test_appended_chapters_go_on_from_the_stored_ones_with_their_cast(
    tmp_path, with_briefs, stories_in
):
    def chapter(part, *speakers):
        lines = [f"“Day {part}, turn {n},” said {name}." for n, name in enumerate(speakers)]
        return Story("\n\n".join(lines), lang="en", work="w", part=part)

    first = [chapter(part, "Edith", "Tobin", "Edith") for part in (1, 2)]
    build(first, tmp_path, tokenizer=with_briefs, val=0)
    build([chapter(part, *["Tobin"] * 9, "Edith") for part in (3, 4)], tmp_path, append=True)
    stories = stories_in(tmp_path)
    places = [tag.value for story in stories for tag in story.tags if tag.kind == "chapter"]
    assert places == ["first", "last", "middle", "last"]
    assert all(s.brief["cast"] == {"protagonist": "Edith", "speaker_1": "Tobin"} for s in stories)


def test_an_append_notices_an_edited_cast_and_a_function_that_it_cannot_have(
    tmp_path, tokenizer, caplog
):
    cast, out = tmp_path / "cast.yaml", tmp_path / "out"
    cast.write_text("w: [Fox]")
    flags = {"tokenizer": tokenizer, "cast": cast, "val": 0, "no_brief": True}
    build([Story("One.", work="w")], out, filter="builtins:bool", **flags)
    build([Story("Two.", work="w")], out, append=True)
    assert len(caplog.messages) == 1 and "`filter` was" in caplog.text
    cast.write_text("w: [Owl]")
    build([Story("Three.", work="w")], out, append=True)
    assert "another cast" in caplog.text
