import pytest
from hypothesis import given
from hypothesis import strategies as st

from storytok import Story, StorytokError, Tag, tag
from storytok.config import TagOptions
from storytok.controls import DEFAULT_VALUES
from storytok.kinds import BRIEF_KINDS, INLINE_KINDS, SECTIONS
from storytok.tagging import Tagger

PLAIN = "The carter loaded the sacks and drove along the road to the mill."
SAD = "She wept bitterly, for her poor mother was dead, and her grief was great."


def values(story, kind):
    return [tag.value for tag in story.tags if tag.kind == kind]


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
