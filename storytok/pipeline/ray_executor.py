"""Running one function over many items on a Ray cluster."""

import os
import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any
from unittest.mock import patch

from storytok.errors import StorytokError, import_extra
from storytok.pipeline.executors import TASKS_AHEAD, Executor, Item, Result, WorkerDied, in_order

_RETRIES = 5  # of a task whose worker or node died
_QUIET = {"logging_level": "ERROR", "log_to_driver": False}


@contextmanager
def ray_executor(workers: int | None) -> Iterator[Executor]:
    """Use the cluster of this process, `RAY_ADDRESS` or `ray start`; else start a private one."""
    ray = import_extra("ray", extra="ray", purpose="--engine ray")
    ours = not ray.is_initialized()
    if ours:
        # Not "auto", which would also join the private cluster of another running build.
        if address := os.environ.get("RAY_ADDRESS") or ray._private.utils.read_ray_address():
            try:
                ray.init(address, **_QUIET)
            except ConnectionError as error:
                raise StorytokError(f"No Ray cluster answers at {address}: {error}") from None
        else:
            with kept_to_this_machine():
                ray.init("local", num_cpus=workers, include_dashboard=False, **_QUIET)
    try:
        yield _RayExecutor(ray, workers)
    finally:
        if ours:
            ray.shutdown()


@contextmanager
def kept_to_this_machine() -> Iterator[None]:
    """Ray nodes started in this block use loopback and contact no one.

    Ray has no public setting for either: on Linux it swaps 127.0.0.1 for the machine's network
    address, and its API server asks cloud metadata addresses who hosts it even when the
    dashboard and usage statistics are off.
    """
    settings = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
    with (
        patch.dict(os.environ, settings),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        patch("ray._private.node.Node.start_api_server"),
    ):
        yield


class _RayExecutor:
    is_local = False

    def __init__(self, ray: Any, workers: int | None) -> None:
        self.ray = ray
        self.workers = workers
        self.task = ray.remote(max_retries=_RETRIES, scheduling_strategy="SPREAD")(_run)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        ray, folder = self.ray, os.getcwd()  # noqa: PTH109
        shared = ray.put(ray.cloudpickle.dumps(function))
        ahead = int(ray.cluster_resources().get("CPU", 1)) * TASKS_AHEAD
        running: list[Any] = []

        def submit(item: Item) -> Any:
            if self.workers and len(running) >= self.workers:
                running[:] = ray.wait(running)[1]
            reference = self.task.remote(shared, folder, item)
            if self.workers:
                running.append(reference)
            return reference

        try:
            for reference in in_order(submit, items, ahead):
                yield ray.get(reference)
        except ray.exceptions.RayTaskError as error:
            raise error.cause from error
        except ray.exceptions.RayError as error:
            raise WorkerDied from error


def _run(function: bytes, folder: str, item: Any) -> Any:
    # Settings may name files by paths that are relative to the caller's folder.
    with suppress(OSError):
        os.chdir(folder)
    return _loaded(function)(item)


_loaded = lru_cache(maxsize=1)(pickle.loads)  # a worker keeps its tokenizer and taggers warm
