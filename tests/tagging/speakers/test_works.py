"""One cast for all the chapters of a work, however long it is."""

import pytest

from storytok import Story
from storytok.tagging.speakers import (
    character_tags,
    draft_casts,
    find_quotations,
    find_speakers,
    works,
)

CHAPTERS = [
    "Edith Marlow woke. Edith rose.\n\n“Who is there?” said Edith.\n\n“Me,” said Tobin.",
    "“Wait,” said Mr. Crake. Crake sat.\n\n“No,” said Tobin.\n\n“Go,” said Edith. Edith left.",
    "It rained.",
]


def chapters(texts, lang="en", **fields):
    return [Story(text, lang=lang, work="fen", **fields) for text in texts]


def test_a_character_keeps_one_control_and_a_chapter_lists_those_who_speak_in_it():
    [found] = find_speakers([chapters(CHAPTERS)])
    assert [list(chapter.cast.items()) for chapter in found] == [
        [("protagonist", "Edith"), ("speaker_1", "Tobin")],
        [("protagonist", "Edith"), ("speaker_1", "Tobin"), ("speaker_2", "Mr. Crake")],
        [],
    ]
    assert [tag.value for tag in found[1].tags[::2]] == ["speaker_2", "speaker_1", "protagonist"]


def test_speech_never_runs_into_the_next_chapter():
    [found] = find_speakers([chapters(["Tom said: “It was night.", "He slept.”"])])
    assert found[1].tags == []


def test_casts_that_list_each_chapters_own_speakers_hold_for_the_whole_work():
    casts = [
        [{"name": "Anna", "control": "speaker_2"}],
        [{"name": "Tom", "control": "speaker_1"}],
        (),
    ]
    texts = [
        "“A,” said Anna.",
        "“B,” said Tom.",
        "“C,” said Tom.\n\n“D,” said Anna.\n\n“E,” said Eva.",
    ]
    work = [Story(text, lang="en", cast=cast) for text, cast in zip(texts, casts, strict=True)]
    last = find_speakers([work])[0][-1]
    assert last.cast == {"speaker_1": "Tom", "speaker_2": "Anna", "protagonist": "Eva"}


def test_chapters_whose_casts_disagree_each_get_their_own():
    text = "“Hi,” said Tom."
    work = [Story(text, lang="en", cast=[{"name": "Tom", "control": name}]) for name in "ab"]
    assert [chapter.cast for chapter in find_speakers([work])[0]] == [{"a": "Tom"}, {"b": "Tom"}]


@pytest.mark.parametrize(
    ("lang", "text", "cast"),
    [
        ("en", "There was a girl named Lily. Lily found a shell. She took it to her mom.", "Lily"),
        ("en", "A fox lived in a wood. The fox saw grapes. The fox jumped.", "fox"),
        ("zh", "李小梅走进了树林。李小梅看见一朵花。她很高兴。", "李小梅"),
        ("en", "The rain fell. The river rose.", None),
        ("en", "I woke. I rose. I left.", None),
    ],
)
def test_a_clear_protagonist_is_in_the_cast_without_speaking(lang, text, cast):
    [[found]] = find_speakers([[Story(text, lang=lang)]])
    assert found == ([], {"protagonist": cast} if cast else {})


@pytest.mark.parametrize("window", [150, 171, 400])
def test_a_work_longer_than_a_window_keeps_its_controls_and_its_tags(monkeypatch, window):
    story = Story("\n\n".join(CHAPTERS * 6), lang="en", id="long")
    whole, spans = character_tags([story])[0], find_quotations(story)
    monkeypatch.setattr(works, "WINDOW_CHARACTERS", window)
    [tags] = character_tags([story])
    assert [(tag.start, tag.value) for tag in tags] == [(tag.start, tag.value) for tag in whole]
    assert find_quotations(story) == spans
    assert len(draft_casts([story])["long"]) == 3


def test_a_noun_gives_way_to_the_name_it_stands_for():
    named = "“Is it far?” asked Mr. Oake.\n\n“Not very,” said Miss Quill.\n\n" * 5
    text = named + "“Are you sure?” asked Mr. Oake.\n\n“Quite sure,” said the young lady."
    assert character_tags([Story(text, lang="en")])[0][-2].name == "Miss Quill"


@pytest.mark.parametrize(
    ("lang", "named", "noun", "expected"),
    [
        ("en", "“Far?” asked Tom.\n\n“No,” said Ben.\n\n", "“Tea?” said the maid.", {"Tom", "Ben"}),
        (
            "zh",
            "“远吗？”周远问。\n“不远。”顾晚晴说。\n",
            "“喝茶吗？”服务员问。",
            {"周远", "顾晚晴"},
        ),
    ],
)
def test_a_drafted_cast_holds_no_common_noun_where_speakers_have_names(lang, named, noun, expected):
    cast = draft_casts(chapters([named * 5, noun], lang))["fen"]
    assert {member["name"] for member in cast} == expected
