"""`storytok build` as a whole process, against scripts that only put ids on disk."""

import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from benchmarks.harness import Bench, python, row, seconds, write_jsonl
from storytok import Shards

RECIPES = Path(__file__).with_name("recipes")
UNTAGGED = ("--no-tag",)


def run(bench: Bench) -> None:
    one = bench.scratch / "one.jsonl"
    write_jsonl(one, bench.stories("all")[:1])
    ours(bench, one)()  # compiles, if this is the first run
    for name in ("all", "1kb"):
        _against_gigatoken(bench, name, one)
    _tagged(bench)
    _peak_memory(bench)


def ours(bench: Bench, stories: Path, *flags: object) -> Callable[[], float]:
    def timed() -> float:
        command = build_command(bench, stories, *flags)
        return seconds(lambda: python(*command))

    return timed


def peer(bench: Bench, name: str, stories: Path) -> Callable[[], float]:
    interpreter = bench.peer_python if name == "datatrove" else sys.executable

    def timed() -> float:
        command = (RECIPES / f"with_{name}.py", stories, bench.tokenizer, _fresh(bench, name))
        return seconds(lambda: python(*command, interpreter=interpreter))

    return timed


def build_command(bench: Bench, stories: Path, *flags: object) -> tuple[object, ...]:
    out = _fresh(bench, "storytok")
    return "-m", "storytok", "build", stories, "-o", out, "--tokenizer", bench.tokenizer, *flags


def _fresh(bench: Bench, name: str) -> Path:
    folder = bench.scratch / f"out-{name}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


def _against_gigatoken(bench: Bench, name: str, one: Path) -> None:
    stories = bench.file(name)
    our_start, their_start, our_time, their_time = bench.race(
        ours(bench, one, *UNTAGGED),
        peer(bench, "gigatoken", one),
        ours(bench, stories, *UNTAGGED),
        peer(bench, "gigatoken", stories),
    )
    check_ids(bench, stories, bench.scratch / "out-gigatoken" / "ids.bin")
    what = f"`build --no-tag`, {name} ({stories.stat().st_size / 1e6:.0f} MB)"
    row(what, f"{our_time:.2f} s", f"gigatoken {their_time:.2f} s", their_time / our_time)
    our_time, their_time = our_time - our_start, their_time - their_start
    row("… less start-up", f"{our_time:.2f} s", f"{their_time:.2f} s", their_time / our_time)


def _tagged(bench: Bench) -> None:
    stories, tagged = bench.file("all"), bench.scratch / "tagged.jsonl"
    tagged.unlink(missing_ok=True)
    python("-m", "storytok", "tag", stories, "-o", tagged)
    default, theirs, from_tagged, untagged = bench.race(
        ours(bench, stories),
        peer(bench, "gigatoken", stories),
        ours(bench, tagged),
        ours(bench, stories, *UNTAGGED),
    )
    what = "Default `build`, with tags and briefs, all"
    row(what, f"{default:.2f} s", f"untagged gigatoken {theirs:.2f} s", theirs / default)
    what = f"`build` from tagged JSONL ({tagged.stat().st_size / 1e6:.0f} MB)"
    row(what, f"{from_tagged:.2f} s", f"`--no-tag` {untagged:.2f} s", untagged / from_tagged)


def check_ids(bench: Bench, stories: Path, peer_ids: Path) -> None:
    """Build again with nothing held out or dropped, and compare the text ids with a peer's."""
    ours(bench, stories, *UNTAGGED, "--val", 0, "--duplicates", "keep")()
    shards = Shards(bench.scratch / "out-storytok")
    marks = [shards.tokenizer.bos_id, shards.tokenizer.eos_id]
    mine, theirs = np.concatenate(list(shards)), np.fromfile(peer_ids, np.uint16)
    if not np.array_equal(mine[~np.isin(mine, marks)], theirs[~np.isin(theirs, marks)]):
        raise SystemExit(f"The ids in {peer_ids} differ from ours.")


def _peak_memory(bench: Bench) -> None:
    tenth = bench.scratch / "tenth.jsonl"
    write_jsonl(tenth, bench.stories("all")[::10])
    small, large = (
        _peak_mb(build_command(bench, f, *UNTAGGED)) for f in (tenth, bench.file("all"))
    )
    row("Peak memory, all processes", f"{large:.0f} MB", f"a tenth: {small:.0f} MB", large / small)


def _peak_mb(command: tuple[object, ...]) -> float:
    """Pages that processes share are counted once."""
    process = psutil.Popen([sys.executable, *map(str, command)], stdout=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_full_info().pss for member in family))
        time.sleep(0.01)
    return peak / 1e6
