"""The loader's peers, run by the peers' interpreter: loader_peers.py TOKENS.ds BATCH_SIZE SEQ_LEN

Prints each one's tokens a second in its best epoch, as JSON.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import torch
from datatrove.utils.dataset import DatatroveFileDataset
from litdata import StreamingDataLoader, StreamingDataset
from litdata.streaming import Cache, TokensLoader
from torch.utils.data import DataLoader

EPOCHS = 3
EOS = 2


def litdata_dataset(tokens: Path, seq_len: int) -> StreamingDataset:
    folder = tokens.with_suffix(".litdata")
    if not folder.exists():
        folder.mkdir()
        cache = Cache(str(folder), chunk_bytes="64MB", item_loader=TokensLoader())
        ids = np.fromfile(tokens, np.uint16)
        for number, story in enumerate(np.split(ids, np.flatnonzero(ids == EOS)[:-1] + 1)):
            cache[number] = story
        cache.done()
        cache.merge()
    return StreamingDataset(str(folder), item_loader=TokensLoader(seq_len), shuffle=True)


def speed(loader: DataLoader, epochs: int = EPOCHS) -> float:
    best = 0.0
    for _ in range(epochs):
        start = time.perf_counter()
        count = sum((b["input_ids"] if isinstance(b, dict) else b).numel() for b in loader)
        best = max(best, count / (time.perf_counter() - start))
    return best


def main(tokens: Path, batch_size: int, seq_len: int) -> None:
    torch.set_num_threads(1)
    litdata = litdata_dataset(tokens, seq_len)
    ids = DatatroveFileDataset(str(tokens), seq_len - 1)  # its rows are one longer than asked
    positions = DatatroveFileDataset(
        str(tokens), seq_len - 1, return_positions=True, positions_from_eos_token_id=EOS
    )
    loaders = [kind(litdata, batch_size=batch_size) for kind in (DataLoader, StreamingDataLoader)]
    speeds = {
        "litdata": max(map(speed, loaders)),
        "datatrove": speed(DataLoader(ids, batch_size, shuffle=True)),
        "datatrove with positions": speed(DataLoader(positions, batch_size, shuffle=True), 1),
    }
    print(json.dumps(speeds))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
