import pytest
from hypothesis import given
from hypothesis import strategies as st

from storytok import Story, StorytokError, Tag, tag
from storytok.config import TagOptions
from storytok.controls import DEFAULT_VALUES
from storytok.kinds import BRIEF_KINDS, INLINE_KINDS
from storytok.tagging import Tagger
from storytok.tagging.builtin import WEIGHTS
from storytok.tagging.structure import SECTIONS

PLAIN = "The carter loaded the sacks and drove along the road to the mill."
SAD = "She wept bitterly, for her poor mother was dead, and her grief was great."
TENSE = "He screamed in terror as the furious wolf sprang, and he trembled with fear."


def values(story, kind):
    return [tag.value for tag in story.tags if tag.kind == kind]


@pytest.mark.parametrize(
    ("lang", "value", "text"),
    [
        ("en", "happy", "They laughed and danced for joy, and everyone was happy."),
        ("en", "sad", SAD),
        ("en", "tense", TENSE),
        ("en", "mysterious", "An eerie glow hung in the mist, and a ghostly shadow vanished."),
        ("zh", "happy", "孩子们高兴极了，一路欢呼着跑回家，全家人都很开心。"),
        ("zh", "sad", "她想起去世的母亲，伤心地哭了起来，眼泪止不住地流。"),
        ("zh-Hant", "sad", "她想起去世的母親，傷心地哭了起來，眼淚止不住地流。"),
        ("zh", "tense", "强盗举刀扑来，他吓得浑身发抖，大叫救命。"),
        ("de", "sad", "Sie weinte vor Kummer, und die Tränen liefen über ihr trauriges Gesicht."),
        ("de", "happy", "Die Kinder jubelten vor Freude und waren sehr glücklich."),
        ("es", "tense", "Gritó de terror y huyó temblando de miedo."),
        ("es", "happy", "Los niños estaban felices y reían de alegría."),
        ("fr", "happy", "Elle était si heureuse qu'elle dansait de joie."),
        ("ja", "sad", "母が死んで、娘は悲しくて涙を流して泣きました。"),
        ("pt", "sad", "Ela chorava de tristeza, com o rosto cheio de lágrimas."),
        ("ru", "sad", "Она горько плакала, и слезы текли по её печальному лицу."),
    ],
)
def test_a_plain_feeling_is_named(lang, value, text):
    assert values(tag(text, lang), "emotion") == [value]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (
            "formal",
            "The council, having considered the circumstances in which the petition was received, "
            "resolved that the governor, to whom the matter had hitherto been entrusted, should be "
            "requested to ascertain the sentiments of the inhabitants; and accordingly a letter of "
            "considerable length was dispatched, the propriety of which was not disputed.",
        ),
        (
            "casual",
            "Hey, so my mom says we're gonna get a dog. I don't really know what kind yet. Dad "
            "wants a big one, but I'm okay with whatever. We can play with it a lot after school.",
        ),
        (
            "poetic",
            "The moon lays silver on the sea,\nthe stars drift down like snow,\nand soft winds "
            "whisper through the dusk\nwhere pale rose petals blow.",
        ),
        (
            "formal",
            "太守闻之，乃召其父而问曰：“汝子何以至此？”对曰：“吾亦不知其故也。”遂释之，众皆叹服焉。",
        ),
        (
            "casual",
            "妈妈，我们今天去哪儿玩呀？去奶奶家吧！好啊，我可喜欢奶奶家的小狗啦，咱们快走吧。",
        ),
    ],
)
def test_a_marked_style_is_named(value, text):
    assert values(tag(text), "style") == [value]


def test_plain_and_denied_feelings_get_no_tag():
    assert not values(tag(PLAIN, "en"), "emotion")
    assert values(tag("The boy was afraid.", "en"), "emotion") == ["tense"]
    assert not values(tag("The boy was not afraid.", "en"), "emotion")


def test_a_mood_starts_with_its_passage_and_ends_in_neutral():
    text = "\n\n".join([PLAIN, SAD, SAD, PLAIN, PLAIN])
    tags = tag(text, tag="emotion").tags
    end = text.rindex(SAD) + len(SAD) + 2
    assert [(t.value, t.start) for t in tags] == [("sad", text.index(SAD)), ("neutral", end)]
    assert all(t.source == "classifier" and 0.5 < t.confidence <= 1 for t in tags)


def test_a_short_line_does_not_break_a_mood():
    assert values(tag("\n\n".join([SAD, "“Yes.”", SAD, "He sighed.", SAD])), "emotion") == ["sad"]


def test_an_unknown_language_gets_neither_emotion_nor_style():
    story = tag(" ".join([SAD] * 9), "sw", no_brief=True)
    assert {tag.kind for tag in story.tags} == {"structure"}


def test_the_edition_makes_no_difference():
    text = "“I’m so glad,” she said — and she didn’t stop laughing."
    typed = text.translate(str.maketrans("“”’—", '""\'-')).upper()
    assert tag(text, "en", tag="emotion").tags == tag(typed, "en", tag="emotion").tags != ()


@pytest.mark.parametrize(
    ("sentences", "expected"), [(2, []), (3, SECTIONS[::2]), (7, SECTIONS), (200, SECTIONS)]
)
def test_a_short_text_gets_fewer_sections(sentences, expected):
    story = tag(" ".join([PLAIN] * sentences), tag="structure")
    assert values(story, "structure") == list(expected)
    assert all(t.start % (len(PLAIN) + 1) == 0 for t in story.tags)
    assert len({t.start for t in story.tags}) == len(expected)


def test_the_climax_moves_to_a_peak_of_tension():
    def climax(paragraphs):
        story = tag("\n\n".join(paragraphs), tag="structure")
        return story.text[: story.tags[2].start].count("\n\n")

    assert climax([PLAIN] * 50) == 36
    assert abs(climax([PLAIN] * 28 + [TENSE] * 8 + [PLAIN] * 14) - 28) <= 1


def test_one_tense_passage_in_a_short_text_does_not_move_the_climax():
    story = tag("\n\n".join([PLAIN] * 6 + [TENSE] + [PLAIN] * 4), tag="structure")
    assert story.text[: story.tags[2].start].count("\n\n") == 8


def test_a_simple_tale_is_casual_and_its_moods_follow_it():
    text = (
        "One day, a girl named Pia took her kite to the hill. She liked to see it go up.\n\n"
        "Then the string broke and the kite was gone. Pia was sad and began to cry.\n\n"
        "Her dad got it down from a tree. Pia was so happy! She laughed and hugged him."
    )
    story = tag(text, "en")
    assert (values(story, "style"), values(story, "emotion")) == (["casual"], ["sad", "happy"])


def test_a_chapter_gets_no_sections():
    assert values(tag(Story(" ".join([SAD] * 9), part=0)), "structure") == []


def test_a_kind_that_the_story_carries_is_left_alone():
    own = Tag("emotion", "happy", 4)
    story = tag(Story(" ".join([SAD] * 9), tags=[own]))
    assert [tag for tag in story.tags if tag.kind == "emotion"] == [own]
    assert values(story, "structure") == list(SECTIONS)
    assert tag(story) == story


def test_a_story_does_not_depend_on_its_batch(stories):
    plain = [story.replace(tags=()) for story in stories]
    assert Tagger(TagOptions()).tag_all(plain * 8) == [tag(story) for story in plain] * 8


@given(
    st.lists(st.sampled_from([SAD, PLAIN, "她哭了。", "\n", " ", "“", "”", ".", "\0"]) | st.text()),
    st.sampled_from(["en", "zh", None]),
)
def test_tags_are_ordered_and_inside_the_unchanged_text(pieces, lang):
    story = tag(text := "".join(pieces), lang)
    starts = [tag.start for tag in story.tags]
    assert story.text == text and starts == sorted(starts)
    assert all(0 <= t.start < len(text) and 0 <= t.confidence <= 1 for t in story.tags)
    assert all(t.value in {**INLINE_KINDS, **BRIEF_KINDS}[t.kind] for t in story.tags)


def test_values_are_the_default_controls_and_those_of_the_cast_file(tmp_path):
    found = Tagger(TagOptions(no_brief=True)).values()
    assert {k: set(v) for k, v in found.items()} == {k: set(v) for k, v in DEFAULT_VALUES.items()}
    file = tmp_path / "casts.yaml"
    file.write_text("west:\n  - {name: Wukong, control: Monkey King}\n")
    tagger = Tagger(TagOptions(cast=str(file)))
    assert "monkey_king" in tagger.values()["character"]
    [story] = tagger.tag_all([Story("“Follow me,” said Wukong.", lang="en-GB", work="west")])
    assert (story.lang, values(story, "character")[0]) == ("en-GB", "monkey_king")

    [story] = tagger.tag_all([Story("“Follow me,” said Wukong.", id="west", work="west-1f3a")])
    assert values(story, "character")[0] == "monkey_king"

    before = tagger.fingerprint
    file.write_text("west:\n  - {name: Wukong, control: protagonist}\n")
    assert Tagger(TagOptions(cast=str(file))).fingerprint != before


def test_kinds_can_be_chosen():
    text = " ".join([SAD] * 9)
    assert {t.kind for t in tag(text, tag="Emotion, structure").tags} == {"emotion", "structure"}
    assert tag(text, no_tag=True).tags == ()
    with pytest.raises(StorytokError, match="Did you mean 'emotion'"):
        tag(text, tag="emotions")
    with pytest.raises(StorytokError, match="one str or Story"):
        tag([text])


def test_the_built_in_weights_are_small():
    assert 0 < sum(file.stat().st_size for file in WEIGHTS.iterdir()) < 10_000_000


def test_one_short_sentence_is_too_little_to_show_a_style():
    assert values(tag("She wept bitterly in her grief.", "en"), "style") == []
