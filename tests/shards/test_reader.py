import os
import pickle
import shutil

import numpy as np
import pytest

from storytok import Shards, StorytokError, build
from storytok.shards.manifest import STAGED


def lists(shards):
    return [ids.tolist() for ids in shards]


def replace(folder, stories, tokenizer):
    build(stories, folder, tokenizer=tokenizer, no_tag=True, val=0, shard_tokens=1, overwrite=True)


def test_stories_come_back_with_their_origins(dataset, stories):
    by_id = {story.id: story for story in stories}
    for shards in (Shards(dataset), Shards(dataset, "validation")):
        for number, ids in enumerate(shards):
            story = by_id.pop(shards.origin(number).id)
            assert ids.tolist() == shards.tokenizer.encode(story, bos=True, eos=True)
    assert not by_id


def test_it_is_a_sequence_of_arrays_that_cannot_be_written(dataset):
    shards = Shards(dataset)
    assert lists(shards[-2:]) == lists([shards[len(shards) - 2], shards[np.int64(-1)]])
    assert not shards[0].flags.writeable
    for number in (len(shards), -len(shards) - 1):
        with pytest.raises(IndexError, match="no story"):
            shards[number]
    with pytest.raises(StorytokError, match="has no split 'dev'; it has train, val"):
        Shards(dataset, "dev")


def test_a_pickle_is_small(dataset):
    shards = Shards(dataset)
    stories, data = lists(shards), pickle.dumps(shards)
    assert len(data) < 500
    assert lists(pickle.loads(data)) == stories


@pytest.mark.parametrize("name", ["train/00002.bin", "train/00000.npy", "tokenizer/storytok.json"])
def test_a_cut_or_missing_file_is_found_on_opening(copy, name):
    os.truncate(copy / name, 10)
    with pytest.raises(StorytokError, match=f"{name} has 10 bytes"):
        Shards(copy)
    (copy / name).unlink()
    with pytest.raises(StorytokError, match=f"{name} is missing"):
        Shards(copy)


def test_a_changed_tokenizer_is_found_on_opening(copy, flip):
    flip(copy / "tokenizer/tokenizer.model")
    with pytest.raises(StorytokError, match=r"tokenizer\.model does not match its hash"):
        Shards(copy)


def test_a_changed_index_is_found_on_first_use(copy, flip):
    flip(copy / "train/00000.npy")
    with pytest.raises(StorytokError, match=r"00000\.npy does not match its hash"):
        Shards(copy)[0]


def test_an_id_past_the_vocabulary_is_never_returned(copy):
    with (copy / "train/00000.bin").open("r+b") as file:
        file.write(b"\x01\x00\xff\xff")
    with pytest.raises(StorytokError, match=r"00000\.bin holds the id 65535"):
        Shards(copy)[0]


def test_a_replacement_is_never_mixed_in(dataset, tmp_path):
    replace(tmp_path, ["a", "b"], dataset)
    shards = Shards(tmp_path)
    first, pickled = shards[0].tolist(), pickle.dumps(shards)
    shards.shard_index(1)
    replace(tmp_path, ["c", "d"], dataset)
    assert shards[0].tolist() == first
    for use in (lambda: shards[1], lambda: pickle.loads(pickled)):
        with pytest.raises(StorytokError, match="replaced or removed while in use"):
            use()


def test_the_loader_never_mixes_a_replacement_in(dataset, tmp_path, monkeypatch):
    from storytok import StoryDataset
    from storytok.loading import corpus

    monkeypatch.setattr(corpus, "HELD_BYTES", 0)  # as for a dataset too large to keep in memory
    replace(tmp_path, ["a", "b"], dataset)
    rows = StoryDataset(tmp_path, seq_len=16)
    replace(tmp_path, ["c", "d"], dataset)
    with pytest.raises(StorytokError, match="while in use"):
        rows[0]


def test_the_same_content_written_again_is_no_replacement(dataset, tmp_path):
    replace(tmp_path, ["a", "b"], dataset)
    shards = Shards(tmp_path)
    replace(tmp_path, ["a", "b"], dataset)
    assert [shards.tokenizer.decode(ids) for ids in shards] == ["a", "b"]


def test_an_append_leaves_a_reader_and_its_pickles_as_they_were(copy, dataset):
    shards = Shards(copy)
    build([{"text": "Hadithi mpya.", "lang": "sw"}], copy, no_tag=True, append=True)
    unpickled = pickle.loads(pickle.dumps(shards))
    assert lists(shards) == lists(unpickled) == lists(Shards(dataset))
    assert unpickled.languages == shards.languages != Shards(copy).languages


def test_a_reader_opened_during_a_replacement_follows_the_files(dataset, tmp_path):
    shutil.copytree(dataset, tmp_path / STAGED)
    shards = Shards(tmp_path)
    for entry in list((tmp_path / STAGED).iterdir()):
        entry.rename(tmp_path / entry.name)
    assert lists(shards) == lists(Shards(dataset))
