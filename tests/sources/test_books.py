import io
import textwrap
import zipfile

import pytest

from storytok import StorytokError, Tag, read

PROSE = (
    "The ferry had not run since the flood, and so the miller's daughter walked the long way "
    "round by the weir, carrying the lamp that her grandmother had told her never to put down. "
    "She was not afraid, or not of anything that she could have named to a stranger."
)
VERSE = (
    "The river keeps the things it takes and never gives them back again,\n"
    "And those who wait along the bank may wait in sun and rain;\n"
    "But I will walk the long way round,\n"
    "And bring the lamp."
)
HAN = (
    "山上下了一整夜的雪老熊却怎么也睡不着，它披上外衣走到河边看见一只小狐狸提着灯站在冰上等人。" * 3
)


def wrapped(text, width=70):
    return "\n".join(textwrap.wrap(text, width))


GUTENBERG = f"""\ufeffThe Project Gutenberg eBook of The Lamp

Title: The Lamp

*** START OF THE PROJECT GUTENBERG EBOOK THE
LAMP ***

Produced by some volunteers, whose names
take two lines

THE LAMP

 CHAPTER I. The Weir
 CHAPTER II. The Song

CHAPTER I. The Weir

{wrapped(PROSE)}

CHAPTER II. The Song

{VERSE}

{wrapped(PROSE)}

End of Project Gutenberg's The Lamp

*** END OF THE PROJECT GUTENBERG EBOOK THE LAMP ***
The licence.
""".replace("\n", "\r\n")
CHAPTERS = [f"CHAPTER I. The Weir\n\n{PROSE}", f"CHAPTER II. The Song\n\n{VERSE}\n\n{PROSE}"]


def test_a_gutenberg_book_is_one_story(save):
    (story,) = read(save("lamp.txt", GUTENBERG))
    contents = "THE LAMP\n\n CHAPTER I. The Weir\n CHAPTER II. The Song"
    assert story.text == "\n\n".join([contents, *CHAPTERS])
    assert (story.work, story.part, story.meta) == ("lamp", None, {"title": "The Lamp"})


def test_chapters_on_request(save, account):
    result = account(save("lamp.txt", GUTENBERG), chapters=True)
    assert result.texts == CHAPTERS
    assert [(story.work, story.part) for story in result.stories] == [("lamp", 1), ("lamp", 2)]
    assert (result.lines, result.skips) == ([16, 23], [(11, "front or back matter")])


def test_chinese_wraps_join_without_spaces(save, account):
    poem = "　　　　雪落山无影，\n　　　　灯来水有声。"
    chapter = f"{wrapped(HAN, 35)}\n{poem}\n\n第一回合他就输了。"
    path = save("熊.txt", f"第一回　下雪\n\n{chapter}\n\n第二回 提灯\n\n{chapter}")
    body = f"{HAN}\n{poem}\n\n第一回合他就输了。"
    expected = [f"第一回　下雪\n\n{body}", f"第二回 提灯\n\n{body}"]
    assert account(path, chapters=True).texts == expected


@pytest.mark.parametrize(
    "text",
    [
        f"{VERSE}\n\n{VERSE}",
        "\n".join([PROSE, "— Who is there?", "— Nobody, said the river.", PROSE]),
        "Mia had a red kite, and one windy day she took it up the hill.\n" * 9 + "The end.",
        "雪落山无影，灯来水有声。老熊冬不睡，小狐夜独行。冰上人何在，\n" * 9 + "完。",
        "the river keeps\nwhat it takes and\nnever gives it\nback",
    ],
)
def test_what_was_not_wrapped_is_not_joined(text, save, account):
    assert account(save("a.txt", text)).texts == [text]


def test_wraps_without_blank_lines_and_on_request(save, account):
    paragraphs = [PROSE, '"Who is there?" she asked.', PROSE] * 3
    path = save("a.txt", "\n".join(map(wrapped, paragraphs)))
    assert account(path).texts == ["\n".join(paragraphs)]
    assert account(path, keep_wraps=True).texts == [path.read_text()]


@pytest.mark.parametrize(
    "heading", ["Chapter 2", "Chapter two", "CHAPITRE II. La nuit", "Zweites Kapitel", "Глава 2"]
)
def test_headings_are_told_from_prose(heading, save, account):
    first = "Prologue\nShe read a\nchapter of Genesis.\nChapter and Verse, it said.\nChapter 3 too."
    path = save("a.txt", f"{first}\n{heading}\nIt ended.")
    assert account(path, chapters=True).texts == [first, f"{heading}\nIt ended."]


def test_a_chapter_pattern_keeps_the_opening(save, account):
    path = save("a.txt", "It began.\n~ 2 ~\nIt ended.")
    assert account(path, chapter_pattern=r"~ \d+ ~").texts == ["It began.", "~ 2 ~\nIt ended."]
    assert [story.part for story in read(path, chapters=True)] == [None]


def test_aozora_marks_go(save, account):
    rule = "-" * 55
    text = (
        f"雪の夜\n\n{rule}\n【テキスト中に現れる記号について】\n\n《》：ルビ\n{rule}\n\n"
        "［＃３字下げ］一［＃「一」は中見出し］\n"
        "　年寄りの｜大熊《おおくま》は、※［＃「目＋匡」、第3水準1-88-81］を閉じた。\n\n"
        "底本：「雪の本」\n入力：だれか\n"
    )
    path = save("a.txt", text.replace("\n", "\r\n").encode("shift_jis"))
    assert account(path).texts == ["雪の夜\n\n一\n　年寄りの大熊は、眶を閉じた。"]


def test_markdown_loses_its_marks(save, account):
    path = save(
        "a.md",
        "---\nlang: no\nstyle: Poetic\n---\n# The *Lamp*\n\n## One\n\n![cover](a.png)\n\n"
        "A **bold** [fox](x.html) &amp; <i>a</i> <sad> hen,\nin verse.\n\n##\n\n"
        "## Two\n\n> Said.\n\n1914. It ended.\n\n* License: [CC-BY]\n* Text: Someone\n",
    )
    (story,) = read(path)
    chapters = ["One\n\nA bold fox & a <sad> hen,\nin verse.", "Two\n\nSaid.\n\n1914. It ended."]
    assert story.text == "\n\n".join(["The Lamp", *chapters])
    assert (story.lang, story.tags) == ("no", (Tag("style", "poetic"),))
    assert story.meta == {"license": "CC-BY", "author": "Someone"}
    result = account(path, chapters=True)
    assert (result.texts, result.lines) == (chapters, [7, 16])


def test_html_becomes_paragraphs(save, account):
    page = """<!DOCTYPE html><html><head><title>T</title><script src="a"/><style>p{}</style></head>
    <body><nav>Home</nav><h1>The <i>Lamp</i></h1><p>One &amp;
       two<a epub:type="noteref">1</a>,<!-- no --> three.<p>Verse,<br/>
       and more.</p>Loose <b>words</b>.<p><ruby>熊<rt>くま</rt></ruby>は
       寝た。</p><pre> a\n  b</pre><script>x()</script><footer>Site</footer></body></html>"""
    expected = "The Lamp|One & two, three.|Verse,\nand more.|Loose words.|熊は寝た。| a\n  b"
    assert account(save("a.html", page)).texts == [expected.replace("|", "\n\n")]


def test_html_is_never_cut_short_silently(save, account):
    assert account(save("a.html", "<font>a " * 500 + "end")).texts == ["a " * 500 + "end"]
    assert account(save("b.html", "<p>a</p></body></html><p>b</p>")).texts == ["a\n\nb"]
    assert account(save("c.html", "<div>a" * 5000)).skips == [(1, "broken HTML")]


def epub(pages, extra=()):
    items = "".join(f'<item id="{n}" href="{n}%20.xhtml"/><itemref idref="{n}"/>' for n in pages)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("META-INF/container.xml", '<c><rootfile full-path="b/book.opf"/></c>')
        book.writestr("b/book.opf", f'<package xmlns="urn:opf">{items}</package>')
        for name, body in reversed(pages.items()):
            book.writestr(f"b/{name} .xhtml", f'<?xml version="1.0"?><html>{body}</html>')
        for name, content in extra:
            book.writestr(name, content)
    return file.getvalue()


def test_an_epub_is_read_in_order_without_its_other_pages(save, account):
    pages = {
        "t": '<body epub:type="frontmatter"><h1>Tales</h1></body>',
        "z": "<body><h2>Fox</h2><p>It ran.</p></body>",
        "a": "<body><h2>Hen</h2><p>It hid.</p></body>",
        "c": '<body><section epub:type="colophon"><p>Printed.</p></section></body>',
    }
    path = save("tales.epub", epub(pages))
    assert account(path).texts == ["Fox\n\nIt ran.\n\nHen\n\nIt hid."]
    result = account(path, chapters=True)
    assert (result.texts, result.lines) == (["Fox\n\nIt ran.", "Hen\n\nIt hid."], [2, 3])
    assert result.skips == [(1, "front or back matter"), (4, "front or back matter")]


def test_epubs_without_readable_text_say_why(save):
    lock = [("META-INF/encryption.xml", '<e><CipherReference URI="b/a%20.xhtml"/></e>')]
    with pytest.raises(StorytokError, match="DRM"):
        list(read(save("a.epub", epub({"a": "x"}, lock))))
    with pytest.raises(StorytokError, match="OCR"):
        list(read(save("b.epub", epub({"a": "<body><img src='1.png'/></body>"}))))


def test_a_folder_is_a_work_in_natural_order(save, tmp_path, monkeypatch):
    for name in ("10", "2", "1"):
        save(f"saga/part {name}.txt", name)
    for name in ("十一", "二", "一百零三"):
        save(f"熊/第{name}章.txt", name)
    found = [(story.work, story.part, story.text) for story in read(tmp_path, folder_as_work=True)]
    assert found[:3] == [("saga", 1, "1"), ("saga", 2, "2"), ("saga", 3, "10")]
    assert found[3:] == [("熊", 1, "二"), ("熊", 2, "十一"), ("熊", 3, "一百零三")]
    monkeypatch.chdir(tmp_path / "saga")
    assert {story.work for story in read(".", folder_as_work=True)} == {"saga"}


def test_files_that_share_a_common_name_are_not_one_work(save, tmp_path):
    save("1/story.txt", "A fox.")
    save("2/story.txt", "A hen.")
    assert len({story.work for story in read(tmp_path)}) == 2


def test_a_chinese_edition_that_names_its_source_is_read_whole(save):
    text = "石头记\n底本：庚辰本\n\n宝玉正在读《西厢记》。"
    assert [story.text for story in read(save("stone.txt", text))] == [text]


@pytest.mark.parametrize(
    "book",
    [
        "*** START OF THE PROJECT GUTENBERG EBOOK ***\nOnce.\n*** END OF THE PROJECT GUTENBERG\n",
        "雪\n【テキスト中に現れる記号について】\n雪が降る。\n底本：「雪の本」\n",
    ],
)
def test_books_joined_into_one_file_are_not_cut_to_the_first(save, account, book):
    assert account(save("both.txt", book * 2)).skips == [(1, "several books")]


@pytest.mark.parametrize(
    "heading", ["正文 第{}章 山", "第一卷 风起 第{}章 山", "☆、第{}章", "【第{}章】山"]
)
def test_a_web_novels_headings_start_chapters(save, heading):
    chapters = [f"{heading.format(number)}\n他上了{number}座山。" for number in "一二三"]
    stories = read(save("novel.txt", "\n".join(chapters)), chapters=True)
    assert [story.text for story in stories] == chapters


def test_a_first_chapter_without_a_known_heading_is_not_front_matter(save):
    chapters = [f"{heading}\n{'他上了山。' * 300}" for heading in ("开篇", "第二章", "第三章")]
    stories = read(save("novel.txt", "\n".join(chapters)), chapters=True)
    assert [story.text for story in stories] == chapters


def test_a_first_volume_of_short_chapters_is_no_table_of_contents(save):
    chapters = [f"Chapter {1 + n % 2}\nThe cat counted to {n}." for n in range(4)]
    stories = read(save("volumes.txt", "\n".join(chapters)), chapters=True)
    assert [story.text for story in stories] == chapters


def test_verse_that_fills_the_margin_stays_verse(save, account):
    stanza = "\n".join([VERSE.partition("\n")[0]] * 4)
    path = save("a.txt", "\n\n".join([wrapped(PROSE)] * 4 + [stanza]))
    assert account(path).texts == ["\n\n".join([PROSE] * 4 + [stanza])]
