import pytest

from storytok import Tokenizer


@pytest.fixture(scope="session")
def tok(stories):
    """Learned from the sample stories. Tests must not add controls to it."""
    return Tokenizer.train(stories, vocab_size=3000)


@pytest.fixture(scope="session")
def saved(tok, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tokenizer")
    tok.save(folder)
    return folder
