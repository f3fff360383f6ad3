import os
from pathlib import Path

import hypothesis
import pytest

import storytok
from storytok.cli import main

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Row plans and remote shards go to a fresh folder; downloaded models stay where they are."""
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    os.environ.setdefault("HF_HOME", str(cache / "huggingface"))
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def data():
    return Path(__file__).parent.parent / "data"


@pytest.fixture(scope="session")
def stories(data):
    return list(storytok.read(data))


@pytest.fixture(scope="session")
def dataset(data, tmp_path_factory):
    """The sample stories with their own tags, in several shards. Tests must not change it."""
    folder = tmp_path_factory.mktemp("dataset") / "out"
    storytok.build(data, folder, no_tag=True, vocab_size=3000, val=0.2, shard_tokens=3000)
    return folder


@pytest.fixture
def cli(capsys):
    """Run a command in this process; returns (exit status, stdout, stderr)."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return (stop.value.code or 0, *capsys.readouterr())

    return run
