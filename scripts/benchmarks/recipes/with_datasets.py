"""The usual recipe: `datasets.map` with sentencepiece on every core, then one file of ids."""

import os
import sys

import datasets
import numpy as np
import sentencepiece

stories, tokenizer, out = sys.argv[1:]
encoder = sentencepiece.SentencePieceProcessor(f"{tokenizer}/tokenizer.model")


def encode(batch):
    return {"ids": encoder.encode(batch["text"], add_bos=True, add_eos=True, num_threads=1)}


if __name__ == "__main__":
    datasets.disable_progress_bars()
    dataset = datasets.Dataset.from_json(stories, cache_dir=f"{out}/cache")
    encoded = dataset.map(
        encode,
        batched=True,
        num_proc=len(os.sched_getaffinity(0)),
        remove_columns=dataset.column_names,
    )
    with open(f"{out}/ids.bin", "wb") as file:  # noqa: PTH123
        for chunk in encoded.data["ids"].chunks:
            chunk.flatten().to_numpy().astype(np.uint16).tofile(file)
