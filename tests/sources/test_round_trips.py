"""Stories written by an ordinary library all come back, whatever words they hold."""

import csv
import html
import io
import json
import random
import re
import zipfile

import pandas
import pyarrow as pa
import pyarrow.csv
import pytest

from storytok.sources import files, records

ROUNDS = 60
# Each of these means something to one of the readers.
WORDS = [
    *"text story tale content title Story: id stories null NaN Infinity fox 狐狸 é 🦊".split(),
    *""", ; | " "" ' \\ \\" \\ud83d [ ] { } {"a": <p> </p> &amp; <sad> ]]> - # * _ > ~~~""".split(),
    *('"Run!"', '"No," he said', "a,b", "[Anna]: Hello?", "Chapter 1", "1.", "sep=;", "底本："),
    *("End of Project Gutenberg", "<story>", "# storytok", "\t", "\n", "\n\n"),
]


def draw_texts(draw, without=""):
    words = [word for word in WORDS if not set(word) & set(without)]
    texts = []
    while len(texts) < draw.randint(1, 12):
        chosen = draw.choices(words, k=draw.choice([1, 1, 2, 3, 12]))
        text = draw.choice([" ", ""]).join(chosen).strip()
        if text and text not in ("text", "story"):  # those would be a repeated header
            texts.append(text)
    return texts


def table(draw, texts):
    name = draw.choice(["text", "story"])
    columns = {"n": range(len(texts)), name: texts, "genre": draw.choices(WORDS[:9], k=len(texts))}
    return pandas.DataFrame(columns)[draw.choice([[name], ["n", name], ["genre", name, "n"]])]


def with_pandas(draw, texts, sep):
    quoting = draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    ends = draw.choice(["\n", "\r\n"])
    return table(draw, texts).to_csv(index=False, sep=sep, quoting=quoting, lineterminator=ends)


def with_arrow(draw, texts):
    file = io.BytesIO()
    pyarrow.csv.write_csv(pa.table(table(draw, texts)), file)
    return file.getvalue()


def with_json(draw, texts):
    rows = [{"text": text, "score": draw.choice([float("nan"), 0.5, 2**63])} for text in texts]
    keyed = {f"{draw.choice(WORDS)}{n}": row for n, row in enumerate(rows)}
    wrapped = {draw.choice(["content", "title", "text"]): draw.choice(WORDS), "stories": rows}
    document = draw.choice([rows, texts, keyed, wrapped, {"data": rows}])
    return json.dumps(document, indent=draw.choice([None, 2]), ensure_ascii=draw.random() < 0.5)


def with_feather(draw, texts):
    file = io.BytesIO()
    table(draw, texts).to_feather(file)
    return file.getvalue()


COLLECTIONS = {
    "a.csv": lambda draw, texts: with_pandas(draw, texts, ","),
    "semicolons.csv": lambda draw, texts: with_pandas(draw, texts, ";"),
    "a.tsv": lambda draw, texts: with_pandas(draw, texts, "\t"),
    "arrow.csv": with_arrow,
    "a.json": with_json,
    "a.jsonl": lambda draw, texts: table(draw, texts).to_json(orient="records", lines=True),
    "a.parquet": lambda draw, texts: table(draw, texts).to_parquet(),
    "a.feather": with_feather,
    "a.txt": lambda draw, texts: "".join(f"{text}\n<|endoftext|>\n" for text in texts),
}


@pytest.mark.parametrize("name", COLLECTIONS)
def test_collections(name, save, account, monkeypatch):
    for seed in range(ROUNDS):
        draw = random.Random(seed)
        texts = draw_texts(draw)
        if name == "a.txt":  # TinyStoriesInstruct's layout
            texts = [text.replace("Story:", "Tale:") for text in texts]
        if seed == ROUNDS // 2 and name in ("a.json", "a.csv"):
            monkeypatch.setattr(records, "CHUNK_BYTES", 30)
            monkeypatch.setattr(files, "_BLOCK_BYTES", 20)
        content = COLLECTIONS[name](draw, texts)
        result = account(save(name, content))
        assert (result.texts, result.skips) == (texts, []), content


def test_a_table_written_without_quoting(save, account):
    for seed in range(ROUNDS):
        texts = ['He said "no".', *draw_texts(random.Random(seed), without="\t\n")]
        content = "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts))
        assert account(save("a.tsv", content)).texts == texts, content


def as_html(draw, paragraphs):
    outer = draw.choice(["main", "article", "section", "div"])
    forms = ["<p>{}</p>", f"<{outer}><p>{{}}</p></{outer}>"]
    form, start = (
        draw.choice(forms),
        draw.choice(["<!doctype html><title>T</title>", "<html><body>"]),
    )
    return start + "".join(form.format(html.escape(paragraph)) for paragraph in paragraphs)


def as_epub(draw, paragraphs):
    file, numbers = io.BytesIO(), range(len(paragraphs))
    items = "".join(f'<item id="{n}" href="頁{n}.xhtml"/><itemref idref="{n}"/>' for n in numbers)
    with zipfile.ZipFile(file, "w") as book:
        book.writestr("META-INF/container.xml", '<c><rootfile full-path="book.opf"/></c>')
        book.writestr("book.opf", f"<package>{items}</package>")
        for number in numbers:
            book.writestr(f"頁{number}.xhtml", as_html(draw, [paragraphs[number]]))
    return file.getvalue()


BOOKS = {
    "a.html": as_html,
    "a.epub": as_epub,
    "a.md": lambda _, texts: "\n\n".join(re.sub(r"([!-/:-@[-`{-~])", r"\\\1", t) for t in texts),
    "a.txt": lambda _, texts: "\n\n".join(texts),
}


@pytest.mark.parametrize("name", BOOKS)
def test_books(name, save, account):
    for seed in range(ROUNDS):
        draw = random.Random(seed)
        paragraphs = ["Once.", *draw_texts(draw, without="\t\n")]
        content = BOOKS[name](draw, paragraphs)
        assert account(save(name, content)).texts == ["\n\n".join(paragraphs)], content
