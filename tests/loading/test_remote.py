"""Datasets at a URL: planned as they are reached, fetched ahead, and never failed by a cache."""

import errno
import os
import random
import tempfile
import threading
import time
from unittest import mock

import fsspec
import pytest

from storytok import Shards, Story, StoryLoader, Tag
from storytok.loading import shard_plans
from storytok.shards.folder import DatasetFolder
from tests.loading.helpers import contents, on_all_ranks, segments_of, story_targets, targets

SHOWN = {"control_dropout": 0, "brief_dropout": 0}
SHARDS = 20


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    before = set(threading.enumerate())
    yield tmp_path / "storytok"
    for thread in set(threading.enumerate()) - before:
        thread.join(10)


@pytest.fixture(scope="module")
def url(tok, write):
    """The first shard has no casts, so it is a poor guide to the others."""
    rng, stories = random.Random(0), []
    for number in range(SHARDS * 12):
        sentences = rng.choice([1, 4, 9] if number // 12 % 4 == 1 else [2, 30, 150])
        text = "".join(
            "The river rose" + " and rose" * rng.randrange(4) + ".\n" for _ in range(sentences)
        )
        names = {f"speaker_{n}": "the old crow" for n in range(1, 1 + number // 12 % 5)}
        story = Story(
            text, tags=[Tag("mood", "sad"), Tag("style", "poetic")], brief={"cast": names}
        )
        stories.append(tok.encode(story, bos=True, eos=True))
    folder = write(stories, per_shard=12, langs=["en", "de", "en"] * (SHARDS * 4))
    fsspec.filesystem("memory").put(str(folder), f"memory://{folder.name}", recursive=True)
    return f"memory://{folder.name}"


@pytest.fixture
def downloads(monkeypatch):
    """The shards whose tokens were downloaded, each with whether that was in the background."""
    names, download = [], DatasetFolder._download

    def logged(folder, name, copy):
        download(folder, name, copy)
        if name.endswith(".bin"):
            names.append((name, threading.current_thread() is not threading.main_thread()))

    monkeypatch.setattr(DatasetFolder, "_download", logged)
    return names


@pytest.mark.parametrize("packing", ["stories", "stream"])
def test_the_first_batch_waits_for_a_few_shards_and_the_next_come_ahead(url, downloads, packing):
    loader = StoryLoader(url, seq_len=256, batch_size=2, packing=packing, **SHOWN)
    steps, _ = len(loader), loader.state_dict()
    assert len(downloads) <= 1
    running = iter(loader)
    batches = [next(running)]
    assert sum(not ahead for _, ahead in downloads) <= 5
    deadline = time.monotonic() + 10
    while len(downloads) < 7 and time.monotonic() < deadline:
        time.sleep(0.01)
    assert 7 <= len(downloads) <= 9
    batches += running
    assert len(batches) == steps
    assert len(downloads) == SHARDS
    assert all(batch.num_targets for batch in batches)
    assert targets(batches) == story_targets(url)


@pytest.mark.parametrize("seq_len", [32, 100, 700])
@pytest.mark.parametrize("opening", [-1000, 60])
def test_a_wrong_estimate_of_the_rows_loses_nothing(url, monkeypatch, seq_len, opening):
    monkeypatch.setattr(shard_plans, "_mean_opening", lambda *_: opening)
    loader = StoryLoader(url, seq_len=seq_len, batch_size=500, **SHOWN)
    batches = list(loader)
    assert targets(batches) == story_targets(url)
    assert all(labels[0] == -100 for _, labels in segments_of(batches))


def test_ranks_and_a_resumed_run_agree_on_a_remote_mixture(url):
    options = {"seq_len": 256, "languages": {"de": 1, "en": 1}}
    running = iter(alone := StoryLoader(url, batch_size=8, **options))
    for _ in range(30):
        next(running)
    loaders = on_all_ranks(url, 2, batch_size=4, **options)
    for loader in loaders:
        loader.load_state_dict(alone.state_dict())
    for whole, *shares in zip(running, *loaders, strict=True):
        assert segments_of([whole]) == segments_of(shares)


def test_a_cache_that_is_empty_cut_or_zeroed_is_made_again(url, cache):
    expected = contents(StoryLoader(url, batch_size=500))
    for damage in (lambda _: b"", lambda data: data[:-9], lambda data: bytes(len(data))):
        for path in filter(os.path.isfile, cache.rglob("*")):
            path.write_bytes(damage(path.read_bytes()))
        assert contents(StoryLoader(url, batch_size=500)) == expected


def test_a_cache_that_cannot_be_written_is_done_without(url, cache, caplog):
    cache.touch()  # a file, so that root cannot write in it either
    assert targets(StoryLoader(url, **SHOWN)) == story_targets(url)
    assert caplog.text.count("Remote shards cannot be cached") == 1


@pytest.mark.skipif(not hasattr(os, "memfd_create"), reason="Linux alone has files in memory")
def test_a_full_disk_is_done_without(url, monkeypatch):
    expected, download = [ids.tolist() for ids in Shards(url)][:12], DatasetFolder._download
    shards, full = Shards(url), OSError(errno.ENOSPC, "No space left on device")

    def until_full(folder, name, copy):
        if str(copy.name).endswith(".partial"):
            raise full
        download(folder, name, copy)

    monkeypatch.setenv("XDG_CACHE_HOME", os.environ["XDG_CACHE_HOME"] + "/full")
    monkeypatch.setattr(DatasetFolder, "_download", until_full)
    monkeypatch.setattr(tempfile, "TemporaryFile", mock.Mock(side_effect=full))
    assert [ids.tolist() for ids in shards[:12]] == expected
