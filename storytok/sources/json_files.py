"""JSON Lines, and JSON files that hold a list of records."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from storytok.config import ReadOptions
from storytok.config.reading import listed
from storytok.sources import limits, objects
from storytok.sources.collector import Collector
from storytok.sources.encodings import undecodable
from storytok.sources.fields import TEXT_NAMES
from storytok.sources.files import Content
from storytok.sources.records import BadInput, Chunk
from storytok.story import control_name

_NOT_LINES = re.compile(rb"\s*(\[\s*[\]{]|[{[]\s*\n)")  # a list, or an indented object
_LINES = re.compile(rb"\s*\{[^\n]*\}\s*\n\s*\{")
_NOT_SPACE = re.compile(r"\S")
_BLANK = object()  # a line that is no record


def cut(content: Content, template: Chunk, options: ReadOptions) -> Iterator[Chunk]:
    """Either form goes under either name, so the content decides."""
    content.to_utf8(options.encoding or json.detect_encoding(content.head))
    head = content.head.removeprefix(codecs.BOM_UTF8)
    if _LINES.match(head) if template.format == "json" else not _NOT_LINES.match(head):
        return content.chunks_ending_with(b"\n", replace(template, format="jsonl"))
    return objects.cut_iterable(_records(_Values(content.blocks), options), template)


def read(chunk: Chunk, data: bytes, collector: Collector) -> int:
    if data.isspace():
        return data.count(b"\n")
    decode, add, number = msgspec.json.Decoder().decode, collector.add, 0
    for number, line in enumerate(io.BytesIO(data), 1):
        try:
            record = _BLANK if line.isspace() else decode(line)
        except (ValueError, RecursionError):
            record = _decode_leniently(line, collector)
        if type(record) is BadInput:
            collector.reject(number, record)
        elif record is not _BLANK:
            add(record, number)
    return number


def _decode_leniently(line: bytes, collector: Collector) -> Any:
    """Read a line with Python's NaN, a raw tab or a byte order mark, or say what is wrong."""
    try:
        text = line.decode("utf-8-sig")
        if not text.strip():
            return _BLANK
        record = json.loads(text, strict=False)
        msgspec.json.encode(record)
    except UnicodeDecodeError:
        return undecodable("it", collector.options.encoding)
    except UnicodeEncodeError as error:
        return objects.half_character(error)
    except RecursionError:
        return limits.too_deep()
    except ValueError as error:
        cause = _cause(error) + (f" column {error.colno}" if hasattr(error, "colno") else "")
        return BadInput("broken JSON", f"broken JSON: {cause}. Each line must be one object.")
    return record


def _cause(error: ValueError) -> str:
    return f"{error.msg.removesuffix(' at')} at" if hasattr(error, "msg") else str(error)


class _Values:
    """JSON values from a stream, of which only the current one need fit in memory."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._pieces = codecs.iterdecode(blocks, "utf-8-sig", "surrogateescape")
        self._decode = json.JSONDecoder(strict=False).raw_decode
        self._text, self._at, self._lines_dropped = "", 0, 0

    def peek(self) -> str:
        """Move to the next character that is not white space and return it; "" at the end."""
        while not (found := _NOT_SPACE.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_more():
                return ""
        self._at = found.start()
        return found[0]

    def take(self, mark: str) -> bool:
        found = self.peek() == mark
        self._at += found
        return found

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, self._at = self._decode(self._text, self._at)
                return value
            except RecursionError:
                raise limits.too_deep() from None
            except ValueError as error:
                position = getattr(error, "pos", self._at)
                # Only an open string, or a fault at the very end, can be mended by reading on.
                cut_short = "Unterminated" in str(error) or position > len(self._text) - 16
                if not (cut_short and self._read_more()):
                    raise self.broken(_cause(error), position) from None

    def broken(self, cause: str, position: int | None = None) -> BadInput:
        line = self._lines_dropped + self._text.count("\n", 0, position or self._at) + 1
        return BadInput("broken JSON", f"broken or cut-off JSON: {cause} line {line}. Mend it.")

    def _read_more(self) -> bool:
        """Double what is held, which keeps the reading of a long value linear."""
        held = len(self._text) - self._at
        if held > limits.RECORD_BYTES:
            raise limits.too_large("Save the stories as a plain list, or as JSON Lines.")
        pieces, size = [], 0
        for piece in self._pieces:
            pieces.append(piece)
            size += len(piece)
            if size > min(held, limits.RECORD_BYTES - held):
                break
        if pieces:
            self._lines_dropped += self._text.count("\n", 0, self._at)
            self._text, self._at = "".join([self._text[self._at :], *pieces]), 0
        return bool(pieces)


def _records(values: _Values, options: ReadOptions) -> Iterator[Any]:
    names = {control_name(name.split(".")[0]) for name in listed(options.text_field)} or TEXT_NAMES
    while values.peek():
        if not values.take("["):
            yield from _unpacked(values.value(), names)
            continue
        while not values.take("]"):
            yield values.value()
            if not values.take(",") and values.peek() != "]":
                raise values.broken("Expecting ',' or ']' at")


def _unpacked(value: Any, text_names: set[str] | frozenset[str]) -> list[Any]:
    """Return the records of {"stories": [...]} or {"id 1": {...}, ...}; else just `value`."""

    def has_text(record: Any) -> bool:
        return type(record) is dict and any(control_name(key) in text_names for key in record)

    if type(value) is not dict or any(
        type(inner) is str and control_name(key) in text_names for key, inner in value.items()
    ):
        return [value]
    lists = [inner for inner in value.values() if type(inner) is list and any(map(has_text, inner))]
    if len(lists) == 1:
        return lists[0]
    if value and not has_text(value) and all(map(has_text, value.values())):
        return [{"id": key} | record for key, record in value.items()]
    return value["stories"] if type(value.get("stories")) is list else [value]
