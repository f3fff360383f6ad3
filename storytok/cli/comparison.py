"""The tables and the chart of `storytok compare`."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import msgspec

from storytok.cli.printing import console, print_table
from storytok.errors import StorytokError, import_extra
from storytok.paths import as_path, is_url, redacted, write_whole
from storytok.text.escaping import printable

if TYPE_CHECKING:
    from storytok.tokenizer.measures import Measures

_FORMATS = ("svg", "png", "pdf")
_BAR_CELLS = 40


class Entry(msgspec.Struct):
    tokenizer: str
    vocab_size: int
    languages: "dict[str, Measures]"  # the last is "all"

    @property
    def overall(self) -> "Measures":
        return self.languages["all"]


def print_comparison(entries: list[Entry]) -> None:
    titles = ("chars/token", "split chars", "unknown", "unused pieces", "MB/s", "round trip")
    print_table(("tokenizer", "ids", *titles), map(_summary, entries))
    languages = list(entries[0].languages)[:-1]
    by_language: dict[str, Callable[[Measures], object]] = {
        "chars/token": lambda one: one.characters_per_token,
        "split chars": lambda one: f"{one.split_characters:.1%}",
    }
    for title, cell in by_language.items() if len(languages) > 1 else ():
        rows = [
            (one.tokenizer, one.vocab_size, *(cell(one.languages[lang]) for lang in languages))
            for one in entries
        ]
        print()
        print_table((title, "ids", *languages), rows)
    _print_bars(entries)


def _summary(entry: Entry) -> tuple[object, ...]:
    one = entry.overall
    shares = map("{:.1%}".format, (one.split_characters, one.unknown_tokens, one.unused_pieces))
    speed, round_trips = one.megabytes_per_second, f"{one.round_trips}/{one.texts}"
    return entry.tokenizer, entry.vocab_size, one.characters_per_token, *shares, speed, round_trips


def _print_bars(entries: list[Entry]) -> None:
    from rich.bar import Bar
    from rich.table import Table
    from rich.text import Text

    values = [entry.overall.characters_per_token for entry in entries]
    bars = Table.grid(padding=(0, 1))
    for entry, value in zip(entries, values, strict=True):
        label = Text(printable(f"{entry.tokenizer} {entry.vocab_size:,}"))
        bars.add_row(label, Bar(max(values), 0, value, width=_BAR_CELLS), f"{value:.2f}")
    console().print("\nchars/token", bars)


def chart_writer(out: str) -> Callable[[list[Entry]], None]:
    """Check all that can be checked before the long work starts."""
    path = as_path(out)
    kind = path.suffix[1:].lower()
    if kind not in _FORMATS or path.is_dir() or not (is_url(out) or path.parent.is_dir()):
        raise StorytokError(
            f"Cannot draw {redacted(out)}. Name a .svg, .png or .pdf file in a folder that exists."
        )
    converter = None
    if kind != "svg":
        converter = import_extra("vl_convert", extra="charts", purpose=f"A .{kind} chart")

    def write(entries: list[Entry]) -> None:
        svg = _chart(entries)
        write_whole(path, getattr(converter, f"svg_to_{kind}")(svg) if converter else svg.encode())

    return write


def _chart(entries: list[Entry]) -> str:
    """Compression against size, with a panel for each language."""
    from storytok.report.charts import curves_by_size

    panels: dict[str, dict[str, list[tuple[int, float]]]] = {"all": {}}
    for entry in entries:
        for lang, measures in entry.languages.items():
            curve = panels.setdefault(lang, {}).setdefault(entry.tokenizer, [])
            curve.append((entry.vocab_size, measures.characters_per_token))
    return curves_by_size(panels, "characters a token, by ids")
