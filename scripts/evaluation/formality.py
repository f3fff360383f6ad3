"""Formal against casual on SQUINKY's sentences: people's labels, though not of stories."""

from pathlib import Path

import numpy as np

from scripts.evaluation.emotion import records
from storytok.tagging.builtin import builtin_model
from storytok.tagging.passages import Passages


def run(labelled: Path, corpus: Path) -> None:
    rated = records(labelled / "evaluate-only" / "squinky_formality.jsonl.xz")
    texts, scores = [r["text"] for r in rated], [r["score"] for r in rated]
    model = builtin_model("style", "en")
    shares = dict(zip(model.values, model.probabilities(Passages(texts)).T, strict=True))
    ours = np.corrcoef(np.log(shares["formal"] / shares["casual"]), scores)[0, 1]
    length = np.corrcoef([len(text.split()) for text in texts], scores)[0, 1]
    print(f"| Formality, SQUINKY, correlation | {ours:.3f} | {length:.2f} length |", flush=True)
