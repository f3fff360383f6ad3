"""Paths, folders, globs, URLs and objects -> the list of sources."""

import os
import re
import sys
from typing import Any

import msgspec
from msgspec.structs import replace

from storytok.config import ReadOptions
from storytok.errors import StorytokError, suggestion
from storytok.paths import as_path, is_url, redacted
from storytok.sources import numerals
from storytok.sources.datasets import HUB_PREFIX, dataset_sources, hub_sources, is_dataset
from storytok.sources.filesystems import Entry, FileSystem, file_system_for
from storytok.sources.formats import format_by_name, stem_and_suffix, why_unread
from storytok.sources.inputs import STDIN, classify_inputs, is_location
from storytok.sources.records import Listing, Source
from storytok.sources.splits import named_splits, with_splits_by_name
from storytok.sources.works import with_works

# Reasons to pass a file over that nobody need be warned of.
NEVER_STORIES = (_HIDDEN, _ABOUT, _OURS, _REPORT) = (
    "hidden",
    "about the folder",
    "a dataset or tokenizer",
    "a report",
)
_ABOUT_THE_FOLDER = re.compile(
    r"(readme|licen[cs]e|copying|changelog)([-_.](\w{2,3}|zh.\w+|mit|apache|cc.*))?"
    r"|dataset_infos?|requirements|sha\d*sums?|md5sums?",
    re.IGNORECASE,
)
_OF_A_TOKENIZER = re.compile(
    r"(tokenizer(_config)?|special_tokens_map|added_tokens|storytok|vocab|base_tokenizer)\.json|merges\.txt"
)
_MANIFEST = "manifest.json"
_WORK = ".storytok-build"  # all that marks the folder of a build that was killed
_OF_A_BUILD = re.compile(
    r"/((train|val|test)/\d{5,}\.(bin|npy|json)|(skipped|removed)(-\d+)?\.jsonl|manifest\.json)$"
)
_DATASET_START = re.compile(rb'\s*\{\s*"format": *"storytok"')
_REPORT_START = re.compile(rb"(?s)<!doctype html>.*<title>[^<]* \xc2\xb7 storytok</title>")
_WILDCARD = re.compile(r"[*?[]")


def find(inputs: Any, options: ReadOptions) -> Listing:
    """Return what `inputs` name: in their order, and within a folder or glob in natural order."""
    items, stories = classify_inputs(inputs)
    if stories is not None:
        return Listing([Source("<iterable>", None, None, stream=stories, format="objects")], {})
    finder = _Finder(options)
    for item in items:
        finder.add(item)
    if not finder.sources:
        passed = [f"{name} ({why})" for name, why in finder.passed_over.items()]
        found = f"all was passed over: {', '.join(passed[:5])}" if passed else "it has no files"
        raise StorytokError(
            f"The input holds no stories: {found}{', ...' * (len(passed) > 5)}. "
            "To read files whatever their names, pass --input-format."
        )
    return Listing(with_works(with_splits_by_name(finder.sources), options), finder.passed_over)


class _Finder:
    def __init__(self, options: ReadOptions) -> None:
        self.sources: list[Source] = []
        self.passed_over: dict[str, str] = {}
        self._format = None if options.input_format == "auto" else options.input_format
        self._seen: set[str] = set()
        self._is_built: dict[str, bool] = {}  # by folder
        self._closed: tuple[str, ...] = ()  # folders whose other files are not stories

    def add(self, item: Any) -> None:
        if is_dataset(item):
            self.sources += dataset_sources(item)
        elif not is_location(item):
            self._add_open_file(item, str(getattr(item, "name", "<file>")))
        elif (where := os.fspath(item) if isinstance(item, os.PathLike) else str(item)) == STDIN:
            self._add_open_file(sys.stdin, "<stdin>")
        elif where.startswith(HUB_PREFIX) and not is_url(where):
            self.sources += hub_sources(where)
        else:
            with file_system_for(where) as files:
                self._add_location(files, where)

    def _add_open_file(self, file: Any, name: str) -> None:
        file = getattr(file, "buffer", file)
        if isinstance(file.read(0), str):
            raise StorytokError("Open the file in binary mode, or give its text in a list.")
        format = self._format or format_by_name(name)
        self.sources.append(Source(name, None, None, stream=file, format=format))

    def _add_location(self, files: FileSystem, where: str) -> None:
        if entry := files.entry(where):
            if entry.kind == "folder":
                self._add_folder(files, entry, named=True)
            else:
                self._add_file(entry)
            return
        matches = files.glob(where) if _WILDCARD.search(redacted(where)) else []
        if not matches:
            raise StorytokError(_missing(where))
        for entry in sorted(matches, key=_natural_order):
            if not entry.name.startswith(self._closed):
                self._add_found(files, entry)

    def _is_built_file(self, entry: Entry) -> bool:
        """A user's files may lie beside an unfinished build's, and a pattern reaches into any."""
        if _OF_A_BUILD.search(entry.location):
            for folder in map(str, list(as_path(entry.location).parents)[:2]):
                if folder not in self._is_built:
                    is_whole = _starts(f"{folder}/{_MANIFEST}", _DATASET_START)
                    self._is_built[folder] = is_whole or (as_path(folder) / _WORK).exists()
                if self._is_built[folder]:
                    return True
        return False

    def _add_found(self, files: FileSystem, entry: Entry) -> None:
        """Take what the user did not name, if it looks like stories."""
        name = entry.name.rstrip("/").rpartition("/")[2]
        if name.startswith((".", "~$", "__MACOSX", "__pycache__")):
            self.passed_over[entry.name] = _HIDDEN
        elif entry.kind == "folder":
            self._add_folder(files, entry)
        elif _ABOUT_THE_FOLDER.fullmatch(stem_and_suffix(name)[0]):
            self.passed_over[entry.name] = _ABOUT
        elif _OF_A_TOKENIZER.fullmatch(name) or self._is_built_file(entry):
            self.passed_over[entry.name] = _OURS
        elif entry.kind != "file":
            self.passed_over[entry.name] = "not a regular file"
        elif name.endswith(".html") and _is_report(entry):
            self.passed_over[entry.name] = _REPORT
        elif self._format or format_by_name(name):
            self._add_file(entry)
        else:
            self.passed_over[entry.name] = why_unread(name)

    def _add_folder(self, files: FileSystem, folder: Entry, named: bool = False) -> None:
        if folder.identity in self._seen:  # links can make loops
            return
        self._seen.add(folder.identity)
        entries = sorted(files.children(folder), key=_natural_order)
        by_name = {entry.name.rpartition("/")[2]: entry for entry in entries}
        if _MANIFEST in by_name and _starts(by_name[_MANIFEST].location, _DATASET_START):
            if named:
                raise StorytokError(
                    f"{folder.name} is a built dataset. Give the stories that it was built from, "
                    "or get them back with `storytok export --to jsonl`."
                )
            self.passed_over[folder.name] = _OURS
            self._closed += (f"{folder.name}/",)
        elif names := _json(by_name.get("dataset_dict.json")).get("splits"):
            for name, split in zip(names, named_splits(names), strict=True):
                before = len(self.sources)
                self._add_folder(files, _listed(by_name, name, folder))
                self.sources[before:] = [replace(s, split=split) for s in self.sources[before:]]
            self._closed += (f"{folder.name}/",)
        elif shards := _json(by_name.get("state.json")).get("_data_files"):
            for shard in shards:  # other Arrow files beside them are caches of `map`
                self._add_file(_listed(by_name, shard["filename"], folder))
            self._closed += (f"{folder.name}/",)
        else:
            for entry in entries:
                self._add_found(files, entry)

    def _add_file(self, entry: Entry) -> None:
        if entry.identity in self._seen:
            return
        self._seen.add(entry.identity)
        format = self._format or format_by_name(entry.name)
        # A pipe can be read once, by this process alone.
        stream = entry.location if entry.kind == "pipe" else None
        self.sources.append(
            Source(entry.name, entry.size, entry.version, None, entry.location, stream, format)
        )


def _natural_order(entry: Entry) -> tuple[list[Any], str]:
    return numerals.natural_order(entry.name), entry.name


def _json(entry: Entry | None) -> dict[str, Any]:
    """Return what a file that may describe its folder holds; nothing if it is something else."""
    if entry is None or entry.kind != "file" or (entry.size or 0) > 64 << 20:
        return {}
    try:
        return msgspec.json.decode(as_path(entry.location).read_bytes(), type=dict[str, Any])
    except (ValueError, RecursionError):
        return {}


def _is_report(entry: Entry) -> bool:
    """Opening each remote page would cost a request, so there only the usual name is looked at."""
    if is_url(entry.location) and "report" not in entry.name.rpartition("/")[2]:
        return False
    return _starts(entry.location, _REPORT_START)


def _starts(location: str, start: re.Pattern[bytes]) -> bool:
    try:
        with as_path(location).open("rb") as file:
            return start.match(file.read(1000)) is not None
    except OSError:
        return False


def _listed(by_name: dict[str, Entry], name: str, folder: Entry) -> Entry:
    if name not in by_name:
        raise StorytokError(f"The saved dataset {folder.name} has lost {name}. Save it again.")
    return by_name[name]


def _missing(where: str) -> str:
    shown = redacted(where)
    if _WILDCARD.search(shown):
        return f"No file matches {shown}."
    hint = ""
    if not is_url(where):
        if "\n" in where or len(where) > 200:
            return f"There is no file {where[:40]!r}... To give a story's text, put it in a list."
        path = as_path(where)
        if path.parent.is_dir():
            hint = suggestion(path.name, (sibling.name for sibling in path.parent.iterdir()))
        elif re.fullmatch(r"\w[\w.-]*/[\w.-]+", where) and not format_by_name(where):
            hint = f" For a dataset on the Hugging Face Hub, write {HUB_PREFIX}{where}."
    return f"There is no such file or folder: {shown}.{hint}"
