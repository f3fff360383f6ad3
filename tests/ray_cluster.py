"""Ray for tests and benchmarks, on the loopback address alone."""

import os
from contextlib import contextmanager
from unittest.mock import patch


@contextmanager
def kept_to_this_machine():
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
