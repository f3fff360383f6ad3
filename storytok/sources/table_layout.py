"""How a CSV or TSV file is laid out: its delimiter, its header, and whether it quotes cells."""

import csv
import itertools
import re
from collections.abc import Collection, Iterable
from typing import Any

from storytok.sources import limits
from storytok.sources.field_names import STORY_NAMES
from storytok.sources.records import BadInput, Table
from storytok.story import control_name

_ROWS_LOOKED_AT = 30
_LONGEST_NAME = 60
_NO_DELIMITER = "\x1f"
_SENTENCE_END = re.compile(r"[.!。！]['\"”]?$")
_TSV_CELL = re.compile(rb'(?:"((?:[^"]++|"")*+)"|(?!")([^\t\n]*+))(?:\t|\r?\n|\Z)')


def reader(lines: Iterable[str], delimiter: str, quoted: bool, strict: bool = True) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_BYTES))
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    # Strict, or `"Hello," she said` in a cell that is not quoted would quietly lose its quotes.
    return csv.reader(
        lines, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=strict
    )


def find_table(lines: list[str], delimiters: str, text_names: Collection[str]) -> Table | None:
    """The header is the first row, unless that is a title. None for a file without any row."""

    def rank(table: Table) -> tuple[bool, bool, int, int]:
        names = [control_name(name) for name in table.columns if 0 < len(name) < _LONGEST_NAME]
        names_a_text = any(name in text_names for name in names)
        return names_a_text, len(names) > 1, -table.header_lines, len(names)

    tables = [_header(lines, delimiter, text_names) for delimiter in delimiters]
    if not any(line.strip(f"{delimiters} \r\n") for line in lines):
        return None
    best = max(filter(None, tables), key=rank, default=None)
    if best is None or not rank(best)[3]:
        raise BadInput("no text", "the table has no header. Add a first row such as: text")
    if (
        any(" " in name and _SENTENCE_END.search(name) for name in best.columns)
        and rank(best)[0]
        and text_names is STORY_NAMES
    ):
        raise BadInput(
            "no text",
            "the first row reads like a story, not like a header. Add a first row that names the "
            "columns, or if it is one, name the text's column with --text-field.",
        )
    named = [control_name(column) for column in best.columns if column]
    if twice := {name for name in named if name in text_names and named.count(name) > 1}:
        raise BadInput("no text", f"two columns are called {twice.pop()!r}. Rename one.")
    # With one column nothing shows which delimiter the writer had, so every mark is text.
    delimiter = best.delimiter if len(best.columns) > 1 else _NO_DELIMITER
    return Table(delimiter, True, best.columns, best.header_lines)


def _header(lines: list[str], delimiter: str, text_names: Collection[str]) -> Table | None:
    source = reader(lines, delimiter, quoted=True, strict=False)
    rows, tables = [], []
    try:
        for row in itertools.islice(source, _ROWS_LOOKED_AT):
            rows.append([cell.strip() for cell in row])
            tables.append(Table(delimiter, True, rows[-1], source.line_num))
    except csv.Error:
        pass
    filled = [number for number, row in enumerate(rows) if any(row)]
    header = filled[0] if filled else None
    for number in filled[1:]:
        line = lines[tables[number].header_lines - 1]
        names_a_text = any(control_name(cell) in text_names for cell in rows[number])
        if names_a_text and _is_under_title(rows, number, line, delimiter, text_names):
            header = number
            if any(rows[number][1:]):  # a lone "Story" may itself be a title
                break
    return None if header is None else tables[header]


def _is_under_title(
    rows: list[list[str]], number: int, line: str, delimiter: str, text_names: Collection[str]
) -> bool:
    """Whether a row that names a text is the header, and no story that happens to say "tale"."""
    header, above = rows[number], [row for row in rows[:number] if any(row)]
    if any(len(cell) >= _LONGEST_NAME or _SENTENCE_END.search(cell) for cell in header):
        return False
    width = sum(map(bool, header))
    titles = [row for row in above if not row[0].startswith(("#", "sep="))]
    if not titles:
        return True
    first_is_header = any(control_name(cell) in text_names for cell in titles[0])
    is_column = titles[0][0].isidentifier() and titles[0][0].islower()  # as a program names one
    if not any(rows[number - 1]):  # set apart by an empty row
        is_narrower = all(sum(map(bool, row)) < width for row in titles)
        if len(header) == 1:
            return not (first_is_header or is_column) and all(len(row) == 1 for row in titles)
        return (is_narrower and not first_is_header) or (
            all(not any(row[1:]) for row in titles) and (len(titles) == 1 or not first_is_header)
        )
    if width < 2 or any(any(row[1:]) for row in titles):
        return False
    if all(len(row) == len(header) for row in titles):  # a spreadsheet pads a title with cells
        return not first_is_header or len(titles) == 1
    # The rows above may as well be a table of one column.
    below = [len(row) for row in rows[number + 1 :] if row]
    is_bare = f"{delimiter} " not in line and not is_column
    return (
        is_bare
        and set(below[:-1] or below) == {len(header)}
        and (not first_is_header or len(titles) == 1)
    )


def quotes_are_marks(data: bytes | bytearray, width: int) -> bool:
    """Whether these rows of TSV quote their cells. Scripts do not, and then a quote is text.

    A writer quotes a cell that has a tab, a line break or a quote in it, and no other, unless it
    quotes them all or, like Excel, those with a comma. The rows may stop inside a cell.
    """
    lines = [line for line in data.split(b"\n")[:-1] if line.strip()]
    are_whole_rows = all(line.count(b"\t") == width - 1 for line in lines)
    needed = needless = with_comma = unquoted = unquoted_quotes = unquoted_commas = at = 0
    while at < len(data) and (cell := _TSV_CELL.match(data, at)):
        at = cell.end()
        if cell[1] is None:
            unquoted += bool(cell[2].strip())
            unquoted_quotes += b'"' in cell[2]
            unquoted_commas += b"," in cell[2]
        elif b'"' in cell[1] or b"\n" in cell[1] or b"\t" in cell[1]:
            needed += 1
        else:
            needless += 1
            with_comma += b"," in cell[1]
    stops_in_cell = re.compile(rb'"(?:[^"]++|"")*+').fullmatch(data, at) is not None
    if at < len(data) and not stops_in_cell:  # such as `"No," she said.`
        return not are_whole_rows and needed > unquoted_quotes
    if not are_whole_rows:
        return needed > 0 or stops_in_cell
    if unquoted_quotes or (stops_in_cell and not needed):
        return False
    if needed:  # with several columns, a cell of two lines would have left a short row
        return width == 1 or b'""' in data
    return (width > 1 and not unquoted) or (needless == with_comma > 1 and not unquoted_commas)
