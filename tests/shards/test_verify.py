import io
import json
import random
import shutil
from pathlib import Path

import msgspec
import numpy as np
import pytest

from storytok import Shards, Tokenizer, build
from storytok.shards import folder
from storytok.shards.manifest import Manifest
from storytok.shards.verifying import verify


def test_a_sound_dataset_passes(cli, dataset, stories):
    status, out, err = cli("verify", dataset)
    assert (status, err) == (0, "")
    assert f"is sound: {len(stories)} stories" in out
    figures = json.loads(cli("verify", dataset, "--json")[1])
    tokens = sum(len(ids) for split in ("train", "val") for ids in Shards(dataset, split))
    assert (figures["sound"], figures["tokens"], figures["faults"]) == (True, tokens, {})


@pytest.mark.parametrize("harm", ["flip", "cut", "empty", "grow", "remove"])
def test_harm_to_any_file_is_found_and_named(cli, dataset, tmp_path, harm):
    (tmp_path / "in.jsonl").write_text('{"text": "One."}\n{broken\n{"text": "Two."}\n')
    out = tmp_path / "out"
    build(tmp_path / "in.jsonl", out, tokenizer=dataset, no_tag=True, on_error="skip", val=0.5)
    names = [path.relative_to(out).as_posix() for path in sorted(out.rglob("*.*"))]
    assert {"manifest.json", "skipped.jsonl", "train/00000.bin"} < set(names)
    for name in names:
        whole = (out / name).read_bytes()
        at = random.Random(name).randrange(len(whole))
        flipped = whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]
        (out / name).unlink()
        harmed = {"flip": flipped, "cut": whole[:-1], "empty": b"", "grow": whole + b"\n"}
        if harm in harmed:
            (out / name).write_bytes(harmed[harm])
        status, _, err = cli("verify", out)
        assert status == 1
        assert [other for other in names if other in err] == [name]
        (out / name).write_bytes(whole)


def test_a_flip_anywhere_in_the_manifest_is_found(copy, flip):
    path = copy / "manifest.json"
    whole = path.read_bytes()
    for at in range(0, len(whole), 29):
        flip(path, at)
        with pytest.raises(ValueError, match=r"manifest\.json"):
            verify(copy)
        path.write_bytes(whole)


def test_all_damaged_files_are_named_at_once(cli, copy, flip):
    names = ["tokenizer/tokenizer.model", "train/00001.bin", "train/00001.npy", "val/00000.json"]
    for name in names:
        flip(copy / name)
    status, out, _ = cli("verify", copy, "--json")
    assert (status, list(json.loads(out)["faults"])) == (1, names)


@pytest.mark.parametrize("block_bytes", [64, 1 << 19])
def test_wrong_ids_are_found_though_the_hashes_agree(copy, forge, monkeypatch, block_bytes):
    monkeypatch.setattr(folder, "_BLOCK_BYTES", block_bytes)
    name = "train/00001.bin"
    ids, starts = np.fromfile(copy / name, "<u2"), np.load(copy / "train/00001.npy")["start"]
    assert verify(copy).faults == {}
    for at, wrong, fault in [
        (5, 3000, "holds the id 3000, past the vocabulary of 3,000"),
        (0, 500, "lacks the BOS of its story 0"),
        (starts[2], 500, "lacks the BOS of its story 2"),
        (starts[2] - 1, 500, "lacks the EOS of its story 1"),
        (-1, 500, f"lacks the EOS of its story {len(starts) - 1}"),
    ]:
        changed = ids.copy()
        changed[at] = wrong
        forge(copy, name, changed.tobytes())
        assert verify(copy).faults == {name: fault}


@pytest.mark.parametrize("block_bytes", [64, 1 << 19])
def test_a_broken_brief_is_found_though_the_hashes_agree(tmp_path, forge, monkeypatch, block_bytes):
    monkeypatch.setattr(folder, "_BLOCK_BYTES", block_bytes)
    copy = shutil.copytree(Path(__file__).parents[1] / "fixtures/format_2/dataset", tmp_path / "d")
    name, markers = "train/00000.bin", Tokenizer.load(copy).controls["brief"]
    ids, verdict = np.fromfile(copy / name, "<u2"), verify(copy)
    assert (verdict.faults, verdict.briefs) == ({}, 4)
    ends = np.flatnonzero(ids == markers["story"])
    for at, wrong, story in [
        (ends[1], 500, 1),  # a brief that never ends
        (ends[0] + 5, markers["title"], 0),  # a marker in the text
        (1, 500, 0),  # text before the brief
    ]:
        changed = ids.copy()
        changed[at] = wrong
        forge(copy, name, changed.tobytes())
        assert verify(copy).faults == {name: f"has a broken brief in its story {story}"}


@pytest.mark.parametrize(
    ("field", "suffix", "fault"),
    [
        ("start", "npy", "end to end"),
        ("length", "npy", "end to end"),
        ("lang", "npy", "language"),
        ("source", "json", "source"),
    ],
)
def test_a_wrong_index_is_found_though_the_hashes_agree(copy, forge, field, suffix, fault):
    index, data = np.load(copy / "train/00000.npy"), io.BytesIO()
    index[field][1] += 1000
    np.save(data, index)
    forge(copy, "train/00000.npy", data.getvalue())
    ((name, found),) = verify(copy).faults.items()
    assert name == f"train/00000.{suffix}"
    assert fault in found


@pytest.mark.parametrize("name", ["train/00000.npy", "train/00000.json", "train/00000.bin"])
def test_a_file_of_another_kind_is_found_though_the_hashes_agree(copy, forge, name):
    forge(copy, name, b"Once upon a time")
    assert list(verify(copy).faults) == [name]


def test_wrong_counts_and_another_tokenizer_are_found(copy):
    manifest = msgspec.structs.replace(Manifest.load(copy), tokenizer_hash="0" * 32)
    manifest.ledger.read += 1
    manifest.save(copy)
    assert list(verify(copy).faults) == ["manifest.json", "tokenizer"]


def test_a_newer_format_and_a_folder_that_is_no_dataset_are_refused(cli, copy, tmp_path):
    (copy / "manifest.json").write_text('{"format_version": 3, "shards": "anything"}')
    assert "format version 3, and this storytok reads up to 2" in cli("verify", copy)[2]
    assert "is not a dataset" in cli("verify", tmp_path / "nothing")[2]
