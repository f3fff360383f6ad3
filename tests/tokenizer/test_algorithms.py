"""Learning byte-level BPE and WordPiece."""

import pytest

from storytok import Story, StorytokError, Tag, Tokenizer
from storytok.tokenizer.placement import DISPLACED

pytestmark = pytest.mark.parametrize("algorithm", ["byte_bpe", "wordpiece"])


def texts_of(tok, text):
    return [tok.decode([id]) for id in tok.encode(text)]


def test_the_size_is_as_asked_and_training_repeats(stories, algorithm):
    first, second = (Tokenizer.train(stories, 1500, algorithm) for _ in range(2))
    assert first.vocab_size == 1500
    assert first.fingerprint == second.fingerprint


def test_a_small_text_gives_whole_words_and_a_smaller_vocabulary(algorithm, caplog):
    tok = Tokenizer.train(["the fox ran.\n\nthe fox sat.\n"], 8000, algorithm)
    assert texts_of(tok, "the fox\n\nthe\n") == ["the", " fox", "\n\n", "the", "\n"]
    assert f"the vocabulary has {tok.vocab_size:,}" in caplog.text
    assert ("not lossless" in caplog.text) == (algorithm == "wordpiece")


@pytest.mark.parametrize("text", ["\n", "a", "\0", "▁", "🦊", "森" * 1500])
def test_the_least_text_gives_a_working_tokenizer(algorithm, text):
    tok = Tokenizer.train([text], algorithm=algorithm)
    assert tok.decode(tok.encode(" \n")) == " \n"


def test_the_smallest_size_works(stories, algorithm):
    assert Tokenizer.train([story.text for story in stories], 290, algorithm).vocab_size == 290


def test_no_piece_is_rarer_than_the_minimum_frequency(algorithm):
    tok = Tokenizer.train([" fox" * 5 + " hen" * 4], algorithm=algorithm, min_frequency=5)
    assert texts_of(tok, " fox hen") == [" fox", " ", "h", "e", "n"]


def test_listed_words_stay_whole_and_split_no_other(algorithm):
    text = "Tomorrow he ran. 他一马，当先。" * 5
    tok = Tokenizer.train([text], algorithm=algorithm, words=["一马当先", "Tom", "Ann Lee", "©"])
    assert texts_of(tok, "Tomorrow") == ["Tomorrow"]
    assert texts_of(tok, "Tom Tom一马当先©") == ["Tom", " Tom", "一马当先", "©"]
    assert texts_of(tok, "Ann Lee") == ["Ann", " Lee"]
    with pytest.raises(StorytokError, match="listed words do not fit"):
        Tokenizer.train([text], 300, algorithm, words=[f"字{chr(0x4E00 + n)}" for n in range(400)])


def test_a_special_spelled_like_a_word_is_never_text(algorithm):
    tok = Tokenizer.train(["END END.\nEND"] * 9, algorithm=algorithm, specials={"eos": "END"})
    assert tok.eos_id not in tok.encode("END END")


def test_no_piece_holds_half_of_a_quotation_mark(algorithm):
    """The closing marks share their first bytes with the opening ones."""
    tok = Tokenizer.train(["好。」好，』好。”好，’ " * 50], algorithm=algorithm)
    stories = [
        Story(f"好{end}{mark}好", tags=[Tag("emotion", "sad", 2)])
        for end in "。，"
        for mark in "「『“‘"
    ]
    assert DISPLACED not in tok.encode_stories(stories).losses
