"""Plain text: one story or book a file, or many stories with a separator between them."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from storytok.config import ReadOptions
from storytok.config.reading import unescaped
from storytok.sources import books
from storytok.sources.collector import Collector
from storytok.sources.encodings import encoding_of, undecodable
from storytok.sources.files import Content, is_utf8, last_end
from storytok.sources.records import Chunk
from storytok.story import control_name

_END_OF_TEXT = b"<|endoftext|>"
_END_OF_RUN = b"</s>"
_RUNS = re.compile(rb"(\xef\xbb\xbf)?\s*<s>((?!</s>).)*</s>\s*<s>", re.DOTALL)
# TinyStoriesInstruct's header lines. They come in any order, some after the story.
_HEADER_NAMES = ("Features:", "Words:", "Summary:", "Random sentence:", "Story:")


def cut(content: Content, template: Chunk, options: ReadOptions) -> Iterator[Chunk]:
    encoding = options.encoding or encoding_of(content.head)
    if options.encoding or not is_utf8(encoding):
        template = replace(template, encoding=encoding)
    separator = unescaped(options.separator or "").encode()
    content.to_utf8(encoding, unify_line_ends=b"\n" in separator and b"\r" in content.head)
    if not separator and _END_OF_TEXT in content.head:
        separator = _END_OF_TEXT
    elif not separator and _RUNS.match(content.head):
        separator = _END_OF_RUN
    if separator:
        return content.chunks_ending_with(separator, template)
    # No separator so far: a book, unless its stories are long ones.
    return content.chunks(lambda data: last_end(data, _END_OF_TEXT), template)


def read(chunk: Chunk, data: bytes, collector: Collector) -> int:
    options = collector.options
    separator = chunk.terminator or unescaped(options.separator or "").encode()
    if separator or not chunk.first or _END_OF_TEXT in data:
        return _read_separated(data, separator or _END_OF_TEXT, chunk, collector)
    books.read_plain(data, chunk, collector)
    return 0


def _read_separated(data: bytes, separator: bytes, chunk: Chunk, collector: Collector) -> int:
    pieces = data.split(separator)
    # After the last separator there is a story, or only the end of its line.
    tail = b"" if pieces[-1].strip() else pieces.pop()
    line, separator_lines = 1, separator.count(b"\n")
    for piece in pieces:
        story_line = line + piece.count(b"\n", 0, len(piece) - len(piece.lstrip()))
        line += piece.count(b"\n") + separator_lines
        try:
            # Spaces beside a separator are its own; those that open a line are the story's.
            text = piece.strip(b" ").strip(b"\r\n").decode()
        except UnicodeDecodeError:
            collector.reject(story_line, undecodable("the story", chunk.encoding))
            continue
        if separator == _END_OF_RUN:
            collector.add_text(text + "</s>" if "<s>" in text[:16] else text, {}, story_line)
        elif text.startswith(_HEADER_NAMES):
            _add_with_header(text, story_line, collector)
        else:
            collector.add_text(text, {}, story_line)
    return line - 1 + tail.count(b"\n")


def _add_with_header(text: str, line: int, collector: Collector) -> None:
    lines = text.replace("\r\n", "\n").split("\n")
    start = next((n for n, one in enumerate(lines) if one.startswith("Story:")), None)
    if start is None or any(one.strip() and not _is_header(one) for one in lines[:start]):
        return collector.add_text(text, {}, line)
    end = len(lines)
    while end > start + 1 and (_is_header(lines[end - 1]) or not lines[end - 1].strip()):
        end -= 1
    pairs = (one.partition(":") for one in lines[:start] + lines[end:] if one.strip())
    fields = {control_name(name): value.strip() for name, _, value in pairs}
    story = "\n".join(lines[start:end]).removeprefix("Story:").lstrip(" ")
    return collector.add_text(story, fields, line)


def _is_header(line: str) -> bool:
    return line.startswith(_HEADER_NAMES)
