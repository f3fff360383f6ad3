"""CSV and TSV, as spreadsheets and scripts save them."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from operator import methodcaller

from msgspec.structs import replace

from storytok.config import ReadOptions
from storytok.config.reading import listed
from storytok.sources.collector import Collector
from storytok.sources.encodings import encoding_of, undecodable
from storytok.sources.field_names import STORY_NAMES
from storytok.sources.fields import Fields
from storytok.sources.files import Content, last_end
from storytok.sources.records import BadInput, Chunk
from storytok.sources.table_layout import find_table, quotes_are_marks, reader
from storytok.story import control_name

_PADDING = " \t\xa0"
_UNDECODED = re.compile("[\udc80-\udcff]")
_QUOTING = 'Put a cell with delimiters, line breaks or quotes in "quotes", and double those inside.'


def cut(content: Content, template: Chunk, options: ReadOptions) -> Iterator[Chunk]:
    encoding = options.encoding or encoding_of(content.head)
    content.to_utf8(encoding)
    lines = io.StringIO(content.head.decode("utf-8-sig", "replace"), newline="\n").readlines()
    names = set(map(control_name, listed(options.text_field))) or STORY_NAMES
    table = find_table(lines, "\t,;|" if template.format == "tsv" else ",;\t|", names)
    if table is None:
        return
    Fields(options, table.columns).check_columns()
    is_tsv = table.delimiter == "\t" or (template.format == "tsv" and len(table.columns) == 1)
    # Whether a TSV file quotes stays open up to the first chunk that has a quotation mark.
    quoted = True if not is_tsv or '"' in lines[table.header_lines - 1] else None
    above = table.header_lines
    # A line break ends a row only outside quotes, and a quote counts only at a cell's start.
    delimiter = re.escape(table.delimiter)
    cell = rf' *+(?:(?:"[^"]*+")++(?!")|(?!"))[^{delimiter}\n]*+'
    rows = re.compile(rf"(?:{cell}(?:{delimiter}{cell})*+\n)*+".encode())

    def settle_quoting(data: bytearray) -> None:
        nonlocal quoted
        if quoted is None and b'"' in data:
            quoted = quotes_are_marks(data.split(b"\n", above)[-1], len(table.columns))

    def whole_rows(data: bytearray) -> int:
        settle_quoting(data[: last_end(data, b"\n")] if quoted is None else data)
        return rows.match(data).end() if quoted else last_end(data, b"\n")  # type: ignore[union-attr]

    start = 0
    for data, size in content.pieces(whole_rows):
        if quoted is None and size == len(data):  # the file's end
            settle_quoting(data.rstrip(b"\n") + b"\n")
        chunk = replace(template, table=replace(table, quoted=bool(quoted)), encoding=encoding)
        yield content.chunk(chunk, start, data, size)
        start, above = start + size, 0


def read(chunk: Chunk, data: bytes, collector: Collector) -> int:
    table = chunk.table
    assert table is not None
    lines = map(methodcaller("decode", errors="surrogateescape"), io.BytesIO(data))
    line_count = data.count(b"\n") + (data[-1:] not in b"\n")
    above = table.header_lines if chunk.first else 0
    titles = [line.strip(f"{table.delimiter} \r\n") for line in itertools.islice(lines, above)][:-1]
    collector.tally.drop("above the header", sum(map(len, titles)))
    keys, damaged = _keys(table.columns), not _is_utf8(data)
    rows = reader(lines, table.delimiter, table.quoted)
    # Tags count characters from the cell's start, so beside them a text keeps its padding.
    padding = "" if "tags" in map(control_name, table.columns) else _PADDING
    while (line := above + rows.line_num + 1) <= line_count:
        try:
            cells = [cell.strip(padding) for cell in next(rows)]
            if damaged and any(map(_UNDECODED.search, cells)):
                raise undecodable("it", chunk.encoding)
            _add_row(cells, table.columns, keys, line, collector)
        except csv.Error as error:
            cause = str(error).replace("unexpected end of data", "a quote is never closed")
            cause = "text follows a closing quote" if "expected after" in cause else cause
            taken = above + rows.line_num + 1 - line
            what = "broken row" if taken == 1 else f"broken row of {taken} lines"
            collector.reject(line, BadInput("broken row", f"{what}: {cause}. {_QUOTING}"))
        except BadInput as bad:
            collector.reject(line, bad)
    return line_count


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _keys(columns: list[str]) -> list[str]:
    """A record has each key once, so a repeated name gets its column's number."""
    return [
        f"{name} {n + 1}" if name and name in columns[:n] else name
        for n, name in enumerate(columns)
    ]


def _add_row(
    cells: list[str], columns: list[str], keys: list[str], line: int, collector: Collector
) -> None:
    if not any(cells):
        if len(cells) > 1:  # a blank line is no record
            collector.leave_out(line, "empty")
    elif cells == columns:
        collector.leave_out(line, "repeated header", sum(map(len, cells)))
    elif len(cells) != len(columns) and not _fits(cells, columns, collector.options):
        raise BadInput(
            "broken row",
            f"the row has {len(cells)} cells and the header {len(columns)}. {_QUOTING}",
        )
    else:
        record = dict(zip(keys, cells, strict=False))
        if record.pop("", None) is not None:
            lost = sum(len(cell) for key, cell in zip(keys, cells, strict=False) if not key)
            collector.tally.drop("column without a name", lost)
        collector.add(record, line)


def _fits(cells: list[str], columns: list[str], options: ReadOptions) -> bool:
    """Programs add empty cells to a row's end, or leave them out. The text must still be there."""
    try:
        Fields(options, columns[: len(cells)]).check_columns()
    except BadInput:
        return False
    return not any(cells[len(columns) :])
