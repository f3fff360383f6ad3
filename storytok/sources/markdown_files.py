"""Markdown -> paragraphs."""

import functools
import re
from collections.abc import Iterator
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from storytok.cleaning.mending import html_edits
from storytok.config import ReadOptions
from storytok.edits import edited
from storytok.sources import books, wraps
from storytok.sources.chapters import is_heading
from storytok.sources.collector import Collector
from storytok.sources.files import Content
from storytok.sources.records import BadInput, Book, Chunk
from storytok.story import Story

_FRONT_MATTER = re.compile(
    r"\s*---[ \t]*\n([\w\"-]+:.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL
)
# Anything else after "[Anna]:" or in "[Anna](sighing)" is the story's own words.
_ADDRESS = re.compile(
    r"(?i)\w+://|mailto:|data:|www\.|\.{0,2}/|#[a-z]|#?$|.*\.(x?html?|md|png|jpe?g|gif|svg|webp|pdf|txt)\b"
)
_DEFINITION = re.compile(r"(?m)^( {0,3})(\[(\w[^[\]\n]*)\]:)(?= *([^\s<#]\S*) *$)")
_REFERENCE = re.compile(r"\[([^[\]\n]+)\](?!:)")
_DEEPEST = 40
_CREDIT = re.compile(r"[*+-] +(\w[\w ]{0,30}): *\[?(.*?)\]?")


def cut(content: Content, template: Chunk, options: ReadOptions) -> Iterator[Chunk]:
    return content.whole(template)


def read(chunk: Chunk, data: bytes, collector: Collector) -> int:
    text = books.text_of(data, collector)
    numbers: list[int] = []
    book = Book(numbers=numbers)
    if front := _FRONT_MATTER.match(text):
        book.fields = _front_matter(front[1])
        text = "\n" * front[0].count("\n") + text[front.end() :]
    lines = _without_credits(text.rstrip().split("\n"), book.fields)
    margin = None if collector.options.keep_wraps else wraps.find_margin(lines)
    prefix, level, line = "", 0, 0
    source = "\n".join(lines)
    for token in _parser().parse(_with_speakers_kept(source)):
        line = token.map[0] + 1 if token.map else line
        if token.level >= _DEEPEST - 1:  # the parser drops what lies deeper
            raise BadInput("nested too deeply", f"line {line} is nested too deeply. Flatten it.")
        if token.type == "heading_open":
            level = int(token.tag[1])
        elif token.type == "list_item_open":
            # "1914. The war began.", "- Hola -dijo Ana." and "+ 5 Strength" are no lists.
            prefix += f"{token.info}{token.markup} " if token.markup != "*" else ""
        elif token.nesting == 0 or (token.type == "list_item_close" and prefix):
            paragraph = (prefix + _plain(token)).strip("\n").rstrip(" ")
            if paragraph.strip():
                if level:
                    book.heading_levels[len(book.lines)] = level
                book.lines.append(
                    wraps.unwrap(paragraph.split("\n"), margin) if margin else paragraph
                )
                numbers.append(line)
            prefix, level = "", 0
    kept = sum(len(word) for paragraph in book.lines for word in paragraph.split())
    collector.tally.drop("Markdown's marks", sum(map(len, source.split())) - kept)
    if not chunk.part and _opens_with_title(book):
        book.fields.setdefault("brief", {"title": book.lines[0]})
    books.read_paragraphs(book, chunk, collector)
    return 0


def _with_speakers_kept(source: str) -> str:
    """A line such as "[Anna]: /shrug" defines a link only if the text refers to it."""
    if "]:" not in source:
        return source
    used = {label.lower() for label in _REFERENCE.findall(source)}

    def escaped(line: re.Match[str]) -> str:
        would_vanish = _ADDRESS.match(line[4]) and line[3].lower() not in used
        return f"{line[1]}\\{line[2]}" if would_vanish else line[0]

    return _DEFINITION.sub(escaped, source)


def _opens_with_title(book: Book) -> bool:
    """Whether the first line is the one top heading, and the front matter names no title."""
    tops = [number for number, level in book.heading_levels.items() if level == 1]
    is_named = "title" in map(str.lower, book.fields)
    return tops == [0] and not is_named and not is_heading(book.lines[0])


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return _ADDRESS.match(url) is not None


@functools.cache
def _parser() -> MarkdownIt:
    return _Parser("commonmark", {"maxNesting": _DEEPEST}).enable(["table", "strikethrough"])


def _plain(token: Token) -> str:
    if token.type == "inline":
        return "".join(map(_plain, token.children or ())).strip(" ")
    if token.type == "fence" and not re.fullmatch(r"[a-z]*", words := token.info.strip(" ~")):
        return f"{words}\n{token.content}"  # no language's name, as in "~~~ Years later ~~~"
    if token.type in ("softbreak", "hardbreak"):
        return "\n"
    if token.type in ("html_inline", "html_block"):
        return edited(Story(token.content), html_edits(token.content)).text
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
