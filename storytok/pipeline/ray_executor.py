"""Running one function over many items on a Ray cluster."""

import logging
import os
import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from typing import Any

from storytok.errors import StorytokError, import_extra
from storytok.pipeline.executors import (
    TASKS_AHEAD,
    Executor,
    Item,
    Result,
    WorkerDied,
    in_order,
    local_executor,
)

_RETRIES = 5  # of a task whose worker or node died


@contextmanager
def ray_executor(workers: int | None) -> Iterator[Executor]:
    """Use the cluster of this process, `RAY_ADDRESS` or `ray start`; else the local engine."""
    ray = import_extra("ray", extra="ray", purpose="--engine ray")
    if ray.is_initialized():
        yield _RayExecutor(ray, workers)
    elif _joined(ray):
        try:
            yield _RayExecutor(ray, workers)
        finally:
            ray.shutdown()
    else:
        logging.getLogger("storytok").warning(
            "There is no Ray cluster to join, so the local engine runs; it writes the same bytes. "
            "To use a cluster, set RAY_ADDRESS or run `ray start` on this machine."
        )
        with local_executor(workers) as executor:
            yield executor


def _joined(ray: Any) -> bool:
    address = os.environ.get("RAY_ADDRESS")
    try:
        ray.init(address or "auto", logging_level="ERROR", log_to_driver=False)
    except ConnectionError as error:
        if address in (None, "", "auto"):
            return False
        raise StorytokError(f"No Ray cluster answers at {address}: {error}") from None
    return True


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

        return self._results(in_order(submit, items, ahead))

    def map_in_one_process(
        self, function: Callable[[Item], Result], items: Iterable[Item], *, gpu: bool
    ) -> Iterator[Result]:
        """That is the driver, whose cache the next build finds, unless a node has a GPU."""
        ray, folder = self.ray, os.getcwd()  # noqa: PTH109
        if not (gpu and ray.cluster_resources().get("GPU")):
            yield from map(function, items)
            return
        shared = ray.put(ray.cloudpickle.dumps(function))
        options = {"num_gpus": 1, "max_restarts": _RETRIES, "max_task_retries": _RETRIES}
        owner = ray.remote(**options)(_Owner).remote()
        try:
            submit = partial(owner.run.remote, shared, folder)
            yield from self._results(in_order(submit, items, TASKS_AHEAD))
        finally:
            ray.kill(owner)

    def _results(self, references: Iterable[Any]) -> Iterator[Any]:
        ray = self.ray
        try:
            for reference in references:
                yield ray.get(reference)
        except ray.exceptions.RayTaskError as error:
            raise error.cause from error
        except ray.exceptions.RayError as error:
            raise WorkerDied from error


class _Owner:
    def run(self, function: bytes, folder: str, item: Any) -> Any:
        return _run(function, folder, item)


def _run(function: bytes, folder: str, item: Any) -> Any:
    # Settings may name files by paths that are relative to the caller's folder.
    with suppress(OSError):
        os.chdir(folder)
    return _loaded(function)(item)


_loaded = lru_cache(maxsize=1)(pickle.loads)  # a worker keeps its tokenizer and taggers warm
