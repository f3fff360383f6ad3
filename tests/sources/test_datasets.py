import datasets
import pandas
import pytest

from storytok import StorytokError, read
from storytok.config import ReadOptions
from storytok.sources import find


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")


@pytest.fixture
def tales():
    moods = datasets.ClassLabel(names=["happy", "sad"])
    features = datasets.Features({"story": datasets.Value("string"), "emotion": moods})
    return datasets.Dataset.from_dict(
        {"story": ["A.", "B.", "C."], "emotion": [1, 0, -1]}, features
    )


EXPECTED = [("A.", ["sad"]), ("B.", ["happy"]), ("C.", [])]


def tagged(inputs):
    return [(story.text, [tag.value for tag in story.tags]) for story in read(inputs)]


def splits(inputs):
    return [source.split for source in find(inputs, ReadOptions()).sources]


def test_datasets_give_names_for_class_numbers(tales):
    assert tagged(tales) == tagged(tales.with_format("numpy")) == EXPECTED
    assert tagged(tales.to_iterable_dataset()) == EXPECTED
    assert tagged(tales.select([2, 0])) == EXPECTED[::-2]


def test_a_dataset_keeps_its_own_splits(tales, tmp_path):
    both = datasets.DatasetDict(train=tales, validation=tales.select([0]))
    both.save_to_disk(tmp_path / "saved")
    datasets.load_from_disk(tmp_path / "saved").map(dict)  # leaves cache files among the shards
    for inputs in (both, tmp_path / "saved"):
        assert tagged(inputs) == EXPECTED + EXPECTED[:1]
        assert splits(inputs) == ["train", "val"]
    assert splits(datasets.DatasetDict(train=tales)) == [None]


def test_a_repository_is_streamed(tales, tmp_path):
    for split in ("train", "test"):
        tales.to_parquet(tmp_path / "repository" / "data" / f"{split}-00000-of-00001.parquet")
    name = f"hf:{tmp_path / 'repository'}"
    assert tagged(name) == EXPECTED * 2
    assert splits(name) == ["train", "test"]
    with pytest.raises(StorytokError, match=r"Cannot load .*subset"):
        read(f"{name}:other")


def test_a_data_frame_gives_its_rows():
    frame = pandas.DataFrame({"text": ["A.", "B."], "emotion": ["sad", None]})
    assert tagged(frame) == [("A.", ["sad"]), ("B.", [])]
