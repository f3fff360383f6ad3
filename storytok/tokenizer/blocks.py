"""Dealing blocks of texts to threads."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from storytok.cores import cores

BLOCK_CHARACTERS = 2**18  # a block's text and ids stay in the processor's cache

Item = TypeVar("Item")
Result = TypeVar("Result")


def on_all_cores(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Map on threads that end with the call, so that a later fork inherits none."""
    threads = min(cores(), len(items))
    if threads < 2:
        return list(map(work, items))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))
