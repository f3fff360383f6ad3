"""Emotion on Alm's development tales by a teacher: an encoder, shown her training sentences."""

from pathlib import Path

from scripts.evaluation.emotion import VALUES, agreed, print_row, sentences
from storytok.config import TagOptions
from storytok.config.tagging import Teacher

MODEL = "sentence-transformers/all-mpnet-base-v2"
# Under another kind's name the encoder has no built-in partner. The thresholds were chosen by
# cross-validation on the training tales.
RUNS = (("emotion", 0.35, "with the built-in classifier"), ("mood", 0.4, "alone"))


def run(labelled: Path, corpus: Path) -> None:
    training = sentences(labelled, "train")
    examples = {v: tuple(s["text"] for s in training if agreed(s) == v) for v in VALUES}
    examples["neutral"] = examples["neutral"][::4]  # six in seven are neutral
    for kind, threshold, manner in RUNS:
        teacher = Teacher(
            kind=kind,
            scope="passage",
            values=VALUES,
            model=MODEL,
            examples=examples,
            min_confidence=threshold,
        )
        options = TagOptions(tag=(kind,), teachers=(teacher,))
        print_row(f"Emotion, Alm, macro-F1, {MODEL.split('/')[1]} {manner}", options, labelled)
