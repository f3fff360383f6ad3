"""Telling a file's format from its name and its first bytes."""

import csv
import io
import itertools
import json
import re

from storytok.sources.field_names import STORY_NAMES, TEXT_NAMES
from storytok.sources.records import BadInput
from storytok.story import control_name

_BY_SUFFIX = {
    **dict.fromkeys(("jsonl", "ndjson", "jsonlines"), "jsonl"),
    **dict.fromkeys(("parquet", "pq"), "parquet"),
    **dict.fromkeys(("arrow", "arrows", "feather"), "arrow"),
    **dict.fromkeys(("txt", "text"), "text"),
    **dict.fromkeys(("md", "markdown"), "markdown"),
    **dict.fromkeys(("html", "htm", "xhtml"), "html"),
    **{name: name for name in ("json", "csv", "tsv", "epub", "markup")},
}
ONE_STORY_FORMATS = ("text", "markdown", "html", "epub")
_PACKED = ("gz", "gzip", "zst", "zstd", "xz", "bz2")
# Formats that people do keep stories in, with the way to make them readable.
_ADVICE = {
    "pdf": "a PDF. Extract its text first, by OCR if it is scanned",
    **dict.fromkeys(("zip", "tar", "tgz", "7z", "rar"), "an archive of files. Unpack it first"),
    **dict.fromkeys(("xlsx", "xls", "ods"), "a spreadsheet. Save it as CSV"),
    **dict.fromkeys(("docx", "doc", "odt", "rtf"), "a word processor's file. Save it as text"),
    **dict.fromkeys(("mobi", "azw3", "fb2"), "an e-book. Convert it to EPUB"),
}
_SIGNATURES = re.compile(
    rb"(?P<parquet>PAR1\x15)|(?P<arrow>ARROW1\0|\xff\xff\xff\xff..\0\0)"
    rb"|(?P<epub>PK\x03\x04.{26}mimetypeapplication/epub)"
    rb"|(?P<pdf>%PDF-)|(?P<rtf>\{\\rtf)|(?P<zip>PK\x03\x04)|(?P<tar>.{257}ustar[\0 ])"
    rb"|(?P<pointer>version https://git-lfs)",
    re.DOTALL,
)
_TEXT_STARTS = re.compile(
    r'\s*(?:(?P<json>(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*"(?:[^"\\\n]|\\.)*"\s*,\s*")|'
    r"(?P<html><!doctype html|<html|<\?xml[^>]*>\s*<(!doc|html)))",
    re.IGNORECASE,
)
# What `storytok tag --markup` writes first, or a story cut out of such a file.
_MARKUP = re.compile(
    r"\s*(# storytok markup|(#.*+\s*+)*+<story>\s*\n(id|lang|language|work|title|mood|cast): )"
)
# How any of these may start: with a mark, or with a short name and a delimiter or line end.
_NOT_PROSE = re.compile(r'\s*[#<[{"]|[\w .-]{0,41}[,;|\t](?! )|[a-z_]+[,;\r\n]')
_COLUMN = re.compile(r"(\w[\w .-]{0,40})?| [a-z_]+")  # in prose, a comma has more words after it
_ASCII_NAME = re.compile(r"[A-Za-z_]([A-Za-z0-9_. ]*[A-Za-z0-9_])?")
_SEPARATOR_LINE = re.compile(r"\n<\|endoftext\|>\r?\n")
_ROWS_LOOKED_AT = 20
_LONG_ROW = 4000  # characters; such a first row may reach past what is looked at


def stem_and_suffix(name: str) -> tuple[str, str]:
    """Return a file's name in two, any compression aside: "a/Fox.TXT.gz" -> ("Fox", "txt")."""
    stem = name.rpartition("/")[2]
    while "." in stem:
        stem, _, suffix = stem.rpartition(".")
        if suffix.lower() not in _PACKED:
            return stem, suffix.lower()
    return stem, ""


def format_by_name(name: str) -> str | None:
    return _BY_SUFFIX.get(stem_and_suffix(name)[1])


def why_unread(name: str) -> str:
    """Return why a file without a format is passed over."""
    advice = _ADVICE.get(stem_and_suffix(name)[1])
    return advice.partition(".")[0] if advice else "unknown type"


def format_of(name: str, named: str | None, head: bytes, *, is_told: bool) -> str:
    """Return the format to read a file in. `named` is what its name says, or the user has told."""
    signature = _SIGNATURES.match(head)
    found = signature.lastgroup if signature else None
    if found in ("parquet", "arrow", "epub"):
        return found
    if found == "pointer":
        raise BadInput("not downloaded", "this is a Git LFS pointer. Run `git lfs pull`.")
    suffix = stem_and_suffix(name)[1]
    if (found and named != "epub") or (not named and suffix in _ADVICE):
        advice = _ADVICE.get(suffix) or _ADVICE[str(found)]
        raise BadInput("unreadable format", f"this is {advice}.")
    if named and is_told:
        return named
    text = head[:16384].decode(json.detect_encoding(head), "replace")
    if not _NOT_PROSE.match(text):
        return named or "text"
    if _MARKUP.match(text):
        return "markup"
    if named and named != "text":  # programs save anything under the name .txt
        return named
    if _SEPARATOR_LINE.search(text):
        return "text"
    if start := _TEXT_STARTS.match(text):
        return "html" if start["html"] else "text" if _prose_follows_json(text) else "json"
    return "text" if is_told else _table_format(text) or "text"


def _prose_follows_json(text: str) -> bool:
    """A story may open with what a screen shows."""
    text = text.lstrip()
    try:
        _, end = json.JSONDecoder().raw_decode(text)
    except (ValueError, RecursionError):
        return False
    return text[end:].lstrip()[:1] not in ",{["


def _table_format(text: str) -> str | None:
    """A table opens with bare names, and has rows as wide. Unusual names need more such rows."""
    first, _, rest = text.replace("\r\n", "\n").replace("\r", "\n").partition("\n")
    has_quoted_row = re.search(r'(?m)^".*"$', rest) is not None
    if first.strip('"') in TEXT_NAMES and first.isascii() and rest[:1].strip():
        return "csv" if has_quoted_row or (first == "text" and rest.count("\n") > 2) else None
    for delimiter in "\t,;|":
        names = first.replace('"', "").split(delimiter)
        if len(names) < 2 or not all(map(_COLUMN.fullmatch, names)):
            continue
        rows = csv.reader(io.StringIO(rest), delimiter=delimiter, skipinitialspace=True)
        widths = [len(row) for row in itertools.islice(filter(None, rows), _ROWS_LOOKED_AT)]
        if any(control_name(name) in STORY_NAMES for name in names):
            is_table = len(names) in widths or (len(widths) == 1 and len(rest) > _LONG_ROW)
        else:  # the last row may be cut off
            is_table = all(map(_ASCII_NAME.fullmatch, names)) and set(widths[:-1]) == {len(names)}
        if is_table:
            return "tsv" if delimiter == "\t" else "csv"
    return None
