import errno
import itertools
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from storytok import Shards, StorytokError, build
from storytok.pipeline import records
from storytok.pipeline.lock import locked


@pytest.fixture(scope="module")
def unbroken(large_file, plain, tmp_path_factory, files_in):
    folder = tmp_path_factory.mktemp("unbroken")
    build(large_file, folder, **plain)
    return files_in(folder)


@pytest.fixture
def reads(monkeypatch):
    """The chunks that this process encodes; set `.stop_after` to press Ctrl-C."""

    class Reads(list):
        stop_after = None

    seen, real = Reads(), records.read_chunk

    def read_chunk(chunk, options):
        if len(seen) == seen.stop_after:
            seen.stop_after = None
            raise KeyboardInterrupt
        seen.append(chunk.start)
        return real(chunk, options)

    monkeypatch.setattr(records, "read_chunk", read_chunk)
    return seen


def assert_absent(folder):
    with pytest.raises(StorytokError, match="run it again"):
        Shards(folder)


def test_a_stopped_build_goes_on_from_its_finished_work(
    large_file, tmp_path, plain, reads, unbroken, files_in
):
    reads.stop_after = 2
    with pytest.raises(KeyboardInterrupt):
        build(large_file, tmp_path, workers=1, **plain)
    assert_absent(tmp_path)
    build(large_file, tmp_path, workers=1, **plain)
    assert len(reads) == len(set(reads)) > 2
    assert files_in(tmp_path) == unbroken


@pytest.mark.parametrize("suffix", ["tasks", "task", "stories", "done"])
def test_work_that_has_gone_missing_is_done_again(
    large_file, tmp_path, plain, reads, unbroken, files_in, suffix
):
    reads.stop_after = 2
    with pytest.raises(KeyboardInterrupt):
        build(large_file, tmp_path, workers=1, **plain)
    next(tmp_path.glob(f".storytok-build/*.{suffix}")).unlink()
    build(large_file, tmp_path, **plain)
    assert files_in(tmp_path) == unbroken


def test_work_on_a_changed_input_is_not_reused(large_file, tmp_path, plain, reads, texts_in):
    stories, out = tmp_path / "in.jsonl", tmp_path / "out"
    stories.write_bytes(large_file.read_bytes())
    reads.stop_after = 2
    with pytest.raises(KeyboardInterrupt):
        build(stories, out, workers=1, val=0, **plain)
    stories.write_bytes(large_file.read_bytes().replace(b"fox", b"cat"))
    build(stories, out, workers=1, val=0, **plain)
    assert not any("fox" in text for text in texts_in(out))


def test_an_input_that_changes_during_the_build_is_noticed(
    tmp_path, plain, write_jsonl, monkeypatch
):
    stories, real = write_jsonl(tmp_path / "in.jsonl", ["One."]), records.read_chunk

    def read_then_edit(chunk, options):
        reading = real(chunk, options)
        write_jsonl(stories, ["One.", "Two."])
        return reading

    monkeypatch.setattr(records, "read_chunk", read_then_edit)
    with pytest.raises(StorytokError, match=r"in\.jsonl changed during the build"):
        build(stories, tmp_path / "out", **plain)
    assert_absent(tmp_path / "out")


def test_a_dead_worker_loses_nothing(large_file, tmp_path, plain, unbroken, files_in, monkeypatch):
    real = records.read_chunk

    def die_on_later_chunks(chunk, options):
        return real(chunk, options) if chunk.first else os.kill(os.getpid(), signal.SIGKILL)

    with monkeypatch.context() as patch, pytest.raises(StorytokError, match="worker died"):
        patch.setattr(records, "read_chunk", die_on_later_chunks)
        build(large_file, tmp_path, workers=2, **plain)
    assert_absent(tmp_path)
    build(large_file, tmp_path, **plain)
    assert files_in(tmp_path) == unbroken


def test_a_write_that_fails_halfway_loses_nothing(large_file, tmp_path, plain, unbroken, files_in):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(unbroken["train/00000.bin"]) - 9, limits[1]))
    try:
        with pytest.raises(OSError) as failure:
            build(large_file, tmp_path, **plain)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert failure.value.errno == errno.EFBIG
    assert_absent(tmp_path)
    build(large_file, tmp_path, **plain)
    assert files_in(tmp_path) == unbroken


def test_a_finished_build_does_nothing_and_another_needs_overwrite(
    tmp_path, plain, write_jsonl, reads, caplog, texts_in
):
    stories, out = write_jsonl(tmp_path / "in.jsonl", ["One.", "Two."]), tmp_path / "out"
    first = build(stories, out, val=0, shard_tokens=1, **plain)
    assert build(stories, out, val=0, shard_tokens=1, workers=1, **plain).builds == first.builds
    assert len(reads) == 1 and "nothing to do" in caplog.text
    with pytest.raises(StorytokError, match="--overwrite"):
        build(stories, out, val=0, **plain)
    write_jsonl(stories, ["Three."])
    with pytest.raises(StorytokError, match="--overwrite"):
        build(stories, out, val=0, shard_tokens=1, **plain)
    (out / "notes.txt").write_text("mine")
    build(stories, out, overwrite=True, val=0, **plain)
    assert texts_in(out) == ["Three."]
    assert (out / "notes.txt").exists() and not (out / "train" / "00001.bin").exists()


def test_a_damaged_dataset_is_not_called_finished(tmp_path, plain, texts_in):
    build(["One."], tmp_path, val=0, **plain)
    (tmp_path / "train" / "00000.bin").unlink()
    with pytest.raises(StorytokError, match=r"00000\.bin is missing"):
        build(["One."], tmp_path, val=0, **plain)
    (tmp_path / "manifest.json").write_text("{")
    build(["One."], tmp_path, val=0, overwrite=True, **plain)
    assert texts_in(tmp_path) == ["One."]


@pytest.mark.parametrize("flag", ["overwrite", "append"])
def test_a_whole_dataset_opens_wherever_a_change_to_it_stops(
    tmp_path, plain, texts_in, files_in, monkeypatch, flag
):
    old, new = ["Old one.", "Old two."], ["New one."]
    flags = {"val": 0, "shard_tokens": 1, "workers": 1, **plain}
    countdown = [-1]

    def interruptible(real):
        def step(*arguments, **keywords):
            countdown[0] -= 1
            if countdown[0] == 0:
                raise KeyboardInterrupt
            return real(*arguments, **keywords)

        return step

    for name in ("unlink", "replace", "link"):
        monkeypatch.setattr(os, name, interruptible(getattr(os, name)))
    results, seen = [], set()
    for steps in itertools.count(1):
        out = tmp_path / str(steps)
        build(old, out, **flags)
        countdown[0] = steps
        try:
            build(new, out, **flags, **{flag: True})
            break
        except KeyboardInterrupt:
            shards = Shards(out)
            seen.add(tuple(map(shards.tokenizer.decode, shards)))
            build(new, out, **flags, **{flag: True})
            results.append(files_in(out))
    countdown[0] = -1
    assert seen == {tuple(old), tuple(texts_in(out))}
    assert all(result == files_in(out) for result in results)


def test_two_builds_cannot_share_a_folder(tmp_path, plain):
    with locked(tmp_path / ".storytok-build"), pytest.raises(StorytokError, match="Another build"):
        build(["One."], tmp_path, **plain)
    assert build(["One."], tmp_path, **plain).ledger.written == 1


def test_builds_killed_at_seeded_moments_resume_to_the_same_bytes(large_file, tokenizer):
    script = Path(__file__).parents[2] / "scripts" / "kill_builds.py"
    arguments = [large_file, "--tokenizer", tokenizer, "--no-tag", "--shard-tokens", "500000"]
    command = [sys.executable, script, "--kills", "4", "--", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "all resumed to identical bytes" in done.stdout, done.stderr


def test_a_teacher_functions_work_is_not_reused(large_file, tmp_path, tokenizer, reads):
    def flags(value):
        teacher = {"kind": "style", "function": lambda text: value}
        return {"teachers": [teacher], "tag": "style", "tokenizer": tokenizer, "workers": 1}

    reads.stop_after = 1
    with pytest.raises(KeyboardInterrupt):
        build(large_file, tmp_path, **flags("formal"))
    counts = build(large_file, tmp_path, **flags("casual")).languages["en"]
    assert counts.automatic_tags == {"style": {"casual": 900}}
