import random

import numpy as np
import pytest

from storytok import Story, StorytokError, Tag, Tokenizer
from storytok.text.length import count_words

BRIEF = {
    "title": "The Lamp",
    "cast": {"protagonist": "Mimi", "speaker_1": "the crow"},
    "keywords": ["lamp", "river"],
}
MARKUP = (
    "<BOS><language:en><length:225><mood:sad><ending:happy><title>The Lamp"
    "<cast><protagonist> Mimi<speaker_1> the crow<keywords> lamp<keywords> river<story>"
    "<intro>Once"
)
ORDER = {"ending": "happy", "mood": "sad", "length": 200, "language": "English"}
BITS = [",", ",,", " ", "a", "fox", "灯", "🦊", "\n", "<story>", "<EOS>", "<protagonist>", "é"]


def random_story(rng):
    def text():
        return "".join(rng.choices(BITS, k=rng.randint(1, 5)))

    brief = {
        "title": text(),
        "summary": text(),
        "cast": {"protagonist": text(), "speaker_2": text()},
        "keywords": [text() for _ in range(rng.randint(1, 4))],
    }
    tags = [Tag("language", "zh"), Tag("mood", "sad"), Tag("style", "poetic")]
    return Story(
        text(),
        tags=tuple(tag for tag in tags if rng.random() < 0.5),
        brief={field: value for field, value in brief.items() if rng.random() < 0.5},
    )


def test_a_prompt_is_laid_out_as_documented(tok):
    ids = tok.prompt("Once", structure="intro", brief=BRIEF, **ORDER)
    assert tok.decode(ids, markup=True) == MARKUP
    assert tok.decode(ids) == "Once"
    assert tok.decode_story(ids).brief == BRIEF
    assert tok.prompt(MARKUP, markup=True) == ids
    typed = MARKUP.replace("<keywords> river", ", river").replace("> ", ">").replace("225", "200")
    assert tok.prompt(typed, markup=True) == ids


@pytest.mark.parametrize("blank", [" ", "\n"])
def test_a_brief_may_be_typed_with_blanks_between_its_parts(tok, blank):
    parts = "<mood:sad>|<intro>|<length:200>|<title>|The Lamp|<cast>|Mimi|<speaker_1>|the crow"
    typed = f"|{parts}|<keywords>|lamp, river|".replace("|", blank)
    ids = tok.prompt(mood="sad", structure="intro", length=200, brief=BRIEF)
    assert tok.prompt(typed, markup=True) == ids
    for markup in ("<mood:sad>|<sad>Once", "<title>A<story>|<sad>Once"):  # the story's own blank
        assert tok.decode(tok.prompt(markup.replace("|", blank), markup=True)) == f"{blank}Once"


def test_briefs_come_back_and_leave_the_text_alone(lossless):
    rng, tok = random.Random(0), lossless
    stories = [random_story(rng) for _ in range(100)]
    ids, offsets, _ = tok.encode_stories(stories)
    assert tok.decode_stories(ids) == stories
    starts = tok.brief_ids.text_starts(ids, offsets[:-1])
    rows = tok.encode_batch(stories, bos=True, eos=True)
    for story, row, first, start, end in zip(
        stories, rows, offsets, starts, offsets[1:], strict=False
    ):
        assert row.tolist() == ids[first:end].tolist() == tok.encode(story, bos=True, eos=True)
        text = [id for id in ids[start : end - 1].tolist() if id not in tok.controls.by_id]
        assert text == tok.encode(story.text)
        stream = tok.stream()
        assert "".join(map(stream.add, row)) == tok.decode(row) == story.text
        covering = [piece.id for piece in tok.pieces(story, bos=True) if piece.end > piece.start]
        assert covering == text


def test_every_kind_of_vocabulary_takes_a_brief(every):
    ids = every.prompt("Once", brief={"title": "Lamp", "cast": {"protagonist": "Tom"}}, **ORDER)
    story = every.decode_story(ids)
    assert story.brief == {"title": "Lamp", "cast": {"protagonist": "Tom"}}
    assert story.text == every.decode(ids) == "Once"
    assert every.prompt(every.decode(ids, markup=True), markup=True) == ids


def test_a_marker_in_the_text_hides_nothing(tok):
    ids = [*tok.prompt("Once"), tok.piece_to_id("<title>"), *tok.encode(" more")]
    assert tok.decode(ids) == tok.decode_story(ids).text == "Once more"
    assert tok.encode("A <title> tag", markup=True) == tok.encode("A <title> tag")


@pytest.mark.parametrize(
    ("brief", "message"),
    [
        ("The Lamp", "text by field"),
        ({"title": 7}, "title must be text, not int"),
        ({"keywords": [1]}, "keywords must be text"),
        ({"cast": ["Mimi"]}, "names by control"),
        ({"cast": {"Mimi": "protagonist"}}, "names by control"),
        ({"moral": "Be kind"}, r"add_briefs\('moral'\)"),
        ({"mood": "sad"}, "'mood' is a control.*mood='sad'"),
        ({"story": "Once"}, "cannot have a field"),
    ],
)
def test_a_wrong_brief_is_refused(tok, brief, message):
    with pytest.raises(StorytokError, match=message):
        tok.prompt(brief=brief)
    with pytest.raises(StorytokError, match=f"Story 's1'.*{message}"):
        tok.encode_stories([Story("Once", id="s1", brief=brief)])


def test_a_tokenizer_without_briefs_leaves_them_out_until_they_are_added(stories):
    tok = Tokenizer.train(stories, vocab_size=1000, spare_ids=60, no_brief=True)
    tags = [Tag("language", "en", source="language"), Tag("mood", "sad")]
    story = Story("Once", tags=tags, brief={"moral": "Be kind"})
    assert not tok.has_briefs
    assert tok.encode(story) == tok.encode("Once")
    for keywords in ({"brief": BRIEF}, {"mood": "sad"}):
        with pytest.raises(StorytokError, match="add_briefs"):
            tok.prompt(**keywords)
    before = dict(tok.controls.by_id)
    tok.add_briefs("moral")
    again = Tokenizer.from_files(tok.to_files())
    assert before.items() <= again.controls.by_id.items()
    assert again.decode(tok.encode(story), markup=True) == (
        "<language:en><mood:sad><moral>Be kind<story>Once"
    )


def test_a_kind_of_the_users_own_may_share_a_name():
    story = Story("Dark night. Bright day.", tags=[Tag("mood", "dark"), Tag("mood", "glad", 11)])
    for size in (300, 600):
        tok = Tokenizer.train([story], vocab_size=size)
        assert tok.has_briefs == (size == 600)
        assert tok.decode(tok.encode(story), markup=True) == "<dark>Dark night.<glad> Bright day."


def test_only_a_guessed_language_may_be_unknown(tok):
    guessed = Story("Once", tags=[Tag("language", "haw", source="language")])
    assert np.array_equal(tok.encode_batch([guessed])[0], tok.encode("Once"))
    with pytest.raises(StorytokError, match="Unknown language 'haw'"):
        tok.encode(Story("Once", tags=[Tag("language", "haw")]))


def test_length_counts_words_or_han_characters():
    texts = ["", "The  fox\nran.", "A fox, 狐狸。", "きつね、", "여우가 달렸다", "Лиса бежала"]
    assert list(map(count_words, texts)) == [0, 3, 4, 3, 2, 2]
