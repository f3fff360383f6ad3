"""The encoder on a PyTorch device, in batches."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from storytok.errors import import_extra

_WIDTH_STEP = 16


class GpuNetwork:
    """Gives each window of token ids its mean states at some depths, side by side."""

    def __init__(self, folder: Path, device: str, depths: Sequence[int], rows: int = 64) -> None:
        library = import_extra("transformers", extra="accurate", purpose="Accurate tagging")
        self._model = library.BertModel.from_pretrained(folder).to(device).eval()
        self._depths, self._rows = depths, rows

    def __call__(self, windows: Sequence[list[int]]) -> NDArray[np.float32]:
        by_width = defaultdict(list)
        for number, window in enumerate(windows):
            by_width[-(-len(window) // _WIDTH_STEP) * _WIDTH_STEP].append(number)
        size = len(self._depths) * self._model.config.hidden_size
        vectors = np.empty((len(windows), size), np.float32)
        for width, numbers in by_width.items():
            for first in range(0, len(numbers), self._rows):
                some = numbers[first : first + self._rows]
                vectors[some] = self._run([windows[number] for number in some], width)
        return vectors

    @torch.inference_mode()
    def _run(self, windows: list[list[int]], width: int) -> NDArray[np.float32]:
        # Even a last batch has all its rows: another shape may get a kernel that rounds otherwise.
        ids, mask = np.zeros((2, self._rows, width), np.int64)
        mask[:, 0] = 1
        for row, window in enumerate(windows):
            ids[row, : len(window)], mask[row, : len(window)] = window, 1
        tokens, kept = (torch.from_numpy(array).to(self._model.device) for array in (ids, mask))
        states = self._model(tokens, kept, output_hidden_states=True).hidden_states
        chosen = torch.cat([states[depth] for depth in self._depths], dim=-1)
        means = (chosen * kept[..., None]).sum(dim=1) / kept.sum(dim=1, keepdim=True)
        return means[: len(windows)].cpu().numpy()
