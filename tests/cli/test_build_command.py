import errno
import json
import os
import pty
import subprocess
import sys

import pytest


def test_the_summary_shows_languages_and_the_ledger(cli, data, dataset, tmp_path):
    status, out, err = cli("build", data, "-o", tmp_path, "--tokenizer", dataset, "--no-tag")
    assert (status, err) == (0, "")
    assert out.splitlines()[1].split()[:2] == ["en", "12"]
    assert "34 read = 34 written" in out and "README.md" in out


def test_flags_override_the_config_file(cli, data, dataset, tmp_path):
    config = tmp_path / "recipe.yaml"
    config.write_text(f"tokenizer: {dataset}\nno_tag: true\nval: 0.5\nshard_tokens: 1\n")
    _, out, _ = cli("build", data, "-o", tmp_path / "out", "-c", config, "--val", "0", "--json")
    train = json.loads(out)["splits"]["train"]
    assert (train["stories"], train["shards"]) == (34, 34)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere.jsonl"], "nowhere.jsonl"),
        (["x", "--val", "2"], "`val`"),
        (["x", "--workers", "many"], "`workers`"),
        (["x", "-c", "nowhere.yaml"], "nowhere.yaml"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(cli, tmp_path, arguments, message):
    status, out, err = cli("build", *arguments, "-o", tmp_path / "out")
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err and not (tmp_path / "out").exists()


def test_escape_codes_in_names_do_not_reach_the_terminal(cli, dataset, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "Hi.", "lang": "\\u001b[31m"}')
    (tmp_path / "\x1b[2J.bin").write_bytes(b"\0")
    _, out, err = cli("build", tmp_path, "-o", tmp_path / "o", "--tokenizer", dataset, "--no-tag")
    assert "\x1b" not in out + err and "\\x1b[2J" in out


def test_progress_shows_on_a_terminal(data, dataset, tmp_path):
    screen, terminal = pty.openpty()
    command = ["-m", "storytok", "build", data, "-o", tmp_path, "--tokenizer", dataset, "--no-tag"]
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run([sys.executable, *command], stderr=terminal, env=environment, check=True)
    assert b"Encoding" in os.read(screen, 1 << 16)


def test_importing_and_help_load_no_heavy_library():
    code = (
        "import sys, storytok, storytok.cli\n"
        "try: storytok.cli.main(['--help'])\n"
        "finally: print({'torch', 'datasets', 'numba', 'numpy'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "build" in done.stdout and done.stdout.endswith("set()\n")


@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [
        (KeyboardInterrupt(), 130, "The same command goes on"),
        (OSError(errno.ENOSPC, "No space left"), 1, "error: No space left. Free some space"),
        (OSError(errno.EROFS, "Read-only", "out/x"), 1, "error: out/x: Read-only. Name another"),
    ],
)
def test_a_stopped_build_says_how_to_go_on(
    cli, data, dataset, tmp_path, monkeypatch, fault, status, message
):
    def fail(*_):
        raise fault

    monkeypatch.setattr("storytok.pipeline.sharding.writing_shard", fail)
    result = cli("build", data, "-o", tmp_path, "--tokenizer", dataset, "--no-tag", "--workers", 1)
    assert result[0] == status and message in result[2]
