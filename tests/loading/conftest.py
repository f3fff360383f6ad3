import pytest

from storytok import Shards
from tests.loading.helpers import write_dataset


@pytest.fixture(scope="session")
def tok(dataset):
    return Shards(dataset).tokenizer


@pytest.fixture(scope="session")
def write(tok, tmp_path_factory):
    """Write lists of ids as a dataset in a new folder."""

    def run(stories, tokenizer=tok, **options):
        return write_dataset(tmp_path_factory.mktemp("made"), tokenizer, stories, **options)

    return run
