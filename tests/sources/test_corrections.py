"""Tagged stories that people have edited, as JSONL or as markup."""

import json
import random

import pytest

from storytok import Story, StorytokError, Tag, read
from storytok.config import ReadOptions
from storytok.sources import cut, find, markup, read_chunk, to_record

LINES = ["It was late.", "The wind rose.", "“Who is there?” asked Ann.", "Nobody was. She wept."]
TEXT = "\n".join(LINES)
PLACES = {"“Who": "protagonist", " asked": "narrator"}
TAGS = (
    Tag("style", "poetic"),
    *(
        Tag("character", v, TEXT.index(w), "Ann" * (v != "narrator") or None)
        for w, v in PLACES.items()
    ),
    Tag("emotion", "sad", TEXT.index("She wept")),
)
STORY = Story(TEXT, id="ann", tags=TAGS)


def edited(save, text, story=STORY, **changes):
    (story,) = read(save("a.jsonl", json.dumps(to_record(story) | {"text": text} | changes)))
    return story


def words(story):
    return [(tag.value, story.text[tag.start :][:4]) for tag in story.tags if tag.start]


@pytest.mark.parametrize(
    "lines",
    [
        LINES[1:],
        [LINES[0], *LINES[2:]],
        ["New.", *LINES[:3], "More.", LINES[3]],
        [*LINES[:3], "All was well. She wept."],
    ],
)
def test_tags_follow_their_words(lines, save):
    story = edited(save, "\n".join(lines))
    assert words(story) == words(STORY) and story.tags[0] == TAGS[0]


def test_a_tag_whose_words_are_gone_is_an_error(save):
    with pytest.raises(StorytokError, match=r"line 1: .*edited after tagging.*Who is there"):
        edited(save, TEXT.replace(LINES[2], ""))


def test_starts_that_the_user_set_are_believed(save):
    moved = [{"kind": "emotion", "value": "sad", "start": TAGS[1].start}]
    assert edited(save, TEXT, tags=moved).tags[0].start == TAGS[1].start
    shifted = [tag | {"start": tag["start"] + 15} for tag in to_record(STORY)["tags"][1:]]
    assert words(edited(save, "x" * 15 + TEXT, tags=shifted)) == words(STORY)


def test_without_anchors_a_taggers_tag_inside_a_word_is_an_error(save):
    story = Story(TEXT, tags=[Tag("emotion", "sad", TEXT.index("She"), source="classifier")])
    with pytest.raises(StorytokError, match="inside a word"):
        edited(
            save, TEXT.replace("It was late.\n", "It was much too late.\n"), story, tag_anchors=None
        )


PIECES = [*'< > << >> <sad> </story> <story> # a 狐 = % , : " [ { \\'.split(), "\n", "\n\n", " "]


def random_story(draw):
    def some(most):
        return "".join(draw.choices(PIECES, k=draw.randrange(most))).strip() or "a"

    text = some(30)
    kinds = [("emotion", "sad"), ("style", "noir"), ("genre", "sad"), ("character", "speaker_2")]
    tags = [Tag("mood", "sad"), Tag("language", "xx"), Tag("ending", "twist")][: draw.randrange(4)]
    for start in sorted(draw.choices(range(len(text)), k=draw.randrange(5))):
        kind, value = draw.choice(kinds)
        tags.append(Tag(kind, value, start, some(5) if kind == "character" else None))
    brief = {"title": some(6), "keywords": [some(4), some(4)], "moral": some(6)}
    brief["cast"] = {"protagonist": some(4), "cook": some(4)}
    return Story(
        text,
        id=some(4),
        work=some(4),
        part=draw.choice([None, 0, 3]),
        tags=tuple(tags),
        cast=draw.choice([(), ({"name": "Ann", "aliases": ["Annie"]},)]),
        meta=draw.choice([{}, {"text": some(4), "n": [1]}]),
        brief=dict(draw.sample(sorted(brief.items()), draw.randrange(5))),
    )


@pytest.mark.parametrize(
    ("ends", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")]
)
def test_markup_reads_back_whatever_it_holds(ends, encoding, save, account, small_chunks):
    draw = random.Random(0)
    stories = [random_story(draw) for _ in range(300)]
    content = markup.HEADER + "".join(markup.to_markup(story) for story in stories)
    result = account(save("a.txt", content.replace("\n", ends).encode(encoding)))
    assert (result.skips, result.stories) == ([], stories) and result.chunks > 1
    assert {content.split("\n")[line - 1] for line in result.lines} == {"<story>"}


def corrected(save, old, new):
    story = STORY.replace(
        tags=(Tag("mood", "sad"), *TAGS), brief={"cast": {"speaker_1": "Bo", "protagonist": "Ann"}}
    )
    content = markup.HEADER + markup.to_markup(story, "val")
    assert old in content
    content = new.join(content.rsplit(old, 1))
    return save("a.txt", content), content[: content.rindex(new)].count("\n") + 1


def test_corrections_are_read(save, account):
    result = account(corrected(save, "<protagonist=Ann>", "Hm. <Speaker 1>")[0])
    assert Tag("character", "speaker_1", TAGS[1].start + 4, "Bo") in result.stories[0].tags
    assert (result.splits, result.unused) == (["val"], {})
    (story,) = read(corrected(save, "<protagonist=Ann>", "<antagonist=Cy>")[0])
    assert story.brief["cast"] == {"speaker_1": "Bo", "protagonist": "Ann", "antagonist": "Cy"}
    (story,) = read(corrected(save, "<sad>She", "She")[0])
    assert [tag for tag in story.tags if tag.kind == "emotion"] == [Tag("emotion", "neutral")]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<sad>", "<sda>", "unknown tag 'sda'. Did you mean 'sad'"),
        ("<sad>", "<emotion:glum>", "unknown tag 'glum'"),
        ("<sad>", "<emotoin:sad>", "Did you mean 'emotion'"),
        ("<sad>", "<sad ", "half a tag"),
        ("<sad>", " sad>", "half a tag"),
        ("<sad>", "</sad>", "delete </sad>"),
        ("mood: sad", "mood: said", "unknown mood 'said'"),
        ("mood: sad", "mod: sad", "Did you mean 'mood'"),
        ("speaker_1=Bo", "speker_1=Bo", "Did you mean 'speaker_1'"),
        ("<story>", "<stroy>", "text outside a story"),
    ],
)
def test_a_typo_gets_an_error_with_its_line(old, new, message, save):
    path, line = corrected(save, old, new)
    with pytest.raises(StorytokError, match=f"a.txt, line {line}: .*{message}"):
        list(read(path))


def test_a_story_without_its_end_is_an_error(save):
    with pytest.raises(StorytokError, match="never ends"):
        list(read(corrected(save, "</story>", "")[0]))


@pytest.mark.parametrize("text", ["<sad>Once.", "<story>\nOnce.\n</story>", "# storytok\n<happy>"])
def test_ordinary_text_is_not_markup(text, save):
    (story,) = read(save("a.txt", text))
    assert (story.text, story.tags) == (text, ())


def test_only_unedited_records_need_no_tagger(save):
    record = to_record(STORY, tagger="f00d")

    def tagged_by(second):
        path, options = (
            save("a.jsonl", f"{json.dumps(record)}\n{json.dumps(second)}"),
            ReadOptions(),
        )
        (chunk,) = cut(find(path, options).sources[0], options)
        return read_chunk(chunk, options).tagged_by

    assert tagged_by(record) == "f00d"
    for change in ({"text": TEXT + " More."}, {"tags": record["tags"][1:]}, {"tags": None}):
        assert tagged_by(record | change) is None


@pytest.mark.parametrize("title", ["[Draft] Mole", '"Run!" he said'])
def test_markup_typed_from_scratch(title, save):
    typed = f"# my notes\n\n<story>\ntitle: {title}\n\n<sad>Hi.\n</story>\n"
    (story,) = read(save("a.txt", typed))
    assert (story.text, story.brief, story.tags[0].value) == ("Hi.", {"title": title}, "sad")
