import json

import pytest

TALE = "The fox went down to the river, and there she sat for a long time."


@pytest.fixture
def messy(tmp_path):
    texts = [f"â€œHi,â€ said \x1b[2JTom. {TALE}", f"{TALE}\nNext Chapter", TALE, TALE]
    lines = [json.dumps({"text": text}) for text in texts]
    (tmp_path / "messy.jsonl").write_text("\n".join([*lines, "{broken"]))
    return tmp_path / "messy.jsonl"


def test_each_finding_has_its_count_examples_and_fix(cli, messy):
    status, out, _ = cli("audit", messy, "--json")
    found = {finding["name"]: finding for finding in json.loads(out)["findings"]}
    assert status == 0 and json.loads(out)["stories"] == 4
    assert {name: finding["count"] for name, finding in found.items()} == dict.fromkeys(
        ("mojibake", "advert", "duplicate", "broken JSON"), 1
    )
    assert found["advert"]["examples"] == [
        {"text": "Next Chapter", "place": f"{messy}, the story at line 2"}
    ]
    assert "--fix-mojibake" in found["mojibake"]["fix"]
    assert "--on-error skip" in found["broken JSON"]["fix"]


def test_the_terminal_shows_the_same_and_obeys_no_escape_code(cli, messy):
    _, out, _ = cli("audit", messy)
    assert "mojibake in 25% of the stories" in out and "\x1b" not in out
    assert list(messy.parent.iterdir()) == [messy]


def test_clean_stories_have_no_findings(cli, data):
    assert cli("audit", data)[1].endswith("Nothing wrong was found.\n")
