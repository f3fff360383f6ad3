"""A progress bar, on a terminal only."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

Result = TypeVar("Result")


def tracked(label: str, results: Iterable[Result], sizes: Sequence[int]) -> Iterator[Result]:
    """Pass results through, moving the bar by each one's size."""
    if not sys.stderr.isatty():
        yield from results
        return
    from rich.console import Console
    from rich.progress import Progress

    # Refreshed by hand, since a drawing thread would hold locks while workers are forked.
    with Progress(console=Console(stderr=True), auto_refresh=False, transient=True) as bar:
        line = bar.add_task(label, total=sum(sizes))
        for result, size in zip(results, sizes, strict=True):
            bar.update(line, advance=size, refresh=True)
            yield result
