"""Telling a file's format from its name and its first bytes."""

import re

from storytok.sources.fields import TEXT_NAMES
from storytok.sources.records import BadInput
from storytok.story import control_name

_BY_SUFFIX = {
    **dict.fromkeys(("jsonl", "ndjson", "jsonlines"), "jsonl"),
    **dict.fromkeys(("parquet", "pq"), "parquet"),
    **dict.fromkeys(("arrow", "arrows", "feather"), "arrow"),
    **dict.fromkeys(("txt", "text"), "text"),
    **dict.fromkeys(("md", "markdown"), "markdown"),
    **dict.fromkeys(("html", "htm", "xhtml"), "html"),
    **{name: name for name in ("json", "csv", "tsv", "epub")},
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
    r'\W*?(?:(?P<json>(?:\[\s*)?\{\s*")|'
    r"(?P<html><!doctype html|<html|<\?xml[^>]*>\s*<(!doc|html)))",
    re.IGNORECASE,
)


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


def format_of(name: str, named: str | None, head: bytes) -> str:
    """Return the format to read a file in. `named` is what its name or the user says."""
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
    if named:
        return named
    start = _TEXT_STARTS.match(head[:400].decode("ascii", "ignore").replace("\0", ""))
    if start:
        return "json" if start["json"] else "html"
    return "csv" if _is_table_header(head.partition(b"\n")[0]) else "text"


def _is_table_header(line: bytes) -> bool:
    """Two or more bare names, one of them for a text; prose has spaces after its commas."""
    names = re.split("[,;\t]", line.decode("utf-8-sig", "replace").rstrip("\r").replace('"', ""))
    bare = all(re.fullmatch(r"(\w[\w .-]{0,40})?", name) for name in names)
    return bare and len(names) > 1 and any(control_name(name) in TEXT_NAMES for name in names)
