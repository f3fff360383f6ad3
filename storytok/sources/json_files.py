"""JSON Lines, and JSON files that hold a list of records."""

import codecs
import functools
import io
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import msgspec
from msgspec.structs import astuple, replace

from storytok.config import ReadOptions
from storytok.sources import limits, objects
from storytok.sources.collector import Collector
from storytok.sources.encodings import undecodable
from storytok.sources.files import Content
from storytok.sources.records import BadInput, Chunk
from storytok.story import Tag

_NOT_LINES = re.compile(rb"\s*(\[\s*[\]{]|[{[]\s*\n)")  # a list, or an indented object
_LINES = re.compile(rb"\s*\{[^\n]*\}\s*\n\s*\{")
_MANY_TAGS = 3
_BLANK = object()  # a line that is no record


def cut(content: Content, template: Chunk, options: ReadOptions) -> Iterator[Chunk]:
    """Either form goes under either name, so the content decides."""
    content.to_utf8(options.encoding or json.detect_encoding(content.head))
    head = content.head.removeprefix(codecs.BOM_UTF8)
    if _LINES.match(head) if template.format == "json" else not _NOT_LINES.match(head):
        return content.chunks_ending_with(b"\n", replace(template, format="jsonl"))
    from storytok.sources import json_documents

    return objects.cut_iterable(json_documents.records(content, options), template)


def read(chunk: Chunk, data: bytes, collector: Collector) -> int:
    if data.isspace():
        return data.count(b"\n")
    decode_any, add, number = msgspec.json.Decoder().decode, collector.add, 0
    decode: Callable[[bytes], Any] = decode_any
    for number, line in enumerate(io.BytesIO(data), 1):
        try:
            try:
                record = _BLANK if line.isspace() else decode(line)
            except msgspec.ValidationError:  # unlike the records before it
                decode = decode_any
                record = decode(line)
        except (ValueError, RecursionError):
            record = _decode_leniently(line, collector)
        if type(record) is dict:
            if decode is decode_any and "tags" in record and _has_tags(record):
                decode = _tagged_decoder(*record)
            add(record, number)
        elif type(record) is BadInput:
            collector.reject(number, record)
        elif record is not _BLANK:
            add(record, number)
    return number


def _has_tags(record: dict[str, Any]) -> bool:
    tags = record["tags"]
    return type(tags) is list and len(tags) > _MANY_TAGS and type(tags[0]) is dict


@functools.lru_cache(64)
def _tagged_decoder(*keys: str) -> Callable[[bytes], Any]:
    """Decode records with just these keys, their tags straight to `Tag`: three times as fast."""
    if not all(key.isprintable() and '"' not in key and "\\" not in key for key in keys):
        return msgspec.json.decode  # msgspec allows no such names
    fields = [(f"_{n}", list[Tag] if key == "tags" else Any) for n, key in enumerate(keys)]
    names = {name: key for (name, _), key in zip(fields, keys, strict=True)}
    layout = msgspec.defstruct("Record", fields, rename=names, forbid_unknown_fields=True)
    decode = msgspec.json.Decoder(layout).decode
    return lambda line: dict(zip(keys, astuple(decode(line)), strict=True))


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
