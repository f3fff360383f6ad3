"""Print the taggers' quality beside trivial baselines, as a Markdown table.

    python scripts/evaluate_taggers.py LABELLED CORPUS [PART ...] [--tagging accurate]

LABELLED holds the public labelled sets, with the folder `modern` beside it, and CORPUS a JSONL
file a language. The parts are modules of `evaluation/`; by default all run that the tier changes.
"""

import argparse
import importlib
import sys
from pathlib import Path

BY_TIER = ("passages", "stories", "alm", "tripod")
PARTS = (*BY_TIER, "formality", "speakers")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("labelled", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--tagging", choices=("fast", "accurate"), default="fast")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    sys.path.insert(0, str(Path(__file__).parent.parent))
    print("| Task | storytok | Trivial baseline |\n|---|---|---|")
    for part in arguments.parts or (PARTS if arguments.tagging == "fast" else BY_TIER):
        module = importlib.import_module(f"scripts.evaluation.{part}")
        tier = [arguments.tagging] if part in BY_TIER else []
        module.run(arguments.labelled, arguments.corpus, *tier)


if __name__ == "__main__":
    main()
