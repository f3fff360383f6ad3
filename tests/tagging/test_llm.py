import json
import re

import pytest

import storytok
from storytok import Story, StorytokError
from storytok.config import TagOptions
from storytok.tagging import Tagger
from storytok.tagging.llm.questions import TASK
from tests.llama_server import llama_server, needs_llama_server, write_gguf

TALE = (
    "Mimi lived by the river.\n\n"
    "“Give me the lamp,” said the crow.\n\n"
    "“Never,” she said, and wept bitterly in her grief."
)
ANSWER = {
    "cast": [{"name": "Mimi", "role": "protagonist"}, {"name": "the crow", "role": "antagonist"}],
    "speakers": {"Q1": "The Crow", "Q2": "Mimi"},
    "moods": {"P1": "neutral", "P2": "tense", "P3": "tense"},
    "sections": {"P1": "intro", "P2": "climax", "P3": "resolution"},
    **{"style": "casual", "mood": "tense", "ending": "sad"},
    **{"title": "The Lamp", "summary": "A crow wants a lamp."},
}


def asked(body):
    return body["messages"][-1]["content"]


def tagger(url, **flags):
    return Tagger(TagOptions.load(tagging="llm", llm_url=url, llm_model="m", **flags))


def marked(story, kind):
    return [(t.value, story.text[t.start : t.start + 5]) for t in story.tags if t.kind == kind]


def plain_answer(body):
    """Every line is Mimi's and every paragraph mysterious."""
    paragraphs, quotations = (re.findall(rf"\[({x}\d+)\]", asked(body)) for x in "PQ")
    answer = ANSWER | {
        "speakers": dict.fromkeys(quotations, "Mimi"),
        "moods": dict.fromkeys(paragraphs, "mysterious"),
        "sections": dict.fromkeys(paragraphs, "intro" if "from 0%" in asked(body) else "climax"),
    }
    return 200, json.dumps(answer)


def test_a_summary_that_copies_the_story_is_left_out(server):
    server.answer = lambda body: (200, json.dumps(ANSWER | {"summary": TALE}))
    [story] = tagger(server.url).tag_all([Story(TALE, lang="en")])
    assert "title" in story.brief and "summary" not in story.brief


def test_an_answer_becomes_tags_and_a_brief(server):
    server.answer = lambda body: (200, f"```json\n{json.dumps(ANSWER)}\n```")
    [story] = tagger(server.url).tag_all([Story(TALE, lang="en")])
    [(_, _, body)] = server.requests
    assert asked(body).splitlines()[1] == "[P2] [Q1] “Give me the lamp,” said the crow."
    assert story.text == TALE
    assert marked(story, "character") == [
        *(("antagonist", "“Give"), ("narrator", "said "), ("protagonist", "“Neve")),
        ("narrator", "she s"),
    ]
    assert marked(story, "emotion") == [("tense", "“Give")]
    assert marked(story, "structure")[1:] == [("climax", "“Give"), ("resolution", "“Neve")]
    whole = {tag.kind: tag.value for tag in story.tags if tag.start == 0}
    assert whole.items() >= {"style": "casual", "mood": "tense", "ending": "sad"}.items()
    assert story.brief["cast"] == {"protagonist": "Mimi", "antagonist": "the crow"}
    assert (story.brief["title"], story.brief["summary"]) == (ANSWER["title"], ANSWER["summary"])

    cast = [{"name": "Crow", "aliases": ["the crow"], "control": "thief"}]
    own = Story(TALE, lang="en", cast=cast, brief={"title": "Mine"})
    [story] = tagger(server.url).tag_all([own])
    assert (story.brief["title"], story.brief["cast"]["thief"]) == ("Mine", "Crow")


@pytest.mark.parametrize("name", ["Gandalf", "Never, she said, and wept bitterly in her grief."])
def test_an_invented_name_and_a_sign_get_no_control(server, name):
    answer = ANSWER | {"speakers": {"Q1": name, "Q2": "nobody"}}
    server.answer = lambda body: (200, json.dumps(answer))
    [story] = tagger(server.url).tag_all([Story(TALE, lang="en")])
    assert marked(story, "character") == [("speaker", "“Give"), ("narrator", "said ")]


@pytest.mark.parametrize(
    "change", [{"moods": {"P1": "sad"}}, {"style": "epic"}, {"text": TALE}, {"title": TALE * 2}]
)
def test_a_bad_answer_falls_back_to_the_fast_tier_and_is_counted(server, change):
    server.answer = lambda body: (200, json.dumps(ANSWER | change))
    slow = tagger(server.url)
    assert slow.tag_all([Story(TALE, lang="en")]) == [storytok.tag(TALE, "en")]
    assert slow.failures.total() == 1


def test_a_long_work_goes_in_windows_with_its_cast_carried_on(server):
    def answer(body):
        return (200, "Sorry.") if "Day 25." in asked(body) else plain_answer(body)

    server.answer = answer
    days = [
        f"Day {day}. “Good morning,” said {'Tom' if day == 25 else 'Mimi'}." for day in range(40)
    ]
    chapters = [
        Story("\n\n".join(days[20 * part : 20 * part + 20]), lang="en", work="w", part=part)
        for part in range(2)
    ]
    slow = tagger(server.url, llm_window=100)
    estimate = slow.estimate(chapters)
    first, second = slow.tag_all(chapters)
    texts = [asked(body) for _, _, body in server.requests]
    assert len(texts) == estimate["requests"] > 4 and slow.failures.total() == 1
    assert re.findall(r"Day (\d+)", "".join(texts)) == list(map(str, range(40)))
    assert ['"Mimi": "protagonist"' in text for text in texts] == [False] + [True] * len(texts[1:])
    assert [value for value, _ in marked(first, "structure")] == ["intro", "climax"]
    assert marked(second, "structure")[0] == ("climax", "Day 2")
    assert [v for v, _ in marked(second, "emotion")] == ["mysterious", "neutral", "mysterious"]
    assert {(t.name, t.source) for t in second.tags if t.name} >= {("Tom", "fallback")}
    assert second.brief["cast"]["protagonist"] == "Mimi" and not marked(first, "ending")

    server.requests.clear()
    assert tagger(server.url, llm_window=100).tag_all(chapters) == [first, second]
    assert len(server.requests) == 1  # only the window that failed


def test_the_settings_must_agree():
    with pytest.raises(StorytokError, match="needs --llm-url"):
        storytok.tag(TALE, tagging="llm")
    with pytest.raises(StorytokError, match="without --tagging llm"):
        storytok.tag(TALE, llm_model="m")


@needs_llama_server
def test_a_real_server_keeps_to_the_schema(tmp_path):
    """The weights are random, so every valid answer is the work of the schema."""
    import tokenizers
    import torch
    import transformers

    pieces = tokenizers.ByteLevelBPETokenizer()
    pieces.train_from_iterator([TASK], vocab_size=600, min_frequency=1, special_tokens=["</s>"])
    pieces.save(str(tmp_path / "tokenizer.json"))
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_file=str(tmp_path / "tokenizer.json"), eos_token="</s>"
    )
    tokenizer.chat_template = "{% for m in messages %}{{ m.content }}</s>{% endfor %}"
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 1}
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer), num_hidden_layers=1, max_position_embeddings=8192, **sizes
    )
    write_gguf(tmp_path / "tiny.gguf", transformers.LlamaForCausalLM(config), tokenizer)

    with llama_server(tmp_path / "tiny.gguf") as url:
        slow = tagger(f"{url}/v1")
        stories = slow.tag_all([Story(TALE, lang="en"), Story("小狐狸回家了。", lang="zh")])
    assert not slow.failures
    for story in stories:
        assert {tag.kind for tag in story.tags if tag.source == "llm"} >= {"structure", "mood"}


def test_a_new_vocabulary_asks_the_server_nothing_again(server, cli, tmp_path):
    server.answer = lambda body: (200, "No." if "Day 1" in asked(body) else json.dumps(ANSWER))
    file = tmp_path / "tales.jsonl"
    file.write_text("".join(json.dumps({"text": f"Day {n}. {TALE}"}) + "\n" for n in range(3)))
    tier = ["--tagging", "llm", "--llm-url", server.url, "--llm-model", "m", "--val", 0]
    for size, requests in (600, 3), (610, 4):
        status, out, err = cli(
            "build", file, "-o", tmp_path / str(size), "--vocab-size", size, *tier
        )
        assert (status, len(server.requests)) == (0, requests)
        assert "the fast tier tagged instead" in out + err
    shards = storytok.Shards(tmp_path / "610")
    titles = [shards.tokenizer.decode_story(ids).brief.get("title") for ids in shards]
    assert titles == ["The Lamp", None, "The Lamp"]
