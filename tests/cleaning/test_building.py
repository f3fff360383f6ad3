"""Cleaning through `storytok build`."""

import json

import pytest

from storytok import Shards, build

ADVERT = "This novel is brought to you by Inkwell, issue {}."


@pytest.fixture
def scraped(stories, tmp_path):
    """A file a chapter, so that a line recurs across sources."""
    (tmp_path / "raw").mkdir()
    texts = [story.text for story in stories if story.lang == "en"]
    for number, text in enumerate(texts):
        record = {"id": str(number), "text": f"{text}\n\n{ADVERT.format(number)}"}
        (tmp_path / "raw" / f"{'abcdefghijkl'[number]}.jsonl").write_text(json.dumps(record))
    return tmp_path / "raw", texts


def test_a_plain_build_changes_nothing_and_says_what_it_saw(cli, scraped, dataset, tmp_path):
    options = ("-o", tmp_path / "out", "--tokenizer", dataset, "--no-tag", "--val", 0)
    status, out, _ = cli("build", scraped[0], *options)
    assert status == 0 and out.splitlines()[-1].startswith("noticed: 12 lines that recur like")
    shards = Shards(tmp_path / "out")
    assert shards.tokenizer.decode(shards[0]).endswith(ADVERT.format(0))


def test_all_that_goes_is_counted_and_listed(scraped, dataset, tmp_path):
    (folder, texts), out = scraped, tmp_path / "out"
    manifest = build(folder, out, tokenizer=dataset, no_tag=True, val=0, clean=True)
    shards = Shards(out)
    assert [shards.tokenizer.decode(ids) for ids in shards] == texts
    assert manifest.ledger.cleaned == {"recurring line": 12} and not manifest.findings.by_step
    lines = [ADVERT.format(number) for number in range(12)]
    assert manifest.ledger.dropped_characters == {"recurring line": len("\n\n".join(["", *lines]))}
    removed = map(json.loads, (out / "removed.jsonl").read_text().splitlines())
    assert [(one["id"], one["start"], one["text"]) for one in removed] == [
        (str(number), len(text) + 2, lines[number]) for number, text in enumerate(texts)
    ]
