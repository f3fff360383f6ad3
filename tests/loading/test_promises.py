"""Nothing is lost, and a batch depends only on seed, epoch and global position."""

import random
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storytok import Shards, Story, StoryDataset, StoryLoader, Tag
from storytok.kinds import INLINE_KINDS
from storytok.loading import corpus, files
from tests.loading.helpers import (
    PACKINGS,
    contents,
    control_ids,
    on_all_ranks,
    rows_of,
    segments_of,
    stored_targets,
    targets,
)

WORDS = ["the", " fox", " ran", ".", " She", "\n\n", "“", "”", "猫", "。", "🦊", "क", "<EOS>", " "]
TAGS = [("style", "poetic"), ("emotion", "sad"), ("emotion", "tense"), ("character", "speaker")]


@pytest.fixture(scope="module")
def corpora(tok, write, dataset):
    """The sample stories, and seeded piles of odd stories with many tags."""
    folders = [dataset]
    for seed in range(6):
        rng, stories = random.Random(seed), []
        for _ in range(rng.choice([1, 7, 40])):
            text = "".join(rng.choices(WORDS, k=rng.choice([1, 3, 12, 40, 200])))
            starts = sorted(rng.randrange(len(text)) for _ in range(len(text) // 5))
            tags = [Tag(*rng.choice(TAGS), start) for start in starts]
            stories.append(tok.encode(Story(text, tags=tags), bos=True, eos=True))
        folders.append(write(stories, per_shard=rng.choice([1, 3, 100])))
    return folders


few = settings(max_examples=20)
any_corpus = st.integers(0, 6)
seq_lens = st.integers(16, 70) | st.sampled_from([256, 5000])


@pytest.mark.parametrize("packing", PACKINGS)
@few
@given(any_corpus, seq_lens, st.integers(1, 9), st.integers(1, 4), st.integers())
def test_every_token_but_bos_is_a_target_once(
    corpora, packing, number, seq_len, batch_size, world_size, seed
):
    options = {"seq_len": seq_len, "batch_size": batch_size, "packing": packing, "seed": seed}
    loaders = on_all_ranks(corpora[number], world_size, control_dropout=0, **options)
    by_rank = [list(loader) for loader in loaders]
    assert {len(batches) for batches in by_rank} == {len(loaders[0])}
    batches = [batch for batches in by_rank for batch in batches]
    assert targets(batches) == stored_targets(corpora[number])
    assert sum(batch.num_targets for batch in batches) == targets(batches).total()
    for ids, labels in segments_of(batches):
        assert labels[0] == -100
        assert all(label in (id, -100) for id, label in zip(ids, labels, strict=True))


@pytest.mark.parametrize("packing", PACKINGS)
@few
@given(any_corpus, seq_lens, st.sampled_from([0.3, 1.0]), st.booleans())
def test_hiding_controls_loses_no_text(corpora, tok, packing, number, seq_len, share, control_loss):
    loader = StoryLoader(
        corpora[number],
        seq_len=seq_len,
        packing=packing,
        control_dropout=share,
        control_loss=control_loss,
    )
    found, stored = targets(loader), stored_targets(corpora[number])
    assert not found - stored
    assert set(stored - found) <= control_ids(tok)
    if share == 1 or not control_loss:
        assert not set(found) & control_ids(tok)


@pytest.mark.parametrize("packing", ["stream", "padded"])
@few
@given(any_corpus, seq_lens)
def test_unshuffled_targets_spell_the_stories(corpora, packing, number, seq_len):
    rows = StoryDataset(corpora[number], seq_len=seq_len, packing=packing)
    found = [label for row in rows for label in row["labels"].tolist() if label != -100]
    assert found == [id for story in Shards(corpora[number]) for id in story[1:].tolist()]


@few
@given(any_corpus, seq_lens)
def test_with_whole_stories_packing_only_regroups_the_parts(corpora, number, seq_len):
    options = {"seq_len": seq_len, "control_dropout": 0, "whole_stories": True}
    packed, padded = (
        segments_of(StoryLoader(corpora[number], packing=p, **options))
        for p in ("stories", "padded")
    )
    assert Counter(packed) == Counter(padded)
    short = [tuple(story.tolist()) for story in Shards(corpora[number]) if len(story) <= seq_len]
    assert not Counter(short) - Counter(ids for ids, _ in packed)


@few
@given(any_corpus, seq_lens)
def test_a_stream_overlaps_by_one_token_and_pads_only_its_end(corpora, tok, number, seq_len):
    options = {"seq_len": seq_len, "packing": "stream", "shuffle": False}
    loader = StoryLoader(corpora[number], control_dropout=0, **options)
    rows = [row for batch in loader for row in batch["input_ids"].tolist()]
    assert all(row[-1] == following[0] for row, following in pairwise(rows))
    assert all(tok.pad_id not in row for row in rows[:-1])

    # Rows that hide controls stay full by repeating more of the row before.
    loader = StoryLoader(corpora[number], control_dropout=1, **options)
    rows = [row for batch in loader for row in batch["input_ids"].tolist()]
    hidden = control_ids(tok)
    shown = "".join(chr(id) for s in Shards(corpora[number]) for id in s if id not in hidden)
    assert all("".join(map(chr, row)).rstrip(chr(tok.pad_id)) in shown for row in rows)
    if seq_len >= 256:
        assert all(tok.pad_id not in row for row in rows[1:-1])


@pytest.mark.parametrize("packing", PACKINGS)
@few
@given(any_corpus, seq_lens, st.sampled_from([2, 3, 6]), st.integers(0, 3), st.integers())
def test_a_global_batch_is_the_same_on_any_number_of_ranks(
    corpora, packing, number, seq_len, world_size, epoch, seed
):
    options = {"seq_len": seq_len, "packing": packing, "seed": seed, "control_dropout": 0.5}
    alone = StoryLoader(corpora[number], batch_size=6, **options)
    for _ in range(epoch):
        list(alone)
    loaders = on_all_ranks(corpora[number], world_size, batch_size=6 // world_size, **options)
    for loader in loaders:
        loader.set_epoch(epoch)
    for whole, *shares in zip(alone, *loaders, strict=True):
        assert rows_of([whole]) == rows_of(shares)


@pytest.mark.parametrize("packing", PACKINGS)
def test_reading_from_disk_gives_the_batches_of_a_held_corpus(corpora, packing, monkeypatch):
    options = {"seq_len": 33, "batch_size": 7, "packing": packing, "control_dropout": 0.5}
    corpora = corpora[1:]  # those of one tokenizer
    held = contents(StoryLoader(corpora, **options))
    monkeypatch.setattr(corpus, "HELD_BYTES", 0)
    monkeypatch.setattr(files, "_descriptor_limit", lambda _: 12)
    assert contents(StoryLoader(corpora, **options)) == held


@pytest.mark.parametrize("seq_len", [2, 3, 4])
def test_a_target_after_a_whole_row_of_hidden_controls_is_kept(tok, write, seq_len):
    controls = [next(iter(tok.controls[kind].values())) for kind in INLINE_KINDS]
    folder = write([[tok.bos_id, *controls, 900, *controls, *controls, 901, tok.eos_id]] * 2)
    loader = StoryLoader(folder, seq_len=seq_len, packing="stream", control_dropout=1)
    assert targets(loader) == {900: 2, 901: 2, tok.eos_id: 2}
