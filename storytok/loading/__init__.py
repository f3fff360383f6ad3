"""Shards to rows to batches.

`corpus` opens the datasets. `planning` decides once which stretches of tokens make up each row,
with `cuts` and `bins`, and `plan_cache` keeps the result. `order` says which row stands at each
position of an epoch, `fill` writes rows, and `dataset` and `loader` hand them to PyTorch.
"""

from storytok.loading.batch import Batch
from storytok.loading.dataset import StoryDataset
from storytok.loading.loader import StoryLoader

__all__ = ["Batch", "StoryDataset", "StoryLoader"]
