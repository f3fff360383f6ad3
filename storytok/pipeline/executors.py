"""Running one function over many items on this machine's cores."""

import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, Protocol, TypeVar

from storytok.cores import cores
from storytok.errors import StorytokError

Item = TypeVar("Item")
Result = TypeVar("Result")
Pending = TypeVar("Pending")

TASKS_AHEAD = 16  # for each worker, so that one slow task does not leave the others idle


class WorkerDied(StorytokError):
    def __init__(self) -> None:
        super().__init__(
            "A worker died, perhaps for lack of memory. Run the same command again, "
            "with fewer --workers if need be; a build goes on from its finished work."
        )


class Executor(Protocol):
    is_local: bool  # workers are forked from this process, where the system allows

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Yield results in the items' order. `function` is sent to each worker only once."""

    def map_in_one_process(
        self, function: Callable[[Item], Result], items: Iterable[Item], *, gpu: bool
    ) -> Iterator[Result]:
        """Like `map`, for a function that owns a model, a GPU or a server's attention."""


def in_order(
    submit: Callable[[Item], Pending], items: Iterable[Item], ahead: int
) -> Iterator[Pending]:
    """Yield what `submit` returns for each item, staying `ahead` items ahead."""
    pending: deque[Pending] = deque()
    for item in items:
        pending.append(submit(item))
        if len(pending) > ahead:
            yield pending.popleft()
    yield from pending


@contextmanager
def local_executor(workers: int | None) -> Iterator[Executor]:
    """Workers do not outlive the block, nor this process if it is killed."""
    executor = _LocalExecutor(workers or cores())
    try:
        yield executor
    finally:
        executor.stop()


class _LocalExecutor:
    is_local = True

    def __init__(self, workers: int) -> None:
        self.workers = workers
        self.pool: ProcessPoolExecutor | None = None

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        items = iter(items)
        first = list(islice(items, self.workers))
        items = chain(first, items)
        method = _start_method()
        if (
            len(first) < 2
            or multiprocessing.current_process().daemon
            or not _can_send(function, method)
        ):
            yield from (_uncollected(function, item) for item in items)
            return
        # A pool for each call: forked workers inherit the models and compiled code loaded so far.
        context = multiprocessing.get_context(method)
        pool = self.pool = ProcessPoolExecutor(len(first), context, _start_worker, (function,))
        try:
            ahead = len(first) * TASKS_AHEAD
            for future in in_order(lambda item: pool.submit(_run, item), items, ahead):
                yield future.result()
        except BrokenExecutor:
            raise WorkerDied from None
        self.stop()

    def map_in_one_process(
        self, function: Callable[[Item], Result], items: Iterable[Item], *, gpu: bool
    ) -> Iterator[Result]:
        return map(function, items)

    def stop(self) -> None:
        if self.pool is not None:
            # Before Python 3.14, a pool has no public way to stop tasks that have started.
            for process in list(self.pool._processes.values()):
                process.kill()
            self.pool.shutdown(cancel_futures=True)
            self.pool = None


def _start_method() -> str:
    """Spawning is slower, and runs again a script that has no `__main__` guard."""
    asked = multiprocessing.get_start_method(allow_none=True)
    return "fork" if sys.platform == "linux" and asked != "spawn" else "spawn"


def _can_send(function: object, method: str) -> bool:
    """A user's lambda reaches a forked worker, but not a spawned one."""
    try:
        return method == "fork" or bool(pickle.dumps(function))
    except (pickle.PicklingError, AttributeError, TypeError):
        return False


_function: Callable[[Any], Any]


def _start_worker(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)  # its threads did not survive the fork, and it would wait for them
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(item: Any) -> Any:
    return _uncollected(_function, item)


def _uncollected(function: Callable[[Item], Result], item: Item) -> Result:
    """Stories and tags form no cycles, and searching them for some takes a sixth of a task."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        return function(item)
    finally:
        if was_on:
            gc.enable()
