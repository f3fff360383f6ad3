"""EPUB books -> the paragraphs of their story pages, in reading order."""

import io
import posixpath
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from lxml import etree

from storytok.config import ReadOptions
from storytok.sources import books, html_files, limits
from storytok.sources.chapters import is_heading
from storytok.sources.collector import Collector
from storytok.sources.encodings import damaged_lines, decoded, undecodable
from storytok.sources.files import Content
from storytok.sources.records import BadInput, Book, Chunk
from storytok.text.marks import QUOTES, SENTENCE_ENDS

# As EPUB 3 marks pages, as EPUB 2's guide lists them, and as their files are called.
_NOT_STORY = re.compile(
    r"frontmatter|backmatter|cover|(half)?title[-_]?page|toc|contents|nav|imprint|colophon"
    r"|(un)?copyright([-_]page)?|dedication|acknowledge?ments|endnotes|loi"
)
_STORY = {"bodymatter", "chapter", "prologue", "epilogue"}
_CONTENTS = {"toc", "contents", "nav"}
_LONGEST_SHORT_PAGE = 2000  # in characters; a cover, title page or imprint is shorter
_SENTENCE = re.compile(rf"[^\W\d][{re.escape(SENTENCE_ENDS + QUOTES)}]\s*$")
_HEADINGS = ("h1", "h2", "h3", "h4")
_ENCRYPTION = "META-INF/encryption.xml"


def cut(content: Content, template: Chunk, options: ReadOptions) -> Iterator[Chunk]:
    return content.whole(template)


def read(chunk: Chunk, data: bytes, collector: Collector) -> int:
    collector.unit = "section"
    numbers: list[int] = []
    book = Book(numbers=numbers)
    try:
        for number, (page, is_story) in enumerate(_pages(data, book.fields), 1):
            start = len(book.lines)
            if page is None or not is_story:
                lost = 0 if page is None else html_files.characters(page)
                collector.leave_out(number, books.NOT_STORY, lost)
            elif not html_files.add_paragraphs(page, book, collector.tally):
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


def _pages(data: bytes, fields: dict[str, Any]) -> Iterator[tuple[Any, bool]]:
    """Yield each page of the spine, parsed or None if blank, and whether it is of the story."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    members = {_true_name(info): info for info in archive.infolist()}
    members |= {info.filename: info for info in archive.infolist()}
    unpacked_bytes = 0

    def member(name: str) -> bytes:
        nonlocal unpacked_bytes
        info = members.get(unicodedata.normalize("NFC", name)) or archive.getinfo(name)
        size = info.file_size
        unpacked_bytes += size
        limits.check_expansion(len(data), unpacked_bytes)
        if unpacked_bytes > limits.RECORD_BYTES:
            raise limits.too_large()
        with archive.open(info) as file:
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
    guide = [(entry.get("href"), entry.get("type", "")) for entry in package.iter("{*}reference")]

    for entry in package.iter("{*}itemref"):
        item = items[entry.get("idref")]
        href = item.get("href", "")
        name = posixpath.normpath(posixpath.join(posixpath.dirname(package_name), unquote(href)))
        if name in locked:
            raise BadInput("locked file", "the book is locked by DRM. Use a copy that is not.")
        marks = {kind for target, kind in guide if target == href}
        marks |= {*item.get("properties", "").split()}
        marks.add(posixpath.basename(name).partition(".")[0].lower())
        page = None
        if "html" in item.get("media-type", "html"):
            text = decoded(member(name), None)
            if damaged := damaged_lines(text):
                raise undecodable(f"line {min(damaged) + 1} of {name}", None)
            page = html_files.parse(text)
        yield page, page is not None and entry.get("linear") != "no" and _is_story(page, marks)


def _true_name(info: zipfile.ZipInfo) -> str:
    """Names in an EPUB are UTF-8, whether or not the archive says so."""
    name = info.filename
    if not info.flag_bits & 0x800:
        name = name.encode("cp437", "replace").decode(errors="replace")
    return unicodedata.normalize("NFC", name)


def _is_story(page: Any, marks: set[str]) -> bool:
    """A page's own marks are believed. A guide or a name may speak only of how the file starts."""
    tops = page.xpath("body | body[count(*) = 1]/*")
    own = {mark for element in tops for mark in element.get("epub:type", "").split()}
    if own & _STORY:
        return True
    if any(map(_NOT_STORY.fullmatch, own)):
        return False
    if not any(map(_NOT_STORY.fullmatch, marks)):
        return True
    unlinked = page.xpath("//body//text()[not(ancestor::a[@href] or ancestor::nav)]")
    prose = sum(len(text) for text in unlinked if _SENTENCE.search(text))
    headings = ("".join(heading.itertext()).strip() for heading in page.iter(*_HEADINGS))
    if prose and (marks & _CONTENTS or any(map(is_heading, headings))):
        return True
    return prose > _LONGEST_SHORT_PAGE and not any("copyright" in mark for mark in marks)


def _damaged(cause: str) -> BadInput:
    return BadInput("damaged file", f"this is not a whole EPUB book ({cause}). Download it again.")
