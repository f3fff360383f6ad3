"""The multilingual sentence encoder: texts in, one vector each out.

A vector is the mean of a text's token states at two depths. A long text is read in windows. No
vector depends on the other texts of its call: on a CPU each window runs alone, and on a GPU
every batch of one width has one shape.
"""

import json
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from storytok.errors import StorytokError

if TYPE_CHECKING:
    from tokenizers import Tokenizer

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# What it was distilled for, by its model card.
LANGUAGES = frozenset(
    "ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr "
    "ms my nb nl no pl pt ro ru sk sl sq sr sv th tr uk ur vi zh".split()
)
DEPTHS = (8, 12)  # the top layer alone keeps the gist and loses some of the tone
_WINDOW_TOKENS = 126  # with two specials, the length that it was trained on
_OPENING, _CLOSING = 0, 2

Vectors = NDArray[np.float32]
Network = Callable[[Sequence[list[int]]], Vectors]


class Encoder:
    """`device` is "cpu", "cuda" or "mps"; by default the best that there is."""

    def __init__(self, device: str | None = None) -> None:
        self._device = device

    def embed(self, texts: Sequence[str]) -> Vectors:
        windows, counts = [], []
        # A lone surrogate is no text to the tokenizer.
        clean = [text.encode(errors="replace").decode() for text in texts]
        for encoding in self.tokenizer.encode_batch_fast(clean, add_special_tokens=False):
            ids = encoding.ids
            count = max(1, -(-len(ids) // _WINDOW_TOKENS))
            cuts = (len(ids) * number // count for number in range(count + 1))
            windows += [[_OPENING, *ids[start:end], _CLOSING] for start, end in pairwise(cuts)]
            counts.append(count)
        sizes = np.array(counts)
        totals = np.add.reduceat(self.network(windows), np.cumsum(sizes) - sizes)
        means: Vectors = (totals / sizes[:, None]).astype(np.float32)
        return means

    @cached_property
    def tokenizer(self) -> "Tokenizer":
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(download("tokenizer.json")))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # "</s>" in a story is text
        return tokenizer

    @cached_property
    def network(self) -> Network:
        device = self._device or _best_device()
        if device == "cpu":
            from storytok.tagging.accurate.on_cpu import CpuNetwork

            config = json.loads(download("config.json").read_bytes())
            return CpuNetwork(download("model.safetensors"), config, DEPTHS)
        from storytok.tagging.accurate.on_gpu import GpuNetwork

        download("config.json")
        return GpuNetwork(download("model.safetensors").parent, device, DEPTHS)


def download(file: str) -> Path:
    """Return one of the model's files, from the Hub's cache if it is there."""
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(MODEL, file))
    except (OSError, RuntimeError) as error:
        raise StorytokError(
            f"Accurate tagging needs {MODEL} (480 MB), which could not be downloaded "
            f"({str(error).splitlines()[0]}). Copy it into the Hugging Face cache from a machine "
            "that is online, or use --tagging fast."
        ) from error


def _best_device() -> str:
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"
