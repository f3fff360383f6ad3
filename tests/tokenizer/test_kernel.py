"""The compiled encoder against its oracle, sentencepiece."""

import io
import random

import numpy as np
import pytest
import sentencepiece
from hypothesis import given
from hypothesis import strategies as st
from sentencepiece import sentencepiece_model_pb2 as proto

from storytok import StorytokError, Tokenizer
from storytok.tokenizer.bpe import BpeVocabulary, UnsupportedModelError, cache, encoder
from storytok.tokenizer.bpe.model_writing import lossless_model

RESERVED = ["<pad>", "<s>", "</s>", "<unk>"]
LOSSLESS = {
    "model_type": "bpe",
    "byte_fallback": True,
    "normalization_rule_name": "identity",
    "remove_extra_whitespaces": False,
}


def model_of(pieces, whole=()):
    scores = pieces if isinstance(pieces, dict) else {p: -n for n, p in enumerate(pieces)}
    return lossless_model("bpe", RESERVED, scores, whole)


def stock_model(texts, **options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(line for text in texts for line in text.splitlines()),
        model_writer=model,
        vocab_size=2500,
        minloglevel=2,
        **LOSSLESS | options,
    )
    return model.getvalue()


def assert_agrees(model, texts):
    ours = BpeVocabulary(model)
    expected = sentencepiece.SentencePieceProcessor(model_proto=model).encode(texts, num_threads=1)
    assert [ours.encode(text) for text in texts] == expected
    ids, offsets = ours.encode_all(texts)  # now from the cache
    assert [part.tolist() for part in np.split(ids, offsets[1:-1])] == expected
    assert [ours.decode(np.array(ids, np.int64)) for ids in expected] == texts


@pytest.fixture(scope="module")
def texts(stories):
    return [story.text for story in stories]


@pytest.fixture(scope="module")
def oracle(tok):
    return sentencepiece.SentencePieceProcessor(model_proto=tok.vocabulary.model)


def test_an_example_by_hand():
    vocabulary = BpeVocabulary(model_of(["bc", "ab", " a", " abc", "a", "b", "c", " "]))
    pieces = [vocabulary.pieces[id] for id in vocabulary.encode("abc ab abcé")]
    assert pieces == ["a", "bc", "▁", "ab", "▁abc", "<0xC3>", "<0xA9>"]


@pytest.mark.parametrize("span_words", [False, True])
def test_learned_models_agree_on_stories(texts, span_words):
    assert_agrees(Tokenizer.train(texts[::2], 4000, span_words=span_words).vocabulary.model, texts)


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="▁")))
def test_any_text_agrees(tok, oracle, text):
    assert tok.encode(text) == oracle.encode(text)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"add_dummy_prefix": False, "allow_whitespace_only_pieces": True, "split_digits": True},
        {"user_defined_symbols": ["the", "there", "\n", "▁▁", "<br>", "他说"]},
        {"split_by_whitespace": False, "split_by_unicode_script": False},
        {"treat_whitespace_as_suffix": True, "add_dummy_prefix": False},
        {"control_symbols": ["<mask>"], "pad_id": 3, "character_coverage": 0.98},
    ],
)
def test_foreign_models_agree(texts, options):
    extras = ["", " ", "  a  b ", "<mask><s><br>", "therethe\n\n🦊", "\0"]
    assert_agrees(stock_model(texts, **options), texts + extras)


@pytest.mark.parametrize("seed", range(60))
def test_random_vocabularies_agree(seed):
    """Tied scores, merges out of order, phrases, whole words, and characters with no piece."""
    rng = random.Random(seed)
    letters = rng.choice(["ab ", "abc  ", "a🦊🐺 é", "a🏿🎉\U0010ffff ", "ab森\uffff "])

    def string(length):
        return "".join(rng.choices(letters, k=length))

    pieces = [string(rng.choice([2, 2, 2, 3, 3, 4, 5, 8])) for _ in range(rng.choice([8, 40, 150]))]
    pieces += [" ", *(letter for letter in letters if seed % 3 or rng.random() < 0.6)]
    scores = {piece: -rng.randrange(rng.choice([3, 1000])) for piece in pieces}
    whole = sorted({string(rng.randint(1, 4)) for _ in range(seed % 4)} - set(pieces))
    lengths = [*range(30), 63, 64, 65, 128, 129, 2047, 2048, 2049, 2050, 5000]
    assert_agrees(model_of(scores, whole), [string(length) for length in lengths])


def test_chunks_that_share_a_cache_slot_are_told_apart():
    rng = random.Random(0)
    pairs = [a + b for a in "abcdefgh" for b in "abcdefgh"]
    halves = sorted({"".join(rng.choices(pairs, k=2)) for _ in range(80)})
    words = ["".join(rng.choices(halves, k=3)) for _ in range(20_000)]
    assert len(set(words)) ** 2 > 100 * cache.LINES  # so that many collide
    assert_agrees(model_of([*halves, *pairs, *"abcdefgh "]), [" ".join(words)])


@pytest.mark.parametrize("length", [127, 128, 129, 130, 1500, 1501])
def test_a_merge_may_depend_on_the_far_end_of_a_long_chunk(length):
    # Later pairs rank higher, so the last character decides how all the others pair up.
    text = "".join(chr(0x4E00 + n) for n in range(length))
    pairs = [text[at : at + 2] for at in reversed(range(length - 1))]
    assert_agrees(model_of([*pairs, *text, " "]), [text, text[:-1], text[1:]])


def test_pieces_may_be_longer_than_a_stretch():
    runs = ["a" * 2**power for power in range(1, 10)]
    assert_agrees(model_of([*runs, "a", " "]), ["a" * length for length in (127, 300, 1023, 5000)])


def test_one_repeated_character_is_not_quadratic():
    vocabulary = BpeVocabulary(model_of(["aa", "aaaa", "a", " "]))
    ids, _ = vocabulary.encode_all(["a" * 2_000_003])  # a quadratic merge would take an hour
    assert ids.tolist() == [vocabulary.piece_ids[p] for p in ["aaaa"] * 500_000 + ["aa", "a"]]
    assert vocabulary.encode("aa") == [vocabulary.piece_ids["aa"]]


@pytest.mark.parametrize(("size", "dtype"), [(65_536, np.uint16), (65_537, np.uint32)])
def test_an_id_never_wraps(size, dtype):
    text = "".join(chr(0x20000 + n) for n in range(size))
    tok = Tokenizer.train([text], size, words=list(text[: size - 2000]))
    last = tok.piece_bytes[-1].decode()
    (ids,) = tok.encode_batch([last], bos=True)
    assert (tok.vocab_size, ids.dtype, ids.tolist()) == (size, dtype, [tok.bos_id, size - 1])


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ({"byte_fallback": False}, "no byte fallback"),
        ({"normalization_rule_name": "nmt_nfkc"}, "normalises"),
        ({"remove_extra_whitespaces": True}, "drops spaces"),
    ],
)
def test_lossy_models_are_left_to_sentencepiece(texts, options, fault):
    with pytest.raises(UnsupportedModelError, match=fault):
        BpeVocabulary(stock_model(texts, **options))


def test_a_damaged_model_is_refused_or_still_safe():
    rng = random.Random(0)
    model = model_of(["ab", " ab", "🦊", "a", "b", " "], whole=["ba"])
    refused = 0
    for _ in range(300):
        damaged = bytearray(model[: rng.choice([len(model), rng.randrange(len(model))])])
        for _ in range(2 if damaged else 0):
            damaged[-rng.randint(1, min(len(damaged), 160))] = rng.randrange(256)
        try:
            vocabulary = BpeVocabulary(bytes(damaged))
        except StorytokError:
            refused += 1
        else:
            assert all(id < vocabulary.size for id in vocabulary.encode("ab ba 🦊 é"))
    assert 100 < refused < 300


def test_pieces_are_read_as_protobuf_reads_them(tok):
    pieces = proto.ModelProto.FromString(tok.vocabulary.model).pieces
    assert tok.vocabulary.pieces == [one.piece for one in pieces]


@pytest.mark.parametrize("span_words", [False, True])
def test_a_long_text_is_cut_where_no_piece_spans(texts, monkeypatch, span_words):
    monkeypatch.setattr(encoder, "_KEPT_UNITS", 500)
    monkeypatch.setattr(encoder, "_PART_CHARACTERS", 37)
    model = Tokenizer.train(texts[::2], 2000, span_words=span_words).vocabulary.model
    assert_agrees(model, [*texts, "", "🦊a" * 400, " " * 3000])
