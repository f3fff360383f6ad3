"""A dataset as format version 1 stored it. If these fail, mend the code: never make it again."""

import json
import os
import shutil
from collections import Counter
from pathlib import Path

import pytest

from storytok import Shards, Tokenizer, build, read
from storytok.shards.manifest import Manifest

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format_1"
DATASET = FIXTURE / "dataset"
IDS = json.loads((FIXTURE / "ids.json").read_bytes())
NAMES = {"train": ["fox", "monkey", "sign"], "val": ["owl"]}


@pytest.fixture(scope="module")
def written():
    return {story.id: story for story in read(sorted(FIXTURE.glob("*.jsonl")))}


@pytest.mark.parametrize("split", NAMES)
def test_it_opens_with_the_known_ids_text_and_origins(split, written):
    shards = Shards(DATASET, split)
    assert [ids.tolist() for ids in shards] == [IDS[name] for name in NAMES[split]]
    for number, name in enumerate(NAMES[split]):
        origin, story = shards.origin(number), written[name]
        assert shards.tokenizer.decode(shards[number]) == story.text
        assert (origin.id, origin.lang, origin.line) == (name, story.lang, number + 1)
        assert (origin.work, origin.part) == (story.work, story.part)


def test_its_tokenizer_still_gives_those_ids(written):
    tokenizer = Tokenizer.load(DATASET / "tokenizer")
    assert {name: tokenizer.encode(written[name], bos=True, eos=True) for name in IDS} == IDS
    assert (
        tokenizer.decode(IDS["monkey"], markup=True) == "<BOS>猴子说：<悟空>“走吧，好吗？”🦊<EOS>"
    )


def test_it_passes_verify(cli):
    status, out, _ = cli("verify", DATASET)
    assert status == 0
    assert f"4 stories and {sum(map(len, IDS.values()))} tokens" in out


def test_the_loader_trains_on_it():
    from storytok import StoryLoader

    loader = StoryLoader(DATASET, batch_size=2, seq_len=32, control_dropout=0)
    targets = [id for batch in loader for id in batch["labels"].ravel().tolist() if id != -100]
    assert Counter(targets) == Counter(id for name in NAMES["train"] for id in IDS[name][1:])


def test_it_can_be_added_to(cli, tmp_path, written):
    out = shutil.copytree(DATASET, tmp_path / "out")
    manifest = build([written["fox"], "The wind asked the fox."], out, no_tag=True, append=True)
    assert (manifest.ledger.written, manifest.ledger.skipped) == (5, {"duplicate": 1})
    assert cli("verify", out)[0] == 0


def test_an_append_gives_it_no_briefs_and_keeps_its_version(tmp_path):
    out = shutil.copytree(DATASET, tmp_path / "out")
    manifest = build([{"title": "Wind", "mood": "sad", "text": "The wind."}], out, append=True)
    shards = Shards(out)
    assert shards[-1].tolist() == shards.tokenizer.encode("The wind.", bos=True, eos=True)
    assert (manifest.format_version, manifest.ledger.unused_fields) == (1, {"mood": 1, "title": 1})


def test_a_build_that_the_first_release_finished_stays_finished(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    os.utime(shutil.copy(FIXTURE / "held_out.jsonl", "a.jsonl"), (1_700_000_000,) * 2)
    manifest = Manifest.load(shutil.copytree(DATASET, tmp_path / "out"))
    manifest.builds = ["c1aa36f17290a2b6f841d8bede48def4"]  # as it recorded the build below
    manifest.save(tmp_path / "out")
    assert build("a.jsonl", "out", vocab_size=400).builds == manifest.builds
    assert "nothing to do" in caplog.text
