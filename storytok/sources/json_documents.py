"""A JSON file that is one list or object -> its records. A list need not fit in memory."""

import codecs
import io
import itertools
import re
from collections.abc import Collection, Iterator
from typing import Any

import ijson

from storytok.config import ReadOptions
from storytok.config.reading import listed
from storytok.sources import limits
from storytok.sources.field_names import STORY_NAMES
from storytok.sources.files import Content
from storytok.sources.records import BadInput, Tally
from storytok.sources.wrappers import records_within
from storytok.story import control_name

_STRING_OPENS = re.compile(rb'(?<=[\s{[,:])"[^\s,:\]}]')  # after a closing quote stands no letter
# People and programs write these and ijson cannot take them: see `_strict`.
_STRING_OR_SLIP = re.compile(
    rb'(?P<string>"(?:[^"\\]++|\\.)*+")|(?P<nan>NaN|-?Infinity)'
    rb"|(?P<joint>(?:,\s*+)?\](?:\s*+\[\s*+\])*+\s*+\[)|,(?=\s*+\])|\[\s*+\](?=\s*+\[)"
    rb"|(?<=\])\s*+\[\s*+\]"
)
_SLIP_IN_MARKS = re.compile(rb"[NI]|,\]|\]\[")  # N and I open NaN and Infinity
_CONTROL = re.compile(rb"[\0-\x1f]")
_HALF = re.compile(rb"\\(?:u[dD][89abAB]..\\u[dD][c-fC-F]..|(u[dD][89a-fA-F]..)|.)")
_STEPS = dict(zip(b"[{]}", (1, 1, -1, -1), strict=True))
_NO_MARKS = bytes(byte for byte in range(32, 256) if byte not in b'[{]}",NI')
_NO_STEPS = bytes(byte for byte in range(256) if byte not in _STEPS)
_DEEPEST = 10 * limits.NESTING  # up to here, a record that is too deep costs only itself
_ESCAPED_MARK = re.compile(rb'\\[\\"]')
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")


def records(content: Content, options: ReadOptions) -> Iterator[Any]:
    """Yield the records, and a `Tally` of whatever stood around them."""
    is_list = content.head.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"[")
    if is_list:
        yield from _values(content, "item")
        return
    names = {control_name(name.split(".")[0]) for name in listed(options.text_field)} or STORY_NAMES
    for value in _values(content, ""):
        tally = Tally()
        yield from _unpacked(value, names, tally)
        if tally.dropped_characters:
            yield tally


def _values(content: Content, prefix: str) -> Iterator[Any]:
    """ijson names no place in its errors, so it is fed a line at a time."""
    values = ijson.sendable_list()
    parser = ijson.items_coro(values, prefix, multiple_values=not prefix)
    line, held, depth = 1, 0, 0
    try:
        for number, (data, size) in enumerate(content.pieces(_last_string_start)):
            start = len(codecs.BOM_UTF8) * (number == 0 and data.startswith(codecs.BOM_UTF8))
            piece, depth = _prepared(bytes(memoryview(data)[start:size]), depth)
            if size == len(data):
                data.clear()  # one long story would be held twice
            with piece:
                while text := piece.readline():
                    parser.send(text)
                    line += text.endswith(b"\n")
            held = 0 if values else held + size
            if held > limits.RECORD_BYTES:
                raise limits.too_large("Save the stories as a plain list, or as JSON Lines.")
            yield from values
            values.clear()
        parser.close()
    except (ijson.JSONError, UnicodeDecodeError) as error:
        yield from values
        cause = error.args[0] if isinstance(error, ijson.JSONError) else "invalid bytes"
        cause = cause.decode(errors="replace") if isinstance(cause, bytes) else cause
        cause = cause.partition("\n")[0].rpartition("error: ")[2].rstrip(".")
        fix = "Name the file's --encoding" if "invalid bytes" in cause else "Mend it"
        raise BadInput(
            "broken JSON", f"broken or cut-off JSON: {cause} at line {line}. {fix}."
        ) from None
    yield from values


def _last_string_start(data: bytearray) -> int:
    """Cutting there keeps strings whole, which ijson would otherwise read again and again."""
    at = len(data)
    while (at := data.rfind(b'"', 0, at)) > 0:
        if _STRING_OPENS.match(data, at):
            return at
    return 0


def _prepared(piece: bytes, depth: int) -> tuple[io.BytesIO, int]:
    """Return a piece that ijson can take, and the depth of nesting at its end."""
    unescaped = _ESCAPED_MARK.sub(b"", piece)
    parts = unescaped.translate(None, _NO_MARKS).split(b'"')
    outside, inside = b'"'.join(parts[::2]).translate(None, b"\t\r\n"), b"".join(parts[1::2])
    steps = map(_STEPS.__getitem__, outside.translate(None, _NO_STEPS))
    depths = list(itertools.accumulate(steps, initial=depth))
    if max(depths) > _DEEPEST:  # ijson's memory grows with the square of the depth
        raise limits.too_deep()
    if _SLIP_IN_MARKS.search(outside) or _CONTROL.search(inside) or _SURROGATE.search(piece):
        piece = _STRING_OR_SLIP.sub(_strict, piece)
    return io.BytesIO(piece), depths[-1]


def _strict(token: re.Match[bytes]) -> bytes:
    """Escape raw tabs and line breaks, join lists that stand end to end, drop a list's last comma.

    NaN becomes null. A string with half a character, which ijson would garble, becomes an object,
    which no text can be. Line breaks stay, for the line numbers in errors.
    """
    if not (string := token["string"]):
        strict = b"null" if token["nan"] else b"," if token["joint"] else b""
    elif half := _SURROGATE.search(string) and next(filter(None, _HALF.findall(string)), None):
        strict = b'{"half a character": "\\\\%s"}' % half
    else:
        strict = _CONTROL.sub(lambda control: b"\\u%04x" % ord(control[0]), string)
    return strict + b"\n" * token[0].count(b"\n")


def _unpacked(value: Any, text_names: Collection[str], tally: Tally) -> list[Any]:
    if type(value) is not dict:
        return value if type(value) is list else [value]
    try:
        limits.check_nesting(value)
        return records_within(value, text_names, tally, is_file=True) or [value]
    except BadInput as bad:
        return [bad]
