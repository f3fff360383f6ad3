import os
import random
import re
from collections import Counter

import pytest
import sentencepiece

from storytok import Story, StorytokError, Tag, Tokenizer
from storytok.config import TrainOptions
from storytok.tokenizer.training import learn_model, prepare
from storytok.tokenizer.training.sample import draw_sample
from storytok.tokenizer.training.words import code_points, distinct

# A bar marks where a paragraph, sentence or quotation starts or ends.
DIALOGUES = [
    "|He ran.| |She said, |“Wait for me!”| |He did not.|\n\n|“Why?”| she asked.|\n|Well…| |So?",
    '|He said, |"Stop."| |Then: |"Don\'t go,"| he said.|\r\n\r\n|"Never"|, I said.|  |"No!"',
    "|He said, |‘It’s the dogs’ bone.’| |Then |'tis over,'| he said.|\n\n|'Yes.'| |Good.",
    "|他说：|“你好，朋友。”|她笑了。|“走吧！”|他说，|“快点……”|\n\n　　|天黑了。|‘好’|他说。",
    '|他来了。|"你好。"|她说。|"走吧！"|他说。',
    "|彼は言った。|「こんにちは。」|と彼女は、|「はい」|「いいえ！」|『本』|だ。|……そう。|\n|　",
    "|Er sagte: |„Komm her!“| |Sie kam.| |»Warum?«|, fragte sie, |„nur so.“",
    "|Il dit\xa0: |«\xa0Viens\xa0!\xa0»| |Elle vint.| |« Pourquoi ? »| dit-elle.",
    "|—¿Vienes?| |—dijo él—.| |Vamos.|\n|— Привет,| |— сказал он.| |«Да!»| |Нет.",
    "|그는 |‘안녕’|이라고 했다.| |“가자.”|하고 말했다.| |वह आया।| |वह गई।",
]


def text_pieces(tok):
    return [piece.decode(errors="ignore") for piece in tok.piece_bytes]


def pieces_of(tok, text):
    return [tok.piece_bytes[id].decode(errors="replace") for id in tok.encode(text)]


@pytest.fixture(scope="module")
def texts(stories):
    return [story.text for story in stories]


@pytest.fixture(
    scope="module",
    params=[{}, {"span_words": True}, {"algorithm": "unigram"}],
    ids=["bpe", "spanning", "unigram"],
)
def kind(request):
    return request.param


def test_a_tag_at_a_boundary_moves_over_spaces_only(texts, kind):
    # Repeated in a roomy vocabulary, all that may become one piece does.
    tok = Tokenizer.train([*texts, *[one.replace("|", "") for one in DIALOGUES] * 50], 9000, **kind)
    for marked in DIALOGUES:
        starts = [bar.start() - n for n, bar in enumerate(re.finditer(r"\|", marked))]
        story = Story(marked.replace("|", ""), tags=[Tag("emotion", "sad", at) for at in starts])
        assert tok.encode_stories([story]).losses == {}, pieces_of(tok, story.text)
    forbidden = re.compile(r"\n[^\r\n]|[^\r\n]\n|[.!?。！？][\w ]|[”」』].|[^ ][“„「『]|. [“„«\"]")
    assert [piece for piece in text_pieces(tok) if forbidden.search(piece)] == []


def test_every_kind_is_lossless_and_has_the_size_asked_for(texts, kind):
    tok = Tokenizer.train(texts, 2500, **kind)
    assert tok.vocab_size == 2500
    assert [len(tok.encode(space)) for space in ("\n", "\n\n", " ")] == [1, 1, 1]
    for text in [*texts, "Rain.\n\n  Sun.\t\r\n\0x\u2581y 🦊"]:
        assert tok.decode(tok.encode(text)) == text


def test_the_model_is_the_same_on_one_core(texts, kind):
    def learn():
        return learn_model(prepare(texts[::3], TrainOptions(vocab_size=1500, **kind)))

    cores, on_all = os.sched_getaffinity(0), learn()
    os.sched_setaffinity(0, [min(cores)])
    try:
        assert learn() == on_all
    finally:
        os.sched_setaffinity(0, cores)


@pytest.mark.parametrize("text", ["\n", "a", "\0", "▁", "🦊", " "])
def test_the_least_text_gives_a_working_tokenizer(text, kind):
    tok = Tokenizer.train([text], **kind)
    assert tok.decode(tok.encode("a b\n" + text)) == "a b\n" + text


def test_pieces_may_span_words():
    tok = Tokenizer.train(["Once upon a time there was a fox."] * 5, span_words=True)
    assert pieces_of(tok, "Once upon a time there was a fox.")[0].startswith("Once upon")


@pytest.mark.parametrize("text", ["森" * 1500, "▅▅ the▅ " * 9, "\t\t\t\tx\t\t\t\t"])
def test_lines_that_sentencepiece_skips_are_learned_from(text):
    assert len(Tokenizer.train([text]).encode(text)) <= len(text) / 2


def test_a_small_corpus_gets_a_smaller_vocabulary_and_is_told(caplog):
    tok = Tokenizer.train(["The fox ran.", "The hen hid.", "The end."], vocab_size=8000)
    assert tok.vocab_size == len(tok.piece_bytes) < 8000
    assert f"the vocabulary has {tok.vocab_size}" in caplog.text


def test_characters_that_do_not_fit_fall_back_to_bytes(kind):
    text = "".join(chr(0x4E00 + n) for n in range(2000)) + "一" * 50
    tok = Tokenizer.train([text], vocab_size=500, **kind)
    assert tok.vocab_size <= 500
    assert (len(tok.encode("一")), len(tok.encode(text[1999]))) == (1, 3)


def test_the_smallest_size_is_named_and_works(kind):
    with pytest.raises(StorytokError, match="smallest that works is 290"):
        Tokenizer.train(["A fox."], vocab_size=100, **kind)
    assert Tokenizer.train(["A fox."], vocab_size=290, **kind).vocab_size == 290


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        ([], {}, "no text"),
        ([""], {}, "no text"),
        ("stories/", {}, "storytok.read"),
        ([b"a"], {}, "not bytes"),
        ([Story("a", tags=["sad"])], {}, "must be a Tag"),
        (["hi \ud83d"], {}, "surrogate"),
        (["a"], {"algorithm": "bep"}, "algorithm"),
        (["a"], {"algorithm": "unigram", "span_words": True}, "span_words"),
        (["a"], {"specials": {"bos": "<EOS>"}}, "spelling of its own"),
        (["a"], {"specials": {"bos": "<0x41>"}}, "spelling of its own"),
        (["a"], {"segmenter": "jeiba"}, "Give jieba"),
        (["你好"], {"segmenter": str.upper, "words": ["a\tb"]}, "without tabs"),
        (["你好"], {"segmenter": lambda text: [text[0]]}, "join to the text"),
        (["a"], {"word_list": "absent.txt"}, "absent.txt"),
        (["a"], {"words": ["<sad>"]}, "spells a control"),
        (["a"], {"words": list("一二三四五六七八"), "vocab_size": 300}, "do not fit"),
    ],
)
def test_mistakes_get_a_clear_error(given, options, message):
    with pytest.raises(StorytokError, match=message):
        Tokenizer.train(given, **options)


def test_values_are_registered_from_stories_outside_the_sample():
    stories = [Story(f"Tale {n}.", tags=[Tag("Genre", f"Kind {n}")]) for n in range(300)]
    stories.append(Story("Hi", cast=[{"name": "Wukong", "control": "Sun Wukong"}]))
    tok = Tokenizer.train(iter(stories), sample_bytes=100, controls={"style": ["dry"]})
    assert len(tok.controls["genre"]) == 300
    assert "sun_wukong" in tok.controls["character"]
    assert "dry" in tok.controls["style"]
    assert tok.controls.spare == 256


def sample_of(stories, **options):
    drawn = draw_sample(stories, **{"sample_bytes": 50_000, "temperature": 1, "seed": 0} | options)
    return {passages.lang: passages for passages in drawn}


def test_the_sample_is_bounded_seeded_and_drawn_from_everywhere():
    stories = [Story(f"{n:099}", lang="en") for n in range(10_000)]
    drawn = sample_of(stories)["en"].texts
    quarters = Counter(int(text) // 2500 for text in drawn)
    assert all(90 < quarters[quarter] < 160 for quarter in range(4))
    assert sample_of(stories)["en"].texts == drawn != sample_of(stories, seed=1)["en"].texts


def test_temperature_lifts_a_small_language():
    stories = [Story("x" * 100, lang="sw" if n % 101 == 0 else "en") for n in range(20_200)]
    for temperature, share in ((1, 1 / 100), (2, 1 / 10)):
        drawn = sample_of(stories, temperature=temperature)
        mass = {lang: len(one.texts) * one.weight for lang, one in drawn.items()}
        assert mass["sw"] / mass["en"] == pytest.approx(share, rel=0.3)


def test_a_language_is_identified_where_none_is_given(stories):
    unnamed = sample_of([Story(story.text) for story in stories], sample_bytes=10**6)
    assert unnamed.keys() == {story.lang for story in stories}


def test_thinning_keeps_frequent_words_and_the_total():
    rng = random.Random(0)
    rare = ["".join(rng.choices("abcdefgh", k=9)) for _ in range(5000)]
    words = distinct(code_points("\0".join([*rare, *["the"] * 70, ""]))).thinned(10_000)
    assert len(words.codes) <= 10_500
    assert words.counts[words.texts().index("the")] == 70
    assert words.counts.sum() == pytest.approx(5070, rel=0.03)


def test_no_piece_is_rarer_than_the_minimum_frequency(texts, kind):
    whole = "\0".join(texts)
    tok = Tokenizer.train(texts, 6000, min_frequency=5, **kind)
    learned = text_pieces(tok)[tok.controls.end_id + 256 :]
    assert len(learned) > 300
    assert min(map(whole.count, learned)) == 5


def test_listed_words_stay_whole_and_split_no_other(texts, kind, tmp_path):
    (tmp_path / "words.txt").write_bytes("\ufeff一马当先\r\n孙悟空 \r\n\r\n悟空\r\nTom".encode())
    names = ["Tom", "Zoë Quixote", "sorcerer", "Иван-царевич"]
    sample = [*texts, *["Tomorrow. Tomorrow it's here, 'Tis so. 孙悟空说"] * 40]
    tok = Tokenizer.train(sample, 3000, word_list=tmp_path / "words.txt", words=names, **kind)
    assert tok.vocab_size == 3000
    assert {"孙悟空", "一马当先", "悟空"} <= set(pieces_of(tok, "他孙悟空一马当先了悟空"))
    for name in names:
        for frame in ("{}", "I saw {}.", "“{}!”", "'{}'s hat'", "({})"):
            assert any(name in piece for piece in pieces_of(tok, frame.format(name)))
    assert pieces_of(tok, "Tomorrow") == ["Tomorrow"]


def test_a_word_list_is_also_sentencepieces(texts):
    tok = Tokenizer.train(texts, 3000, words=["Tom", "孙悟空", "悟空"])
    oracle = sentencepiece.SentencePieceProcessor(model_proto=tok.vocabulary.model)
    text = "Tom and Tomorrow, 孙悟空 and 悟空孙悟"
    assert tok.encode(text) == oracle.encode(text)


def in_pairs(text):
    return [text[at : at + 2] for at in range(0, len(text), 2)]


@pytest.mark.parametrize("segmenter", ["jieba", in_pairs])
def test_pieces_stay_inside_a_segmenters_words(segmenter):
    sample = ["我们喜欢森林 and foxes"] * 9
    assert pieces_of(Tokenizer.train(sample), "我们喜欢森林") == ["我们喜欢森林"]
    tok = Tokenizer.train(sample, segmenter=segmenter)
    assert pieces_of(tok, sample[0]) == ["我们", "喜欢", "森林", " and", " foxes"]


def test_jieba_leaves_japanese_alone():
    assert pieces_of(Tokenizer.train(["ありがとう"] * 9, segmenter="jieba"), "ありがとう") == [
        "ありがとう"
    ]
