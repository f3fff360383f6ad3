"""Markdown -> paragraphs."""

import functools
import re
from collections.abc import Iterator
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from storytok.config import ReadOptions
from storytok.sources import books, wraps
from storytok.sources.cleaning import strip_html
from storytok.sources.collector import Collector
from storytok.sources.encodings import decoded
from storytok.sources.files import Content
from storytok.sources.records import BadInput, Book, Chunk
from storytok.story import Story

_FRONT_MATTER = re.compile(
    r"\s*---[ \t]*\n([\w\"-]+:.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL
)
_CREDIT = re.compile(r"[*+-] +(\w[\w ]{0,30}): *\[?(.*?)\]?")


def cut(content: Content, template: Chunk, options: ReadOptions) -> Iterator[Chunk]:
    return content.whole(template)


def read(chunk: Chunk, data: bytes, collector: Collector) -> int:
    text = re.sub("\r\n?", "\n", decoded(data, collector.options.encoding))
    numbers: list[int] = []
    book = Book(numbers=numbers)
    if front := _FRONT_MATTER.match(text):
        book.fields = _front_matter(front[1])
        text = "\n" * front[0].count("\n") + text[front.end() :]
    lines = _without_credits(text.rstrip().split("\n"), book.fields)
    margin = None if collector.options.keep_wraps else wraps.find_margin(lines)
    prefix, level, line = "", 0, 0
    for token in _parser().parse("\n".join(lines)):
        line = token.map[0] + 1 if token.map else line
        if token.type == "heading_open":
            level = int(token.tag[1])
        elif token.type == "list_item_open" and token.info:
            prefix = f"{token.info}{token.markup} "  # "1914. The war began." is no list
        elif token.nesting == 0:
            paragraph = (prefix + _plain(token)).strip("\n")
            if paragraph.strip():
                if level:
                    book.heading_levels[len(book.lines)] = level
                book.lines.append(
                    wraps.unwrap(paragraph.split("\n"), margin) if margin else paragraph
                )
                numbers.append(line)
            prefix, level = "", 0
    books.read_paragraphs(book, chunk, collector)
    return 0


@functools.cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"maxNesting": 40}).enable(["table", "strikethrough"])


def _plain(token: Token) -> str:
    if token.type == "inline":
        return "".join(map(_plain, token.children or ())).strip(" ")
    if token.type in ("softbreak", "hardbreak"):
        return "\n"
    if token.type in ("html_inline", "html_block"):
        return strip_html(Story(token.content)).text
    return "" if token.type == "image" else token.content


def _front_matter(text: str) -> dict[str, Any]:
    import yaml

    try:
        # Every value as text, so that `lang: no` is Norwegian; no aliases, which can multiply.
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text)):
            raise yaml.YAMLError("aliases are not read")
        return dict(yaml.load(text, yaml.BaseLoader))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        cause = " ".join(str(error).split())
        raise BadInput("bad field", f"the front matter is not YAML fields: {cause}") from None


def _without_credits(lines: list[str], fields: dict[str, Any]) -> list[str]:
    """Move a picture book's closing list (`* License: ...`, `* Text: ...`) to `fields`."""
    credits: dict[str, str] = {}
    end = len(lines)
    while end and (credit := _CREDIT.fullmatch(lines[end - 1].rstrip())):
        credits[credit[1].lower()] = credit[2]
        end -= 1
    if not {"license", "licence"} & credits.keys():
        return lines
    fields.update(("author" if name == "text" else name, value) for name, value in credits.items())
    return lines[:end]
