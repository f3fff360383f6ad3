"""Formal against casual on SQUINKY's sentences: people's labels, though not of stories."""

from pathlib import Path

import numpy as np

from scripts.evaluation.alm import records
from storytok.tagging import builtin
from storytok.tagging.judging import VALUES, Judge
from storytok.tagging.passages import Passages


def run(labelled: Path, corpus: Path) -> None:
    rated = records(labelled / "evaluate-only" / "squinky_formality.jsonl.xz")
    texts, scores = [r["text"] for r in rated], [r["score"] for r in rated]
    judge = Judge(Passages(texts), builtin.tables("en"), builtin.heads("en"))
    found = judge.head("style").scores(judge.inputs("style"))  # most are too short to be tagged
    by_value = dict(zip(VALUES["style"], found.T, strict=True))
    ours = np.corrcoef(by_value["formal"] - by_value["casual"], scores)[0, 1]
    length = np.corrcoef([len(text.split()) for text in texts], scores)[0, 1]
    print(f"| Formality, SQUINKY, correlation | {ours:.3f} | {length:.2f} length |", flush=True)
