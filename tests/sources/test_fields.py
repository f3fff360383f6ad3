import json
from types import MappingProxyType

import numpy as np
import pytest

from storytok import Story, StorytokError, Tag, read
from storytok.sources import to_record


def one(record, **flags):
    (story,) = read([record], **flags)
    return story


def test_records_of_any_shape_are_read_together(save):
    save("1.jsonl", '{"id": 1, "text": "a", "tags": []}')
    path = save(
        "2.jsonl",
        '{"ID": "x", "Text": "bc", "tags": [{"kind": "Emotion", "value": "So sad", "start": 1}]}\n'
        '{"正文": "d", "language": "zh", "work": 3, "part": "4", "extra": {"a": [1]}}',
    )
    assert list(read(path.parent)) == [
        Story("a", id="1"),
        Story("bc", id="x", tags=(Tag("emotion", "so_sad", 1),)),
        Story("d", lang="zh", work="3", part=4, meta={"extra": {"a": [1]}}),
    ]


def test_an_unclear_choice_lists_the_fields():
    record = {"title": "T", "story": "a", "content": "b"}
    with pytest.raises(StorytokError, match=r"record 1: .*'title', 'story', 'content'"):
        one(record)
    assert one(record, text_field="content") == Story(
        "b", meta={"title": "T", "story": "a"}, brief={"title": "T"}
    )
    assert one(record | {"content": None}).text == "a"
    with pytest.raises(StorytokError, match="Did you mean 'story'"):
        one(record, text_field="stroy")


def test_a_default_language_fills_only_gaps():
    stories = read(["a", {"text": "b", "lang": "fr"}], default_lang="en")
    assert [story.lang for story in stories] == ["en", "fr"]


def test_fields_are_joined():
    record = {"title": "T", "gap": None, "book": {"pages": ["a", "b"]}}
    assert one(record, text_field="title,gap,book.pages", join_with=r"\n\n").text == "T\n\na\n\nb"


def test_any_field_maps_to_a_kind():
    record = {"text": "a", "style": "Fairy tale-like", "Mood": "JOY", "label": 0, "genre": "noir"}
    flags = {
        "tag_field": ["mood=emotion", "label=ending"],
        "tag_values": {"emotion": {"joy": "happy"}, "ending": {0: None}},
        "controls": {"genre": ["noir"]},
    }
    assert {(tag.kind, tag.value) for tag in one(record, **flags).tags} == {
        ("style", "fairy_tale_like"),
        ("emotion", "happy"),
        ("genre", "noir"),
    }


def test_a_field_overrules_a_tagger():
    guess = {"kind": "style", "value": "formal", "source": "moods", "confidence": 0.6}
    assert one({"text": "a", "style": "poetic", "tags": [guess]}).tags == (Tag("style", "poetic"),)


def test_fields_that_mean_something_else_stay_metadata():
    record = {"text": "a", "tags": ["fantasy"], "part": "the first", "character": "Bo, Al"}
    with pytest.raises(StorytokError, match="--ignore-field part"):
        one(record)
    story = one(record, ignore_field="part,character")
    assert story.meta == {key: record[key] for key in ("tags", "part", "character")}
    assert (story.tags, story.part) == ((), None)


@pytest.mark.parametrize(
    ("tag", "message"),
    [
        ({"kind": "emotion", "value": "sad", "start": 3}, "outside its story of 3"),
        ({"kind": "emotion", "value": "sad", "start": -1}, "outside its story"),
        ({"kind": "emotion", "value": "sad", "strat": 1}, "unknown field `strat`"),
        ({"kind": "emotion", "value": " "}, "needs a kind, a value"),
    ],
)
def test_bad_tags_are_refused(tag, message):
    with pytest.raises(StorytokError, match=message):
        one({"text": "abc", "tags": [tag]})


def test_a_written_record_reads_back_exactly(save):
    story = Story(
        " “Who?” she asked. ",
        id="7",
        lang="en",
        work="w",
        part=0,
        tags=(Tag("style", "poetic"), Tag("character", "speaker_1", 1, "Ann", "speakers", 0.37)),
        cast=({"name": "Ann", "aliases": ["she"], "control": "speaker_1"},),
        meta={"title": "T", "content": "x", "style": "its own", "tags": ["a"], "meta": {"n": 1}},
    )
    assert list(read(save("a.jsonl", json.dumps(to_record(story))))) == [story]
    assert one(story) == story


def test_runs_in_marks_are_stories_without_them():
    tags = [Tag("style", "poetic"), Tag("emotion", "sad", 18)]
    first, second = read([Story("<s>One.</s>\n<s>No two.</s>", id="x", tags=tags)])
    assert first == Story("One.", id="x/1", tags=(Tag("style", "poetic"),))
    assert second == Story("No two.", id="x/2", tags=(tags[0], Tag("emotion", "sad", 3)))
    for text in ("<s>a</s> and more", "<s>a", "<s>a<s>b</s></s>", "x <s>a</s>"):
        assert one({"text": text}).text == text


def test_python_objects_of_many_kinds(account):
    items = [
        "a",
        np.str_("b"),
        MappingProxyType({"text": "c", "part": np.int64(2)}),
        "half \ud83d",
        None,
        Story("d", tags=[Tag("style", "poetic", 5)]),
    ]
    result = account(iter(items))
    assert (result.texts, result.stories[2].part) == (["a", "b", "c"], 2)
    assert result.skips == [(4, "broken character"), (5, "no text"), (6, "bad tag")]
    assert items[2]["text"] == "c"


def test_an_endless_iterable_is_streamed(small_chunks):
    assert next(read(iter(lambda: "Again.", None))).text == "Again."


@pytest.mark.parametrize("cell", ["N/A", "#N/A", "NaN", "NULL"])
def test_a_cell_that_says_it_is_empty_gives_no_tag(cell):
    assert not next(read([{"text": "Once.", "style": cell}])).tags


def test_two_values_in_a_cell_are_not_made_one_control():
    records = [{"text": "Once.", "style": "poetic, casual"}]
    with pytest.raises(StorytokError, match="one style at a time"):
        list(read(records))
    (story,) = read(records, tag_values={"style": {"Poetic, casual": "poetic"}})
    assert story.tags[0].value == "poetic"
