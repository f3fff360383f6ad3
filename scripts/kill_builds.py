"""Kill builds at random moments, resume them, and compare with a build that was left alone.

python scripts/kill_builds.py --kills 50 -- stories/ --tokenizer T --shard-tokens 1000000
"""

import argparse
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import xxhash

from storytok import Shards, StorytokError

WAYS = ("kill -9 of all", "kill -9 of the driver", "Ctrl-C")


def contents(dataset: Path) -> dict[str, str] | None:
    """Hash the files of whatever dataset opens there; None if none does."""
    try:
        shards = Shards(dataset)
    except StorytokError:
        return None
    names = ["manifest.json", *shards.manifest.files]
    return {name: xxhash.xxh3_64_hexdigest((shards.folder / name).read_bytes()) for name in names}


def start(arguments: list[str], out: Path) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "storytok", "build", *arguments, "-o", str(out)]
    silent = subprocess.DEVNULL
    return subprocess.Popen(command, stdout=silent, stderr=silent, start_new_session=True)


def finish(arguments: list[str], out: Path) -> float:
    """Return the seconds from the build's first write to its end."""
    build = start(arguments, out)
    wait_for_work(build, out)
    began = time.monotonic()
    if build.wait():
        raise SystemExit(f"This build failed: {' '.join(map(str, build.args))}")
    return time.monotonic() - began


def wait_for_work(build: subprocess.Popen[bytes], out: Path) -> None:
    while build.poll() is None and not (out / ".storytok-build").exists():
        time.sleep(0.002)


def stop(build: subprocess.Popen[bytes], way: str) -> None:
    if build.poll() is None:
        send = os.kill if way == "kill -9 of the driver" else os.killpg
        send(build.pid, signal.SIGINT if way == "Ctrl-C" else signal.SIGKILL)
    build.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("build", nargs="+", help="the arguments of `storytok build`, but for -o")
    options = parser.parse_args()
    chance, outcomes = random.Random(options.seed), Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        unbroken, older, out = (Path(scratch, name) for name in ("unbroken", "older", "out"))
        finish([*options.build, "--val", "0.5"], older)
        duration = finish(options.build, unbroken)
        for kill in range(options.kills):
            replacing = kill % 2 == 1
            arguments = options.build + ["--overwrite"] * replacing
            shutil.rmtree(out, ignore_errors=True)
            if replacing:
                shutil.copytree(older, out)
            build = start(arguments, out)
            wait_for_work(build, out)
            time.sleep(chance.uniform(0, duration))
            stop(build, chance.choice(WAYS))
            before = contents(older) if replacing else None
            if contents(out) not in (before, contents(unbroken)):
                raise SystemExit(f"Kill {kill} left a half-done or harmed dataset.")
            outcomes["unfinished" if contents(out) == before else "finished"] += 1
            finish(arguments, out)
            left = {path.relative_to(out) for path in out.rglob("*")}
            expected = {path.relative_to(unbroken) for path in unbroken.rglob("*")}
            if contents(out) != contents(unbroken) or left != expected:
                raise SystemExit(f"After kill {kill}, the resumed build differs.")
    print(f"{options.kills} kills, all resumed to identical bytes; when killed: {dict(outcomes)}")


if __name__ == "__main__":
    main()
