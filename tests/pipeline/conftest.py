import json
import random
from pathlib import Path

import pytest

from storytok import Shards, Tokenizer

WORDS = "the fox owl moon river sang ran slept 森 狐狸 月亮 说 “Yes.” лиса 🦊 <EOS> <sad> \n".split(
    " "
)


@pytest.fixture(scope="session")
def tokenizer(dataset):
    return dataset / "tokenizer"


@pytest.fixture(scope="session")
def with_briefs():
    """A saved tokenizer that has the ids of briefs."""
    return Path(__file__).parents[1] / "fixtures" / "format_2" / "dataset" / "tokenizer"


@pytest.fixture
def small_tasks(monkeypatch):
    """A few kilobytes of input make several tasks, blocks and buckets."""

    def shrink():
        monkeypatch.setattr("storytok.sources.records.CHUNK_BYTES", 1500)
        monkeypatch.setattr("storytok.pipeline.tasks.CHUNK_BYTES", 1500)
        monkeypatch.setattr("storytok.pipeline.shuffle.BLOCK_STORIES", 25)

    return shrink


@pytest.fixture(scope="session")
def stories_in():
    def stories(folder, split="train"):
        shards = Shards(folder, split)
        return [shards.tokenizer.decode_story(ids) for ids in shards]

    return stories


@pytest.fixture(scope="session")
def plain(tokenizer):
    """Flags for a quick build."""
    return {"tokenizer": tokenizer, "no_tag": True}


@pytest.fixture(scope="session")
def make_texts():
    def make(count, words=30, seed=0):
        chance = random.Random(seed)
        return [f"{seed}.{n} {' '.join(chance.choices(WORDS, k=words))}." for n in range(count)]

    return make


@pytest.fixture(scope="session")
def write_jsonl():
    def write(path, records):
        records = [{"text": r} if isinstance(r, str) else r for r in records]
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(json.dumps(r, ensure_ascii=False) + "\n" for r in records), "utf-8")
        return path

    return write


@pytest.fixture(scope="session")
def large_file(tmp_path_factory, make_texts, write_jsonl):
    """Three tasks' worth of records, the last of which repeat the first."""
    texts = make_texts(900, words=2000)
    records = [{"text": text, "lang": "en", "id": n} for n, text in enumerate(texts + texts[:5])]
    return write_jsonl(tmp_path_factory.mktemp("large") / "large.jsonl", records)


@pytest.fixture(scope="session")
def texts_in():
    def texts(folder, split="train"):
        decode = Tokenizer.load(folder).decode
        return [decode(ids) for ids in Shards(folder, split)]

    return texts


@pytest.fixture(scope="session")
def files_in():
    def files(folder):
        paths = [path for path in folder.rglob("*") if path.is_file()]
        return {str(path.relative_to(folder)): path.read_bytes() for path in paths}

    return files
