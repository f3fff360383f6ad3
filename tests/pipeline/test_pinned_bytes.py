"""Shards as the first release wrote them. If these fail, mend the code: never pin them again."""

from pathlib import Path

from storytok import build

TOKENIZER = Path(__file__).parents[1] / "fixtures" / "format_1" / "dataset"
UNTAGGED = {
    "train/00000.bin": "372106af5a467e73fc159579bfe156b8",
    "train/00000.npy": "3ea60105ca422959682bdd60ef3e17d5",
    "train/00000.json": "d9b84b2d8c4064f5e3cca66966271610",
    "train/00001.bin": "4c57e0326ea5b66c646f86e41fc76106",
    "train/00001.npy": "7c7c08419f00016fedaac1c5b5222d1e",
    "train/00001.json": "c6acb49c3e93703c7390a4d572ccfcfa",
    "val/00000.bin": "34915bb34851d4a9d2547613dc0d251b",
    "val/00000.npy": "6cb776d32b618d0aa214b6d5f40836dc",
    "val/00000.json": "945e5f5f4153d18834913d1e88b5202d",
}


def test_an_untagged_build_of_the_sample_stories_keeps_its_bytes(data, tmp_path, monkeypatch):
    monkeypatch.chdir(data.parent)  # the sources' names are stored as they are given
    manifest = build(
        "data", tmp_path, tokenizer=TOKENIZER, no_tag=True, val=0.2, shard_tokens=20000
    )
    assert {name: manifest.files[name].xxh3 for name in UNTAGGED} == UNTAGGED
    assert manifest.format_version == 1
