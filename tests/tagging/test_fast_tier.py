import pytest

from storytok import Story, tag
from storytok.config import TagOptions
from storytok.tagging import Tagger
from storytok.tagging.builtin import WEIGHTS
from storytok.tagging.fitting import Example, fit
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


def test_a_long_storys_climax_moves_to_a_peak_of_tension():
    def climax(paragraphs):
        story = tag("\n\n".join(paragraphs), tag="structure")
        return story.text[: story.tags[2].start].count("\n\n")

    assert climax([PLAIN] * 200) == 144
    assert abs(climax([PLAIN] * 112 + [TENSE] * 32 + [PLAIN] * 56) - 112) <= 4


@pytest.mark.parametrize("place", [4, 6, 8])
def test_a_short_storys_climax_is_its_turning_paragraph(place):
    turn = "Suddenly a huge wolf sprang out and seized him, and he screamed in terror."
    story = tag("\n\n".join([PLAIN] * place + [turn] + [PLAIN] * (11 - place)), tag="structure")
    assert story.tags[2].start == story.text.index(turn)


def test_chapters_share_one_arc():
    texts = ["\n\n".join([PLAIN] * 40)] * 10
    work = [Story(text, lang="en", work="w", part=part) for part, text in enumerate(texts)]
    chapters = Tagger(TagOptions(tag=("structure",))).tag_all(work[::-1])[::-1]
    assert [values(chapter, "structure") for chapter in chapters] == [
        ["intro"],
        ["intro", "rising_action"],
        *[["rising_action"]] * 5,
        ["rising_action", "climax"],
        ["climax", "falling_action"],
        ["falling_action", "resolution"],
    ]
    assert all(chapter.tags[0].start == 0 for chapter in chapters)


GLAD = "Pia and her dog played in the sun. They laughed and had so much fun. Pia was very happy. "
LOSS = "Then her dog ran away and never came back. Pia cried and cried. She was sad and all alone. "


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        (GLAD * 3, "mood", "happy"),
        (LOSS * 3, "mood", "sad"),
        (f"{TENSE} " * 4, "mood", "tense"),
        (GLAD * 3 + LOSS, "ending", "sad"),
        (LOSS * 3 + GLAD, "ending", "happy"),
    ],
)
def test_mood_is_the_whole_storys_and_ending_its_last_lines(text, kind, value):
    [found] = tag(text, "en", tag=kind).tags
    assert (found.kind, found.value, found.start) == (kind, value, 0)


def test_a_simple_tale_is_casual_and_its_moods_follow_it():
    text = (
        "One day, a girl named Pia took her kite to the hill. She liked to see it go up.\n\n"
        "Then the string broke and the kite was gone. Pia was sad and began to cry.\n\n"
        "Her dad got it down from a tree. Pia was so happy! She laughed and hugged him."
    )
    story = tag(text, "en")
    assert (values(story, "style"), values(story, "emotion")) == (["casual"], ["sad", "happy"])


def test_a_lone_chapter_gets_no_sections():
    assert values(tag(Story(" ".join([SAD] * 9), part=0)), "structure") == []


def test_the_built_in_weights_are_small():
    assert 0 < sum(file.stat().st_size for file in WEIGHTS.iterdir()) < 20_000_000


def test_one_short_sentence_is_too_little_to_show_a_style():
    assert values(tag("She wept bitterly in her grief.", "en"), "style") == []


@pytest.mark.parametrize(
    ("lang", "value", "text"),
    [
        ("it", "sad", "Piangeva di dolore, triste e sola, perché sua madre era morta."),
        ("pl", "happy", "Dzieci były szczęśliwe, śmiały się i tańczyły z radości."),
        ("nl", "tense", "Hij schreeuwde van angst en rende in paniek weg voor het gevaar."),
    ],
)
def test_a_language_without_labels_gets_moods(lang, value, text):
    assert values(tag(text, lang), "emotion") == [value]


TALE = (
    "Mia walked through the wood. “What a fine day,” said Mia.\n\n"
    "A wolf came out of the trees. “Where are you going?” asked the wolf.\n\n"
    "“To the mill,” said Mia.\n\n“Not today,” said the wolf, and he chased her.\n\n"
    "“Come in, quickly,” said the miller."
)


@pytest.mark.parametrize("tier", ["fast", "accurate"])
def test_a_tales_villain_is_its_antagonist(tier):
    story = tag(TALE, "en", tag="character", tagging=tier)
    cast = {"protagonist": "Mia", "antagonist": "wolf", "speaker_1": "miller"}
    assert {control: name.split()[-1] for control, name in story.brief["cast"].items()} == cast
    assert {t.value: t.name for t in story.tags if t.name} == story.brief["cast"]
    friendly = TALE.replace("wolf", "baker").replace("chased", "thanked")
    assert "antagonist" not in tag(friendly, "en", tagging=tier).brief["cast"]


def test_a_casts_controls_stand():
    story = tag(Story(TALE, lang="en", cast=[{"name": "wolf", "control": "speaker_3"}]))
    assert "antagonist" not in values(story, "character")


def test_a_model_on_top_of_the_built_in_one_changes_only_what_it_was_taught(tmp_path):
    taught = {"The zorbs were glimming over the flurn.": "sad", PLAIN: "neutral"}
    examples = [Example(text, {value: 1.0}, "en") for text, value in taught.items()] * 10
    settings = {"kind": "emotion", "scope": "passage", "values": ["neutral", "sad"]}
    fit(examples, **settings, langs=["en"], on_builtin=True).save(tmp_path / "model")
    texts = [*taught, TENSE]
    found = [tag(text, "en", taggers=[str(tmp_path / "model")]) for text in texts]
    assert [values(story, "emotion") for story in found] == [["sad"], [], ["tense"]]
    assert not values(tag(texts[0], "en"), "emotion")
