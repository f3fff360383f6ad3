"""How a build's time and memory grow with its input and its workers, locally and on Ray."""

import os
import runpy
from collections.abc import Callable, Iterator
from pathlib import Path

import storytok
from benchmarks.build import UNTAGGED, build_command, ours
from benchmarks.harness import Bench, python, row, seconds, write_jsonl
from storytok import Story

_GUARD = Path(__file__).parents[2] / "tests" / "ray_cluster.py"
# In a small process of its own, since a child's peak starts from its parent's size.
_PEAK_MB = """
import resource, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)
"""


def run(bench: Bench) -> None:
    whole, tenth, one = bench.file("all"), *(bench.scratch / f"{n}.jsonl" for n in ("tenth", "one"))
    write_jsonl(tenth, bench.stories("all")[::10])
    write_jsonl(one, bench.stories("all")[:1])
    start, small, single, double = bench.race(
        ours(bench, one),
        ours(bench, tenth, "--workers", 2),
        ours(bench, whole, "--workers", 1),
        ours(bench, whole, "--workers", 2),
    )
    row("Ten times the input", f"{double:.2f} s", f"a tenth: {small:.2f} s", double / small)
    row("Two workers", f"{double:.2f} s", f"one: {single:.2f} s", single / double)
    single, double = single - start, double - start
    row("… less start-up", f"{double:.2f} s", f"{single:.2f} s", single / double)
    _largest_process(bench)
    _ray_against_local(bench)


def _largest_process(bench: Bench) -> None:
    def tiny(count: int) -> Iterator[Story]:
        numbers = (number if number % 50 else number // 2 for number in range(count))
        for at, number in enumerate(numbers):  # one in a hundred is a duplicate
            yield Story(f"The fox counted to {number} and went to sleep.", f"s{at}", "en")

    english = "\n\n".join(story.text for story in bench.stories("en")).encode()
    huge = (english * (10**8 // len(english) + 1))[: 10**8].decode(errors="ignore")
    inputs = {
        "0.3 million tiny stories": tiny(300_000),
        "3 million": tiny(3_000_000),
        "one story of 100 MB": [Story(huge, lang="en")],
    }
    file = bench.scratch / "large.jsonl"
    for name, stories in inputs.items():
        write_jsonl(file, stories)
        tagged, untagged = (
            int(python("-c", _PEAK_MB, *build_command(bench, file, *flags)))
            for flags in ((), UNTAGGED)
        )
        row(f"Largest process, {name}", f"{tagged} MB", f"`--no-tag`: {untagged} MB")


def _ray_against_local(bench: Bench) -> None:
    import ray

    def build(engine: str) -> Callable[[], float]:
        stories, out = bench.file("all"), bench.scratch / f"out-{engine}"
        flags = {"tokenizer": bench.tokenizer, "engine": engine, "overwrite": True}
        return lambda: seconds(lambda: storytok.build(stories, out, **flags))

    cores = len(os.sched_getaffinity(0))
    with runpy.run_path(str(_GUARD))["kept_to_this_machine"]():
        ray.init("local", num_cpus=cores, include_dashboard=False)
    build("ray")()  # workers start and load their code
    on_ray, local = bench.race(build("ray"), build("local"))
    ray.shutdown()
    row("On Ray, start-up aside", f"{on_ray:.2f} s", f"local {local:.2f} s", local / on_ray)
