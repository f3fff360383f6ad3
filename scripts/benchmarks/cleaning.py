"""What `--clean` costs, against a plain build and against datatrove; and what noticing costs."""

import os
import shutil
import time

from benchmarks.build import RECIPES, UNTAGGED, ours
from benchmarks.harness import Bench, python, row, seconds, write_jsonl
from storytok.cleaning import Cleaner, sample_of
from storytok.config import CleanOptions
from storytok.sources.records import CHUNK_BYTES
from storytok.story import in_batches


def run(bench: Bench) -> None:
    for name in ("all", "1kb"):
        stories = bench.file(name)
        plain, clean = bench.race(
            ours(bench, stories, *UNTAGGED), ours(bench, stories, *UNTAGGED, "--clean")
        )
        row(
            f"`--no-tag --clean`, {name}", f"{clean:.2f} s", f"without {plain:.2f} s", clean / plain
        )
        noticing = min(_noticing(bench, name) for _ in range(bench.repeats)) / os.cpu_count()
        row(f"Noticing, {name}", f"{noticing:.3f} s", f"the build {plain:.2f} s", noticing / plain)
    _against_datatrove(bench)


def _noticing(bench: Bench, name: str) -> float:
    """Processor seconds, over batches as many as a build's tasks."""
    stories, cleaner = bench.stories(name), Cleaner(CleanOptions())
    characters = sum(len(story.text) for story in stories)
    tasks = list(in_batches(stories, characters * CHUNK_BYTES // bench.file(name).stat().st_size))
    start = time.process_time()
    for number, task in enumerate(tasks):
        cleaner.notice(sample_of(task, is_first=number == 0), number)
    return time.process_time() - start


def _against_datatrove(bench: Bench) -> None:
    """On English alone: its filter needs another word splitter for each language."""
    folder, out, cores = bench.scratch / "english", bench.scratch / "out-cleaned", os.cpu_count()
    folder.mkdir(exist_ok=True)
    for part in range(cores):  # it gives each core whole files
        write_jsonl(folder / f"part-{part}.jsonl", bench.stories("en")[part::cores])
    shutil.rmtree(out, ignore_errors=True)
    recipe, peer = RECIPES / "clean_with_datatrove.py", bench.peer_python
    (clean,) = bench.race(ours(bench, folder, *UNTAGGED, "--clean"))
    theirs = seconds(lambda: python(recipe, folder, bench.tokenizer, out, interpreter=peer))
    row(
        "`--no-tag --clean`, English", f"{clean:.2f} s", f"datatrove {theirs:.1f} s", theirs / clean
    )
