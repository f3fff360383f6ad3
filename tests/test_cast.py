"""Checking casts, and reading, drafting and writing cast files."""

import subprocess
import sys

import pytest

from storytok import Story, StorytokError
from storytok.cast import as_cast, controls_of, load_casts, save_casts
from storytok.tagging.speakers import character_tags, draft_casts


def test_a_cast_in_a_call_is_read_as_in_a_file(tmp_path):
    given = ["Tom", {"name": "Isabel", "aliases": "Issy, Bel", "control": "The Cook", "age": 9}]
    isabel = {"name": "Isabel", "aliases": ["Issy", "Bel"], "control": "the_cook"}
    assert as_cast(given) == as_cast(as_cast(given)) == ({"name": "Tom"}, isabel)
    assert load(tmp_path, "w: [{name: Isabel, aliases: 'Issy, Bel', control: The Cook}]")["w"] == [
        isabel
    ]
    assert controls_of(given) == ["the_cook"]
    [tags] = character_tags([Story("“Hi,” I said.\n\n“Ho,” said Issy.", lang="en", cast=given)])
    assert [tag.name for tag in tags[::2]] == ["I", "Isabel"]


@pytest.mark.parametrize(
    "given", ["Tom", {"name": "Tom"}, [3], [{}], [{"name": "T", "aliases": [1]}]]
)
def test_a_bad_cast_is_refused_with_the_right_form(given):
    with pytest.raises(StorytokError, match="A member is a name, or"):
        as_cast(given)


def test_casts_need_no_numpy():
    code = "import sys, storytok.cast; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def load(tmp_path, content, encoding="utf-8"):
    path = tmp_path / "cast.yaml"
    path.write_text(content, encoding)
    return load_casts(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_as_people_type_it(tmp_path, encoding):
    content = """
1984:
  - name: No
    aliases: Dr. No, the doctor
    control: Ｂad Guy.
  - Zoe\u0308\u00a0Gray
西游记:
  - {name: 孙悟空, aliases: [行者，大圣], control: }
empty:
"""
    assert load(tmp_path, content, encoding) == {
        "1984": [
            {"name": "No", "aliases": ["Dr. No", "the doctor"], "control": "bad_guy"},
            {"name": "Zoë Gray", "aliases": []},
        ],
        "西游记": [{"name": "孙悟空", "aliases": ["行者", "大圣"]}],
        "empty": [],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("- name: Ada", "line 1: expected works"),
        ("w:\n  name: Ada", "line 2: expected a list of characters"),
        ("w:\n- name: Ada\n  alias: [A]", "line 3: unknown key 'alias'. Did you mean 'aliases'"),
        ("w:\n- aliases: [A]", "line 2: this character has no `name`"),
        ("w:\n- Ada\n- Ada", "line 3: 'Ada' is listed twice"),
        ("w: [Ada]\nw: [Tom]", "line 2: 'w' is given twice"),
        ("w:\n- {name: Ada, control: [a]}", "line 2: `control` must be plain text"),
        ("w:\n- {name: Ada, control: '<>'}", "needs a letter"),
        ("w:\n- {name: Ada, aliases: [A]}\n- {name: Amy, aliases: [A]}", "line 3: 'A' stands for"),
        ("w: [Ada", "not valid"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, content, message):
    with pytest.raises(StorytokError, match=message):
        load(tmp_path, content)


def test_a_missing_file_is_an_error(tmp_path):
    with pytest.raises(StorytokError, match="Cannot read the cast file"):
        load_casts(tmp_path / "none.yaml")


def test_a_drafted_cast_keeps_controls_the_same_in_every_chapter(tmp_path):
    texts = [
        "Edith Marlow woke. Edith rose.\n\n“Who is there?” said Edith.\n\n“Me,” said Tobin.",
        "“Wait,” said Mr. Crake. Crake sat.\n\n“No,” said Tobin.\n\n“Go,” said Edith. Edith left.",
    ]
    chapters = [Story(text, lang="en", work="fen", part=n) for n, text in enumerate(texts)]
    casts = draft_casts([chapters[0], Story("It rained.", id="other"), chapters[1]])
    assert casts["other"] == []
    assert casts["fen"][0] == {
        "name": "Edith",
        "aliases": ["Edith Marlow"],
        "control": "protagonist",
    }

    save_casts(casts, tmp_path / "cast.yaml")
    assert load_casts(tmp_path / "cast.yaml") == casts
    tagged = character_tags([chapter.replace(cast=casts["fen"]) for chapter in chapters])
    assert [[tag.value for tag in tags if tag.name == "Tobin"] for tags in tagged] == [
        ["speaker_1"],
        ["speaker_1"],
    ]
