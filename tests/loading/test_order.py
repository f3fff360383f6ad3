from collections import Counter
from itertools import islice

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from storytok import StoryLoader
from storytok.loading.shuffle import permute, seeded_key
from tests.loading.helpers import contents, numbered_stories, on_all_ranks, rows_of


@given(st.integers(1, 3000), st.integers())
def test_permute_is_a_permutation(size, seed):
    assert sorted(permute(np.arange(size), size, seeded_key(seed))) == list(range(size))


def test_every_order_of_a_few_rows_is_about_as_likely():
    counts = Counter(tuple(permute(np.arange(4), 4, seeded_key(n))) for n in range(12_000))
    assert len(counts) == 24
    assert 420 < min(counts.values()) <= max(counts.values()) < 580


def test_the_shuffle_is_global(tok, write):
    folder = write(numbered_stories(tok, 4000, 4), per_shard=1000)
    batch = next(iter(StoryLoader(folder, seq_len=4, batch_size=200)))
    shards = Counter(batch["input_ids"][:, 1].tolist())
    assert len(shards) == 4
    assert min(shards.values()) > 30


def test_each_pass_is_a_new_epoch_and_seeds_do_not_slide_into_epochs(dataset):
    loader = StoryLoader(dataset, seq_len=64, control_dropout=0)
    first, second = rows_of(loader), rows_of(loader)
    assert loader.epoch == 2
    assert first != second
    assert sorted(first) == sorted(second)
    assert rows_of(StoryLoader(dataset, seq_len=64, control_dropout=0, seed=1)) != second


def test_a_pass_that_was_left_early_is_not_repeated(dataset):
    loader, unbroken = (StoryLoader(dataset, seq_len=64, batch_size=4) for _ in range(2))
    list(islice(loader, 2))
    unbroken.set_epoch(1)
    assert contents(loader) == contents(unbroken)


@pytest.mark.parametrize("peeks", [[1], [1, 1], [3]])
@pytest.mark.parametrize("resumed", [False, True])
def test_a_peek_on_one_rank_loses_no_row(tok, write, peeks, resumed):
    stories = numbered_stories(tok, 40, 8)
    first, second = loaders = on_all_ranks(write(stories), 2, seq_len=8, batch_size=2)
    if resumed:
        state = first.state_dict() | {"step": 4}
        for loader in loaders:
            loader.load_state_dict(state)
    for count in peeks:
        list(islice(first, count))
    for epoch in range(2):
        ours, theirs = list(first), list(second)
        assert len(ours) == len(theirs) == (6 if resumed and not epoch else 10)
        assert first.state_dict() == second.state_dict()
        rows = sorted(list(ids) for ids, _, _ in rows_of(ours + theirs))
        assert rows == stories or (resumed and not epoch and len(set(map(tuple, rows))) == 24)


@pytest.mark.parametrize("count", [2, 5, 9])
def test_ranks_that_all_leave_early_go_on_with_other_rows_and_resume(tok, write, count):
    stories = numbered_stories(tok, 40, 8)
    loaders = on_all_ranks(folder := write(stories), 2, seq_len=8, batch_size=2)
    left = [contents(islice(loader, count)) for loader in loaders]
    running = [iter(loader) for loader in loaders]
    batches = [list(islice(one, 1)) for one in running]
    assert [contents(seen)[0] for seen in batches] != [seen[0] for seen in left]
    resumed = StoryLoader(folder, seq_len=8, batch_size=2, rank=1, world_size=2)
    resumed.load_state_dict(loaders[0].state_dict())
    rests = [list(one) for one in running]
    assert contents(resumed) == contents(rests[1])
    every = [batch for seen in batches + rests for batch in seen]
    assert sorted(list(ids) for ids, _, _ in rows_of(every)) == stories


@pytest.mark.parametrize("split", ["val", "validation"])
def test_validation_is_unshuffled_and_hides_nothing(dataset, split):
    loader = StoryLoader(dataset, split, seq_len=64, seed=5, control_dropout=1)
    plain = StoryLoader(dataset, "val", seq_len=64, control_dropout=0)
    assert contents(loader) == contents(loader) == contents(plain)


@pytest.mark.parametrize(("rows", "world_size", "batch_size"), [(5, 2, 2), (1, 4, 1), (12, 5, 2)])
def test_ranks_get_equally_many_batches_and_every_row_once(
    tok, write, rows, world_size, batch_size
):
    stories = numbered_stories(tok, rows, 8)
    loaders = on_all_ranks(write(stories), world_size, seq_len=8, batch_size=batch_size)
    by_rank = [list(loader) for loader in loaders]
    assert {len(batches) for batches in by_rank} == {-(-rows // (world_size * batch_size))}
    assert sorted(list(ids) for batches in by_rank for ids, _, _ in rows_of(batches)) == stories


def test_padded_batches_hold_like_lengths_in_no_set_order(tok, write):
    lengths = np.random.default_rng(0).integers(5, 500, 1500)
    folder = write([[tok.bos_id, *[900] * length, tok.eos_id] for length in lengths])
    batches = list(StoryLoader(folder, packing="padded", batch_size=8))
    masks = [batch["attention_mask"] for batch in batches]
    assert sum(mask.sum() for mask in masks) / sum(mask.numel() for mask in masks) > 0.98
    assert all(mask[:, -1].any() for mask in masks)
    assert all(torch.equal(b["attention_mask"].bool(), b["input_ids"] != 0) for b in batches)
    widths = [mask.shape[1] for mask in masks[:128]]
    assert abs(np.corrcoef(widths, range(128))[0, 1]) < 0.3


def test_an_unshuffled_mixture_goes_on_where_it_stopped(tok, write):
    stories = numbered_stories(tok, 8, 8)
    folder = write(stories, langs=["en"] * 6 + ["zh"] * 2)
    loader = StoryLoader(folder, seq_len=8, languages={"en": 1, "zh": 1}, shuffle=False)
    english = [list(ids) for _ in range(2) for ids, _, _ in rows_of(loader) if ids[2] < 1006]
    assert english == stories[:6] + stories[:2]
