"""CSV and TSV, as spreadsheets and scripts save them."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from storytok.config import ReadOptions
from storytok.config.reading import listed
from storytok.sources import limits
from storytok.sources.collector import Collector
from storytok.sources.encodings import encoding_of, undecodable
from storytok.sources.fields import TEXT_NAMES, Fields
from storytok.sources.files import Content, last_end
from storytok.sources.records import BadInput, Chunk, Table
from storytok.story import control_name

_ROWS_ABOVE_HEADER = 30
_NO_DELIMITER = "\x1f"
_PADDING = " \t\xa0"
_UNDECODED = re.compile("[\udc80-\udcff]")
_QUOTING = 'Put a cell with delimiters, line breaks or quotes in "quotes", and double those inside.'


def cut(content: Content, template: Chunk, options: ReadOptions) -> Iterator[Chunk]:
    content.to_utf8(options.encoding or encoding_of(content.head))
    lines = io.StringIO(content.head.decode("utf-8-sig", "replace"), newline="\n").readlines()
    table = _layout(lines, "\t,;|" if template.format == "tsv" else ",;\t|", options)
    if table is None:
        return iter(())
    Fields(options, table.columns).check_columns()
    template = replace(template, table=table)
    if not table.quoted:
        return content.chunks(lambda data: last_end(data, b"\n"), template)
    # A line break ends a row only outside quotes, and a quote counts only at a cell's start.
    delimiter = re.escape(table.delimiter)
    cell = rf' *+(?:(?:"[^"]*+")++(?!")|(?!"))[^{delimiter}\n]*+'
    rows = re.compile(rf"(?:{cell}(?:{delimiter}{cell})*+\n)*+".encode())
    return content.chunks(lambda data: rows.match(data).end(), template)  # type: ignore[union-attr]


def read(chunk: Chunk, data: bytes, collector: Collector) -> int:
    table = chunk.table
    assert table is not None
    try:
        lines, damaged = list(map(bytes.decode, io.BytesIO(data))), False
    except UnicodeDecodeError:
        lines, damaged = [line.decode(errors="surrogateescape") for line in io.BytesIO(data)], True
    above = table.header_lines if chunk.first else 0
    rows = _reader(lines[above:], table.delimiter, table.quoted)
    # Tags count characters from the cell's start, so beside them a text keeps its padding.
    padding = "" if "tags" in map(control_name, table.columns) else _PADDING
    while (line := above + rows.line_num + 1) <= len(lines):
        try:
            cells = [cell.strip(padding) for cell in next(rows)]
            if damaged and any(map(_UNDECODED.search, cells)):
                raise undecodable("it", collector.options.encoding)
            _add_row(cells, table.columns, line, collector)
        except csv.Error as error:
            cause = str(error).replace("unexpected end of data", "a quote is never closed")
            taken = above + rows.line_num + 1 - line
            what = "broken row" if taken == 1 else f"broken row of {taken} lines"
            collector.reject(line, BadInput("broken row", f"{what}: {cause}. {_QUOTING}"))
        except BadInput as bad:
            collector.reject(line, bad)
    return len(lines)


def _add_row(cells: list[str], columns: list[str], line: int, collector: Collector) -> None:
    if not any(cells):
        if len(cells) > 1:  # a blank line is no record
            collector.leave_out(line, "empty")
    elif cells == columns:
        collector.leave_out(line, "repeated header")
    elif len(cells) != len(columns) and not _fits(cells, columns, collector.options):
        raise BadInput(
            "broken row",
            f"the row has {len(cells)} cells and the header {len(columns)}. {_QUOTING}",
        )
    else:
        record = dict(zip(columns, cells, strict=False))
        record.pop("", None)
        collector.add(record, line)


def _fits(cells: list[str], columns: list[str], options: ReadOptions) -> bool:
    """Programs add empty cells to a row's end, or leave them out. The text must still be there."""
    try:
        Fields(options, columns[: len(cells)]).check_columns()
    except BadInput:
        return False
    return not any(cells[len(columns) :])


def _reader(lines: Iterable[str], delimiter: str, quoted: bool, strict: bool = True) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_BYTES))
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    # Strict, or `"Hello," she said` in a cell that is not quoted would quietly lose its quotes.
    return csv.reader(
        lines, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=strict
    )


def _layout(lines: list[str], delimiters: str, options: ReadOptions) -> Table | None:
    """The header is the first of the widest rows that name a text; failing that, of all rows."""
    names = set(map(control_name, listed(options.text_field))) or TEXT_NAMES
    best, best_rank = None, (False, 0)
    for delimiter in delimiters:
        rows = _reader(lines, delimiter, quoted=True, strict=False)
        try:
            for row in itertools.islice(rows, _ROWS_ABOVE_HEADER):
                cells = [cell.strip() for cell in row]
                labels = [cell for cell in cells if 0 < len(cell) < 60]
                rank = (any(control_name(label) in names for label in labels), len(labels))
                if rank > best_rank and (not best_rank[0] or _is_title(best)):
                    best, best_rank = Table(delimiter, True, cells, rows.line_num), rank
        except csv.Error:
            continue
    if best is None:
        if any(line.strip(f"{delimiters} \r\n") for line in lines):
            raise BadInput("no text", "the table has no header. Add a first row such as: text")
        return None
    named = [control_name(column) for column in best.columns if column]
    if twice := {name for name in named if name in names and named.count(name) > 1}:
        raise BadInput("no text", f"two columns are called {twice.pop()!r}. Rename one.")
    quoted = best.delimiter != "\t" or _quotes_are_marks(lines)
    # With one column nothing shows which delimiter the writer had, so every mark is text.
    delimiter = best.delimiter if len(best.columns) > 1 else _NO_DELIMITER
    return replace(best, delimiter=delimiter, quoted=quoted)


def _is_title(header: Table | None) -> bool:
    """A lone "Story" above a wider header is the table's title."""
    return header is not None and sum(map(bool, header.columns)) == 1


def _quotes_are_marks(lines: list[str]) -> bool:
    """Scripts write TSV without quoting, and then a quotation mark is part of the story."""
    rows = _reader(lines, "\t", quoted=True)
    try:
        for _ in rows:
            pass
    except csv.Error as error:
        return "end of data" in str(error)  # the sample may end inside a cell
    return True
