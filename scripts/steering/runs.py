"""Datasets and trained models, kept in one folder so that a stopped experiment goes on."""

import argparse
from functools import cached_property
from pathlib import Path
from typing import Any

import train_example
from transformers import LlamaForCausalLM

import storytok
from storytok.text.language import base_code, identify


class Runs:
    """Every run has the same stories, split, vocabulary size, model, steps and seed."""

    def __init__(self, description: str, argv: list[str] | None = None) -> None:
        parser = argparse.ArgumentParser(
            description=description, epilog="Other flags go to train_example.py."
        )
        parser.add_argument("corpus", help="stories with `work` fields; the English ones are used")
        parser.add_argument("-o", "--out", type=Path, default=Path("steering-runs"))
        parser.add_argument("--vocab-size", type=int, default=4096)
        parser.add_argument("--val", type=float, default=0.15, help="share of works held out")
        parser.add_argument("--steps", default="2000")
        self.args, self._flags = parser.parse_known_args(argv)
        self._flags += ["--steps", self.args.steps]

    def dataset(self, name: str, **settings: Any) -> Path:
        folder: Path = self.args.out / name
        if not (folder / "manifest.json").exists():
            if "tokenizer" not in settings:
                settings["vocab_size"] = self.args.vocab_size
            storytok.build(self._english, folder, val=self.args.val, **settings)
        return folder

    def model(self, dataset: Path) -> LlamaForCausalLM:
        folder = dataset.with_name(f"{dataset.name}-model")
        if not (folder / "model.safetensors").exists():
            print(f"Training on {dataset}", flush=True)
            flags = [str(dataset), "-o", str(folder), *self._flags]
            train_example.train(train_example.arguments(flags))
        return LlamaForCausalLM.from_pretrained(folder)

    @cached_property
    def _english(self) -> list[storytok.Story]:
        stories = storytok.read(Path(self.args.corpus))
        return [one for one in stories if base_code(one.lang or identify(one.text)) == "en"]
