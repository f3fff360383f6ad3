"""Choosing where a build runs."""

from contextlib import AbstractContextManager

from storytok.config import RunOptions
from storytok.pipeline.executors import Executor, local_executor
from storytok.pipeline.ray_executor import ray_executor


def executor_for(options: RunOptions) -> AbstractContextManager[Executor]:
    return (ray_executor if options.engine == "ray" else local_executor)(options.workers)
