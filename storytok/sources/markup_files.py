"""Files of stories with inline tags, as `storytok tag --markup` writes them."""

import re
from collections.abc import Iterator

from storytok.config import ReadOptions
from storytok.sources.collector import Collector
from storytok.sources.encodings import encoding_of, undecodable
from storytok.sources.files import Content
from storytok.sources.markup import CLOSE, OPEN, MarkupError, parse_story
from storytok.sources.records import BadInput, Chunk

_END = f"\n{CLOSE}".encode()
# Empty lines and comments may stand between stories. A byte order mark is left by `cat`.
_BETWEEN = re.compile(r"(?:[\s\ufeff]++|#[^\n]*+)*+")
_START = re.compile(rf"{OPEN}[ \t]*(?:\n|\Z)")


def cut(content: Content, template: Chunk, options: ReadOptions) -> Iterator[Chunk]:
    content.to_utf8(options.encoding or encoding_of(content.head))
    return content.chunks_ending_with(_END, template)


def read(chunk: Chunk, data: bytes, collector: Collector) -> int:
    pieces = data.split(_END)
    line = 1
    for number, piece in enumerate(pieces, 1):
        try:
            text = piece.removesuffix(b"\r").replace(b"\r\n", b"\n").decode()
            _add(text, line, collector, is_closed=number < len(pieces))
        except UnicodeDecodeError as error:
            place = line + error.object.count(b"\n", 0, error.start)
            collector.reject(place, undecodable("it", collector.options.encoding))
        line += piece.count(b"\n") + 1
    return data.count(b"\n")


def _add(piece: str, line: int, collector: Collector, is_closed: bool) -> None:
    start = _BETWEEN.match(piece).end()  # type: ignore[union-attr]
    line += piece.count("\n", 0, start)
    if start == len(piece) and not is_closed:
        return
    opening = _START.match(piece, start)
    if opening is None:
        error = f"text outside a story. A story starts with a line {OPEN}, and a comment with #."
        collector.reject(line, BadInput("broken markup", error))
    elif not is_closed:
        error = f"the story never ends. Put {CLOSE} on a line of its own after it."
        collector.reject(line, BadInput("broken markup", error))
    else:
        try:
            collector.add_text(
                *parse_story(piece[opening.end() :], collector.options.controls), line
            )
        except MarkupError as error:
            collector.reject(line + 1 + error.line, error)
