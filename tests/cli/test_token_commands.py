"""train, encode, decode, count and compare."""

import io
import json
import shutil

import pytest

from storytok import Story, Tokenizer
from storytok.tokenizer.measures import measure


@pytest.fixture(scope="module")
def tok(dataset):
    return Tokenizer.load(dataset)


@pytest.fixture
def stdin(monkeypatch):
    return lambda data: monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))


@pytest.mark.parametrize("algorithm", ["bpe", "unigram", "byte_bpe", "wordpiece"])
def test_train_saves_a_tokenizer_and_measures_each_language(cli, data, tmp_path, algorithm):
    status, out, _ = cli(
        "train", data, "-o", tmp_path, "--algorithm", algorithm, "--vocab-size", 2400
    )
    rows = {line.split()[0]: line.split()[1:] for line in out.splitlines() if line}
    assert (status, Tokenizer.load(tmp_path).vocab_size) == (0, 2400)
    assert float(rows["en"][0]) > float(rows["zh"][0])
    assert rows["en"][1:] == ["0.00%", "12/12"]


def test_train_writes_over_nothing_unasked(cli, data, dataset, tmp_path):
    def train(folder, *flags):
        return cli("train", data / "en.jsonl", "-o", folder, "--vocab-size", 400, "--json", *flags)

    assert json.loads(train(tmp_path / "new")[1])["languages"]["en"]["round_trips"] == 12
    assert "Pass --overwrite" in train(tmp_path / "new")[2]
    assert train(tmp_path / "new", "--overwrite")[0] == 0
    (tmp_path / "new" / "notes.txt").write_text("mine")
    assert "such as notes.txt" in train(tmp_path / "new", "--overwrite")[2]
    assert "is a file" in train(tmp_path / "new" / "notes.txt")[2]
    shutil.copytree(dataset, tmp_path / "out")
    assert "belongs to a dataset" in train(tmp_path / "out" / "tokenizer", "--overwrite")[2]


def test_encode_shows_each_piece_above_its_id(cli, dataset, tok):
    _, out, _ = cli("encode", "-t", dataset, "--markup", "<sad> the🦊\x1b\n")
    pieces, ids, total = out.splitlines()
    assert pieces.split() == "<sad> ▁the <0xF0> <0x9F> <0xA6> <0x8A> \\x1b \\n".split()
    assert list(map(int, ids.split())) == tok.encode(" the🦊\x1b\n", emotion="sad")
    assert ids.index(str(tok.encode("\n")[0]), 30) == pieces.index("\\n")
    assert total == "8 tokens, 7 characters"


def test_neighbouring_pieces_differ_in_colour(cli, dataset, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.delenv("NO_COLOR", raising=False)
    pieces = cli("encode", "-t", dataset, " the the the")[1].splitlines()[0].split("▁the")[:3]
    first, second, third = (piece.rpartition("\x1b")[2] for piece in pieces)
    assert first == third != second


def test_stdin_goes_through_encode_and_decode_exactly(cli, dataset, stdin):
    text = "  <sad> 猫\r\n\n\n{x}\n"
    stdin(text.encode())
    stdin(cli("encode", "-t", dataset, "--ids")[1].encode())
    assert cli("decode", "-t", dataset)[1] == text


def test_a_files_stories_keep_their_tags(cli, data, dataset, stories, tok, tmp_path):
    lines = cli("encode", "-t", dataset, data / "en.jsonl", "--json")[1].splitlines()
    rows = [json.loads(line)["ids"] for line in lines]
    assert rows == [tok.encode(story) for story in stories if story.lang == "en"]
    (tmp_path / "ids.json").write_text(json.dumps(rows, indent=1), "utf-8-sig")
    lines = cli("decode", "-t", dataset, tmp_path / "ids.json", "--json")[1].splitlines()
    assert [json.loads(line)["text"] for line in lines] == list(map(tok.decode, rows))


def test_markup_does_not_drop_a_files_tags(cli, dataset, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "Hi", "style": "poetic"}')
    status, out, err = cli("encode", "-t", dataset, "--markup", tmp_path / "a.jsonl")
    assert (status, out) == (1, "")
    assert "with tags cannot be read as markup" in err


def test_decode_takes_ids_as_people_paste_them(cli, dataset, tok):
    ids = tok.prompt("Hi", emotion="sad")
    for typed in (ids, [str(ids)], str(ids).split()):
        assert cli("decode", "-t", dataset, "--markup", *typed)[1] == "<BOS><sad>Hi\n"


def test_count_prices_text_and_files_under_several_tokenizers(cli, dataset, tok, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "Hello world"}\n{"text": "Hello"}\n')
    arguments = ("count", "狐 fox", tmp_path / "a.jsonl", "-t", dataset, "-t", "gpt2")
    figures = json.loads(cli(*arguments, "--json")[1])
    tokens = sum(len(tok.encode(text)) for text in ("狐 fox", "Hello world", "Hello"))
    assert [(one["characters"], one["bytes"]) for one in figures["inputs"]] == [(5, 7), (16, 16)]
    assert figures["total"]["tokens"] == {str(dataset): tokens, "gpt2": 6}
    assert cli(*arguments)[1].splitlines()[-1].split() == [
        "total",
        "3",
        "21",
        "23",
        str(tokens),
        "6",
    ]


def test_compare_tries_a_grid_on_unseen_stories(cli, data, dataset, tmp_path):
    grid = ("--algorithm", "bpe,byte_bpe", "--algorithm", "span_words", "--vocab-size", "800,1600")
    chart = tmp_path / "chart.svg"
    entries = json.loads(cli("compare", data, *grid, "-t", dataset, "-o", chart, "--json")[1])
    names = [(name, size) for name in ("bpe", "byte_bpe", "span_words") for size in (800, 1600)]
    assert [(one["tokenizer"], one["vocab_size"]) for one in entries] == [
        *names,
        (str(dataset), 3000),
    ]
    small, large, *_, seen_all = (one["languages"] for one in entries)
    assert small["en"]["characters_per_token"] < large["en"]["characters_per_token"]
    assert large["zh"]["split_characters"] > seen_all["zh"]["split_characters"]
    assert ">byte_bpe<" in chart.read_text("utf-8")
    table = cli("compare", data, "-t", dataset)[1]
    assert "34/34" in table and "split chars" in table and "█" in table


@pytest.mark.parametrize(("kind", "magic"), [("png", b"\x89PNG"), ("pdf", b"%PDF")])
def test_compare_draws_pictures(cli, data, dataset, tmp_path, kind, magic):
    cli("compare", data, "-t", dataset, "-o", tmp_path / f"chart.{kind}")
    assert (tmp_path / f"chart.{kind}").read_bytes().startswith(magic)


def test_measures_by_hand():
    tok = Tokenizer.train([Story(" ab" * 9)])
    measured = measure(tok, {"en": [" ab ab"], "zh": ["狐 ab"]})
    assert (measured["en"].characters_per_token, measured["en"].byte_tokens) == (3, 0)
    assert (measured["zh"].byte_tokens, measured["zh"].split_characters) == (3 / 4, 1 / 4)
    assert (measured["all"].tokens, measured["all"].round_trips) == (6, 2)
    assert measured["all"].unused_pieces == pytest.approx(1 - 4 / sum(map(bool, tok.piece_bytes)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["encode", "Hi"], "Give --tokenizer"),
        (["encode", "-t", "OUT", "stoires.txt"], "pass --text"),
        (["encode", "-t", "OUT", "a\udcff"], "not UTF-8"),
        (["encode", "-t", "OUT"], "stdin is not UTF-8 at byte 4"),
        (["decode", "-t", "OUT", "3000"], "out of range"),
        (["decode", "-t", "OUT", "5", "six"], "is not a file"),
        (["decode", "-t", "OUT", "1-2"], "'1-2' is not an id"),
        (["count", "-t", "nowhere", "Hi"], "no tokenizer at nowhere"),
        (["train", "x", "-o", "y", "--algorithm", "bep"], "`algorithm`"),
        (["compare", "Hi", "--vocab-size", "many"], "`vocab_size`"),
        (["compare", "Hi", "-o", "chart.bmp"], ".svg, .png or .pdf"),
        (["compare", "Hi"], "no story to hold out"),
    ],
)
def test_mistakes_get_one_clear_message(cli, dataset, stdin, arguments, message):
    stdin(b"5 6 \xff")
    status, out, err = cli(*(dataset if word == "OUT" else word for word in arguments))
    assert (status, out) == (1, "")
    assert message in err
