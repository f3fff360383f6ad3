import json
import re

import pytest

from storytok import Shards, StoryLoader


def test_the_summary_is_the_builds(cli, dataset):
    assert "34 read = 34 written" in cli("inspect", dataset)[1]
    assert json.loads(cli("inspect", dataset, "--json")[1])["ledger"]["written"] == 34


@pytest.mark.parametrize("split", ["train", "val"])
def test_a_story_is_found_by_number_or_id_and_shown_with_its_origin(cli, dataset, split):
    shards = Shards(dataset, split)
    origin = shards.origin(1)
    _, by_number, _ = cli("inspect", dataset, "--story", 1, "--split", split)
    assert by_number == cli("inspect", dataset, "--story", origin.id)[1]
    assert f"{origin.source}, line {origin.line}" in by_number
    assert by_number.endswith(shards.tokenizer.decode(shards[1], markup=True) + "\n")


def test_controls_are_coloured_and_a_storys_text_is_only_text(
    cli, odd_dataset, monkeypatch, hostile
):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    assert re.search(r"\x1b\[1;33m<sad>", cli("inspect", odd_dataset, "--story", "chinese")[1])
    _, out, _ = cli("inspect", odd_dataset, "--story", 0)
    assert hostile.replace("\x1b", "\\x1b") in out
    assert "work [red]" in out and "\x1b[2J" not in out


@pytest.mark.parametrize("packing", ["stories", "stream", "padded"])
def test_a_batch_shows_every_boundary_and_all_padding(cli, odd_dataset, packing):
    loader = StoryLoader(
        odd_dataset, batch_size=50, seq_len=32, packing=packing, control_dropout=0, brief_dropout=0
    )
    (batch,) = loader
    options = ("--batch", 0, "--batch-size", 50, "--seq-len", 32, "--packing", packing)
    _, out, _ = cli("inspect", odd_dataset, *options)
    padding = sum(map(int, re.findall(r"⟦<PAD> × (\d+)⟧", out)))
    assert padding == (batch["input_ids"] == loader.tokenizer.pad_id).sum() > 0
    assert out.count("━━ row") == len(batch["input_ids"])
    assert out.count("⟦<BOS>⟧") == 3
    assert ("⟦<CONT>" in out) == (packing != "stream")
    as_json = json.loads(cli("inspect", odd_dataset, *options, "--json")[1])
    assert as_json["labels"] == batch["labels"].tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--story", "999"], "numbered from 0"), (["--batch", "999"], "no batch 999")],
)
def test_what_is_not_there_gets_a_clear_error(cli, dataset, options, message):
    status, _, err = cli("inspect", dataset, *options)
    assert status == 1 and message in err
