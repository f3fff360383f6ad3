"""Every format gives the same stories, however it is packed, encoded or cut."""

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import random
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from storytok import StorytokError, read
from storytok.sources import arrow_files, files, limits, records

WORDS = [
    "fox",
    "“Who?”",
    '"No,"',
    "said;",
    "狐狸",
    "é",
    "🦊",
    "\n",
    "\n\n",
    "\t",
    "a,b",
    "\\",
    "<|",
]


def some_texts(count):
    draw = random.Random(0)
    return [f"{n} {' '.join(draw.choices(WORDS, k=draw.randrange(90)))} end" for n in range(count)]


def as_csv(texts, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows([("id", "text"), *enumerate(texts)])
    return file.getvalue().encode()


def as_parquet(texts):
    file = io.BytesIO()
    pq.write_table(pa.table({"text": texts}), file, row_group_size=50)
    return file.getvalue()


def as_arrow(texts, writer):
    file, table = io.BytesIO(), pa.table({"text": texts})
    with writer(file, table.schema) as sink:
        sink.write_table(table)
    return file.getvalue()


def as_jsonl(texts):
    return "".join(json.dumps({"text": t}, ensure_ascii=False) + "\n" for t in texts).encode()


TEXT_WRITERS = {
    "a.jsonl": as_jsonl,
    "lines.json": as_jsonl,
    "a.json": lambda texts: json.dumps([{"text": t} for t in texts], indent=1).encode(),
    "strings.json": lambda texts: json.dumps(texts, ensure_ascii=False).encode(),
    "a.csv": as_csv,
    "semicolons.csv": lambda texts: as_csv(texts, delimiter=";"),
    "a.tsv": lambda texts: as_csv(texts, delimiter="\t"),
    "a.txt": lambda texts: "".join(f"{text}\n<|endoftext|>\n" for text in texts).encode(),
    "runs.txt": lambda texts: "".join(f"<s>{text}</s>\n" for text in texts).encode(),
}
WRITERS = TEXT_WRITERS | {
    "a.parquet": as_parquet,
    "stream.arrow": lambda texts: as_arrow(texts, pa.ipc.new_stream),
    "file.arrow": lambda texts: as_arrow(texts, pa.ipc.new_file),
}
PACKERS = {
    ".gz": gzip.compress,
    ".xz": lambda data: lzma.compress(data, preset=0),
    ".bz2": bz2.compress,
    ".zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}
TEXTS = some_texts(800)
ARROW_WITH_A_WILD_OFFSET = WRITERS["stream.arrow"](["a" * 77, "b"]).replace(
    b"\x4d\0\0\0\x4e", b"\x4d\0\0\x7f\x4e"
)


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("packing", ["", ".gz"])
def test_cutting_changes_neither_stories_nor_lines(name, packing, save, account, monkeypatch):
    path = save(name + packing, PACKERS.get(packing, bytes)(WRITERS[name](TEXTS)))
    whole = account(path)
    monkeypatch.setattr(records, "CHUNK_BYTES", 3000)
    monkeypatch.setattr(files, "_BLOCK_BYTES", 1000)
    monkeypatch.setattr(files, "HEAD_BYTES", 1000)
    in_pieces = account(path)
    assert whole.chunks == 1 and in_pieces.chunks > 10
    assert whole.texts == in_pieces.texts == TEXTS
    assert whole.lines == in_pieces.lines and not in_pieces.skips


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.txt", "runs.txt"])
def test_each_story_is_traced_to_its_line(name, save, account, small_chunks):
    path = save(name, WRITERS[name](TEXTS))
    lines = path.read_bytes().split(b"\n")
    for number, line in enumerate(account(path).lines):
        assert b"%d " % number in lines[line - 1][:20]


@given(st.lists(st.text("ab\n", max_size=9), max_size=12), st.integers(1, 40), st.booleans())
def test_blind_ranges_hold_each_record_once(tmp_path_factory, account, pieces, size, closed):
    path = tmp_path_factory.getbasetemp() / "ranges.txt"
    path.write_text("|>".join(pieces) + "|>" * closed)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(records, "CHUNK_BYTES", size)
        assert account(path, separator="|>").texts == [p.strip() for p in pieces if p.strip()]


@pytest.mark.parametrize("packing", PACKERS)
def test_archives_are_read_to_their_last_member(packing, save, account):
    data = PACKERS[packing](as_jsonl(TEXTS[:5])) + PACKERS[packing](as_jsonl(TEXTS[5:9]))
    assert account(save(f"a.jsonl{packing}", data)).texts == TEXTS[:9]


@pytest.mark.parametrize("packing", PACKERS)
def test_a_cut_off_archive_never_becomes_a_story(packing, save, account):
    path = save(f"a.txt{packing}", PACKERS[packing]("".join(TEXTS).encode())[:-40])
    with pytest.raises(StorytokError, match=r"a\.txt.*cut off"):
        list(read(path))
    result = account(path)
    assert (result.texts, result.skips) == ([], [(1, "damaged file")])


@pytest.mark.parametrize("name", TEXT_WRITERS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_windows_and_mac_files_read_like_clean_ones(name, encoding, line_end, save, account):
    text = WRITERS[name](TEXTS[:9]).decode().replace("\r\n", "\n").replace("\n", line_end)
    assert account(save(name, text.encode(encoding))).texts == TEXTS[:9]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("gbk", "山上下雪了，老熊却睡不着。它走到河边，看见一只小狐狸提着灯。"),
        ("big5", "山上下雪了，老熊卻睡不著。牠走到河邊，看見一隻小狐狸提著燈。"),
        ("shift_jis", "山に雪が降りました。年をとった熊は、どうしても眠れませんでした。"),
        ("latin-1", "Le boulanger chantait à la fenêtre, et la rue s'éveillait déjà."),
        ("cp1252", "“¿Quién anda ahí?”, preguntó la niña. Nadie respondió."),
        ("cp1251", "В горах выпал снег, но старый медведь никак не мог уснуть."),
    ],
)
def test_legacy_encodings_are_detected(encoding, text, save, account):
    assert account(save("a.txt", text.encode(encoding))).texts == [text]
    assert account(save("a.md", text.encode(encoding))).texts == [text]
    for header in ("text", "story"):  # one of the two samples ends inside a character
        path = save("a.csv", (f"{header}\n" + f"{text}\n" * 2500).encode(encoding))
        assert account(path).texts == [text] * 2500
    path = save("a.jsonl", json.dumps({"text": text}, ensure_ascii=False).encode(encoding))
    with pytest.raises(StorytokError, match=r"line 1: .*--encoding"):
        list(read(path))
    assert account(path, encoding=encoding).texts == [text]


def test_encoding_overrides_detection(save, account):
    assert account(save("a.txt", "é".encode()), encoding="cp1252").texts == ["Ã©"]
    with pytest.raises(StorytokError, match="Unknown `encoding`"):
        read("a.txt", encoding="base64")


def test_one_stray_byte_does_not_garble_a_whole_file(save):
    path = save("a.txt", "Déjà l’été.\nUn ".encode() + b"\xff" + " café.".encode())
    with pytest.raises(StorytokError, match=r"a\.txt: line 2 .*--encoding"):
        list(read(path))


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (b'{"text": "a \xff"}', "wrong encoding"),
        (rb'{"text": "hi \ud83d"}', "broken character"),
        (b'{"text": "open', "broken JSON"),
        (b'{"title": "no text"}', "no text"),
        (b'{"text": null}', "no text"),
        (b"[1, 2]", "no text"),
        (b'{"text": "a", "x": ' + b"[" * 150 + b"]" * 150 + b"}", "nested too deeply"),
        (b'{"text": "a", "x": ' + b"[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_stops_the_reading_or_costs_only_itself(line, reason, save, account, caplog):
    path = save("a.jsonl", b'{"text": "one"}\n' + line + b'\n{"text": "three"}')
    with pytest.raises(StorytokError, match=r"a\.jsonl, line 2: .*--on-error skip"):
        list(read(path))
    assert [story.text for story in read(path, on_error="skip")] == ["one", "three"]
    assert "a.jsonl, line 2" in caplog.text
    assert account(path).skips == [(2, reason)]


def test_json_lines_as_scripts_leave_them(save, account):
    path = save("a.jsonl", '{"text": "a", "style": NaN}\n\n \n\ufeff{"text": "b\tc"}\n{"text": ""}')
    result = account(path)
    assert (result.texts, result.lines, result.skips) == (["a", "b\tc"], [1, 4], [(5, "empty")])
    assert not result.stories[0].tags


@pytest.mark.parametrize(
    "content",
    [
        '{"version": 1, "data": [{"story": "a"}, {"story": "b"}]}',
        '{"x": {"text": "a"}, "y": {"text": "b"}}',
        '{\n "text": "a"\n}\n{\n "text": "b"\n}',
    ],
)
def test_json_files_that_are_no_plain_list(content, save, account):
    assert account(save("a.json", content)).texts == ["a", "b"]


def test_cut_off_json_keeps_the_records_before_the_cut(save, account):
    path = save("a.json", '[\n{"text": "a"},\n{"text": "b')
    assert account(path).texts == ["a"]
    with pytest.raises(StorytokError, match=r"cut-off JSON.* line 3"):
        list(read(path))


def test_a_spreadsheet_as_people_keep_it(save, account):
    path = save(
        "a.csv",
        'sep=;\r\nStory;;\r\n\r\n Title ; STORY ;Style\r\nWell; "Deep.\r\n""Who?""";Poetic\r\n'
        ";;\r\n\r\nTitle;STORY;Style\r\nBread; Warm, at last. ; casual \r\nShort;No style\r\n",
    )
    result = account(path)
    assert result.texts == ['Deep.\n"Who?"', "Warm, at last.", "No style"]
    assert [[tag.value for tag in s.tags] for s in result.stories] == [["poetic"], ["casual"], []]
    assert result.lines == [5, 10, 11]
    assert result.skips == [(7, "empty"), (9, "repeated header")]


def test_quotation_marks_in_cells_are_never_lost(save, account):
    assert account(save("a.tsv", 'id\ttext\n1\t"No," she said.\n')).texts == ['"No," she said.']
    assert account(save("a.csv", "text\nFirst, rain; then sun.\n")).texts == [
        "First, rain; then sun."
    ]
    result = account(save("b.csv", 'id,text\n1,"No," she said.\n2,a, b\n3,fine\nstray\n4,"open\n'))
    assert result.texts == ["fine"]
    assert result.skips == [(line, "broken row") for line in (2, 3, 5, 6)]


def test_a_table_without_a_text_lists_its_columns(save, account):
    path = save("a.csv", "id,s1,s2\n7,It rained.,It stopped.\n")
    with pytest.raises(StorytokError, match=r"'id', 's1', 's2'.*--text-field"):
        list(read(path))
    assert account(path, text_field="s1,S2").texts == ["It rained. It stopped."]


def test_separated_text_counts_its_empty_stories(save, account):
    path = save("a.txt", "\nOne.\n<|endoftext|>\n\n<|endoftext|>\n  Two. <|endoftext|> Three.\n")
    result = account(path)
    assert (result.texts, result.lines) == (["One.", "  Two.", "Three."], [2, 6, 6])
    assert [reason for _, reason in result.skips] == ["empty"]


def test_long_separated_stories_and_other_separators(save, account, small_chunks):
    long = ["word " * 20_000 + "end", "short"] * 3
    assert account(save("a.txt", "<|endoftext|>".join(long))).texts == long
    assert account(save("b.txt", "a\r\nb\r\n\r\nc"), separator=r"\n\n").texts == ["a\nb", "c"]
    assert account(save("c.txt", "a\nb\n"), separator=r"\n").texts == ["a", "b"]


def test_instruction_headers_become_metadata(save):
    path = save(
        "a.txt",
        "Features: Twist\nStory: \n\nA cat.\nIt slept.\n<|endoftext|>\n"
        "Story: A dog.\nSummary: A dog is there.\n<|endoftext|>\nWords: they failed him.\n",
    )
    assert [(story.text, story.meta) for story in read(path)] == [
        ("A cat.\nIt slept.", {"features": "Twist"}),
        ("A dog.", {"summary": "A dog is there."}),
        ("Words: they failed him.", {}),
    ]


def test_large_row_groups_are_dealt_out(save, account, small_chunks, monkeypatch):
    monkeypatch.setattr(arrow_files, "_LARGEST_GROUP_BYTES", 100)
    result = account(save("a.parquet", as_parquet(TEXTS)))
    assert result.texts == TEXTS and result.chunks > 5
    assert result.lines == list(range(1, len(TEXTS) + 1))


def test_parquet_with_tags_and_a_null(tmp_path, account):
    tags = [{"kind": "emotion", "value": "sad", "start": 2}, {"kind": "style", "value": "formal"}]
    table = pa.table({"Story": [b"A fox.", None], "tags": [tags, None], "part": [1.0, None]})
    pq.write_table(table, tmp_path / "a.parquet")
    (story,) = account(tmp_path).stories
    assert [(tag.value, tag.start) for tag in story.tags] == [("formal", 0), ("sad", 2)]
    assert (story.text, story.part) == ("A fox.", 1)
    with pytest.raises(StorytokError, match=r"a\.parquet, row 2"):
        list(read(tmp_path))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("noise.txt", random.Random(0).randbytes(4000), "binary file"),
        ("noise.csv", random.Random(0).randbytes(4000), "binary file"),
        ("zeros.md", bytes(4000), "binary file"),
        ("picture", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "binary file"),
        ("scan.pdf", b"%PDF-1.4\n1 0 obj", "PDF.*OCR"),
        ("scan.txt", b"%PDF-1.4\n1 0 obj", "PDF.*OCR"),
        ("a.xlsx", b"PK\x03\x04", "Save it as CSV"),
        ("a.parquet", as_parquet(TEXTS)[:-100], "not a whole Parquet"),
        ("a.arrow", WRITERS["stream.arrow"](TEXTS)[:-100], "not a whole Arrow"),
        ("b.arrow", ARROW_WITH_A_WILD_OFFSET, "not a whole Arrow"),
        ("a.epub", b"PK\x03\x04 cut", "not a whole EPUB"),
        ("b.parquet", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_text_never_becomes_a_story(name, content, message, save, account):
    path = save(name, content)
    with pytest.raises(StorytokError, match=f"{name}: .*{message}"):
        list(read(path))
    assert not account(path).stories


def test_a_line_past_the_limit_costs_only_itself(save, account, small_chunks, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 100_000)
    result = account(save("a.jsonl", as_jsonl(["one", "a" * 300_000, "three"])))
    assert (result.texts, result.lines) == (["one", "three"], [1, 3])
    assert result.skips == [(2, "too large")]


@pytest.mark.parametrize("name", ["a.txt", "a.json", "a.csv", "a.jsonl.gz", "a.md"])
def test_a_record_past_the_limit_is_refused(name, save, small_chunks, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 100_000)
    data = WRITERS.get(name, as_jsonl)(["a" * 3_000_000])
    with pytest.raises(StorytokError, match="over the limit"):
        list(read(save(name, gzip.compress(data) if name.endswith(".gz") else data)))


def test_bombs_are_refused(save, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 1 << 20)
    with pytest.raises(StorytokError, match="over 500 times its size"):
        list(read(save("a.jsonl.gz", gzip.compress(b"\n" * (20 << 20)))))
    pq.write_table(pa.table({"text": ["a" * 1000] * 20_000}), tmp_path / "a.parquet")
    with pytest.raises(StorytokError, match="over 500 times its size"):
        list(read(tmp_path / "a.parquet"))


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.txt", "a.parquet", "a.csv"])
def test_stdin_is_told_by_its_content(name, account, monkeypatch):
    data = gzip.compress(WRITERS[name](TEXTS[:20]))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert account("-", input_format="csv" if name == "a.csv" else "auto").texts == TEXTS[:20]


def test_a_pipe_is_read(account):
    out, into = os.pipe()
    os.write(into, as_jsonl(["a", "b"]))
    os.close(into)
    assert account(f"/dev/fd/{out}").texts == ["a", "b"]
    os.close(out)


def test_json_lines_import_no_other_formats_libraries(save):
    code = (
        "import sys, storytok; list(storytok.read(sys.argv[1])); "
        "print({'pyarrow', 'chardet', 'lxml', 'fsspec', 'numpy', 'datasets'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", code, save("a.jsonl", as_jsonl(["a"]))]
    assert subprocess.check_output(command, text=True) == "set()\n"


@pytest.mark.parametrize(
    ("piped", "texts"),
    [
        ("text,style\nOnce.,poetic\nTwice.,casual\n", ["Once.", "Twice."]),
        ('\ufeff"Id";"Story"\r\n1;Once.\r\n', ["Once."]),
        ("id\ttext\n1\tOnce.\n", ["Once."]),
        ("Story, by Ann\nOnce.", ["Story, by Ann\nOnce."]),
    ],
)
def test_a_table_without_a_name_is_known_by_its_header(account, piped, texts):
    assert account(io.BytesIO(piped.encode())).texts == texts


def test_a_wrong_encoding_is_named_as_it_was_given(save):
    with pytest.raises(StorytokError, match="not gbk text"):
        list(read(save("hill.txt", "从前有座山"), encoding="gbk"))
