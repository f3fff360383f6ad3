"""Workers, ranks and other people's loaders."""

import json
import os
import subprocess
import sys
from itertools import islice
from pathlib import Path

import pytest
import torch
from torch.utils.data import DataLoader
from torchdata.stateful_dataloader import StatefulDataLoader

from storytok import StoryDataset, StoryLoader
from tests.loading.helpers import (
    contents,
    numbered_stories,
    on_all_ranks,
    rows_of,
    stored_targets,
    targets,
)

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")


@pytest.mark.parametrize(
    "options",
    [
        {"num_workers": 2, "multiprocessing_context": "fork", "prefetch_factor": 5},
        {"num_workers": 1, "multiprocessing_context": "spawn", "persistent_workers": True},
        pytest.param({"pin_memory": True}, marks=pytest.mark.filterwarnings("ignore:'pin_memory")),
    ],
)
def test_dataloader_options_do_not_change_the_batches(dataset, options):
    plain, other = (StoryLoader(dataset, seq_len=64, batch_size=16, **o) for o in ({}, options))
    random_state = torch.get_rng_state()
    for count in (None, 2, None):
        expected, found = list(islice(plain, count)), list(islice(other, count))
        assert contents(found) == contents(expected)
        assert found[0].num_targets == expected[0].num_targets
    assert torch.equal(torch.get_rng_state(), random_state)


def test_12_rows_on_2_ranks_with_3_workers_each(tok, write):
    stories = numbered_stories(tok, 12, 8)
    loaders = on_all_ranks(write(stories), 2, seq_len=8, batch_size=1, num_workers=3)
    assert sorted(list(ids) for loader in loaders for ids, _, _ in rows_of(loader)) == stories


def test_set_epoch_reaches_a_datasets_living_workers(dataset):
    rows = StoryDataset(dataset, seq_len=64, control_dropout=0.5)
    loader = DataLoader(rows, batch_size=64, num_workers=1, persistent_workers=True)
    first = contents(loader)
    rows.set_epoch(1)
    assert first != contents(loader) == contents(DataLoader(rows, batch_size=64))


def test_torchdata_resumes_a_dataset(dataset):
    def make_loader():
        rows = StoryDataset(dataset, seq_len=64)
        return StatefulDataLoader(rows, batch_size=8, shuffle=True, num_workers=1)

    stopped, resumed = make_loader(), make_loader()
    running = iter(stopped)
    before = list(islice(running, 3))
    resumed.load_state_dict(stopped.state_dict())
    after = list(resumed)
    assert contents(after) == contents(running)
    assert targets(before + after) == stored_targets(dataset)


def test_accelerate_puts_batches_on_its_device(dataset, monkeypatch):
    from accelerate import Accelerator
    from accelerate.state import AcceleratorState

    monkeypatch.setenv("ACCELERATE_TORCH_DEVICE", "meta")
    AcceleratorState._reset_state(reset_partial_state=True)
    try:
        loader = Accelerator().prepare(StoryLoader(dataset))
        assert next(iter(loader))["input_ids"].is_meta
        assert next(iter(StoryLoader(dataset)))["input_ids"].is_cpu
    finally:
        AcceleratorState._reset_state(reset_partial_state=True)


def test_torchrun_accelerate_and_lightning_on_two_gloo_ranks(dataset, tmp_path):
    launch = [
        sys.executable,
        Path(__file__).with_name("loopback_torchrun.py"),
        "--nproc-per-node=2",
    ]
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    done = subprocess.run(
        [*launch, Path(__file__).with_name("two_ranks.py"), dataset, tmp_path],
        env=os.environ | {"GLOO_SOCKET_IFNAME": loopback, "XDG_CACHE_HOME": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stderr
    loaders = on_all_ranks(dataset, 2, seq_len=64, batch_size=5, control_dropout=0)
    for rank, loader in enumerate(loaders):
        expected = [batch["labels"].tolist() for batch in loader]
        seen = json.loads((tmp_path / f"{rank}.json").read_text())
        assert seen["early"] == seen["plain"] == seen["prepared"] == seen["peeked"] == expected
        assert seen["rates"] == seen["plain rates"]
        assert min(seen["rates"]) > 0
        assert seen["resumed"] == expected[3:]
        second, third = ([batch["labels"].tolist() for batch in loader] for _ in range(2))
        assert seen["lightning"] == expected + second
        assert seen["lightning resumed"] == second + third
