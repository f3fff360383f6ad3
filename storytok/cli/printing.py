"""Printing results."""

import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import msgspec

from storytok.text.escaping import printable

if TYPE_CHECKING:
    from rich.console import Console


def console() -> "Console":
    """Return a console for results that reads no markup, since users' text goes through it."""
    from rich.console import Console

    return Console(markup=False, highlight=False, emoji=False)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print labels on the left and figures on the right, as plain text that is never wrapped."""
    cells = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for label, *figures in cells:
        print(label.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), sep="  ")


def _cell(value: object) -> str:
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:,.2f}"
    return printable(str(value))


def print_json(figures: object) -> None:
    sys.stdout.write(msgspec.json.format(msgspec.json.encode(figures).decode(), indent=1) + "\n")
