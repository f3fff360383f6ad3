"""Each step of `--clean`: what it takes, and what looks alike and stays."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storytok import Story, StorytokError, Tag, read
from storytok.cleaning import Cleaner, recurring
from storytok.config import CleanOptions

TALE = "The fox went down to the river.\n\n“Who is there?” she asked.\n\nNobody answered."


def cleaned(*stories, **flags):
    """Return each story's clean text or the reason to leave it out, and the steps that acted."""
    stories = [Story(story) if isinstance(story, str) else story for story in stories]
    (result,) = Cleaner(CleanOptions.load({"clean": True} | flags)).clean_all(stories)
    texts = [story if isinstance(story, str) else story.text for story in result.stories]
    return texts, {removal.step for removal in result.removals}


def chapters(stories, lang, extra, seed=0):
    """Sample stories as the chapters of one work, each with a line from `extra` somewhere."""
    rng, plain, planted = random.Random(seed), [], []
    for number, story in enumerate(story for story in stories if story.lang == lang):
        paragraphs = story.text.split("\n\n")
        plain.append(story.text)
        paragraphs.insert(rng.randint(0, len(paragraphs)), extra(number))
        planted.append(Story("\n\n".join(paragraphs), work="book", part=number))
    return plain, planted


def test_clean_stories_are_not_changed(stories):
    assert cleaned(*stories) == ([story.text for story in stories], set())


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("â€œHi,â€ said Tom. â€œItâ€™s late.â€", "“Hi,” said Tom. “It’s late.”"),
        ("“Fine.” It wasnâ€™t â€“ at all.", "“Fine.” It wasn’t – at all."),
        ('He ran â€" fast.', "He ran — fast."),
        ("Il Ã©tait lÃ\xa0, prÃ¨s du feu.", "Il était là, près du feu."),
        ("«Привет», сказал он.".encode().decode("cp1251"), "«Привет», сказал он."),
        ("她说：“好，走吧。”".encode().decode("latin-1"), "她说：“好，走吧。”"),
        ("It\x92s a fox, and it\x92s red.", "It’s a fox, and it’s red."),
        ("<p>A fox &amp; a <i>hen</i>.</p><p>The end.</p>", "A fox & a hen.\n\nThe end."),
        (
            "`` What is it ? '' asked Beth . <newline> <newline> `` I ca n't ( yet ) . ''",
            '"What is it?" asked Beth.\n\n"I can\'t (yet)."',
        ),
    ],
)
def test_garbled_text_is_mended(before, after):
    assert cleaned(before)[0] == [after]


@pytest.mark.parametrize(
    "text",
    [
        "« C’est déjà l’été ! » dit-il ; puis : « Où ? »",
        "“Ｆｕｌｌ”，‘width’！ ﬁne…",
        "IRMÃ, disse ele. AMANHÃ não.",
        "He waited . . . and waited . . . and then he went home, tired, and slept.",
        "She was <sad>, and 1 < 2 & 3 > 2, as everyone knows in this town.",
    ],
)
def test_sound_text_is_not_mended(text):
    assert cleaned(text) == ([text], set())


@pytest.mark.parametrize(
    "line",
    [
        "（本章完）",
        "求月票！求推荐票！",
        "天才一秒记住本站地址：ｗｗｗ．ｅｘａｍｐｌｅ．ｃｏｍ",
        "Previous Chapter | Table of Contents | Next Chapter",
        "https://example.com/novel/12?page=2",
        "Support me on Patreon to read ten chapters ahead!",
        "Advertisement",
        "End of Chapter 12",
        "A/N: Sorry that this one is so late, my cat was ill.",
        "作者有话要说：今天有点累。",
        "Следующая глава",
        "𝘦𝘹𝘢𝘮𝘱𝘭𝘦.𝘤𝘰𝘮",
        "ʀᴇᴀᴅ ʟᴀᴛᴇsᴛ ᴄʜᴀᴘᴛᴇʀs ᴀᴛ ᴇxᴀᴍᴘʟᴇ.ɴᴇᴛ",
        "笔 趣 阁",
        "AN: sorry for the wait",
    ],
)
def test_a_line_that_is_surely_no_story_goes_even_once(line):
    texts, _ = cleaned(
        f"{line}\n\n{TALE}", f"{TALE}\n{line}", TALE.replace("\n\n", f"\n{line}\n\n", 1)
    )
    assert texts == [TALE] * 3


@pytest.mark.parametrize(
    ("lang", "extra"),
    [
        ("en", lambda n: f"This novel is brought to you by Inkwell, day {n}."),
        ("en", lambda n: "Please share and follow if you enjoy it" + "!" * (n % 3)),
        (
            "en",
            lambda n: f"Drink Zappo, the taste of summer in a tall cold can, says {'ABCD'[n % 4]}x",
        ),
        ("zh", lambda n: f"喜欢这个故事的朋友们可以多多留言{'哦呀啊'[n % 3]}"),
    ],
)
def test_a_doubtful_line_goes_when_it_recurs(stories, lang, extra):
    plain, planted = chapters(stories, lang, extra)
    assert cleaned(*planted)[0] == plain
    assert cleaned(planted[0])[0] == [planted[0].text]


@pytest.mark.parametrize(
    ("lang", "extra"),
    [
        ("en", lambda n: "And the river ran on and on, under the old stone bridge, to the sea."),
        ("en", lambda n: "Come back, my love, come back to me!"),
        ("en", lambda n: "* * *"),
        ("en", lambda n: f"Chapter {n + 1}: The Next Update"),
        ("en", lambda n: "“Click the link and subscribe,” said Tom."),
        ("en", lambda n: "“Yes.”"),
        (
            "en",
            lambda n: f"[You have gained {n * 50} experience points and a new skill, brave one.]",
        ),
        ("en", lambda n: "P.S. Do not forget the goat."),
        ("zh", lambda n: f"第{n + 1}章 更新"),
        ("en", lambda n: f"Episode {n + 1}"),
        ("en", lambda n: f"HP: {n}/120 | MP: 40/40"),
        ("en", lambda n: f"Name: Jake\nCoins: {n}"),
        ("en", lambda n: f"You have gained {n} experience points!"),
        ("en", lambda n: "Anna: did you read the new chapter lol\nBen: is it on the website?"),
        ("en", lambda n: "From: anna@example.com"),
        ("en", lambda n: f"— From the Book of Tides, volume {n}"),
        ("en", lambda n: "Click."),
        ("zh", lambda n: f"【叮！恭喜宿主获得新手礼包×{n}，请领取】"),
        ("zh", lambda n: "他笑了。"),
        ("zh", lambda n: f"毕竟不知{'甲乙丙丁'[n % 4]}家性命如何，吉凶怎样，且听下回分解。"),
    ],
)
def test_a_line_of_the_story_stays_though_it_recurs(stories, lang, extra):
    _, planted = chapters(stories, lang, extra)
    assert cleaned(*planted) == ([story.text for story in planted], set())


@pytest.mark.parametrize(
    "line",
    [
        "He turned to the next chapter.",
        "She typed www.example.com into the browser and waited for a long time.",
        "A nightingale sang.",
        "Translators came from every land.",
    ],
)
def test_a_story_may_speak_of_chapters_and_sites(line):
    assert cleaned(f"{TALE}\n\n{line}")[1] == set()


def long_chapters(stories, edges):
    texts = [story.text for story in stories if story.lang == "en"]
    plain = ["\n\n".join(texts[n:] + texts[:n]) for n in range(len(edges))]
    return plain, [
        Story(f"{text}\n\n{edge}", work="book", part=number)
        for number, (text, edge) in enumerate(zip(plain, edges, strict=True))
    ]


def test_an_author_who_ends_each_chapter_with_other_words_goes(stories):
    pleas = [
        "Hope you liked it! Let me know what you think below.",
        "Comments and reviews keep me going!",
        "Thank you all for 10k reads!",
    ]
    plain, planted = long_chapters(stories, pleas)
    assert cleaned(*planted)[0] == plain


def test_adverts_that_take_turns_in_a_lone_folder_go(stories, tmp_path):
    adverts = ["Try BrewBuddy, delivered fresh.", "Get StreamNest now.", *["She slept."] * 3]
    plain, _ = long_chapters(stories, [""] * 30)
    for number, text in enumerate(plain):
        (tmp_path / f"{number}.txt").write_text(f"{number}\n\n{text}\n\n{adverts[number % 5]}")
    endings = {story.text.rpartition("\n")[2] for story in read(tmp_path, clean=True)}
    assert endings & set(adverts) == {"She slept."}


def test_a_countdown_at_the_end_of_each_chapter_stays(stories):
    _, planted = long_chapters(
        stories, [f"{n} more days until the great launch." for n in range(5)]
    )
    assert cleaned(*planted)[1] == set()


@pytest.mark.parametrize("line", ["第12章 夜饭", "“走吧。”", "“Go,” she said."])
def test_a_title_or_speech_stays_when_a_plea_follows_it(line):
    assert cleaned(f"{line}（第三更，求月票求订阅）\n\n{TALE}")[0] == [f"{line}\n\n{TALE}"]


@pytest.mark.parametrize("note", ["A/N: sorry!", "A/N Sorry this is late", "(A/N so dark lol)"])
def test_a_note_does_not_take_the_first_scene_with_it(note):
    story = f"The fox went down.\n\nShe drank.\n\n***\n\n{TALE}"
    assert cleaned(f"{note}\n\n{story}")[0] == [story]


def test_a_chinese_postscript_is_a_note():
    assert cleaned("他走了。\n\nPS：明天要去医院。")[0] == ["他走了。"]


def test_a_book_in_one_piece_is_counted_like_its_chapters(stories):
    words, rng = stories[2].text.split(), random.Random(0)
    parts = [" ".join(rng.choices(words, k=2500)) for _ in range(4)]
    book = "\n\nThis novel is brought to you by Inkwell.\n\n".join(parts)
    assert cleaned(book)[0] == ["\n\n".join(parts)]


@pytest.mark.parametrize(
    ("before", "advert", "after"),
    [
        ("The mole dug all night.", " Read more at novels.example.com!", " The wren sang at dawn."),
        ("他走了。", "(笔趣阁 www.example.com)", "她哭了。"),
        ("他走了。" * 120, "最新章节请到www.example.com。", "她哭了。"),
    ],
)
def test_an_advert_inside_a_paragraph_goes_alone(before, advert, after):
    assert cleaned(before + advert + after, drop_loops=False) == ([before + after], {"watermark"})


def test_copies_of_a_story_do_not_make_its_lines_recur():
    assert cleaned(*[f"{TALE}\n\nThe author shut the novel."] * 4)[1] == set()


def test_a_note_that_is_set_apart_goes_whole():
    note = "Author's Note\n\nI wrote this on a train.\n\nMy sister drew the map."
    assert cleaned(f"{TALE}\n\n" * 3 + note, f"{note}\n\n---\n\n{TALE}")[0] == [
        "\n\n".join([TALE] * 3),
        f"---\n\n{TALE}",
    ]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Sure! Here's a short story about a fox:\n\n", ""),
        ("Certainly! Here is a story that uses your words.\n\n---\n\n", ""),
        ("Of course, here's a tale: ", ""),
        ("<think>A fox.\nKeep it short.</think>\n\n", ""),
        ("好的，以下是一个关于狐狸的故事：\n", "\n\n希望你喜欢这个故事！"),
        ("", "\n\n---\n\nI hope you enjoyed this story!\n\nWould you like me to continue it?"),
        ("", "\n\nLet me know if you'd like any changes."),
        ("", "\n\n(Word count: 14)"),
        ("Great prompt! Here's my take:\n\n", "\n\nIf you want, I can make it darker."),
        ("**Here is your story:**\n\n", "\n\nWould you like me to:\n- Go on?\n- Add a hen?"),
        ("根据你的要求，我创作了以下故事：\n", "\n\n需要我继续写下去吗？"),
        ("承知しました。狐の短編小説を書きます。\n", "\n\nご希望があれば、続きも書きます。"),
    ],
)
def test_a_models_preamble_and_sign_off_go(before, after):
    assert cleaned(before + TALE + after)[0] == [TALE]


@pytest.mark.parametrize(
    "text",
    [
        f"Here is a story that my grandmother told me.\n\n{TALE}",
        f"“Sure! Here's a story,” said the owl.\n\n{TALE}",
        f"Sure, I killed him. Here's the story:\n\n{TALE}",
        "I can't write that story. It hurts too much. My mother died in May.",
        "I can't sleep. Instead I count the cracks in the ceiling.",
        "I won't forget her last request. She wanted lilies.",
        "我无法拒绝她的请求。于是我们出发了。",
        f"Here is the chapter of my life that I never told:\n\n{TALE}",
        f"当然，这是一个悲伤的故事。\n\n{TALE}",
        f"A note from Mum: dinner is in the oven.\n\n{TALE}",
        f"{TALE}\n\nDo you want to live longer?",
        f"{TALE}\n\n如果你还活着，请告诉我。",
        "As an AI, I woke at dawn. The ship was silent.",
        f"Of course, the story was not true.\n\n{TALE}",
        f"{TALE}\n\nI hope you never meet that fox.",
        "I'm sorry, but I can't come to the ball, wrote the mouse, and she sealed the letter.",
        "\n".join(
            f"The {x} came by.\nHey ho, the wind and the rain, hey ho!" for x in "abcdefghij"
        ),
    ],
)
def test_a_narrator_may_sound_like_a_model(text):
    assert cleaned(text) == ([text], set())


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("I'm sorry, but I can't help with that request.", "refusal"),
        ("As an AI language model, I cannot write such a story.", "refusal"),
        ("I can't help with that.", "refusal"),
        ("I appreciate the idea, but I can't write content of this kind.", "refusal"),
        ("Извините, я не могу помочь с этим.", "refusal"),
        ("抱歉，我无法生成这类内容。", "refusal"),
        (TALE + " She ran and she ran to the river." * 12, "loop"),
        (TALE + " It was very" + ", very" * 80, "loop"),
        ("狐狸走到河边。" + "它看着月亮，想起了家。" * 30, "loop"),
        ("function f(x) {\n  var y = x + 1;\n  return y * y;\n}\nconsole.log(f(2));", "not prose"),
        ("\n".join(f"{2000 + n},{n * 37},{n * 0.25},ok" for n in range(12)), "not prose"),
        ("QUJDREVGR0hJSktMTU5PUFFSU1RVVldYWVphYmNkZWZnaGlqa2xtbm9wcXJzdHV2d3h5eg", "not prose"),
    ],
)
def test_what_is_no_story_is_left_out(text, reason):
    assert cleaned(text)[0] == [reason]


def test_each_step_can_be_set_alone_and_by_language():
    text = f"Itâ€™s <b>late</b>.\n\n{TALE}\n\nNext Chapter"
    english, german = Story(text, lang="en"), Story(text, lang="deu")
    assert cleaned(english, clean=False, fix_mojibake=True)[1] == {"mojibake"}
    assert cleaned(english, strip_html=False)[1] == {"mojibake", "advert"}
    texts, _ = cleaned(english, german, cleaning_by_language={"de": {"clean": False}})
    assert texts == [f"It’s late.\n\n{TALE}", text]


def test_the_brief_is_mended_with_its_story():
    record = {"prompt": "[ WP ] You ca n't sleep .", "story": "I woke . <newline> It was late ."}
    (story,) = read([record], clean=True)
    assert (story.brief, story.text) == (
        {"prompt": "[WP] You can't sleep."},
        "I woke.\nIt was late.",
    )


def test_own_patterns_and_a_filter():
    stories = [f"-- page 3 --\n{TALE}", "The owl slept."]
    flags = {"drop_lines": r"page \d", "filter": lambda story: "fox" in story.text}
    assert cleaned(*stories, clean=False, **flags)[0] == [TALE, "your filter"]
    for wrong, message in [
        ({"drop_lines": "(page"}, "no regular expression"),
        ({"drop_lines": "a|"}, "every line"),
        ({"filter": "nowhere:keep"}, "cannot be found"),
        ({"filter": len}, "is given a Story"),
    ]:
        with pytest.raises(StorytokError, match=message):
            cleaned(TALE, **wrong)


NOISE = [
    "\nNext Chapter\n",
    "\nA/N: hello there\n",
    " itâ€™s ",
    " <i>",
    " Ã©tÃ© ",
    "\n\n",
    " &amp; ",
]


@given(st.lists(st.lists(st.sampled_from(NOISE), max_size=3).map("".join), min_size=2, max_size=8))
def test_tags_stay_on_their_words_and_what_goes_is_counted(gaps):
    text, tags = "Once.", []
    for number, gap in enumerate(gaps):
        tags.append(Tag("character", f"w{number}", len(text + gap) + 1))
        text += f"{gap} w{number} and so the long day went by. “Well,” he said."
    cleaner = Cleaner(CleanOptions(clean=True, drop_loops=False))
    (result,) = cleaner.clean_all([Story(text, tags=tags)])
    (story,) = result.stories
    assert [story.text[tag.start :][:2] for tag in story.tags] == [tag.value for tag in tags]
    assert sum(result.dropped_characters.values()) == len(text) - len(story.text)


def test_counting_keeps_what_recurs_in_a_table_that_does_not_grow(monkeypatch):
    monkeypatch.setattr(recurring, "MOST_KEYS", 500)
    rng, cleaner = random.Random(0), Cleaner(CleanOptions(clean=True))
    advert = "This novel is brought to you by Inkwell."
    rare = ["The author " + "".join(rng.choices("abcdefgh ", k=50)) for _ in range(400)]
    stories = [Story(f"{line}.\n{advert}") for line in rare]
    counts = [cleaner.count(stories[start : start + 10]) for start in range(0, 400, 10)]
    assert len(recurring.merged(map(recurring.Counts.from_bytes, counts)).keys) <= 500
    cleaner.learn(counts)
    assert [story.text for story in cleaner.clean(stories).stories] == [f"{line}." for line in rare]
