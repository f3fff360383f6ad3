"""HTML and XHTML pages -> paragraphs."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from storytok.config import ReadOptions
from storytok.sources import books, wraps
from storytok.sources.collector import Collector
from storytok.sources.encodings import decoded
from storytok.sources.files import Content
from storytok.sources.records import BadInput, Book, Chunk

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *"p div section article main header blockquote li dt dd tr pre hr center body".split(),
    *"ul ol dl table figure figcaption caption address hgroup aside footer".split(),
    *_HEADINGS,
}
_NOT_TEXT = set(
    "head title script style template noscript nav svg button select iframe rt rp".split()
)
_NOT_TEXT_ROLES = {"noteref", "pagebreak", "pagenum", "pageno", "pg-boilerplate", "footnote"}
_END_TAGS = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_BREAK = "\0"  # stands for <br> until white space is settled; the parser lets none through
_WHITE_SPACE = re.compile(r"[ \t\r\n]{2,}|[\t\r\n]")


def cut(content: Content, template: Chunk, options: ReadOptions) -> Iterator[Chunk]:
    return content.whole(template)


def read(chunk: Chunk, data: bytes, collector: Collector) -> int:
    page = parse(decoded(data, collector.options.encoding))
    book = Book()
    if page is not None:
        if title := page.findtext("head/title", "").strip():
            book.fields["title"] = title
        book.numbers = add_paragraphs(page, book)
    books.read_paragraphs(book, chunk, collector)
    return 0


def parse(text: str) -> Any:
    """Return a page's root, or None if it is blank."""
    parser = etree.HTMLParser(
        encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True
    )
    # Browsers show what follows these end tags; the parser would drop it.
    page = etree.fromstring(_END_TAGS.sub("", text).encode(), parser)
    for error in parser.error_log.filter_from_fatals():  # the parser drops all that follows
        raise BadInput("broken HTML", f"broken HTML on line {error.line}: {error.message.strip()}.")
    return page


def roles(element: Any) -> set[str]:
    """Return what an element says that it is."""
    names = " ".join(element.get(name, "") for name in ("epub:type", "role", "class"))
    return {name.removeprefix("doc-") for name in names.split()}


def add_paragraphs(page: Any, book: Book) -> list[int]:
    """Add a page's paragraphs to `book`, and return the line on which each starts."""
    numbers: list[int] = []
    pieces: list[str] = []
    line = level = preformatted = 0
    main = page.find(".//main")
    root = page if main is None else main
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        tag, starts = element.tag, event == "start"
        if tag in _BLOCKS:
            if paragraph := _paragraph("".join(pieces), preformatted > 0):
                if level:
                    book.heading_levels[len(book.lines)] = level
                book.lines.append(paragraph)
                numbers.append(line or 1)
            pieces.clear()
            line, level = element.sourceline, _HEADINGS.get(tag, 0) if starts else 0
            preformatted += (tag == "pre") * (1 if starts else -1)
        if not starts:
            pieces.append(_BREAK if tag == "br" else " " if tag in ("td", "th") else "")
            pieces.append(element.tail or "")
        elif _is_text(element):
            pieces.append(element.text or "")
        else:
            walk.skip_subtree()
    return numbers


def _is_text(element: Any) -> bool:
    if element.tag in _NOT_TEXT or (element.tag == "footer" and element.getparent().tag == "body"):
        return False
    return not element.attrib or not (
        "hidden" in element.attrib or roles(element) & _NOT_TEXT_ROLES
    )


def _paragraph(text: str, preformatted: bool) -> str:
    if not text.replace(_BREAK, "").strip():
        return ""
    if preformatted:
        return text.replace(_BREAK, "\n").strip("\r\n").rstrip()

    def gap(match: re.Match[str]) -> str:
        start, end = match.span()
        before, after = text[max(0, start - 2) : start], text[end : end + 2]
        return "" if "\n" in match[0] and wraps.breaks_without_space(before, after) else " "

    text = _WHITE_SPACE.sub(gap, text)
    return "\n".join(line.strip(" ") for line in text.split(_BREAK)).strip("\n")
