import gzip
import json
import random
import re

import pytest

from storytok import Shards, Story, StorytokError, Tag, Tokenizer, build


def test_every_story_is_stored_with_its_tags_between_one_bos_and_one_eos(dataset, stories):
    by_id = {story.id: story for story in stories}
    for split in ("train", "val"):
        shards = Shards(dataset, split)
        for number, ids in enumerate(shards):
            story = by_id.pop(shards.origin(number).id)
            assert ids.tolist() == shards.tokenizer.encode(story, bos=True, eos=True)
            assert shards.origin(number).lang == story.lang
    assert not by_id


def test_the_manifest_counts_what_the_shards_hold(dataset, stories):
    manifest = Shards(dataset).manifest
    english = [story for story in stories if story.lang == "en"]
    counts = manifest.languages["en"]
    assert counts.stories == len(english)
    assert counts.characters == sum(len(story.text) for story in english)
    poetic = sum(tag.value == "poetic" for story in english for tag in story.tags)
    assert counts.user_tags["style"]["poetic"] == poetic > 0
    assert not counts.automatic_tags
    stored = sum(path.stat().st_size for path in dataset.glob("*/*.bin")) // 2
    assert sum(counts.tokens for counts in manifest.languages.values()) == stored


def test_a_default_build_tags_and_counts_our_tags_apart(data, tmp_path, tokenizer, stories):
    manifest = build(data / "en.jsonl", tmp_path / "out", tokenizer=tokenizer, val=0)
    counts = manifest.languages["en"]
    given = sum(len(story.tags) for story in stories if story.lang == "en")
    assert sum(sum(values.values()) for values in counts.user_tags.values()) == given
    assert {"character", "structure"} <= set(counts.automatic_tags)
    shards = Shards(tmp_path / "out")
    english = [story.text for story in stories if story.lang == "en"]
    for ids, text in zip(shards, english, strict=True):
        text_ids = [id for id in ids[1:-1].tolist() if id not in shards.tokenizer.controls.by_id]
        assert text_ids == shards.tokenizer.encode(text)


def test_any_number_of_workers_writes_the_same_bytes(large_file, tmp_path, plain, files_in):
    for workers in (1, 3):
        build(large_file, tmp_path / str(workers), workers=workers, shard_tokens=10**6, **plain)
    assert files_in(tmp_path / "1") == files_in(tmp_path / "3")
    assert len(Shards(tmp_path / "1").entries) > 1


def test_a_file_an_archive_and_an_iterable_give_the_same_shards(large_file, tmp_path, plain):
    archive = tmp_path / "large.jsonl.gz"
    archive.write_bytes(gzip.compress(large_file.read_bytes(), 1))
    records = map(json.loads, large_file.read_bytes().splitlines())
    tokens = set()
    for number, inputs in enumerate((large_file, archive, records)):
        build(inputs, tmp_path / str(number), val=0, **plain)
        shards = Shards(tmp_path / str(number))
        tokens.add(shards.tokens(0).tobytes())
        assert shards.shard_index(0)["line"].tolist() == list(range(1, 901))
    assert len(tokens) == 1


def test_stories_are_traced_to_their_file_and_line(tmp_path, plain, write_jsonl):
    write_jsonl(tmp_path / "in" / "a.jsonl", ["One.", "One.", "Two."])
    write_jsonl(tmp_path / "in" / "b.jsonl", [{"text": "Three.", "id": 7, "work": "w", "part": 2}])
    build(tmp_path / "in", tmp_path / "out", val=0, **plain)
    origins = [Shards(tmp_path / "out").origin(number) for number in range(3)]
    assert [(o.source[-7:], o.line) for o in origins] == [
        ("a.jsonl", 1),
        ("a.jsonl", 3),
        ("b.jsonl", 1),
    ]
    assert (origins[2].id, origins[2].work, origins[2].part) == ("7", "w", 2)


def test_shards_respect_their_size_and_a_longer_story_stands_alone(tmp_path, plain, make_texts):
    texts = [*make_texts(10, 5), *make_texts(1, 500, seed=1), *make_texts(10, 5, seed=2)]
    shards = build(iter(texts), tmp_path / "out", shard_tokens=100, val=0, **plain).splits["train"]
    assert [shard.stories for shard in shards if shard.tokens > 100] == [1]
    assert sum(shard.stories for shard in shards) == 21


@pytest.mark.parametrize("seed", range(4))
def test_records_read_are_those_written_plus_those_skipped(tmp_path, plain, make_texts, seed):
    chance, texts = random.Random(seed), make_texts(20, 5)
    odd = {"broken": '{"text": ', "unknown": '{"text": "Hi", "style": "x"}', "none": '{"id": 1}'}
    drawn = chance.choices([*texts, *odd], k=80)
    lines = [odd.get(item) or json.dumps({"text": item}) for item in [texts[0], *drawn]]
    (tmp_path / "in.jsonl").write_text("\n".join(lines))
    ledger = build(tmp_path / "in.jsonl", tmp_path / "out", on_error="skip", **plain).ledger
    assert ledger.read == 81 == ledger.written + sum(ledger.skipped.values())
    assert ledger.written == len({texts[0], *drawn} - set(odd))
    listed = map(json.loads, (tmp_path / "out" / "skipped.jsonl").read_bytes().splitlines())
    assert [r["line"] for r in listed] == [n for n, item in enumerate(drawn, 2) if item in odd]


def test_a_bad_record_deep_in_a_file_is_named_by_its_true_line(large_file, tmp_path, plain):
    broken = tmp_path / "broken.jsonl"
    broken.write_bytes(large_file.read_bytes() + b'{"text": "caf\xff"}\n{"text": "Fine."}\n')
    with pytest.raises(StorytokError, match=r"broken\.jsonl, line 906: .*--on-error skip"):
        build(broken, tmp_path / "out", **plain)
    with pytest.raises(StorytokError, match="not a dataset"):
        Shards(tmp_path / "out")
    assert build(broken, tmp_path / "out", on_error="skip", **plain).ledger.written == 901


def test_a_bad_record_stops_a_stream_long_before_its_end(tmp_path, plain):
    def endless():
        yield {"title": "no text"}
        for number in range(10_000):
            yield f"{number} {'long ' * 100_000}"
        pytest.fail("the whole stream was read")

    with pytest.raises(StorytokError, match="1: "):
        build(endless(), tmp_path / "out", workers=1, **plain)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no stories"),
        ('{"text": ""}\n', "no stories"),
        ('{"text": "Hi"}\n{"text": \n', "line 2"),
        ('{"text": "Hi", "tags": [{"kind": "style", "value": "poetic", "start": 9}]}', "line 1"),
    ],
)
@pytest.mark.parametrize("learning", [False, True])
def test_bad_input_leaves_nothing_behind(tmp_path, plain, content, message, learning):
    (tmp_path / "in.jsonl").write_text(content)
    with pytest.raises(StorytokError, match=message):
        build(tmp_path / "in.jsonl", tmp_path / "out", **({"no_tag": True} if learning else plain))
    assert not (tmp_path / "out").exists()


def test_learning_registers_and_reports_the_values_in_the_data(tmp_path, caplog, texts_in):
    records = [
        {"text": "A fox.", "style": "Fairy tale-like"},
        {"text": "An owl.", "style": "fairy_tale_like"},
        Story("“Hi.”", tags=[Tag("genre", "Fable")], cast=[{"name": "悟空", "control": "悟空"}]),
    ]
    build(records, tmp_path / "out", no_tag=True, val=0)
    controls = Tokenizer.load(tmp_path / "out").controls
    assert list(controls["style"])[4:] == ["fairy_tale_like"]
    assert "fable" in controls["genre"] and "悟空" in controls["character"]
    assert "style controls from the data: fairy_tale_like." in caplog.text
    assert texts_in(tmp_path / "out") == ["A fox.", "An owl.", "“Hi.”"]


def test_a_saved_tokenizer_refuses_an_unknown_value_until_it_is_added(tmp_path, plain, write_jsonl):
    records = ["Hi.", {"text": "Boo.", "id": "b", "style": "gothic"}]
    stories = write_jsonl(tmp_path / "in.jsonl", records)
    with pytest.raises(StorytokError, match=r"line 2: story 'b'.*gothic.*poetic.*controls:"):
        build(stories, tmp_path / "out", **plain)
    build(stories, tmp_path / "out", controls={"style": ["gothic"]}, val=0, **plain)
    shards = Shards(tmp_path / "out")
    assert shards[1][1] == shards.tokenizer.controls["style"]["gothic"]


def test_a_tokenizer_object_is_used_and_left_unchanged(tmp_path, tokenizer):
    given = Tokenizer.load(tokenizer)
    build(iter(["Hi."]), tmp_path / "out", tokenizer=given, no_tag=True, controls={"genre": ["a"]})
    assert "genre" not in given.controls
    assert Shards(tmp_path / "out")[0].tolist() == given.encode("Hi.", bos=True, eos=True)


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("name", ["notes.txt", "manifest.json", "train/00000.bin", ".build/app"])
def test_a_folder_that_holds_anything_else_is_refused(tmp_path, plain, files_in, name, overwrite):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(StorytokError, match=re.escape(name.split("/")[0])):
        build(iter(["Hi."]), tmp_path, overwrite=overwrite, **plain)
    assert files_in(tmp_path) == {name: b"mine"}


def test_an_output_inside_the_input_folder_is_not_read(tmp_path, plain, write_jsonl):
    write_jsonl(tmp_path / "a.jsonl", ["One."])
    (tmp_path / "out" / ".storytok-build").mkdir(parents=True)
    write_jsonl(tmp_path / "out" / "train" / "00007.json", ["Left by a stopped build."])
    ledger = build(tmp_path, tmp_path / "out", **plain).ledger
    assert (ledger.read, ledger.passed_over) == (1, {})
    assert not (tmp_path / "out" / "train" / "00007.json").exists()


def test_paths_may_come_from_a_generator(tmp_path, plain, write_jsonl, texts_in):
    for name in "ba":
        write_jsonl(tmp_path / f"{name}.jsonl", [f"Tale {name}."])
    build(tmp_path.glob("*.jsonl"), tmp_path / "out", val=0, **plain)
    assert texts_in(tmp_path / "out") == ["Tale a.", "Tale b."]
