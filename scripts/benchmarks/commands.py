"""Every command that needs no model, as a whole process, on a few stories and on all."""

import os
import shutil
from functools import partial
from pathlib import Path

from benchmarks.harness import Bench, python, row, seconds, write_jsonl

# In an order in which each finds what it reads. Capitals stand for files.
COMMANDS = (
    "audit STORIES",
    "count STORIES -t TOKENIZER",
    "train STORIES -o LEARNED",
    "build STORIES -o OWN",
    "build STORIES -o OUT --tokenizer TOKENIZER",
    "build STORIES -o NEAR --tokenizer TOKENIZER --no-tag --duplicates near",
    "build STORIES -o REST --tokenizer TOKENIZER --no-tag --exclude OTHERS",
    "tag STORIES -o TAGGED.jsonl",
    "tag STORIES -o MARKUP.txt --markup",
    "build MARKUP.txt -o CORRECTED --tokenizer TOKENIZER",
    "evaluate TAGGED.jsonl",
    "learn TAGGED.jsonl --kind emotion -o OWN.tagger",
    "encode STORIES -t TOKENIZER --ids",
    "inspect OUT",
    "inspect OUT --batch 0",
    "report OUT -o REPORT.html",
    "verify OUT",
    "export OUT --to jsonl -o BACK",
    "export OUT --to hf -o HF",
    "export OUT --to sft -o SFT",
)
_FEW = 30


def run(bench: Bench) -> None:
    few, others = bench.scratch / "few.jsonl", bench.scratch / "others.jsonl"
    stories = bench.stories("all")
    write_jsonl(few, stories[:: len(stories) // _FEW][:_FEW])
    write_jsonl(others, bench.stories("learn")[::10])
    inputs = {bench.scratch / "of-few": few, bench.scratch / "of-all": bench.file("all")}
    for folder in inputs:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
    given = {"TOKENIZER": bench.tokenizer, "OTHERS": others}
    for command in COMMANDS:
        small, large = (
            seconds(partial(_run, command, folder, given | {"STORIES": file}))
            for folder, file in inputs.items()
        )
        row(f"`{command}`", f"{large:.1f} s", f"{_FEW} stories: {small:.1f} s")


def _run(command: str, folder: Path, given: dict[str, os.PathLike]) -> None:
    words = (given.get(w, folder / w) if w[0].isupper() else w for w in command.split())
    python("-m", "storytok", *words)
