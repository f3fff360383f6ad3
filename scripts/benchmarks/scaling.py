"""How a tagged build's time grows with its input and shrinks with workers, locally and on Ray."""

import os
import runpy
from collections.abc import Callable
from pathlib import Path

import storytok
from benchmarks.build import ours
from benchmarks.harness import Bench, row, seconds, write_jsonl

_GUARD = Path(__file__).parents[2] / "tests" / "ray_cluster.py"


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
    _ray_against_local(bench)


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
