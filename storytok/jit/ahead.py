"""Compiling a first build's kernels on all cores.

`kernels.jsonl` lists them in the order in which a build calls them. While the build compiles its
way down the list, other processes work up from the end, and all meet in the cache on disk.
`scripts/list_kernels.py` writes the list. An entry that is missing or outdated only costs time.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from storytok.cores import cores
from storytok.jit import cache
from storytok.jit.signatures import named, signature

LIST = Path(__file__).with_name("kernels.jsonl")
_MOST_PROCESSES = 6  # with more, the largest kernel alone decides the time
_TAGGING, _TRAINING = ("storytok.tagging.", "storytok.text."), ("storytok.tokenizer.training.",)


@contextmanager
def compiling_ahead(*, tagging: bool, training: bool) -> Iterator[None]:
    """Start the other processes as soon as a kernel is found missing, and stop them at the end."""
    unused = [*(() if tagging else _TAGGING), *(() if training else _TRAINING)]
    processes: list[subprocess.Popen[bytes]] = []
    parent = os.getpid()

    def start() -> None:
        if os.getpid() != parent or processes:
            return
        command = [sys.executable, "-P", "-m", __name__, str(parent), *unused]
        paths = {"PYTHONPATH": os.pathsep.join(map(os.fspath, sys.path))}
        quiet = subprocess.DEVNULL
        for _ in range(min(cores() - 1, _MOST_PROCESSES)):
            with suppress(OSError):
                processes.append(
                    subprocess.Popen(
                        command, env=os.environ | paths, stdin=quiet, stdout=quiet, stderr=quiet
                    )
                )

    cache.on_miss.append(start)
    try:
        if training:  # a worker may do that, for long, before this process needs any kernel
            _compile(LIST.read_text(encoding="utf-8").splitlines()[0])
        yield
    finally:
        cache.on_miss.remove(start)
        for process in processes:
            process.kill()
            process.wait()


def _compile(line: str, unused: tuple[str, ...] = ()) -> None:
    name, arguments = json.loads(line)
    if not name.startswith(unused):
        with suppress(Exception):  # another process has it, or the entry is outdated
            named(name).compile(signature(arguments))


def _compile_list(parent: int, unused: tuple[str, ...]) -> None:
    cache.waits = False
    lines = LIST.read_text(encoding="utf-8").splitlines()[::-1]
    # The tokenizer's come last, so that there is something to compile while the build learns one.
    for line in sorted(lines, key=lambda line: line.startswith('["storytok.tokenizer.')):
        if os.getppid() == parent:
            _compile(line, unused)


if __name__ == "__main__":
    _compile_list(int(sys.argv[1]), tuple(sys.argv[2:]))
    os._exit(0)  # tearing the compiler down would take a core from the build
