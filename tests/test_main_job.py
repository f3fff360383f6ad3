"""Raw files to a batch, through every required library. CI repeats it on the lowest versions."""

import csv
import gzip
import json

import pyarrow
import pyarrow.parquet
import yaml

from storytok import Shards, StoryLoader, Tokenizer


def write_inputs(folder, stories):
    """Write a fifth of the stories in each of five formats, and two more as pages."""
    folder.mkdir()
    records = [{"text": story.text, "title": story.id} for story in stories]
    lines = "\n".join(map(json.dumps, records[0::5]))
    (folder / "a.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    (folder / "b.json").write_text(json.dumps({"stories": records[1::5]}))
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records[2::5]), folder / "c.parquet")
    with (folder / "d.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([records[0], *(record.values() for record in records[3::5])])
    with pyarrow.output_stream(folder / "e.jsonl.zst") as file:
        file.write("\n".join(map(json.dumps, records[4::5])).encode())
    french = "L'été dernier, la vieille sorcière préparait déjà une crème à côté de la fenêtre."
    (folder / "f.html").write_text("<p>The hen sang, and itâ€™s true.</p>", "utf-8")
    (folder / "g.md").write_text(f"*{french}*", "cp1252")
    return [story.text for story in stories] + ["The hen sang, and it’s true.", french]


def test_raw_files_become_batches(cli, stories, tmp_path):
    texts, out = write_inputs(tmp_path / "raw", stories), tmp_path / "out"
    settings = {"vocab_size": 3000, "clean": True, "duplicates": "near", "val": 0.1}
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump(settings))
    for command in (
        ("build", tmp_path / "raw", "-o", out, "-c", tmp_path / "recipe.yaml"),
        ("verify", out),
        ("inspect", out, "--batch", 0),
        ("report", out, "-o", tmp_path / "report.html"),
        ("export", out, "--to", "hf", "-o", tmp_path / "table"),
    ):
        status, _, error = cli(*command)
        assert status == 0, error

    tok = Tokenizer.load(out)
    stored = [tok.decode_story(ids) for split in ("train", "val") for ids in Shards(out, split)]
    assert sorted(story.text for story in stored) == sorted(texts)
    assert all(story.brief for story in stored)
    assert {tag.kind for story in stored for tag in story.tags} >= {
        "emotion",
        "character",
        "length",
    }
    batch = next(iter(StoryLoader(out, batch_size=4, seq_len=128)))
    assert batch["input_ids"].shape == (4, 128) and batch.num_targets > 200


def test_a_byte_level_tokenizer_is_learned_and_opens_from_a_url(stories):
    Tokenizer.train(stories, 1000, "byte_bpe").save("memory://tokenizer")
    tok, texts = Tokenizer.load("memory://tokenizer"), [story.text for story in stories]
    assert [tok.decode(ids) for ids in tok.encode_batch(texts)] == texts
