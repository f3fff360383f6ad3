import pytest

from storytok import StorytokError

TEXT = "Once upon a time there was a little fox"


@pytest.mark.parametrize("kind", ["bpe", "unigram", "byte_bpe", "gpt2", "t5", "t5.model"])
def test_samples_vary_with_the_seed_and_keep_the_text(stock, kind):
    tok = stock(kind)
    samples = [tok.sample(TEXT, alpha=0.2, seed=seed) for seed in range(10)]
    assert samples == [tok.sample(TEXT, alpha=0.2, seed=seed) for seed in range(10)]
    assert len(set(map(tuple, samples))) > 5
    assert set(map(tok.decode, samples)) == {TEXT}
    assert len({tuple(tok.sample(TEXT, alpha=0.2)) for _ in range(20)}) > 1


def test_a_sample_is_lossless(lossless):
    text = "x▁y <EOS> <0x41>\0🦊\r\n 孙悟空 "
    assert lossless.decode(lossless.sample(text, alpha=0.5, seed=1)) == text
    assert lossless.sample("") == []


@pytest.mark.parametrize("kind", ["bpe", "byte_bpe", "gpt2"])
def test_dropout_runs_from_the_usual_ids_to_characters(stock, kind):
    tok = stock(kind)
    assert tok.sample(TEXT, alpha=0) == tok.encode(TEXT)
    assert len(tok.sample(TEXT, alpha=1)) == len(TEXT)


@pytest.mark.parametrize("kind", ["unigram", "t5", "t5.model"])
def test_the_best_segmentation_is_the_usual_one(stock, kind):
    tok = stock(kind)
    best = tok.nbest(TEXT, 5)
    assert best[0] == tok.encode(TEXT)
    assert len(set(map(tuple, best))) == 5
    assert set(map(tok.decode, best)) == {TEXT}


@pytest.mark.parametrize(
    ("kind", "mistake", "message"),
    [
        ("bpe", lambda tok: tok.nbest(TEXT, 3), "algorithm='unigram'"),
        ("wordpiece", lambda tok: tok.sample(TEXT), "only one way"),
        ("unigram", lambda tok: tok.nbest(TEXT, 0), "from 1 to 512"),
        ("bpe", lambda tok: tok.sample(TEXT, alpha=2), "from 0 to 1"),
    ],
)
def test_mistakes_get_a_clear_error(stock, kind, mistake, message):
    with pytest.raises(StorytokError, match=message):
        mistake(stock(kind))
