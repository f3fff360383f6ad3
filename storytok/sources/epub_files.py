"""EPUB books -> the paragraphs of their story pages, in reading order."""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from lxml import etree

from storytok.config import ReadOptions
from storytok.sources import books, html_files, limits
from storytok.sources.collector import Collector
from storytok.sources.encodings import decoded
from storytok.sources.files import Content
from storytok.sources.records import BadInput, Book, Chunk

# As EPUB 3 marks pages, as EPUB 2's guide lists them, and as their files are called.
_NOT_STORY = re.compile(
    r"frontmatter|backmatter|cover|(half)?title[-_]?page|toc|contents|nav|imprint|colophon"
    r"|(un)?copyright([-_]page)?|dedication|acknowledge?ments|endnotes|loi"
)
_ENCRYPTION = "META-INF/encryption.xml"


def cut(content: Content, template: Chunk, options: ReadOptions) -> Iterator[Chunk]:
    return content.whole(template)


def read(chunk: Chunk, data: bytes, collector: Collector) -> int:
    collector.unit = "section"
    numbers: list[int] = []
    book = Book(numbers=numbers)
    try:
        for number, page in enumerate(_pages(data, book.fields), 1):
            start = len(book.lines)
            if page is None or not html_files.add_paragraphs(page, book):
                collector.leave_out(number, books.NOT_STORY)
            else:
                book.sections.append(start)
                numbers += [number] * (len(book.lines) - start)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, etree.XMLSyntaxError) as error:
        raise _damaged(str(error).strip('"')) from None
    except (RuntimeError, ValueError) as error:  # a password, or a table that points nowhere
        raise _damaged(str(error)) from None
    if not book.lines:
        raise BadInput("no text", "the book has no text. If its pages are pictures, run OCR first.")
    books.read_paragraphs(book, chunk, collector)
    return 0


def _pages(data: bytes, fields: dict[str, Any]) -> Iterator[Any]:
    """Yield each page of the spine, parsed, or None for one that is no part of the story."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    unpacked_bytes = 0

    def member(name: str) -> bytes:
        nonlocal unpacked_bytes
        size = archive.getinfo(name).file_size
        unpacked_bytes += size
        limits.check_expansion(len(data), unpacked_bytes)
        if unpacked_bytes > limits.RECORD_BYTES:
            raise limits.too_large()
        with archive.open(name) as file:
            return file.read(size)

    def xml(name: str) -> Any:
        return etree.fromstring(member(name), etree.XMLParser(resolve_entities=False))

    rootfile = xml("META-INF/container.xml").find(".//{*}rootfile")
    if rootfile is None:
        raise _damaged("it names no package")
    package_name = rootfile.get("full-path", "")
    package = xml(package_name)
    for ours, theirs in (("title", "title"), ("author", "creator")):
        if value := package.findtext(f"{{*}}metadata//{{*}}{theirs}", "").strip():
            fields[ours] = value
    locked = set()
    if _ENCRYPTION in archive.namelist():  # often for fonts alone
        locked = {unquote(e.get("URI", "")) for e in xml(_ENCRYPTION).iter("{*}CipherReference")}
    items = {item.get("id"): item for item in package.iter("{*}item")}
    guide = {entry.get("href"): entry.get("type", "") for entry in package.iter("{*}reference")}

    for entry in package.iter("{*}itemref"):
        item = items[entry.get("idref")]
        href = item.get("href", "")
        name = posixpath.normpath(posixpath.join(posixpath.dirname(package_name), unquote(href)))
        if name in locked:
            raise BadInput("locked file", "the book is locked by DRM. Use a copy that is not.")
        marks = {guide.get(href, ""), *item.get("properties", "").split()}
        marks.add(posixpath.basename(name).partition(".")[0].lower())
        page = None
        if "html" in item.get("media-type", "html") and entry.get("linear") != "no":
            page = html_files.parse(decoded(member(name), None))
        if page is not None:
            for element in page.xpath("body | body[count(*) = 1]/*"):
                marks |= set(element.get("epub:type", "").split())
        is_story = "bodymatter" in marks or not any(map(_NOT_STORY.fullmatch, marks))
        yield page if is_story else None


def _damaged(cause: str) -> BadInput:
    return BadInput("damaged file", f"this is not a whole EPUB book ({cause}). Download it again.")
