import json

import pytest

import storytok
from storytok.config import TagOptions
from storytok.tagging import Tagger


def test_the_output_reads_back_as_the_tagged_stories(cli, data, stories, tmp_path):
    status, out, _ = cli("tag", data, "--workers", 2)
    assert status == 0 and len(out.splitlines()) == len(stories)
    expected = Tagger(TagOptions()).tag_all(stories)
    for name in "a.jsonl", "a.jsonl.gz", "a.jsonl.xz":
        assert cli("tag", data, "-o", tmp_path / name, "--workers", 1)[0] == 0
        assert list(storytok.read(tmp_path / name)) == expected
    assert (tmp_path / "a.jsonl").read_text() == out


def test_a_file_is_replaced_only_when_asked_and_only_whole(cli, tmp_path):
    file = tmp_path / "a.jsonl"
    file.write_text(before := '{"text": "She wept bitterly in her grief.", "lang": "en"}\n')
    status, _, err = cli("tag", file, "-o", file)
    assert status == 1 and "--overwrite" in err
    (tmp_path / "bad.jsonl").write_text(before + "{oops\n")
    assert cli("tag", tmp_path / "bad.jsonl", "-o", file, "--overwrite")[0] == 1
    assert file.read_text() == before and len(list(tmp_path.iterdir())) == 2
    assert cli("tag", file, "-o", file, "--overwrite")[0] == 0
    assert json.loads(file.read_text())["tags"][-1]["value"] == "sad"


def test_a_drafted_cast_can_be_corrected_and_used(cli, tmp_path):
    text = "“Come,” said Edith.\n\n“Where?” asked Tobin.\n\n“Home,” said Edith."
    file, casts = tmp_path / "a.jsonl", tmp_path / "casts.yaml"
    file.write_text(json.dumps({"text": text, "work": "fen", "lang": "en"}))
    assert cli("tag", file, "--cast-out", casts)[:2] == (0, "")
    casts.write_text(casts.read_text().replace("protagonist", "edith"))
    tags = json.loads(cli("tag", file, "--cast", casts, "--tag", "character")[1])["tags"]
    assert (tags[0]["value"], tags[0]["name"]) == ("edith", "Edith")


@pytest.mark.parametrize("out", [".", "missing/a.jsonl", "a.Parquet"])
def test_a_wrong_output_is_refused_at_once(cli, data, tmp_path, out):
    status, _, err = cli("tag", data, "-o", tmp_path / out)
    assert status == 1 and ("a folder that exists" in err or "writes JSONL" in err)


def test_markup_builds_to_the_ids_of_jsonl(cli, data, tmp_path):
    tokenizer = data.parent / "tests" / "fixtures" / "format_2" / "dataset"
    for name, flags in (("a.jsonl", []), ("a.txt", ["--markup"])):
        assert cli("tag", data / "de.jsonl", "-o", tmp_path / name, *flags)[0] == 0
        storytok.build(tmp_path / name, tmp_path / f"{name}-out", tokenizer=tokenizer, val=0)
    one, other = (storytok.Shards(tmp_path / f"a.{end}-out") for end in ("jsonl", "txt"))
    assert one.tokens(0).tolist() == other.tokens(0).tolist()
    assert one.tokenizer.decode_story(one[0]).brief["keywords"]
    assert "end " in cli("tag", data, "-o", tmp_path / "b.jsonl", "--markup")[2]
