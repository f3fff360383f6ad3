import json
import pickle
import shlex
import struct
from itertools import chain
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storytok import Shards, Story, StorytokError, Tag, Tokenizer, build
from storytok.shards import exports, folder
from storytok.shards.exports import binary, tables
from storytok.shards.manifest import Manifest
from storytok.sources import to_record

SPLITS = ("train", "val")
WITH_BRIEFS = Path(__file__).parents[1] / "fixtures" / "format_2" / "dataset"


def stored(dataset, split):
    return [ids.tolist() for ids in Shards(dataset, split)]


def flat(dataset, split):
    return list(chain(*stored(dataset, split)))


@pytest.fixture
def export(cli, tmp_path):
    def run(dataset, to, *flags, out=None):
        out = out or tmp_path / "exported"
        status, _, err = cli("export", dataset, "--to", to, "-o", out, *flags)
        assert status == 0, err
        return out

    return run


def read_megatron(prefix):
    data = prefix.with_suffix(".idx").read_bytes()
    magic, version, code, count, bounds = struct.unpack_from("<9sQBQQ", data)
    assert (magic, version, bounds) == (b"MMIDIDX\0\0", 1, count + 1)
    lengths = np.frombuffer(data, "<i4", count, 34)
    starts = np.frombuffer(data, "<i8", count, 34 + 4 * count)
    assert np.frombuffer(data, "<i8", offset=34 + 12 * count).tolist() == list(range(count + 1))
    ids, dtype = prefix.with_suffix(".bin").read_bytes(), {8: "<u2", 4: "<i4"}[code]
    return [np.frombuffer(ids, dtype, *at).tolist() for at in zip(lengths, starts, strict=True)]


def test_megatron(export, dataset):
    out = export(dataset, "megatron")
    for split in SPLITS:
        assert read_megatron(out / split) == stored(dataset, split)
    assert Tokenizer.load(out).fingerprint == Manifest.load(dataset).tokenizer_hash


def test_megatron_offsets_have_64_bits():
    def index(*lengths):
        return b"".join(map(bytes, binary.megatron_index([np.array(one) for one in lengths], 2)))

    assert len(index([3, 2])) == 82
    data = index([2**30, 2**30], [5])
    assert struct.unpack_from("<3i3q", data, 34) == (2**30, 2**30, 5, 0, 2**31, 2**32)
    with pytest.raises(StorytokError, match="2,147,483,648 tokens"):
        index([2**31])


def test_nanogpt(export, dataset):
    out = export(dataset, "nanogpt")
    for split in SPLITS:
        assert np.memmap(out / f"{split}.bin", np.uint16, "r").tolist() == flat(dataset, split)
    assert pickle.loads((out / "meta.pkl").read_bytes()) == {"vocab_size": 3000}


@pytest.mark.parametrize("block_bytes", [100, 1 << 19])
def test_llmc_has_no_tiny_last_file(export, dataset, monkeypatch, block_bytes):
    wanted = flat(dataset, "train")
    monkeypatch.setattr(folder, "_BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(binary, "LLMC_FILE_TOKENS", len(wanted) // 3 - 1)
    files = []
    for path in sorted(export(dataset, "llmc").glob("train_*.bin")):
        files.append(np.fromfile(path, "<u2", offset=1024).tolist())
        assert np.fromfile(path, "<i4", 256).tolist() == [20240520, 1, len(files[-1])] + [0] * 253
    assert list(chain(*files)) == wanted
    assert len(files) == 4
    assert np.ptp(list(map(len, files))) <= 1


def test_datatrove(export, dataset):
    out, stories = export(dataset, "datatrove"), []
    for path in sorted(out.glob("train/*.ds")):
        ids, ends = np.fromfile(path, "<u2"), np.fromfile(f"{path}.index", "<u8")
        stories += [story.tolist() for story in np.split(ids, ends[:-1].tolist())]
        lines = path.with_suffix(".ds.metadata").read_text().split("\n")
        assert lines == [f"{out}/tokenizer|2", str(ends[-1]), f"{len(ids) / 1000:.3g} kT"]
    assert stories == stored(dataset, "train")


def test_datasets_reads_the_parquet(export, dataset, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(tables, "ROW_GROUP_TOKENS", 700)
    loaded = datasets.load_dataset(str(export(dataset, "hf")), cache_dir=tmp_path / "cache")
    assert set(loaded) == {"train", "validation"}
    for split, rows in loaded.items():
        shards = Shards(dataset, split)
        assert list(rows["input_ids"]) == stored(dataset, split)
        for column in ("id", "lang", "work", "part"):
            assert list(rows[column]) == [
                getattr(shards.origin(n), column) for n in range(len(rows))
            ]


def test_wide_ids_are_kept_or_refused(cli, export, tmp_path):
    tokenizer = Tokenizer.train(["A tale."], vocab_size=70_000, spare_ids=66_000)
    build(["A tale.", "Another."], tmp_path / "wide", tokenizer=tokenizer, no_tag=True, val=0)
    wanted = stored(tmp_path / "wide", "train")
    assert max(wanted[0]) > 2**16
    assert read_megatron(export(tmp_path / "wide", "megatron") / "train") == wanted
    out = export(tmp_path / "wide", "datatrove", out=tmp_path / "datatrove")
    assert np.fromfile(out / "train/00000.ds", "<u4").tolist() == list(chain(*wanted))
    assert "tokenizer|4\n" in (out / "train/00000.ds.metadata").read_text()
    for to in ("nanogpt", "llmc"):
        assert "16-bit ids" in cli("export", tmp_path / "wide", "--to", to, "-o", tmp_path / to)[2]
        assert not (tmp_path / to).exists()


def test_briefs_are_masked_or_said_to_be_trained_on(cli, export, tmp_path):
    import pyarrow.parquet as pq

    assert "no loss mask" in cli("export", WITH_BRIEFS, "--to", "llmc", "-o", tmp_path / "c")[2]
    rows = pq.read_table(export(WITH_BRIEFS, "hf") / "data/train-00000-of-00001.parquet")
    tokenizer = Tokenizer.load(WITH_BRIEFS)
    for row in rows.to_pylist():
        ids, mask = np.array(row["input_ids"]), np.array(row["completion_mask"], bool)
        assert tokenizer.decode(ids[~mask], markup=True).endswith("<story>")
        assert tokenizer.decode(ids[mask]) == tokenizer.decode(ids)
        assert not tokenizer.decode_story(ids[mask]).brief


@pytest.mark.parametrize("flags", [{}, {"tag": "emotion"}, {"no_brief": True}])
def test_jsonl_builds_back_to_the_same_ids_and_splits(cli, stories, tmp_path, flags):
    tagged, again = tmp_path / "tagged", tmp_path / "again"
    titled = [story.replace(tags=(), brief={"title": "A <sad> tale"}) for story in stories[::3]]
    build(titled, tagged, tokenizer=WITH_BRIEFS, val=0.3, **flags)
    out = cli("export", tagged, "--to", "jsonl", "-o", tmp_path / "my text")[1]
    command = shlex.split(out.rpartition("again: storytok ")[2])
    assert cli(*[again if word == "NEW" else word for word in command])[0] == 0
    for split in SPLITS:
        before, after = Shards(tagged, split), Shards(again, split)
        assert stored(again, split) == stored(tagged, split) != []
        for number in range(len(before)):
            one, other = before.origin(number), after.origin(number)
            assert (one.id, one.lang, one.work, one.part) == (
                other.id,
                other.lang,
                other.work,
                other.part,
            )


BITS = ["a", " the", " ", "\n", "\r\n", "\r", "<sad>", "<EOS>", "<s>", "</s>"]
BITS += ["\ufeff", "▁", "\0", "🦊", "猫", "“", "\u2028", "<|endoftext|>"]
TAGS = [("emotion", "sad"), ("emotion", "neutral"), ("character", "narrator"), ("style", "poetic")]


@st.composite
def odd_stories(draw):
    text = "".join(draw(st.lists(st.sampled_from(BITS), min_size=1, max_size=12)))
    tags = draw(st.lists(st.tuples(st.sampled_from(TAGS), st.integers(0, len(text) - 1))))
    return Story(text, tags=[Tag(*tag, start) for tag, start in tags])


@settings(max_examples=8)
@given(st.lists(odd_stories(), min_size=25, max_size=25))
def test_odd_stories_build_back_too(dataset, tmp_path_factory, odd):
    root = tmp_path_factory.mktemp("odd")
    flags = {"tokenizer": dataset, "no_tag": True, "val": 0, "duplicates": "keep"}
    build([Story("Plain."), *odd], root / "first", **flags)
    exports.export(root / "first", "jsonl", root / "text", to_record=to_record)
    build(root / "text", root / "again", **flags)
    assert stored(root / "again", "train") == stored(root / "first", "train")


def test_jsonl_can_be_one_file(cli, export, dataset, tmp_path):
    export(dataset, "jsonl", out=tmp_path / "all.jsonl")
    build(tmp_path / "all.jsonl", tmp_path / "again", tokenizer=dataset, no_tag=True)
    assert stored(tmp_path / "again", "val") == stored(dataset, "val")
    export(dataset, "jsonl", "--split", "val", out=tmp_path / "val.jsonl")
    every, val = (
        [json.loads(line) for line in (tmp_path / name).read_bytes().splitlines()]
        for name in ("all.jsonl", "val.jsonl")
    )
    assert [record for record in every if record["split"] == "val"] == val != []
    assert (
        "already exists" in cli("export", dataset, "--to", "jsonl", "-o", tmp_path / "val.jsonl")[2]
    )


@pytest.mark.parametrize("to", exports.TARGETS)
def test_damage_stops_an_export_and_leaves_nothing(cli, copy, flip, tmp_path, to):
    flip(copy / "val/00000.bin", at=-4)
    status, _, err = cli("export", copy, "--to", to, "-o", tmp_path / "exported")
    assert status == 1
    assert "val/00000.bin does not match its hash" in err
    assert [path.name for path in tmp_path.iterdir()] == ["copy"]


def test_other_files_are_never_written_over(cli, copy, tmp_path):
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken/train.bin").write_text("mine")
    for out in (tmp_path / "taken", tmp_path / "taken/train.bin", copy):
        status, _, err = cli("export", copy, "--to", "nanogpt", "-o", out)
        assert status == 1
        assert "Name a new or empty folder" in err
    assert (tmp_path / "taken/train.bin").read_text() == "mine"

    def write_meanwhile(*_):
        (tmp_path / "late.jsonl").write_text("mine")
        return {}

    with pytest.raises(StorytokError, match="already exists"):
        exports.export(copy, "jsonl", tmp_path / "late.jsonl", to_record=write_meanwhile)
    assert (tmp_path / "late.jsonl").read_text() == "mine"


def test_an_empty_folder_is_filled_where_it_stands(export, dataset, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    export(dataset, "nanogpt", out=".")
    names = {path.name for path in tmp_path.cwd().iterdir()}
    assert names == {"meta.pkl", "tokenizer", "train.bin", "val.bin"}


def test_mistakes_are_explained(cli, dataset, tmp_path):
    def message(folder, *flags):
        return cli("export", folder, "-o", tmp_path / "exported", *flags)[2]

    assert "Did you mean 'megatron'?" in message(dataset, "--to", "megatorn")
    assert "has no split 'dev'" in message(dataset, "--to", "hf", "--split", "dev")
    build(["One."], tmp_path / "one", tokenizer=dataset, no_tag=True, val=0)
    assert "has no stories" in message(tmp_path / "one", "--to", "hf", "--split", "val")
    assert "nanoGPT needs a val file too" in message(tmp_path / "one", "--to", "nanogpt")
