"""Every command where processes are spawned, as on macOS."""

import multiprocessing
import shlex
from multiprocessing.context import SpawnProcess

import pytest
from transformers import GPT2Config, GPT2LMHeadModel

from storytok import Tokenizer
from storytok.cli import COMMANDS

SCRIPT = """
audit data
train data -o tok --vocab-size 2000
tag data -o draft.txt --markup --workers 2 --clean
evaluate draft.txt
learn draft.txt --kind emotion -o emotion.tagger
build data -o out --tokenizer tok --workers 2 --clean --val 0.3 --tagger emotion.tagger
encode -t tok Once
decode -t tok 500 501
count -t tok data
compare data -t tok
inspect out
report out
verify out
export out --to megatron -o megatron
finetune stock out -o model --steps 2 --seq-len 64
write model --mood sad --max-tokens 4
probe model out --samples 2 --guidance 1
"""


@pytest.fixture
def spawned(monkeypatch):
    """The processes that have been spawned."""
    started, start = [], SpawnProcess.start
    monkeypatch.setattr(SpawnProcess, "start", lambda self: started.append(self) or start(self))
    monkeypatch.setattr(
        "storytok.pipeline.tasks.CHUNK_BYTES", 15_000
    )  # so that there is work for two
    before = multiprocessing.get_start_method(allow_none=True)
    multiprocessing.set_start_method("spawn", force=True)
    yield started
    multiprocessing.set_start_method(before, force=True)


def save_stock_model():
    tok = Tokenizer.load("tok")
    shape = {"n_embd": 16, "n_layer": 1, "n_head": 1, "n_positions": 128}
    GPT2LMHeadModel(GPT2Config(vocab_size=tok.vocab_size, **shape)).save_pretrained("stock")
    tok.save("stock")


def test_every_command_runs(cli, data, spawned, tmp_path, monkeypatch):
    (tmp_path / "data").symlink_to(data)
    monkeypatch.chdir(tmp_path)
    commands = list(map(shlex.split, SCRIPT.strip().splitlines()))
    assert sorted(command[0] for command in commands) == sorted(COMMANDS)
    for command in commands:
        if command[0] == "finetune":
            save_stock_model()
        spawned.clear()
        status, _, error = cli(*command)
        assert status == 0, f"{command}: {error}"
        assert spawned or "--workers" not in command
