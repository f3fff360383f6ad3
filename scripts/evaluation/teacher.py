"""Emotion on Alm's development tales by a teacher: an encoder, shown her training sentences."""

from pathlib import Path

from scripts.evaluation.emotion import VALUES, agreed, print_row, sentences
from storytok.config import TagOptions
from storytok.config.tagging import Teacher

MODEL = "sentence-transformers/all-mpnet-base-v2"


def run(labelled: Path, corpus: Path) -> None:
    training = sentences(labelled, "train")
    examples = {v: tuple(s["text"] for s in training if agreed(s) == v) for v in VALUES}
    examples["neutral"] = examples["neutral"][::4]  # six in seven are neutral
    teacher = Teacher(
        kind="emotion", values=VALUES, model=MODEL, examples=examples, min_confidence=0.4
    )
    options = TagOptions(tag=("emotion",), teachers=(teacher,))
    print_row(f"Emotion, Alm, macro-F1, teacher {MODEL.split('/')[1]}", options, labelled)
