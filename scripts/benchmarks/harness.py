"""What the benchmark's suites share: the inputs, the clock and the table."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

import storytok
from storytok import Story

SMALL_STORY_BYTES = 1000


class Bench:
    """The corpus, dealt into a third to learn from and two thirds to time.

    Files are made on first use and kept in `scratch`, which suites may also write to.
    """

    def __init__(self, corpus: Path, scratch: Path, repeats: int, peers: Path) -> None:
        self.corpus, self.scratch, self.repeats = corpus, scratch, repeats
        self.peers = peers
        scratch.mkdir(parents=True, exist_ok=True)

    @cached_property
    def _stories(self) -> list[Story]:
        return list(storytok.read(self.corpus))

    def stories(self, name: str) -> list[Story]:
        """Return "learn", or a timed input: "all", "1kb" or a language such as "en"."""
        if name == "learn":
            return self._stories[::3]
        timed = [story for number, story in enumerate(self._stories) if number % 3]
        if name == "1kb":
            return [piece for story in timed for piece in _cut_small(story)]
        return [story for story in timed if name in ("all", story.lang)]

    def file(self, name: str) -> Path:
        """Return `stories(name)` as one plain JSONL file."""
        path = self.scratch / f"{name}.jsonl"
        if not path.exists():
            write_jsonl(path, self.stories(name))
        return path

    @cached_property
    def tokenizer(self) -> Path:
        """The folder of a default tokenizer that has not seen the timed text."""
        folder = self.scratch / "tokenizer"
        if not folder.exists():
            storytok.Tokenizer.train(self.stories("learn")).save(folder)
        return folder

    @cached_property
    def peer_python(self) -> Path:
        """The interpreter of the heavy peers' own environment, which is made if need be."""
        interpreter = self.peers / "bin" / "python"
        if not interpreter.exists():
            python("-m", "venv", self.peers)
            listed = Path(__file__).with_name("peers.txt")
            python("-m", "pip", "install", "-r", listed, interpreter=interpreter)
        return interpreter

    def race(self, *contestants: Callable[[], float]) -> list[float]:
        """Run contestants in turn, `repeats` times over, and return each one's least seconds.

        A contestant returns its own seconds, so that it can leave its set-up out.
        """
        rounds = [[run() for run in contestants] for _ in range(self.repeats)]
        return [min(times) for times in zip(*rounds, strict=True)]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def python(*arguments: object, interpreter: object = sys.executable) -> str:
    """Run a fresh Python process and return what it printed."""
    command = [str(interpreter), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stdout


def row(what: str, ours: str, peer: str = "", ratio: float | None = None) -> None:
    """Print one row of the Markdown table of results."""
    print(f"| {what} | {ours} | {peer} | {'' if ratio is None else f'{ratio:.2f}×'} |", flush=True)


def write_jsonl(path: Path, stories: Iterable[Story]) -> None:
    with path.open("w", encoding="utf-8") as file:
        for story in stories:
            record = {key: getattr(story, key) for key in ("id", "lang", "work", "part", "text")}
            print(json.dumps(record, ensure_ascii=False), file=file)


def _cut_small(story: Story) -> Iterable[Story]:
    """Cut at paragraph ends into stories of about 1 KB."""
    pieces, size = [[]], 0
    for line in story.text.splitlines(keepends=True):
        line_bytes = len(line.encode())
        if size and size + line_bytes / 2 > SMALL_STORY_BYTES:
            pieces.append([])
            size = 0
        pieces[-1].append(line)
        size += line_bytes
    for number, lines in enumerate(pieces):
        if text := "".join(lines).strip("\n"):
            yield Story(text, id=f"{story.id}/{number}", lang=story.lang, work=story.work)
