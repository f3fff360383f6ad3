"""Shards to rows to batches.

| Step | Files |
|---|---|
| Open the datasets | `corpus`, `stretch`, `files` |
| Plan once what each row holds | `planning`, with `parts`, `gaps`, `stream` and `balance`; `plan` |
| ... where to cut, and what to restate | `boundaries`, `cuts`, `bins`, `briefs`, `chapters` |
| Order the rows of an epoch | `shuffle`, `order`, `schedule`, `passes`, `state` |
| Write a batch | `rows`, with `spans`, `hiding` and `fill` |
| Hand it to PyTorch | `loader`, `dataset`, `batch`, `collating` |
"""

from storytok.loading.batch import Batch
from storytok.loading.dataset import StoryDataset
from storytok.loading.loader import StoryLoader

__all__ = ["Batch", "StoryDataset", "StoryLoader"]
