"""Checking large local shards against their hashes, once on each machine.

An empty file in the cache says that a shard was sound. It is named for the shard's hash and for
what the file system says of it, so any write to the shard, or a copy of it, means a new check.
"""

import contextlib
import os
from pathlib import Path

import numpy as np
import xxhash
from filelock import FileLock

from storytok.paths import cache_folder
from storytok.shards import Shards


def check_once(dataset: Shards) -> None:
    for number, entry in enumerate(dataset.entries):
        name = f"{entry.name}.bin"
        with dataset.open_tokens(number) as file:
            status = os.fstat(file.fileno())
        identity = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        key = xxhash.xxh3_128_hexdigest(repr((dataset.manifest.files[name], identity)).encode())
        with contextlib.ExitStack() as lock:
            mark: Path | None = None
            with contextlib.suppress(OSError, RuntimeError):  # without a cache, check every time
                mark = cache_folder("checked") / key
                if not mark.exists():
                    mark.parent.mkdir(parents=True, exist_ok=True)
                    lock.enter_context(FileLock(mark.with_name(f"{key[0]}.lock")))
                if mark.exists():  # or another rank made it while this one waited
                    continue
            for block in dataset.files.blocks(name):
                dataset.check_ids(np.frombuffer(block, dataset.dtype), number)
            with contextlib.suppress(OSError):
                if mark:
                    mark.touch()
