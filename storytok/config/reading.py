"""Settings for reading stories, which includes cleaning them."""

import codecs
import re
from dataclasses import dataclass, field
from typing import Any, Literal

from storytok.config.cleaning import CleanOptions
from storytok.config.options import flag
from storytok.config.values import comma_parts
from storytok.errors import StorytokError
from storytok.kinds import CAST, STORY
from storytok.story import control_name

Format = Literal[
    "auto",
    "jsonl",
    "json",
    "csv",
    "tsv",
    "parquet",
    "arrow",
    "text",
    "markup",
    "markdown",
    "html",
    "epub",
]


@dataclass(frozen=True, kw_only=True)
class ReadOptions(CleanOptions):
    on_error: Literal["stop", "skip"] = flag("stop", "What a bad record does.")
    input_format: Format = flag("auto", "Read files as this, whatever their names.")
    encoding: str | None = flag(None, "Encoding of text files. Default: detect it.")

    text_field: tuple[str, ...] = flag((), "Field with the text, or several to join: a,b,c.")
    join_with: str = flag(" ", "What goes between joined fields. Default: a space.")
    tag_field: tuple[str, ...] = flag((), "FIELD=KIND: read a field as a whole-story tag.")
    brief_field: tuple[str, ...] = flag((), "FIELD or FIELD=NAME: put a field in the brief.")
    ignore_field: tuple[str, ...] = flag((), "A field that does not mean what its name says.")
    default_lang: str | None = flag(None, "Language of stories that name none. Default: detect it.")
    # By kind, a field's values -> ours; null for no tag.
    tag_values: dict[str, dict[Any, str | None]] = field(default_factory=dict)
    # Shared with training: a field named for one of these kinds is a whole-story tag.
    controls: dict[str, tuple[str, ...]] = field(default_factory=dict)

    separator: str | None = flag(None, "What parts stories in a text file. Default: <|endoftext|>")
    chapters: bool = flag(False, "Make each chapter of a book a story.")
    chapter_pattern: str | None = flag(None, "Regular expression for a chapter's first line.")
    folder_as_work: bool = flag(False, "Read a folder's files as the chapters of one work.")
    file_as_work: bool = flag(False, "Never take numbered files for the chapters of their folder.")
    keep_wraps: bool = flag(False, "Leave hard-wrapped lines as they are.")

    def check(self) -> None:
        super().check()
        try:
            codecs.lookup(self.encoding or "utf-8")
            "".encode(self.encoding or "utf-8")  # refuses codecs such as base64
        except LookupError:
            raise StorytokError(
                f"Unknown `encoding` {self.encoding!r}. Use a name such as utf-8, utf-16, cp1252, "
                "gb18030, big5 or cp932."
            ) from None
        try:
            re.compile(self.chapter_pattern or "")
        except re.error as error:
            raise StorytokError(f"`chapter_pattern` is no regular expression: {error}.") from None
        if self.separator == "":
            raise StorytokError(r"`separator` is empty. For one story a line, give \n.")
        if self.folder_as_work and self.file_as_work:
            raise StorytokError("`folder_as_work` and `file_as_work` are opposites. Choose one.")
        for mapping in listed(self.brief_field):
            if control_name(mapping.rpartition("=")[2].rpartition(".")[2]) in (CAST, STORY, ""):
                raise StorytokError(
                    f"`brief_field` {mapping} needs another name in the brief. Write FIELD=NAME."
                )
        if self.folder_as_work and (self.chapters or self.chapter_pattern):
            raise StorytokError(
                "`folder_as_work` makes each file a chapter, and `chapters` cuts files. Choose one."
            )


def listed(values: tuple[str, ...]) -> list[str]:
    """Return the names in a setting that may be repeated, or separated by commas."""
    return [name for value in values for name in comma_parts(value)]


def unescaped(typed: str) -> str:
    r"""Return a setting with \n and \t, which are hard to type in a shell, made real."""
    return typed.replace(r"\n", "\n").replace(r"\t", "\t")
