"""How many cores there are to work on."""

import os


def cores() -> int:
    """Count those that this process may use, which a scheduler or container may have limited."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
