"""HTML and XHTML pages -> paragraphs."""

import functools
import html
import re
from collections.abc import Iterator
from typing import Any

from lxml import etree
from lxml.html import defs

from storytok.config import ReadOptions
from storytok.sources import books, wraps
from storytok.sources.collector import Collector
from storytok.sources.files import Content
from storytok.sources.records import BadInput, Book, Chunk, Tally

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *"p div section article main header blockquote li dt dd tr pre hr center head body".split(),
    *"ul ol dl table figure figcaption caption address hgroup aside footer details summary".split(),
    *_HEADINGS,
}
# The parser leaves in <head> what it does not know, such as <article>, so <head> itself is read.
_CODE = {"title", "script", "style", "template"}
_NOT_TEXT = _CODE | set("noscript nav svg button select iframe rt rp".split())
_NOT_TEXT_ROLES = {"noteref", "pagebreak", "pagenum", "pageno", "pg-boilerplate", "footnote"}
_END_TAGS = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_CDATA = re.compile(r"<!\[CDATA\[((?:(?!<!\[CDATA\[).)*?)\]\]>", re.DOTALL)
# "<Fireball>", "<System: ready>" and "x<y", if their name is none of HTML's.
_ANGLED = re.compile(r"<(?!p\b|br\b)([A-Za-z][\w-]*+)(?!:\w)(?=[^<>=/]*+[<>])")
_ELEMENTS = {*defs.tags, *_BLOCKS, *_NOT_TEXT, *"bdi dialog nobr picture rb slot".split()}
_DROP_CAPITAL = re.compile(r"[\"'“‘]?[^\W\d]")
_AROUND = "menus, notes and the like"
_LEAST_MAIN_SHARE = 0.1
_BREAK = "\0"  # stands for <br> until white space is settled; the parser lets none through
_WHITE_SPACE = re.compile(r"[ \t\r\n]{2,}|[\t\r\n]")


def cut(content: Content, template: Chunk, options: ReadOptions) -> Iterator[Chunk]:
    return content.whole(template)


def read(chunk: Chunk, data: bytes, collector: Collector) -> int:
    page = parse(books.text_of(data, collector))
    book = Book()
    if page is not None:
        if title := " ".join(page.xpath("string((//title[not(ancestor::svg)])[1])").split()):
            if "</" in title:
                raise BadInput("broken HTML", "its <title> is never closed. Add </title>.")
            book.fields["title"] = title
        book.numbers = add_paragraphs(page, book, collector.tally)
        lost = collector.tally.dropped_characters.get(_AROUND, 0)
        if lost > sum(map(len, book.lines)):
            collector.tally.notice(
                "Most of a page was left out as menus or notes. If that was story, take it out of "
                "<nav> and <footer>, or put it in <main>."
            )
    books.read_paragraphs(book, chunk, collector)
    return 0


def parse(text: str) -> Any:
    """Return a page's root, or None if it is blank."""
    parser = etree.HTMLParser(
        encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True
    )
    text = _CDATA.sub(lambda section: html.escape(section[1]), text)
    if text.rfind("<!--") > max(text.rfind("-->"), text.rfind("</script"), text.rfind("</style")):
        raise BadInput("broken HTML", "a comment is never closed, and hides the rest. Add -->.")
    text = _with_angled_text_kept(text)
    # Browsers show what follows these end tags; the parser would drop it.
    page = etree.fromstring(_END_TAGS.sub("", text).encode(), parser)
    for error in parser.error_log.filter_from_fatals():  # the parser drops all that follows
        raise BadInput("broken HTML", f"broken HTML on line {error.line}: {error.message.strip()}.")
    return page


def _with_angled_text_kept(text: str) -> str:
    """What has no attribute and is never closed is a story's own words, not an element."""

    @functools.cache
    def is_element(name: str) -> bool:
        return name.lower() in _ELEMENTS or f"</{name}" in text

    return _ANGLED.sub(lambda tag: tag[0] if is_element(tag[1]) else f"&lt;{tag[1]}", text)


def roles(element: Any) -> set[str]:
    """Return what an element says that it is."""
    names = " ".join(element.get(name, "") for name in ("epub:type", "role", "class"))
    return {name.removeprefix("doc-") for name in names.split()}


def characters(element: Any) -> int:
    """Count the text in an element, but for white space and code."""
    code = sum(visible(inner.text or "") for inner in element.iter(*_CODE))
    return visible("".join(element.itertext())) - code


def visible(text: str) -> int:
    return sum(map(len, text.split()))


def add_paragraphs(page: Any, book: Book, tally: Tally) -> list[int]:
    """Add a page's paragraphs to `book`, and return the line on which each starts."""
    mains = page.xpath("//main[not(ancestor::main)][normalize-space()]")
    if mains:
        inside, everything = sum(map(characters, mains)), characters(page)
        if inside < _LEAST_MAIN_SHARE * everything:  # the mark is on something else
            mains = []
        else:
            tally.drop(_AROUND, everything - inside)
    return [line for root in mains or [page] for line in _add_paragraphs(root, book, tally)]


def _add_paragraphs(root: Any, book: Book, tally: Tally) -> list[int]:
    numbers: list[int] = []
    pieces: list[str] = []
    line = level = preformatted = 0
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        tag, starts = element.tag, event == "start"
        if tag in _BLOCKS or element is root:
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
            if tag == "img" and _DROP_CAPITAL.fullmatch(letter := element.get("alt", "")):
                pieces.append(letter)
        else:
            tally.drop(_AROUND, characters(element))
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
