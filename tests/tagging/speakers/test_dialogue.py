"""Where speech starts and ends, in each language's conventions."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storytok import Story
from storytok.tagging.speakers import character_tags, find_speakers


def bracketed(text, lang):
    """Return the text with [ ] around what is not the narrator's."""
    parts, start, is_speech = [], 0, False
    for tag in [*character_tags([Story(text, lang=lang)])[0], None]:
        if tag is None or (tag.value != "narrator") != is_speech:
            part = text[start : tag and tag.start]
            parts.append(f"[{part.rstrip()}]{part[len(part.rstrip()) :]}" if is_speech else part)
            start, is_speech = tag and tag.start, not is_speech
    return "".join(parts)


CONVENTIONS = [
    ("en", "The fox looked up. [“Who is there?”] she asked."),
    ("en", '["Come in,"] said Tom, ["and shut the door."] He sat down.'),
    ("en", "[‘I don’t know the boys’ names,’] said Ada."),
    ("en", "['It's the dogs' dinner,'] said Ada. 'Twas late, and the boys' room was dark."),
    ("en", "[“She said ‘never again,’ and left,”] said Tom. Nobody moved."),
    ("en", "[‘He said ‘go home,’ so I went,’] said Tom."),
    ("en", "Tom began: [“It was night.\n\n“We had no lamp.\n\n“So we waited.”] Ada shivered."),
    ("en", "Ada sang: [“The moon is up,\n\nThe tide is low,\n\nAnd we must go.”] Then she slept."),
    ("en", '["I wonder if it\nwill rain,"] said Tom, looking at the\nsky.'),
    ("en", "[— Who is there?] asked Ada.\n\n[— Only me,] said Ben.\n\nIt rained."),
    ("en", "She packed these:\n\n— Eggs, boiled.\n\n— Mark Twain"),
    ("de", "[– Wer ist da?] fragte Anna.\n\nEs regnete."),
    ("es", "[—Fui al norte y vi el mar.\n\n»Luego volví a casa.]\n\nEl perro no se movió."),
    ("en", "[—Come here,] he said.\n\nShe did not move."),
    ("en", 'The plank was 6" wide and the door 6\' 2" high.'),
    ("en", "She was reading “The Tempest” in what they called “the library.” It rained."),
    ("en", "His so-called “friends” had left.\n\n- milk\n- eggs"),
    ("en", "[“Wait for me, said Tom.]\n\nThe road was long.\n\n[“No,”] said Ada."),
    ("zh", "老婆婆说：[“天黑了，快回家吧。”]孩子就跑了。"),
    ("zh", "行者道：[「師父說『不可』，我便不去。」]說罷便走。"),
    ("zh", "他把这叫做“新办法”，大家都笑了。"),
    ("zh", "她说：\n[“你别走！\n外面在下雨！\n”]他站住了。"),
    ("zh", '妈妈说:["吃饭了。"]小明跑了过来。'),
    ("ja", "[「おはよう」]と太郎は言った。彼は『坊っちゃん』を読んでいた。"),
    ("ko", '["어디 가니?"]\n하고 어머니가 물었다.'),
    ("de", "[„Komm her“], sagte der Fuchs, [„ich tue dir nichts.“] Der Hase lief weg."),
    ("de", "[»Wer ist da?«] fragte Anna. Sie las den »Faust« im Garten."),
    ("fr", "[« Viens ici,] dit le renard, [je ne te ferai rien. »] Le lapin partit."),
    ("fr", "[— Qui est là ?] s’écria-t-elle.\n\n[-- C’est moi,] répondit Paul. [Ouvre !]"),
    ("es", "[—Ven aquí] —dijo Ana—. [Hace frío.]\n\nEl perro no se movió."),
    ("es", "[-¿Quién es?] -preguntó la abuela."),
    ("pt", "[— Quem é?] — perguntou a Maria. [— Já vou.]"),
    ("ru", "[— Иди сюда,] — сказал Иван. [— Жизнь — это дорога.]\nОна молчала."),
    ("ru", "Он подумал: [«Пора домой».] И закрыл журнал «Нива» навсегда."),
    ("en", 'The sign said "Keep out!" in red.'),
    ("en", "Tom saw a note that said, “Go home.” He left."),
    ("en", "“No entry,” said the notice."),
    ("en", "Tom read the sign and said, [“Go home.”] He left."),
    ("ja", "札には「入口」と書いてある。"),
    ("en", "ANNA: [Where are you going?]\nBEN (smiling): [Out.]\n\nHe leaves."),
    ("en", "HAMLET. [Who is there?]\n\nGHOST. [I am.]"),
    ("en", "Title: The Fox\nAuthor: Ada Quill\n\nNote: it rained."),
    ("en", "CHAPTER ONE: The Fox\n\nIt rained.\n\nCHAPTER TWO: The Hen\n\nIt snowed."),
    ("zh", "小明说：[我们走吧。]\n妈妈问：[去哪儿？]小明说：[去公园。]\n天黑了。"),
    ("zh", "时间：下午\n地点：公园\n天黑了。"),
    ("sw", '["Njoo hapa,"] alisema mama.'),
]


@pytest.mark.parametrize(("lang", "expected"), CONVENTIONS)
def test_speech_is_found(lang, expected):
    text = expected.replace("[", "").replace("]", "")
    found = bracketed(text, lang)
    assert found.replace("].", ".]") == expected


def test_a_stray_mark_takes_no_speaker_from_the_story_before():
    stories = [Story(text, lang="de") for text in ("„Hallo“, sagte Anna.", "„\n„Lauf!“")]
    assert [tag.name for tag in character_tags(stories)[1]] == [None]


def test_windows_line_ends_change_nothing():
    text = '"I wonder if it\nwill rain," said Tom, looking at the\nsky.\n\n"No," said Ada.\n'
    assert bracketed(text.replace("\n", "\r\n"), "en").replace("\r", "") == bracketed(text, "en")


def test_an_unknown_language_names_nobody():
    [tags] = character_tags([Story('"Njoo hapa," alisema Juma.', lang="sw")])
    assert [(tag.value, tag.name) for tag in tags] == [("speaker", None), ("narrator", None)]


def test_no_tag_changes_nothing():
    text = "“Hello,” said Tom. “Come in.”\n\n“Thank you,” said Ada. “I will.”"
    [tags] = character_tags([Story(text, lang="en")])
    assert [tag.name for tag in tags] == ["Tom", None, "Tom", "Ada", None, "Ada"]


@pytest.mark.parametrize("unit", ["“", '"', "' ", "‘a ", "「", "— ", "\n—a", "“A,” said Tom.\n"])
@pytest.mark.parametrize("lang", ["en", "zh", "fr"])
def test_a_page_of_marks_is_no_trouble(unit, lang):
    text = unit * (100_000 // len(unit))
    [tags] = character_tags([Story(text, lang=lang)])
    assert all(0 <= tag.start < len(text) for tag in tags)


PIECES = [
    *"“”‘’\"'«»「」—-.,!?:：。， \n\U0001f98a\x00",
    *["\n\n", " said ", "Tom", "Ada ", "he ", "I ", "the fox ", "Mr. ", " named ", "dit-il"],
    *["道", "宝玉", "她", "と", "は", "言った", "는 ", "엄마", "сказал "],
    *["„", "ANNA: ", "说：", " sagte ", "(", ")", "云", "的"],
]
STORIES = st.builds(
    Story,
    st.lists(st.sampled_from(PIECES), max_size=60).map("".join),
    lang=st.sampled_from(["en", "zh", "ja", "ko", "fr", "ru", "de", "fi", "und"]),
    cast=st.sampled_from([(), [{"name": "Tom", "control": "hero"}, {"name": "宝玉"}]]),
)


@given(st.lists(STORIES, max_size=30))
def test_tags_are_ordered_inside_the_text_and_independent_of_the_batch(stories):
    together = find_speakers([[story] for story in stories])
    for story, [(tags, cast)] in zip(stories, together, strict=True):
        assert [[(tags, cast)]] == find_speakers([[story]])
        starts = [tag.start for tag in tags]
        assert starts == sorted(set(starts))
        assert not any(story.text[start].isspace() for start in starts)
        assert all(0 < tag.confidence <= 1 for tag in tags)
        voices = [("narrator", None), *((tag.value, tag.name) for tag in tags)]
        assert all(map(tuple.__ne__, voices, voices[1:]))
