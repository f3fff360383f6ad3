"""People's own fields become the brief."""

import json

import pandas
import pytest

from storytok import Story, StorytokError, Tag, read
from storytok.sources import to_record

ASK, TALE = "Tell of a fox.", "The fox ran."
USER, REPLY = {"role": "user", "content": ASK}, {"role": "assistant", "content": TALE}
LAYOUTS = [
    {"prompt": ASK, "story": TALE},
    {"Prompt": ASK, "completion": TALE},
    {"instruction": ASK, "input": "", "output": TALE},
    {"instruction": ASK, "output": TALE, "text": f"### Instruction:\n{ASK}\n### Response:\n{TALE}"},
    {"input": ASK, "output": TALE},
    {"messages": [{"role": "system", "content": "Be kind."}, USER, REPLY]},
    {"messages": [USER | {"content": [{"type": "text", "text": ASK}]}, REPLY]},
    {"conversations": [{"from": "human", "value": ASK}, {"from": "gpt", "value": TALE}]},
    {"prompt": [USER], "completion": [REPLY]},
    {"prompt": [USER], "completion": TALE},
    {"prompt": ASK, "completion": [REPLY]},
]


def one(record, **flags):
    (story,) = read([record], **flags)
    return story


@pytest.mark.parametrize("record", LAYOUTS)
@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_a_request_and_its_story_need_no_options(record, name, save):
    (story,) = read(save(name, json.dumps(record)))
    assert (story.text, story.brief) == (TALE, {"prompt": ASK})
    assert list(read(save("b.jsonl", json.dumps(to_record(story))))) == [story]


def test_tables_hold_requests_too(save):
    for content in (
        pandas.DataFrame([LAYOUTS[1]]).to_csv(index=False),
        pandas.DataFrame([{"messages": json.dumps([USER, REPLY])}]).to_csv(index=False),
    ):
        assert [(s.text, s.brief) for s in read(save("a.csv", content))] == [
            (TALE, {"prompt": ASK})
        ]
    path = save("a.parquet", pandas.DataFrame([LAYOUTS[5]]).to_parquet())
    assert [story.brief for story in read(path)] == [{"prompt": ASK}]


def test_alpacas_input_ends_its_prompt(account):
    result = account([{"instruction": ASK, "input": "Red.", "output": TALE, "source": "x"}])
    assert (result.stories[0].brief, result.unused) == ({"prompt": f"{ASK}\n\nRed."}, {"source": 1})


def test_each_reply_of_a_longer_talk_is_a_story(account):
    more = [USER | {"content": "Go on."}, REPLY | {"content": "It hid."}, USER | {"content": "Ta"}]
    result = account(
        [{"id": 7, "messages": [{"role": "system", "content": "Hi"}, USER, REPLY, *more]}]
    )
    found = [(story.id, story.brief["prompt"], story.text) for story in result.stories]
    assert found == [("7/1", ASK, TALE), ("7/2", "Go on.", "It hid.")]
    assert len({story.work for story in result.stories} - {None}) == len(result.notices) == 1
    assert result.dropped == {"system message": 2, "request without a reply": 2}
    with pytest.raises(StorytokError, match="no reply by the assistant"):
        one({"messages": [USER]})


@pytest.mark.parametrize(
    ("fields", "brief"),
    [
        ({"Story Title": 1984, "Synopsis": ["A.", "B."]}, {"title": "1984", "summary": "A. B."}),
        ({"标题": " 灯 ", "关键词": "灯，河"}, {"title": "灯", "keywords": ["灯", "河"]}),
        ({"keywords": "['lamp', \"Bo's, too\"]"}, {"keywords": ["lamp", "Bo's, too"]}),
        (
            {"tags": ["lamp", "river"], "title": None, "summary": ""},
            {"keywords": ["lamp", "river"]},
        ),
        ({"words": 120, "title": float("nan")}, {}),
        ({"topic": "mills", "theme": "Greed", "persona": ""}, {"keywords": ["mills", "Greed"]}),
        ({"instruction": {"prompt:": ASK, "words": ["a"]}}, {"prompt": ASK, "keywords": ["a"]}),
        ({"title": "Old", "brief": {"Title": "<sad>"}}, {"title": "<sad>"}),
    ],
)
def test_usual_names(fields, brief):
    assert one({"text": TALE} | fields).brief == brief


def test_a_books_title_and_instruct_headers(save):
    for name, content, brief in [
        ("a.html", "<title>The\n Lamp</title><p>Once.", {"title": "The Lamp"}),
        ("a.md", "# The Lamp\n\nOnce.", {"title": "The Lamp"}),
        (
            "b.md",
            "---\ntitle: The Lamp\ntags: [a]\n---\n# One",
            {"title": "The Lamp", "keywords": ["a"]},
        ),
        ("c.md", "# Chapter 1\n\nOnce.", {}),
        (
            "a.txt",
            "Words: a, b\nSummary: S.\nStory: Once.\n<|endoftext|>",
            {"summary": "S.", "keywords": ["a", "b"]},
        ),
    ]:
        assert [story.brief for story in read(save(name, content))] == [brief]


def test_any_field_on_request(account):
    record = {"text": TALE, "Moral": "Run.", "x": {"who": ["Al", "Bo"]}, "gist": "G", "title": "T"}
    result = account([record], brief_field=["moral", "x.who", "gist=summary"], ignore_field="title")
    assert result.stories[0].brief == {"moral": "Run.", "who": "Al, Bo", "summary": "G"}
    assert result.unused == {"title": 1}


@pytest.mark.parametrize(
    ("record", "flags", "message"),
    [
        ({"text": TALE, "brief": {"title": 5}}, {}, "title must be text"),
        ({"text": TALE, "x": {"a": 1}}, {"brief_field": "x"}, "a brief is text"),
        (Story(TALE, brief="a fox"), {}, "not text by field"),
        (Story(TALE, brief={"cast": ["Al"]}), {}, "names by control"),
        ({"text": TALE}, {"brief_field": "cast"}, "another name"),
    ],
)
def test_a_brief_that_is_not_text_is_refused(record, flags, message):
    with pytest.raises(StorytokError, match=message):
        one(record, **flags)


def test_a_column_that_only_shares_a_name_changes_nothing(account):
    fields = {"length": 225, "ending": "They wed.", "chapter": 3, "mood": ["a", "b"]}
    fields |= {"summary": {"url": "x"}, "brief": "A fox."}
    result = account([{"text": TALE} | fields])
    assert result.stories == [Story(TALE, meta=fields)]
    assert result.unused.keys() == fields.keys() and len(result.notices) == 2
    assert one({"text": TALE, "Mood": "Sad"}).tags == (Tag("mood", "sad"),)


def test_a_written_brief_reads_back(save, account):
    brief = {"title": "T", "moral": "M", "keywords": ["a, b"], "cast": {"protagonist": "Mimi"}}
    story = Story(TALE, tags=(Tag("mood", "sad", source="fast"),), brief=brief, meta={"title": "T"})
    result = account(save("a.jsonl", json.dumps(to_record(story, "val"))))
    assert result.stories == [story.replace(meta={"title": "T", "split": "val"})]
    assert (result.splits, result.unused) == (["val"], {})


def test_a_talk_outranks_its_filled_template(account):
    talk = [{"role": "user", "content": "A fox."}, {"role": "assistant", "content": "It ran."}]
    records = [{"messages": talk, "text": text} for text in ("[INST] A fox. [/INST] It ran.", "Hi")]
    found = [(story.text, story.brief) for story in account(records).stories]
    assert found == [("It ran.", {"prompt": "A fox."}), ("Hi", {})]


def test_a_filled_empty_cell_is_no_brief(account):
    (story,) = account([{"text": "Once.", "title": "N/A", "keywords": "nan"}]).stories
    assert story.brief == {}


def test_a_misspelt_brief_field_is_noticed(account):
    records = [{"text": "Once.", "Moral": "Run.", "about": {"place": "wood"}}, {"text": "Twice."}]
    (notice,) = account(records, brief_field="Morl").notices
    assert "'Morl'" in notice and "Moral" in notice
    assert not account(records, brief_field="moral=lesson,about.place").notices
