import pytest
from hypothesis import given
from hypothesis import strategies as st

from storytok import Story, Tag, tag
from storytok.config import TagOptions
from storytok.kinds import BRIEF_KINDS
from storytok.tagging import Tagger

LAMP = (
    "Mimi found a lamp by the river. “What a fine lamp,” said Mimi.\n\n"
    "“Give me the lamp,” said the crow. But the crow dropped it, and the river took it."
)


def whole_story(story):
    return {tag.kind: tag.value for tag in story.tags if tag.kind in BRIEF_KINDS}


def keywords(text, lang=None):
    return tag(text, lang, tag="keywords").brief.get("keywords", [])


def test_a_story_gets_its_language_length_cast_and_keywords():
    story = tag(LAMP)
    assert whole_story(story).items() >= {"language": "en", "length": "30"}.items()
    assert story.brief["keywords"][:2] == ["lamp", "river"]
    assert "crow" not in story.brief["keywords"]
    speakers = {tag.value: tag.name for tag in story.tags if tag.name}
    assert story.brief["cast"].items() >= speakers.items() and "Mimi" in speakers.values()
    assert tag(story) == story


def test_no_brief_leaves_only_inline_tags():
    story = tag(LAMP, no_brief=True)
    assert (whole_story(story), story.brief) == ({}, {})
    assert list(story.tags) == [t for t in tag(LAMP).tags if t.kind not in BRIEF_KINDS]
    assert not Tagger(TagOptions(no_brief=True)).values().keys() & BRIEF_KINDS.keys()


def test_a_kind_of_the_users_own_may_be_called_length():
    teacher = {"kind": "length", "values": ["short", "long"], "function": lambda text: "short"}
    for no_brief in False, True:
        assert whole_story(tag(LAMP, teachers=[teacher], no_brief=no_brief))["length"] == "short"


def test_the_users_fields_and_tags_win():
    own = {"title": "The Lamp", "keywords": ["oil"], "cast": {"protagonist": "M."}}
    story = tag(Story(LAMP, tags=[Tag("length", "500")], brief=own))
    assert story.brief == own
    assert [tag.value for tag in story.tags if tag.kind == "length"] == ["500"]


def test_the_users_speakers_make_the_cast():
    tags = [Tag("character", "cook", 32), Tag("character", "speaker_2", 65, "Crow")]
    story = tag(Story(LAMP, tags=tags, cast=[{"name": "Mimi", "control": "cook"}]))
    assert story.brief["cast"] == {"cook": "Mimi", "speaker_2": "Crow"}


def test_chapters_know_their_place_in_any_order():
    chapters = [Story(LAMP, lang="en", work="w", part=part) for part in (7, 1, 2, 10)]
    others = [Story(LAMP, lang="en", work="w"), Story(LAMP, lang="en", work="alone", part=3)]
    places = [
        whole_story(s).get("chapter") for s in Tagger(TagOptions()).tag_all(chapters + others)
    ]
    assert places == ["middle", "first", "middle", "last", None, None]


def test_an_unknown_language_is_not_named():
    assert "language" not in whole_story(tag("12 34", "und"))


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        (
            "de",
            "Da fand sie eine Laterne. Plötzlich fiel die Laterne in den Fluss.",
            "Laterne Fluss",
        ),
        ("it", "La volpe trovò una lanterna, e la volpe la portò al fiume.", "volpe lanterna"),
        ("ru", "Лиса нашла фонарь. Она несла фонарь к реке.", "фонарь"),
        ("zh", "他在河边捡到一盏灯笼，提着灯笼回家，遇到了迷路的兔子。", "灯笼 兔子"),
        ("zh-Hant", "他在河邊撿到一盞燈籠，提著燈籠回家，遇到了迷路的兔子。", "燈籠 兔子"),
        ("ja", "むかし、猫が川で提灯を見つけました。猫は提灯を持って森へ行きました。", "提灯 猫"),
        ("vi", "Cô bé tìm thấy đèn lồng và rất hạnh phúc. Cô mang đèn lồng về.", "đèn_lồng"),
        ("th", "กระต่ายวิ่งแข่งกับเต่า กระต่ายนอนหลับใต้ต้นไม้", "กระต่าย เต่า"),
    ],
)
def test_keywords_are_telling_words_of_any_script(lang, text, expected):
    assert {word.replace("_", " ") for word in expected.split()} <= set(keywords(text, lang))


@pytest.mark.parametrize(
    ("lang", "text", "halves"),
    [
        (
            "en",
            "He shouldn't. She shouldn't, e-mail or no e-mail. B52bomber",
            "shouldn mail bomber",
        ),
        ("zh", "赵云峰来了。赵云峰看着灯笼。赵云峰走了。", "赵云 云峰"),
        ("ja", "石が転がる。石が転がる。食べ物を落とす。", "転 物 落"),
    ],
)
def test_half_a_word_is_no_keyword(lang, text, halves):
    assert not set(halves.split()) & set(keywords(text, lang))


def test_two_forms_of_a_word_count_as_one():
    found = keywords("A lantern, a lantern, two lanterns, more lanterns, and a toad.", "en")
    assert found[:2] == ["lantern", "toad"]


def test_a_long_story_is_read_to_its_end():
    text = "and so it went on " * 20_000 + "the whale and " * 9_000
    assert keywords(text, "en")[0] == "whale" and "and" not in keywords(text, "en")


PIECES = ["lantern", "Toad", "river", "灯笼", "兔子", "猫を", "เต่า", " ", "\n", ",", "'", "-", "\0"]


@given(
    st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=4)).map("".join), max_size=4),
    st.sampled_from(["en", "de", "zh", "ja", "th", "vi", "und"]),
)
def test_keywords_are_words_of_their_own_story_alone(texts, lang):
    tagger = Tagger(TagOptions(tag=("keywords",)))
    for story in tagger.tag_all([Story(text, lang=lang) for text in texts]):
        found = story.brief.get("keywords", [])
        assert [story] == tagger.tag_all([Story(story.text, lang=lang)])
        assert len(set(found)) == len(found) <= 5
        assert all(word and word in story.text for word in found)


def test_a_cast_applies_to_speakers_from_an_earlier_run_but_not_to_the_users(tmp_path):
    def voices(story):
        return {tag.value for tag in story.tags if tag.kind == "character"}

    file = tmp_path / "casts.yaml"
    file.write_text("w:\n  - {name: Mimi, control: cook}\n")
    earlier = tag(Story(LAMP, work="w"))
    for cast in file, [{"name": "Mimi", "control": "cook"}]:
        story = tag(earlier, cast=cast)
        assert "cook" in voices(story) and story.brief["cast"]["cook"] == "Mimi"
        own = Story(LAMP, work="w", tags=[Tag("character", "antagonist", 32)])
        assert voices(tag(own, cast=cast)) == {"antagonist"}
    assert "Mimi" in tag(LAMP, cast=["Mimi"]).brief["cast"].values()
