"""A progress bar, on a terminal only."""

import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Result = TypeVar("Result")


def tracked(
    label: str, results: Iterable[tuple[int, Result]], total: Callable[[], int | None]
) -> Iterator[Result]:
    """Pass results through, moving the bar by the size that each comes with."""
    if not sys.stderr.isatty():
        yield from (result for _, result in results)
        return
    from rich.console import Console
    from rich.progress import Progress

    # Refreshed by hand, since a drawing thread would hold locks while workers are forked.
    with Progress(console=Console(stderr=True), auto_refresh=False, transient=True) as bar:
        line = bar.add_task(label, total=total())
        for size, result in results:
            bar.update(line, total=total(), advance=size, refresh=True)
            yield result
