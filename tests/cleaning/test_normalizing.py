import pytest
from hypothesis import given
from hypothesis import strategies as st

from storytok import Story, Tag, read

EVERYTHING = {
    "normal_form": "NFKC",
    "tidy_whitespace": True,
    "strip_html": True,
    "lowercase": True,
    "remove_characters": "*]^",
}


@pytest.mark.parametrize(
    ("flags", "before", "after"),
    [
        ({}, "\r\n \n  “Ａ”  b \r\n\r\n\r\nc\rd \n\t\n", "  “Ａ”  b \n\n\nc\nd "),
        ({"normal_form": "NFC"}, "e\u0301Ａ", "éＡ"),
        ({"tidy_whitespace": True}, " a \t b \n\n \n\n　c", "a b\n\n　c"),
        ({"lowercase": True}, "ΟΔΟΣ A", "οδος a"),
        ({"remove_characters": "^-]\\"}, "a^b-c]d\\", "abcd"),
        (
            {"strip_html": True},
            '<p class="x">A &amp; <i>b</i><br/>c</p>\n<!-- x --><p>1 < 2 <sad></p><style>p</style>',
            "A & b\nc\n\n1 < 2 <sad>",
        ),
    ],
)
def test_each_step(flags, before, after):
    assert next(read([Story(before)], **flags)).text == after


NOISE = ["\r\n", "\r", "\n\n\n", "  ", "\t", "<br>", "<b>", "&amp;", "*", "İ", "ﬁ", "e\u0301", "㍿"]


@given(
    st.lists(st.lists(st.sampled_from(NOISE), max_size=5).map("".join), min_size=2, max_size=8),
    st.sets(st.sampled_from(list(EVERYTHING))),
)
def test_tags_stay_on_their_words(gaps, steps):
    flags = {step: EVERYTHING[step] for step in steps}
    text, tags = gaps[0], []
    for number, gap in enumerate(gaps[1:]):
        tags.append(Tag("character", f"w{number}", len(text)))
        text += f"w{number}{gap}"
    (story,) = read([Story(text, tags=tags)], **flags)
    assert [story.text[tag.start :][:2] for tag in story.tags] == [tag.value for tag in tags]
    assert story.text == next(read([Story(text)], **flags)).text


def test_filters_leave_stories_out():
    english = "The old bear could not sleep, so he walked down to the river to look at the moon."
    chinese = "山上下雪了，老熊却睡不着。它走到河边，看见一只小狐狸提着灯。"
    stories = [english, chinese, Story("Bonjour.", lang="fr"), Story("Hi.", lang="en-GB"), " "]
    stories = read(
        [*stories, english * 2],
        languages="en,zh",
        min_characters=40,
        max_characters=100,
        cleaning_by_language={"zh": {"min_characters": 10}, "en": {"lowercase": True}},
    )
    assert [story.text for story in stories] == [english.lower(), chinese]
