import json
from itertools import chain, islice
from pathlib import Path

import pytest

from storytok import StoryLoader, StorytokError
from tests.loading.helpers import PACKINGS, contents, numbered_stories, on_all_ranks, rows_of


def batches(loader, count):
    """The next `count` batches, over as many epochs as that takes."""
    return list(islice(chain.from_iterable([loader] * count), count))


@pytest.mark.parametrize("stop", [0, 3, 5, 7])
@pytest.mark.parametrize("workers", [0, 2])
def test_a_run_of_five_batches_an_epoch_resumes_anywhere(tok, write, stop, workers):
    folder = write(numbered_stories(tok, 10, 8))
    unbroken = batches(StoryLoader(folder, seq_len=8, batch_size=2), 12)
    stopped, resumed = (
        StoryLoader(folder, seq_len=8, batch_size=2, num_workers=workers) for _ in range(2)
    )
    before = batches(stopped, stop)
    resumed.load_state_dict(json.loads(json.dumps(stopped.state_dict())))
    assert contents(before + batches(resumed, 12 - stop)) == contents(unbroken)


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("stop", [1, 128, 131])
def test_resuming_on_another_world_size(dataset, packing, stop):
    options = {"seq_len": 16, "packing": packing, "temperature": 2}
    first = on_all_ranks(dataset, 1, batch_size=2, **options)[0]
    running = iter(first)
    assert len(list(islice(running, stop))) == stop < len(first)
    loaders = on_all_ranks(dataset, 2, batch_size=1, **options)
    for loader in loaders:
        loader.load_state_dict(first.state_dict())
    for whole, *shares in zip(running, *loaders, strict=True):
        assert rows_of([whole]) == rows_of(shares)
    assert loaders[1].state_dict() == first.state_dict()


def test_set_epoch_keeps_the_place_just_loaded(dataset):
    stopped, resumed = (StoryLoader(dataset, seq_len=64, batch_size=4) for _ in range(2))
    running = iter(stopped)
    next(running)
    resumed.load_state_dict(stopped.state_dict())
    resumed.set_epoch(0)
    assert contents(resumed) == contents(running)


@pytest.mark.parametrize("stop", [4, 5, 6])
@pytest.mark.parametrize("workers", [0, 1])
def test_a_loop_that_saves_its_own_epoch_repeats_no_batch(tok, write, stop, workers):
    folder = write(numbered_stories(tok, 10, 8))
    stopped = StoryLoader(folder, seq_len=8, batch_size=2)
    resumed = StoryLoader(folder, seq_len=8, batch_size=2, num_workers=workers)
    unbroken = batches(StoryLoader(folder, seq_len=8, batch_size=2), 15)
    seen, saved_epoch = batches(stopped, stop), (stop - 1) // 5
    resumed.load_state_dict(stopped.state_dict())
    resumed.set_epoch(saved_epoch)
    assert resumed.state_dict() == stopped.state_dict()
    for epoch in range(saved_epoch, 3):
        resumed.set_epoch(epoch)
        seen += resumed
    assert contents(seen) == contents(unbroken)


def test_accelerates_skipping_is_refused_since_it_would_repeat_an_epoch(dataset):
    from accelerate import skip_first_batches

    with pytest.raises(StorytokError, match="drop skip_first_batches"):
        list(skip_first_batches(StoryLoader(dataset, seq_len=64), 1))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seq_len": 128}, "fit: seq_len was 1024 and is now 128. Make"),
        ({"seed": 1}, "seed was 0 and is now 1"),
        ({"packing": "stream"}, "packing was 'stories' and is now 'stream'"),
        ({"rank": 0, "world_size": 2}, "batch_size . world_size was 32 and is now 64"),
        ({"control_dropout": {"style": 0.5}}, "control_dropout was 0.1"),
        ({"languages": "en"}, r"languages was None and is now \['en'\]"),
        ({"split": "val"}, "other data, or another split"),
    ],
)
def test_state_from_other_settings_is_refused_by_name(dataset, change, message):
    with pytest.raises(StorytokError, match=message):
        StoryLoader(dataset, **change).load_state_dict(StoryLoader(dataset).state_dict())


def test_state_follows_the_content_and_not_the_folder(tok, write):
    stories = numbered_stories(tok, 10, 8)
    state = StoryLoader(write(stories)).state_dict()
    StoryLoader(write(stories)).load_state_dict(state)
    with pytest.raises(StorytokError, match="other data"):
        StoryLoader(write(stories[::-1])).load_state_dict(state)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2, "epoch": "later"}, "Upgrade storytok"),
        ({"step": 10**6}, "damaged"),
        ({"epoch": -1}, "damaged"),
        ({"epoch": None}, "not what StoryLoader.state_dict"),
        ({"fingerprint": "?"}, "not what StoryLoader.state_dict"),
    ],
)
def test_newer_or_damaged_state_is_refused(dataset, change, message):
    loader = StoryLoader(dataset)
    with pytest.raises(StorytokError, match=message):
        loader.load_state_dict(loader.state_dict() | change)


@pytest.mark.parametrize("packing", PACKINGS)
def test_state_of_format_1_still_resumes_into_the_same_batch(packing):
    """Fails when cuts, packing, order or dropout change, which would strand users' checkpoints."""
    here = Path(__file__).parent
    stored = json.loads((here / "state_format_1.json").read_text())[packing]
    folder = here.parent / "fixtures" / "format_1" / "dataset"
    loader = StoryLoader(folder, seq_len=16, batch_size=2, packing=packing, control_dropout=0.5)
    loader.load_state_dict(stored["state"])
    assert next(iter(loader))["input_ids"].tolist() == stored["next_ids"]
