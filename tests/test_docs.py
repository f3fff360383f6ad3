"""The manual's examples run, its links lead somewhere, and its configs build."""

import dataclasses
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from storytok import Config, Shards, build

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(<!-- not run -->\n)?```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def examples(page):
    blocks = BLOCK.findall(page.read_text("utf-8"))
    return [(kind, code) for skip, kind, code in blocks if kind in ("bash", "python") and not skip]


@pytest.fixture(scope="module")
def built(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs") / "out"
    build(data, folder, vocab_size=4000, val=0.1)
    return folder


def run_shell(code, cli):
    """Plain `storytok` commands run in this process, which spares each a start."""
    lines = [line for line in code.replace("\\\n", " ").splitlines() if line.strip()]
    if all(re.fullmatch(r"storytok [^|<>*$&;]*", line) for line in lines):
        for line in lines:
            status, _, error = cli(*shlex.split(line, comments=True)[1:])
            assert status == 0, f"{line}\n{error}"
    else:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        shell = ["bash", "-euo", "pipefail", "-c", code]
        subprocess.run(shell, env=os.environ | {"PATH": path}, check=True)


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_a_pages_examples_run_in_order(page, built, cli, tmp_path, monkeypatch):
    for folder in ("data", "configs", "scripts"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    if page.name != "README.md":
        shutil.copytree(built, tmp_path / "out")
    monkeypatch.chdir(tmp_path)
    names = {}
    for kind, code in examples(page):
        if kind == "python":
            exec(compile(code, str(page), "exec"), names)
        else:
            run_shell(code, cli)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "configuration.md").read_text("utf-8")
    documented = set(re.findall(r"^\| `(\w+)` \|", page, re.MULTILINE))
    assert documented == {field.name for field in dataclasses.fields(Config)}


@pytest.mark.parametrize("config", sorted(ROOT.glob("configs/*.yaml")), ids=lambda path: path.name)
def test_every_config_builds_the_sample_stories(config, data, tmp_path):
    ledger = build(data, tmp_path / "out", config).ledger
    assert ledger.written > 30
    assert len(Shards(tmp_path / "out")) > 0
