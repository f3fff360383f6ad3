"""Mistakes found at open, the plan cache, and datasets that are large, remote or read-only."""

import os
import pickle
import resource
import shutil
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from unittest import mock

import fsspec
import pytest
import torch
from upath import UPath

from storytok import Shards, StoryDataset, StoryLoader, StorytokError
from storytok.loading import corpus, files, planning
from storytok.loading.fill import START
from storytok.paths import StorageError, as_path
from storytok.shards.folder import DatasetFolder
from tests.loading.helpers import (
    PACKINGS,
    contents,
    numbered_stories,
    rows_of,
    stored_targets,
    targets,
    write_dataset,
)


@pytest.fixture
def plans(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "storytok" / "plans"


@pytest.fixture
def plannings(monkeypatch):
    """Grows by one each time a plan is made."""
    made, make_plan = [], planning.make_plan
    monkeypatch.setattr(planning, "make_plan", lambda *args: made.append(1) or make_plan(*args))
    return made


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"packing": "storys"}, "Did you mean 'stories'"),
        ({"seq_len": 1}, "seq_len must be a whole number, 2 or more"),
        ({"seq_len": 64.5}, "seq_len must be a whole number"),
        ({"batch_size": 0}, "batch_size must be"),
        ({"control_dropout": 10}, "from 0 to 1"),
        ({"control_dropout": {"emotions": 0.1}}, "Did you mean 'emotion'"),
        ({"languages": ["english"]}, "Choose from: .*en"),
        ({"languages": []}, "No story"),
        ({"languages": {"en": 0}}, "weight of en must be a number above 0"),
        ({"languages": {"en": 1}, "temperature": 2}, "one mixture at a time"),
        ({"temperature": float("nan")}, "above 0"),
        ({"tags": {"style": "poetical"}}, "Did you mean 'poetic'"),
        ({"tags": ["poetic"]}, "tags must look like"),
        ({"tags": {"style": None}}, "a name or a list of names, not None"),
        ({"languages": ["en", 2]}, "a name or a list of names"),
        ({"brief_dropout": -1}, "brief_dropout must be a share"),
        ({"brief_dropout": {"title": 1}}, "no part of a brief 'title'"),
        ({"context": 513}, "Use at most 512"),
        ({"context": 8, "packing": "stream"}, "restates nothing"),
        ({"balance": "emotions"}, "Did you mean 'emotion'"),
        ({"balance": ["emotion"]}, "takes a kind of control"),
        ({"balance": "emotion", "languages": {"en": 1}}, "one mixture at a time"),
        ({"rank": 1}, "together"),
        ({"rank": 2, "world_size": 2}, "below world_size"),
        ({"drop_last": True}, "takes no drop_last"),
        ({"in_order": False}, "takes no in_order"),
        ({"seqlen": 64}, "Did you mean 'seq_len'"),
        ({"split": "dev"}, "no split 'dev'"),
    ],
)
def test_bad_settings_are_explained(dataset, options, message):
    with pytest.raises(StorytokError, match=message):
        StoryLoader(dataset, **options)


def test_an_opened_dataset_is_no_folder(dataset):
    for opened in (Shards(dataset), StoryDataset(dataset)):
        with pytest.raises(
            StorytokError, match=f"folder or URL.* not by a {type(opened).__name__}"
        ):
            StoryLoader(opened)
    with pytest.raises(TypeError, match="'slice' object cannot be interpreted as an integer"):
        opened[:2]


def test_an_empty_split_a_cut_shard_and_a_wrong_index_are_refused_at_open(tok, write, plans):
    folder = write(numbered_stories(tok, 4, 8))
    with pytest.raises(StorytokError, match=r"val split .* has no stories"):
        StoryLoader(folder, "val")
    with pytest.raises(StorytokError, match=r"00000\.npy has a story too short"):
        StoryLoader(write([[tok.bos_id]]))
    os.truncate(folder / "train/00000.bin", 10)
    with pytest.raises(StorytokError, match=r"00000\.bin has 10 bytes"):
        StoryLoader(folder)


def test_data_that_changes_in_use_is_an_error_not_a_wrong_batch(tok, write, monkeypatch):
    monkeypatch.setattr(corpus, "HELD_BYTES", 0)
    stories = numbered_stories(tok, 4, 8)
    folder = write(stories)
    reading, waiting = StoryLoader(folder), StoryLoader(folder)
    for_worker = pickle.dumps(reading.dataset)
    list(reading)
    os.truncate(folder / "train/00000.bin", 10)
    with pytest.raises(StorytokError, match=r"00000\.bin was cut short while in use"):
        list(reading)
    write_dataset(folder, tok, stories[::-1])
    with pytest.raises(StorytokError, match="replaced"):
        pickle.loads(for_worker)
    with pytest.raises(StorytokError, match="replaced"):
        list(waiting)


@pytest.mark.parametrize("held_bytes", [0, corpus.HELD_BYTES])
def test_an_id_past_the_vocabulary_never_reaches_the_model(tok, write, monkeypatch, held_bytes):
    monkeypatch.setattr(corpus, "HELD_BYTES", held_bytes)
    folder = write([[1, 900, 2], [1, *[900, 60_000] * 20, 2]], per_shard=1)
    with pytest.raises(StorytokError, match=r"00001\.bin holds the id 60000"):
        list(StoryLoader(folder, seq_len=16))


def test_a_dataset_pickles_as_its_path(dataset):
    rows = StoryDataset(dataset, seq_len=64)
    row = rows[3]
    data = pickle.dumps(rows)
    assert len(data) < 3000
    assert torch.equal(pickle.loads(data)[3]["input_ids"], row["input_ids"])
    assert torch.equal(rows[-1]["labels"], rows[len(rows) - 1]["labels"])


def test_a_dataset_is_never_written_to(dataset, tmp_path, plans):
    folder = shutil.copytree(dataset, tmp_path / "out")
    paths = sorted([folder, *folder.rglob("*")])
    for path in paths:
        path.chmod(path.stat().st_mode & ~(stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH))
    changed = [path.stat().st_mtime_ns for path in paths]
    assert targets(StoryLoader(folder, control_dropout=0)) == stored_targets(dataset)
    assert [path.stat().st_mtime_ns for path in paths] == changed


def test_ranks_that_start_at_once_plan_once(dataset, plans, plannings):
    with ThreadPoolExecutor(6) as pool:
        loaders = list(pool.map(lambda _: StoryLoader(dataset, seq_len=64), range(6)))
    assert len(plannings) == 1
    assert all(contents(loader) == contents(StoryLoader(dataset, seq_len=64)) for loader in loaders)


def test_a_rebuilt_folder_gets_a_new_plan(tok, write, plans):
    folder = write(numbered_stories(tok, 6, 4))
    StoryLoader(folder, seq_len=8)
    write_dataset(folder, tok, numbered_stories(tok, 4, 6))
    assert targets(StoryLoader(folder, seq_len=8)) == stored_targets(folder)


def test_a_damaged_plan_is_made_again(dataset, plans, plannings):
    expected = contents(StoryLoader(dataset, seq_len=64))
    (path,) = plans.glob("*.plan")
    whole = path.read_bytes()
    damaged = [b"", whole[:20], whole[:-1], b"\xff" * len(whole), b"\x7f" * len(whole)]
    damaged.append(whole[:60] + b"\xff" + whole[61:])
    for data in damaged:
        path.unlink()
        path.write_bytes(data)
        assert contents(StoryLoader(dataset, seq_len=64)) == expected
    assert len(plannings) == 1 + len(damaged)


def test_plans_unused_for_a_month_are_deleted(dataset, plans):
    StoryLoader(dataset, seq_len=64)
    (old,) = plans.glob("*.plan")
    os.utime(old, (time.time() - 40 * 24 * 3600,) * 2)
    StoryLoader(dataset, seq_len=65)
    assert not old.exists()
    assert len(list(plans.glob("*.plan"))) == 1


def test_no_cache_folder_is_needed(dataset, tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert targets(StoryLoader(dataset, control_dropout=0)) == stored_targets(dataset)
    assert "could not be cached" in caplog.text


def test_a_failing_store_is_not_blamed_on_the_plan_cache(dataset, plans, monkeypatch, caplog):
    failure = mock.Mock(side_effect=StorageError("The server is gone."))
    monkeypatch.setattr(corpus, "HELD_BYTES", 0)
    monkeypatch.setattr(Shards, "open_tokens", failure)
    with pytest.raises(StorageError):
        StoryLoader(dataset, seq_len=64)
    assert failure.call_count == 1
    assert "cached" not in caplog.text


@pytest.fixture(scope="module")
def many_shards(tok, write):
    stories = numbered_stories(tok, 300, 8)
    return write(stories, per_shard=1), stories


@pytest.fixture
def few_descriptors():
    """The limit that macOS starts with."""
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def descriptors():
    return {int(name) for name in os.listdir("/dev/fd")}  # noqa: PTH208


@pytest.mark.usefixtures("few_descriptors")
def test_each_of_many_shards_is_opened_once(many_shards, monkeypatch):
    folder, stories = many_shards
    monkeypatch.setattr(corpus, "HELD_BYTES", 0)
    loader, opened, open_tokens = StoryLoader(folder, seq_len=8), [], Shards.open_tokens
    monkeypatch.setattr(
        Shards, "open_tokens", lambda shards, n: opened.append(n) or open_tokens(shards, n)
    )
    before = descriptors()
    for _ in range(2):
        assert sorted(list(ids) for ids, _, _ in rows_of(loader)) == stories
    assert sorted(opened) == list(range(300))
    assert sum(number >= 1024 for number in descriptors() - before) == 300  # `select` still works
    del loader
    assert all(number < 1024 for number in descriptors() - before)


@pytest.mark.usefixtures("few_descriptors")
def test_many_shards_load_under_a_limit_that_cannot_be_raised(many_shards, monkeypatch, caplog):
    folder, stories = many_shards
    with monkeypatch.context() as patch:
        patch.setattr(corpus, "HELD_BYTES", 0)
        patch.setattr(resource, "setrlimit", mock.Mock(side_effect=ValueError))
        loader = StoryLoader(folder, seq_len=8)
        assert sorted(list(ids) for ids, _, _ in rows_of(loader)) == stories
    assert "Only 64 of 300 shards can stay open" in caplog.text
    assert [ids.tolist() for ids in Shards(folder)] == stories


def test_a_read_that_a_signal_interrupts_is_tried_again(dataset, monkeypatch):
    expected = contents(StoryLoader(dataset))
    read, calls = files._read, count()

    def interrupted_once(out, filled, spans, *rest):
        span, first_token = rest[:2]
        if next(calls) == 1:  # the first call finds the file closed
            return span, filled, first_token.searchsorted(spans[span, START], side="right") - 1
        return read(out, filled, spans, *rest)

    monkeypatch.setattr(corpus, "HELD_BYTES", 0)
    monkeypatch.setattr(files, "_read", interrupted_once)
    assert contents(StoryLoader(dataset)) == expected


def test_a_flipped_bit_in_a_held_split_is_found_at_open(tok, write):
    folder = write(numbered_stories(tok, 4, 8))
    data = bytearray((folder / "train/00000.bin").read_bytes())
    data[4] ^= 1
    (folder / "train/00000.bin").write_bytes(data)
    with pytest.raises(StorytokError, match=r"00000\.bin does not match its hash"):
        StoryLoader(folder)


def test_large_shards_are_checked_once_and_again_after_any_write(tok, write, plans, monkeypatch):
    monkeypatch.setattr(corpus, "HELD_BYTES", 0)
    folder, read, blocks = write(numbered_stories(tok, 4, 8), per_shard=2), [], DatasetFolder.blocks
    monkeypatch.setattr(
        DatasetFolder, "blocks", lambda files, name: read.append(name) or blocks(files, name)
    )
    for seq_len in (8, 8, 16):
        StoryLoader(folder, seq_len=seq_len)
    assert [name for name in read if name.startswith("train")] == [
        "train/00000.bin",
        "train/00001.bin",
    ]
    path = folder / "train/00001.bin"
    before, data = path.stat(), bytearray(path.read_bytes())
    data[4] ^= 1
    time.sleep(0.02)  # file times move in ticks
    path.write_bytes(data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(StorytokError, match=r"00001\.bin does not match its hash"):
        StoryLoader(folder, seq_len=8)


def test_a_set_of_folders_has_the_same_order_on_every_rank(tok, write):
    folders = sorted(str(write(numbered_stories(tok, 2, length))) for length in range(4, 9))
    assert StoryLoader(set(folders)).state_dict() == StoryLoader(folders).state_dict()


def test_a_remote_path_is_one_folder(tok, write):
    folder = write(numbered_stories(tok, 4, 8))
    url = f"memory://{folder.name}"
    fsspec.filesystem("memory").put(str(folder), url, recursive=True)
    for path in (UPath(url), as_path(url)):
        assert targets(StoryLoader(path)) == stored_targets(folder)


@pytest.mark.parametrize("packing", PACKINGS)
def test_many_blocks_lose_nothing(dataset, plans, monkeypatch, packing):
    monkeypatch.setattr(planning, "_BLOCK_SEGMENTS", 5)
    loader = StoryLoader(dataset, seq_len=64, packing=packing, control_dropout=0)
    assert targets(loader) == stored_targets(dataset)


@pytest.mark.parametrize("packing", PACKINGS)
def test_a_remote_dataset_is_read_a_few_shards_at_a_time(tok, write, plans, monkeypatch, packing):
    folder = write(numbered_stories(tok, 2400, 24), per_shard=100)
    url = f"memory://{folder.name}"
    fsspec.filesystem("memory").put(str(folder), url, recursive=True)
    opened, open_tokens = [], Shards.open_tokens
    monkeypatch.setattr(
        Shards, "open_tokens", lambda shards, n: opened.append(n) or open_tokens(shards, n)
    )
    loader = StoryLoader(url, seq_len=16, batch_size=2, packing=packing)
    assert opened == ([] if packing == "stream" else list(range(24)))  # the plan's one walk
    epochs = []
    for _ in range(2):
        opened.clear()
        found = targets(loader)
        epochs.append(opened.copy())
        # Batches of like lengths reach across two groups of shards, so some are opened again.
        # A stream's shards are planned when they are first reached.
        assert len(opened) <= (24 if packing == "stories" else 48)
        assert found == stored_targets(folder)
    assert set(epochs[0][:8]) != set(epochs[1][:8])


def test_a_remote_mixture_that_would_thrash_the_cache_is_refused(tok, write, plans, monkeypatch):
    folder = write(numbered_stories(tok, 42, 8), per_shard=3, langs=["de", "en", "zh"] * 14)
    url = f"memory://{folder.name}"
    fsspec.filesystem("memory").put(str(folder), url, recursive=True)
    monkeypatch.setenv("STORYTOK_CACHE_GB", "500e-9")  # a shard has 48 bytes
    assert targets(StoryLoader(url, seq_len=8)) == stored_targets(folder)
    with pytest.raises(StorytokError, match=r"3 parts reads 12 shards .* STORYTOK_CACHE_GB to 1 "):
        StoryLoader(url, seq_len=8, temperature=2)
    monkeypatch.setenv("STORYTOK_CACHE_GB", "600e-9")
    assert targets(StoryLoader(url, seq_len=8, temperature=2)) == stored_targets(folder)
