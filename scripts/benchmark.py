"""Time storytok and its peers side by side: python scripts/benchmark.py CORPUS [SUITE...]"""

import argparse
import importlib
import tempfile
from pathlib import Path

from benchmarks.harness import Bench

SUITES = (
    "encode",
    "build",
    "pipelines",
    "scaling",
    "loader",
    "tagging",
    "training",
    "vocabularies",
    "formats",
    "cleaning",
    "storage",
    "commands",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of JSONL stories with `lang` fields")
    parser.add_argument("suites", nargs="*", help=f"some of {', '.join(SUITES)}; default: all")
    parser.add_argument("--repeats", type=int, default=3, help="the best run counts")
    parser.add_argument("--scratch", type=Path, help="keep the prepared inputs in this folder")
    parser.add_argument(
        "--peers", type=Path, default=Path(".venv-peers"), help="the heavy peers' environment"
    )
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"unknown suite: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as temporary:
        scratch = (arguments.scratch or Path(temporary)).absolute()
        bench = Bench(arguments.corpus, scratch, arguments.repeats, arguments.peers.absolute())
        print("| What | storytok | Peer | Ratio |\n|---|---|---|---|")
        for suite in arguments.suites or SUITES:
            importlib.import_module(f"benchmarks.{suite}").run(bench)


if __name__ == "__main__":
    main()
