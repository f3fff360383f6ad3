from collections import Counter
from dataclasses import dataclass, field

import msgspec
import pytest

from storytok.config import ReadOptions
from storytok.sources import cut, find, read_chunk, records
from storytok.sources.records import Chunk


@dataclass
class Result:
    stories: list = field(default_factory=list)
    lines: list = field(default_factory=list)
    skips: list = field(default_factory=list)  # (line, reason)
    chunks: int = 0
    splits: list = field(default_factory=list)
    dropped: Counter = field(default_factory=Counter)
    unused: Counter = field(default_factory=Counter)
    notices: Counter = field(default_factory=Counter)

    @property
    def texts(self):
        return [story.text for story in self.stories]


@pytest.fixture(scope="session")
def account():
    """Read as a build does, chunks going through msgpack, and account for every record."""

    def run(inputs, **flags):
        options, result = ReadOptions.load(None, **flags), Result()
        for source in find(inputs, options).sources:
            before = 0
            for number, chunk in enumerate(cut(source, options)):
                assert chunk.first == (number == 0)
                sent = msgspec.msgpack.decode(msgspec.msgpack.encode(chunk), type=Chunk)
                got = read_chunk(sent, options)
                result.stories += got.stories
                result.lines += [before + line for line in got.lines]
                result.skips += [(before + skip.line, skip.reason) for skip in got.skips]
                result.splits += got.splits
                result.dropped.update(got.dropped_characters)
                result.unused.update(got.unused_fields)
                result.notices.update(got.notices)
                result.chunks += 1
                before += got.line_count
        return result

    return run


@pytest.fixture
def save(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(records, "CHUNK_BYTES", 20_000)
