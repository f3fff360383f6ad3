import importlib
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from transformers import LlamaForCausalLM

import storytok

SCRIPTS = Path(__file__).parent.parent / "scripts"
TINY = ["--heads", "1", "--layers", "1", "--seq-len", "64", "--batch-size", "4"]


@pytest.fixture(scope="module")
def script():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(SCRIPTS)
        yield importlib.import_module
    torch.set_flush_denormal(False)  # training turned it on for the whole process


@pytest.fixture(scope="module")
def example(script):
    return script("train_example")


@pytest.fixture(scope="module")
def english(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("steering") / "untagged"
    storytok.build(data / "en.jsonl", folder, no_tag=True, vocab_size=600, val=0.4, workers=1)
    return folder


def flags(dataset, out, *more):
    return [str(part) for part in (dataset, "-o", out, *TINY, *more)]


def validation_losses(printed):
    return [float(loss) for loss in re.findall(r"val (\d+\.\d+)", printed)]


def test_example_learns_saves_and_writes(example, english, tmp_path, capsys):
    example.main(example.arguments(flags(english, tmp_path, "--steps", 30, "--save-every", 10)))
    printed = capsys.readouterr().out
    first, _, last = validation_losses(printed)
    assert last < first < np.log(600)
    assert "<BOS><happy>Once" in printed and "<BOS><sad>Once" in printed
    saved = storytok.Tokenizer.load(tmp_path)
    assert saved.fingerprint == storytok.Shards(english).tokenizer.fingerprint
    assert LlamaForCausalLM.from_pretrained(tmp_path).config.eos_token_id == saved.eos_id


def test_example_trains_without_validation_stories(example, english, data, tmp_path, capsys):
    storytok.build(data / "en.jsonl", tmp_path / "out", no_tag=True, tokenizer=english, val=0)
    example.main(example.arguments(flags(tmp_path / "out", tmp_path / "model", "--steps", 1)))
    assert re.search(r"^step 1/1  train \d\.\d+$", capsys.readouterr().out, re.MULTILINE)


def test_stopped_run_resumes_into_the_same_weights(example, english, tmp_path, monkeypatch, capsys):
    assert 3 < len(storytok.StoryLoader(english, batch_size=8, seq_len=64)) < 12  # two epochs

    def train(name):
        more = "--steps", 12, "--save-every", 3, "--batch-size", 8
        return example.train(example.arguments(flags(english, tmp_path / name, *more)))[0]

    def die_while_saving_again(state, path, save=torch.save):
        save(state, path)
        if (path.parent / "checkpoint.pt").exists():
            path.write_bytes(b"half")
            raise KeyboardInterrupt

    unbroken = train("unbroken")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(torch, "save", die_while_saving_again)
        train("stopped")
    capsys.readouterr()
    resumed = train("stopped")
    assert capsys.readouterr().out.startswith("step 6/12")
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), rtol=0, atol=0)


def test_two_ranks_share_the_rows_and_add_up_the_validation_loss(example, english, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    command = [SCRIPTS / "train_example.py", *flags(english, tmp_path, "--steps", 5)]
    loopback = socket.if_nameindex()[0][1]
    done = subprocess.run(
        [sys.executable, "-m", "torch.distributed.run", *launch, *command],
        env=os.environ | {"GLOO_SOCKET_IFNAME": loopback, "CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("<BOS><sad>Once") == 1

    both = {"batch_size": 8, "seq_len": 64}
    held_out = storytok.StoryLoader(english, "val", shuffle=True, **both)
    expected = example.validation_loss(LlamaForCausalLM.from_pretrained(tmp_path), held_out)
    assert validation_losses(done.stdout) == [pytest.approx(expected, abs=0.001)]
    place = torch.load(tmp_path / "checkpoint.pt")[0]
    assert place["step"] == 5
    storytok.StoryLoader(english, **both).load_state_dict(place)  # refuses another global batch


def test_vocabularies_are_compared_in_bits_a_byte(script, data, tmp_path, capsys):
    small = flags(data / "en.jsonl", tmp_path, "--steps", 2, "--vocab-size", 600, "--val", 0.4)
    script("compare_vocabularies").main(small)
    printed = capsys.readouterr().out
    size, bits = map(float, re.search(r"\| plain \| (\S+) \| (\S+)", printed).groups())
    assert size * bits == pytest.approx(np.log2(600), rel=0.1)  # two steps teach next to nothing
    assert "word-spanning against plain" in printed and "nan" not in printed
