"""Print the taggers' quality beside trivial baselines, as a Markdown table.

    python scripts/evaluate_taggers.py LABELLED CORPUS [PART ...]

LABELLED holds the public labelled sets, and CORPUS a JSONL file a language. The parts are the
modules of `evaluation/`. All run by default but `teacher`, which takes ten minutes on one core.
"""

import argparse
import importlib
import sys
from pathlib import Path

PARTS = ("speakers", "emotion", "structure", "formality", "precision", "teacher")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("labelled", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    sys.path.insert(0, str(Path(__file__).parent.parent))
    print("| Task | storytok | Trivial baseline |\n|---|---|---|")
    for part in arguments.parts or PARTS[:-1]:
        module = importlib.import_module(f"scripts.evaluation.{part}")
        module.run(arguments.labelled, arguments.corpus)


if __name__ == "__main__":
    main()
