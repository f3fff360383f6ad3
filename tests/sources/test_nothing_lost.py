"""Where a reader has to guess, it is right or it stops; what it leaves out, it counts."""

import io
import json
import random
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from storytok import StorytokError, Tag, read
from storytok.config import ReadOptions
from storytok.sources import read_placed

FOX, OWL = "The fox ran.", "The owl slept."
BOTH = [{"text": FOX}, {"text": OWL}]


@pytest.mark.parametrize(
    ("name", "document"),
    [
        ("a.json", {"content": "fairy tales", "stories": BOTH}),
        ("a.jsonl", {"content": "fairy tales", "stories": BOTH}),
        ("a.json", [{"content": "fairy tales", "stories": BOTH}]),
        ("a.jsonl", {"body": "fairy tales", "items": BOTH}),
        ("a.json", {"content": "fairy tales", "data": [FOX, OWL]}),
        ("a.json", {"content": "fairy tales", "stories": dict(enumerate(BOTH))}),
        ("a.json", {"content": "fairy tales", **dict(zip("ab", BOTH, strict=True))}),
        ("a.json", {"body": "fairy tales", "items": BOTH}),
        ("a.json", {"content": "fairy tales", "response": {"docs": BOTH}}),
        ("a.json", {"about": "fairy tales", "data": {"stories": BOTH}}),
        ("a.json", {"about": "fairy tales", "fables": BOTH[:1], "myths": BOTH[1:]}),
    ],
)
def test_a_wrapper_is_not_the_story(name, document, save, account):
    result = account(save(name, json.dumps(document)))
    assert result.texts == [FOX, OWL]
    assert result.dropped == {"around a list of stories": len("fairy tales")}


def test_a_story_with_comments_is_no_wrapper(save, account):
    result = account(save("a.json", json.dumps({"text": FOX, "comments": [{"text": "Nice"}]})))
    assert (result.texts, result.unused) == ([FOX], {"comments": 1})
    with pytest.raises(StorytokError, match="more text in the list 'comments'"):
        list(read(save("a.json", json.dumps({"text": "Hm", "comments": BOTH}))))


def test_a_story_without_a_full_stop_is_no_wrapper(account):
    assert account([{"text": "Old pond", "examples": [FOX, OWL]}]).texts == ["Old pond"]


@pytest.mark.parametrize(
    "document",
    [
        '[{"text": %s}, {"text": %s},\n]',
        '[{"text": %s}]\n[{"text": %s}]',
        '[][]\n[{"text": %s, "n": [1, 2], "m": [[], []]},][] [{"text": %s}]\n[]\n[]',
        '{"stories": [%s,]} [%s]',
    ],
)
@pytest.mark.parametrize("text", ["][ NaN,] [] [.", "A tab\tand a\nbreak."])
def test_slips_in_json_leave_its_texts_alone(document, text, save, account):
    result = account(save("a.json", document % (f'"{text}"', f'"{OWL}"')))
    assert (result.texts, result.skips) == ([text, OWL], [])


def test_raw_line_breaks_count_in_an_errors_line(save):
    with pytest.raises(StorytokError, match="at line 4"):
        list(read(save("a.json", '[{"text": "a\nb"}]\n[\n{"text" "c"}]')))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", '{"status": "lost"} said the screen.\nAnna stared.'),
        ("a.md", "[Anna]: /shrug\n\n[Bob]: https://example.com/cat"),
        ("part=one/text=x/a.txt", FOX),
    ],
)
def test_what_only_looks_like_structure_is_text(name, text, save, account):
    assert account(save(name, text)).texts == [text]


def test_a_link_that_is_referred_to_goes(save, account):
    page = "See [the cat].\n\n[The cat]: https://example.com/cat\n[comment]: # (fix this)"
    assert account(save("a.md", page)).texts == ["See the cat."]


@pytest.mark.parametrize(
    "headings",
    [
        ["①", "②", "③"],
        ["第1章 你好。", "第2章 再见。", "完本感言"],
        ["Первая глава", "Вторая глава"],
        ["Chapter 1", "Chapter 2", "Side Story 1: Hare", "Bonus Chapter"],
    ],
)
def test_rarer_headings_open_chapters(headings, save, account):
    chapters = [f"{heading}\n\n{FOX}" for heading in headings]
    assert account(save("a.txt", "\n\n".join(chapters)), chapters=True).texts == chapters


def test_half_a_character_in_a_json_list_costs_only_its_record(save, account):
    result = account(save("a.json", json.dumps(["a 🦊", "b \ud83d c", "\\ud83d"])))
    assert (result.texts, [line for line, _ in result.skips]) == (["a 🦊", "\\ud83d"], [2])


def test_deep_json_is_refused_before_it_is_parsed(save, account):
    assert account(save("a.json", '["]",' * 5000)).skips == [(1, "nested too deeply")]
    assert account(save("a.json", json.dumps(["[" * 5000]))).texts == ["[" * 5000]


def test_a_row_of_data_is_never_the_header(save, account):
    rows = "title,genre,plot\nFox,fable,The fox ran.\nHen,tale,The hen sang.\nCat,myth,It sat."
    with pytest.raises(StorytokError, match="'title', 'genre', 'plot'"):
        list(read(save("a.csv", rows)))
    texts = [FOX, "He was warm, fed, content", "The hen sang, and sang, and sang."]
    assert account(save("a.csv", "\n".join(["text", *texts]))).texts == texts
    with pytest.raises(StorytokError, match="The fields are: 'plot'"):
        list(read(save("a.csv", "\n".join(["plot", *texts]))))
    assert account(save("a.csv", "text\nfed,content\na,b")).texts == ["fed,content", "a,b"]
    with pytest.raises(StorytokError, match="not like a header"):
        list(read(save("a.csv", f"Fox,tale,{FOX}\nOwl,myth,{OWL}")))


def test_a_label_under_a_usual_name_is_noticed(account):
    (notice,) = account([{"content": "fable", "plot": FOX * 3}]).notices
    assert "--text-field plot" in notice


def test_titles_and_unnamed_columns_are_counted(save, account):
    result = account(save("a.csv", f"My tales\n\n,note,text,note\n10,a,{FOX},b\n"))
    assert result.dropped == {"above the header": 8, "column without a name": 2}
    assert result.stories[0].meta == {"note": "a", "note 4": "b"}
    assert result.unused == {"note": 1, "note 4": 1}


@pytest.mark.parametrize("cell", ['"Run!"', '"Run, Tom!"', '"Run!" she said.', '"Run, and'])
def test_a_late_quotation_mark_in_unquoted_tsv_stays(cell, save, account, small_chunks):
    texts = [FOX] * 6000 + [cell, OWL, 'It ended."']
    for kept in (texts, texts[:-1]):
        path = save("a.tsv", "id\ttext\n" + "".join(f"1\t{text}\n" for text in kept))
        assert account(path).texts == kept


@pytest.mark.parametrize(
    "content",
    [
        f'id,text\n1,"{FOX}"\n2,{OWL}\n'.encode(),
        f"Story\tStyle\r\n{FOX}\t\r\n{OWL}\t\r\n".encode("utf-16"),
        f'text\n"{FOX}"\n{OWL}\n'.encode(),
        "\n".join(map(json.dumps, BOTH)).encode(),
    ],
)
def test_a_table_saved_as_txt_gives_its_rows(content, save, account):
    assert account(save("a.txt", content)).texts == [FOX, OWL]
    assert len(account(save("a.txt", content), input_format="text").texts) == 1


@pytest.mark.parametrize(
    "page",
    [
        "<!doctype html><title>Fox</title><article><p>The story.</p></article><p>Thanks.</p>",
        "<main>The story.</main><main><p>Thanks.</p></main>",
        "<html><body><p><![CDATA[The story.]]></p><main></main><p>Thanks.</p></body></html>",
    ],
)
def test_html_keeps_all_its_story(page, save, account):
    result = account(save("a.html", page))
    assert (result.texts, result.dropped) == (["The story.\n\nThanks."], {})


def test_what_html_leaves_out_is_counted(save, account):
    page = "<script>x()</script><p>Buy</p><main><nav>Home</nav><p>Once.</p></main>"
    assert account(save("a.html", page)).dropped == {"menus, notes and the like": len("BuyHome")}


@pytest.mark.parametrize(
    "text",
    [
        "She typed.\n\n[Anna]: Hello?\n\n[Bo]: No.\n\nThe end.",
        "- Hola -dijo Ana.\n\n- Adiós.",
        "[Anna](sighing) No.\n\n1.\n\nIt began.",
    ],
)
def test_dialogue_in_markdown_stays(text, save, account):
    assert account(save("a.md", text)).texts == [text]


def test_markdown_links_still_go(save, account):
    result = account(save("a.md", "A [fox][1].\n\n[1]: https://example.org\n"))
    assert result.texts == ["A fox."] and result.dropped["Markdown's marks"] == 28


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gbk", "山上 下雪了 老熊 却 睡不着 它 走到 河边 看见 一只 小狐狸 提着灯 我们 说道 的"),
        ("cp932", "山に 雪が 降りました 年をとった 熊は どうしても 眠れません でした 川の そばで"),
    ],
)
def test_a_lost_byte_costs_only_its_line(encoding, words, save, account):
    draw = random.Random(0)
    lines = ["".join(draw.choices(words.split(), k=9)) + "。" for _ in range(30)]
    data = "\n".join(lines).encode(encoding)
    start = len("\n".join(lines[:11]).encode(encoding)) + 1
    path = save(
        "a.txt",
        data[: start + 1] + data[start + 2 :]
        if encoding == "gbk"
        else data[: start - 2] + data[start - 1 :],
    )
    damaged = 11 if encoding == "gbk" else 10
    with pytest.raises(StorytokError, match=f"line {damaged + 1} .*such lines.*--on-error skip"):
        list(read(path))
    result = account(path, keep_wraps=True)
    assert result.texts == ["\n".join([*lines[:damaged], "", *lines[damaged + 1 :]])]
    assert result.dropped["damaged lines"] > 10


def test_only_gutenbergs_own_marks_end_a_book(save, account):
    text = "It began.\nEnd of Project Gutenberg, she read.\n" + "It went on.\n" * 5 + "It ended."
    assert account(save("a.txt", text)).texts == [text]
    start, end = (f"*** {word} OF THE PROJECT GUTENBERG EBOOK ***" for word in ("START", "END"))
    result = account(save("a.txt", f"{start}\n{text}\n{end}\nLicence"))
    assert result.texts == [text] and result.dropped.total() == len(start + end + "Licence")


def epub(pages, guide=""):
    items = "".join(f'<item id="{n}" href="{n}"/><itemref idref="{n}"/>' for n in pages)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as book:
        book.writestr("META-INF/container.xml", '<c><rootfile full-path="book.opf"/></c>')
        book.writestr("book.opf", f"<package>{items}{guide}</package>")
        for name, body in pages.items():
            book.writestr(name, f"<html><body>{body}</body></html>")
    return file.getvalue()


def test_an_epubs_contents_page_may_hold_chapters(save, account):
    contents = '<h1>Contents</h1><p><a href="#1">One.</a></p>'
    guide = '<reference type="toc" href="a.html"/>'
    pages = {"a.html": f"{contents}<p>{FOX}</p>", "b.html": f"<p>{OWL}</p>"}
    assert account(save("a.epub", epub(pages, guide))).texts[0].endswith(f"{FOX}\n\n{OWL}")
    result = account(save("a.epub", epub(pages | {"a.html": contents}, guide)))
    assert (result.texts, result.dropped) == ([OWL], {"front or back matter": 12})


def test_an_epubs_names_are_utf8_without_the_flag(save, account):
    data = epub({"XXX.html": f"<p>{FOX}</p>"}, "")
    with (
        zipfile.ZipFile(io.BytesIO(data)) as old,
        zipfile.ZipFile(file := io.BytesIO(), "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"XXX", "狐".encode()))
    assert account(save("a.epub", file.getvalue().replace(b"XXX", "狐".encode()))).texts == [FOX]


def test_partitions_are_fields(tmp_path, account):
    table = pa.table({"text": [FOX, OWL], "lang": ["de", "en"], "style": ["so poetic", None]})
    pq.write_to_dataset(table, tmp_path, partition_cols=["lang", "style"])
    found = [(story.lang, story.tags) for story in read(tmp_path)]
    assert found == [("de", (Tag("style", "so_poetic"),)), ("en", ())]


def test_a_report_and_a_killed_build_are_passed_over(save, tmp_path, account):
    save("fox.txt", FOX)
    save("page.html", '<!doctype html>\n<html lang="en">\n<title>out · storytok</title>Figures')
    for name in (
        ".storytok-build/lock",
        "train/00000.json",
        "skipped.jsonl",
        "tokenizer/vocab.json",
    ):
        save(f"out/{name}", '{"text": "no story"}')
    save("out/owl.txt", OWL)
    assert account(tmp_path).texts == account(f"{tmp_path}/**/*.*").texts == [FOX, OWL]


def test_every_record_has_its_place(save):
    path = save("a.jsonl", '{"text": " "}\n{"text": "A"}\nbroken\n{"text": "B"}')
    found = read_placed(path, ReadOptions(lowercase=True))
    expected = [(1, "empty"), (2, "A"), (3, "broken JSON"), (4, "B")]
    assert [(line, getattr(one, "text", None) or one.reason) for _, line, one in found] == expected


@pytest.mark.parametrize(
    "texts",
    [
        ["Once upon a time.", "yes/no"],
        ["yes/no"],
        ["See /tmp.", "/tmp", "notes.txt"],
        ["好。", "."],
    ],
)
def test_texts_are_not_taken_for_paths(texts):
    assert [story.text for story in read(texts)] == texts


@pytest.mark.parametrize(
    "form",
    [
        *("Volume 1 Chapter {}: Out", "Ch. {}", "Episode {}:", "{}. Out", "00{} 出门", "第{}节"),
        *(
            "~ {} ~",
            "Day {}",
            "{}",
            "（{}）",
            "{}. Who is there?",
            "Luku {}",
            "1-{} Out",
            "chapter {}",
        ),
    ],
)
def test_headings_in_any_form(form, save, account):
    body = "He took 2 eggs.\n1) eggs\n2) milk\nThen he left."
    chapters = [
        f"{heading}\n{body}" for heading in [*map(form.format, (1, 2, 3)), "番外 灰兔", "后记"]
    ]
    result = account(save("a.txt", "\n".join(chapters)), chapters=True)
    assert (result.texts, result.notices) == (chapters, {})


@pytest.mark.parametrize("numbers", [("I", "II", "III", "IV"), "一二三", ("Part One", "Part Two")])
def test_bare_numerals_are_headings(numbers, save, account):
    chapters = [f"{number}\n\n{FOX}" for number in numbers]
    assert account(save("a.txt", "\n\n".join(chapters)), chapters=True).texts == chapters


def test_volumes_number_their_chapters_anew(save, account):
    chapters = [f"Volume {v} Chapter {c}\n{FOX}" for v, c in ((1, 1), (1, 2), (2, 1))]
    assert account(save("a.txt", "\n".join(chapters)), chapters=True).texts == chapters


def test_a_book_without_chapters_says_so(save, caplog):
    (story,) = read(save("a.txt", f"{FOX}\n1. eggs\n2. milk\n3. tea\n{OWL}"), chapters=True)
    assert story.part is None and "a.txt: No chapters were found" in caplog.text


@pytest.mark.parametrize(
    ("heading", "kept"), [("序の章", True), ("风起", True), ("Preface", False)]
)
def test_a_long_opening_is_a_chapter_unless_it_says_otherwise(heading, kept, save, account):
    opening = f"{heading}\n{'他上了山。' * 150}"
    chapters = [f"第{number}章\n{'他下了山。' * 900}" for number in "一二"]
    result = account(save("a.txt", "\n".join([opening, *chapters])), chapters=True)
    assert result.texts == [opening] * kept + chapters
    assert result.dropped.total() == (0 if kept else len(opening) - 1)


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_the_chapters_of_a_books_volumes_are_one_work(name, save, account):
    volumes = [{"title": "I", "chapters": BOTH}, {"title": "II", "chapters": BOTH[:1]}]
    result = account(
        save(name, json.dumps({"id": "b", "content": "Two beasts.", "volumes": volumes}))
    )
    assert result.texts == [FOX, OWL, FOX]
    assert [(story.work, story.part) for story in result.stories] == [("b", 1), ("b", 2), ("b", 3)]
    assert result.dropped == {"around a list of stories": len("IIIbTwo beasts.")}


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<p>He cast <Fireball>. <System: Level up></p>", "He cast <Fireball>. <System: Level up>"),
        ("<p>If x<y then run.</p>", "If x<y then run."),
        ("<p><drop-cap>A</drop-cap> fox<o:p></o:p><mbp:pagebreak>.<wbr></p>", "A fox."),
        ('<p><img src="o.png" alt="O">nce, <img alt="A fox">a fox.</p>', "Once, a fox."),
    ],
)
def test_a_page_keeps_words_that_look_like_markup(page, text, save, account):
    assert account(save("a.html", page)).texts == [text]


def test_a_comment_that_is_never_closed_does_not_hide_a_page(save):
    with pytest.raises(StorytokError, match="comment is never closed"):
        list(read(save("a.html", f"<p>{FOX}</p><!-- note <p>{OWL}</p>")))


def test_markdown_keeps_a_plus_before_a_line(save, account):
    assert account(save("a.md", "+ 5 Strength")).texts == ["+ 5 Strength"]


@pytest.mark.parametrize("form", ["**Chapter {}**", "=== CHAPTER {} ===", "## Chapter {}: Out"])
def test_a_text_files_headings_may_be_decorated(form, save, account):
    chapters = [f"{form.format(word)}\n\n{FOX}" for word in ("One", "Two")]
    assert account(save("a.txt", "\n\n".join(chapters)), chapters=True).texts == chapters
