"""Dealing texts into blocks, and blocks to threads."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from storytok.cores import cores
from storytok.story import Story

BLOCK_CHARACTERS = 2**18  # a block's text and ids stay in the processor's cache

Item = TypeVar("Item")
Result = TypeVar("Result")


def blocks(texts: Sequence[Any], characters: int = BLOCK_CHARACTERS) -> list[Sequence[Any]]:
    """Cut a list of texts or stories into runs of about so many characters."""
    try:
        lengths = list(map(len, texts))
    except TypeError:
        lengths = [len(text.text if isinstance(text, Story) else str(text)) for text in texts]
    numbers = np.cumsum([0, *lengths[:-1]]) // characters
    starts = np.flatnonzero(np.diff(numbers, prepend=-1)).tolist() if lengths else []
    return [texts[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False)]


def on_all_cores(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Map on threads that end with the call, so that a later fork inherits none."""
    threads = min(cores(), len(items))
    if threads < 2:
        return list(map(work, items))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))
