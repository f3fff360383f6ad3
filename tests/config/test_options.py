from pathlib import Path

import pytest

from storytok import Config, StorytokError
from storytok.config.cleaning import Cleaning


@pytest.fixture
def load(tmp_path):
    def read(content):
        path = tmp_path / "recipe.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Config.load(path)

    return read


@pytest.mark.parametrize(
    ("typed", "key", "value"),
    [
        ("val: 1%", "val", 0.01),
        ("val: 7 %", "val", 0.07),
        ("val: 5e-2", "val", 0.05),
        ("val: .05", "val", 0.05),
        ("val:\t0.5", "val", 0.5),
        ("vocab_size: 8,000", "vocab_size", 8000),
        ("vocab-size: 8_000", "vocab_size", 8000),
        ("vocab_size: 8 000", "vocab_size", 8000),
        ("vocab_size: 8e3", "vocab_size", 8000),
        ("shard_tokens: 2.5e8", "shard_tokens", 250_000_000),
        ("seed: 010", "seed", 10),
        ("lowercase: Yes", "lowercase", True),
        ("lowercase: off", "lowercase", False),
        ("normal_form: nfc", "normal_form", "NFC"),
        ("algorithm: Byte-BPE", "algorithm", "byte_bpe"),
        ("languages: [no, sv]", "languages", ("no", "sv")),
        ("default_lang: no", "default_lang", "no"),
        ("encoding: 1252", "encoding", "1252"),
        ("remove_characters: 0123", "remove_characters", "0123"),
        ("separator: =", "separator", "="),
        ("tag: style, emotion", "tag", ("style", "emotion")),
        ("words: 悟空，八戒", "words", ("悟空", "八戒")),
        ("val_inputs: a, b.txt", "val_inputs", ("a, b.txt",)),
        ("controls:\n  genre: fable, myth", "controls", {"genre": ("fable", "myth")}),
        ("controls:\n  age: [3, yes]\n  genre:", "controls", {"age": ("3", "yes"), "genre": ()}),
        ("tag_values: {style: {no: ~, 1: 2}}", "tag_values", {"style": {"no": None, "1": "2"}}),
        (
            "cleaning_by_language:\n  no: &same {lowercase: yes}\n  sv: {<<: *same}\n  da:",
            "cleaning_by_language",
            {"no": Cleaning(lowercase=True), "sv": Cleaning(lowercase=True), "da": Cleaning()},
        ),
    ],
)
def test_a_value_means_what_its_setting_needs(load, typed, key, value):
    assert getattr(load(typed), key) == value


def test_a_key_left_empty_keeps_its_default(load):
    assert load("".join(f"{key}:\n" for key in vars(Config()))) == Config()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_may_be_saved_as_windows_does(load, encoding):
    config = load("val: 0.5\r\nwords:\r\n  - 悟空\r\n".encode(encoding))
    assert (config.val, config.words) == (0.5, ("悟空",))


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("val: 0.1\nseed: 1\nval: 0.2", "line 3: 'val' is also on line 1"),
        ("controls:\n  genre: [a]\n  genre: [b]", "line 3: 'genre' is also on line 2"),
        ("vocab_size: 900\nvocab-size: 800", "`vocab_size` is in .* twice"),
        ("min_characters: 1.000", "whole number in full"),
        ("vocab_size: 8k", "whole number in full"),
        ("val: 0,05", "decimal point"),
        ("val: 5", "`val`.*< 1"),
        ("chapters: maybe", "true or false"),
        ("duplicates: none", "one of exact, near, keep"),
        ("vocabsize: 8", "Did you mean 'vocab_size'"),
        ("cleaning_by_language: {zh: {lowercas: true}}", "Did you mean 'lowercase'"),
        ("controls:\n\tgenre: [a]", "line 2 .*not tabs"),
        ("val:0.1", "space after the colon"),
        ("words: [悟空]".encode("gbk"), "Save it as UTF-8"),
    ],
)
def test_an_unclear_file_gets_a_message_that_names_the_cause(load, typed, message):
    with pytest.raises(StorytokError, match=message):
        load(typed)


def test_paths_may_be_given_in_a_list():
    assert Config.load(val_inputs=[Path("a.txt")]).val_inputs == ("a.txt",)
