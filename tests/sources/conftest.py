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
                reading = read_chunk(sent, options)
                result.stories += reading.stories
                result.lines += [before + line for line in reading.lines]
                result.skips += [(before + skip.line, skip.reason) for skip in reading.skips]
                result.chunks += 1
                before += reading.line_count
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
