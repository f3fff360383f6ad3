import pytest

from storytok import Shards
from tests.loading.helpers import write_dataset


@pytest.fixture(scope="session")
def tok(dataset):
    """The sample's tokenizer, with briefs."""
    tokenizer = Shards(dataset).tokenizer
    tokenizer.add_briefs()
    return tokenizer


@pytest.fixture(scope="session")
def write(tok, tmp_path_factory):
    """Write lists of ids as a dataset in a new folder."""

    def run(stories, tokenizer=tok, **options):
        return write_dataset(tmp_path_factory.mktemp("made"), tokenizer, stories, **options)

    return run
