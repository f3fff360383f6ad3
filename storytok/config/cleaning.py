"""Settings for cleaning stories."""

import re
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import msgspec

from storytok.config.options import Options, flag
from storytok.errors import StorytokError

NormalForm = Literal["NFC", "NFKC", "NFD", "NFKD"]
Count = Annotated[int, msgspec.Meta(ge=0)]
# The settings that follow `clean` unless they are set.
CLEAN_STEPS = (
    *("fix_mojibake", "strip_html", "detokenize"),
    *("remove_boilerplate", "remove_notes", "remove_preambles"),
    *("drop_refusals", "drop_loops", "drop_non_prose"),
)


class Cleaning(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The cleaning settings of one language. What is left unset is as for all languages."""

    clean: bool | None = None
    fix_mojibake: bool | None = None
    strip_html: bool | None = None
    detokenize: bool | None = None
    remove_boilerplate: bool | None = None
    remove_notes: bool | None = None
    remove_preambles: bool | None = None
    drop_refusals: bool | None = None
    drop_loops: bool | None = None
    drop_non_prose: bool | None = None
    drop_lines: tuple[str, ...] | None = None
    normal_form: NormalForm | None = None
    tidy_whitespace: bool | None = None
    lowercase: bool | None = None
    remove_characters: str | None = None
    min_characters: Count | None = None
    max_characters: Count | None = None


@dataclass(frozen=True, kw_only=True)
class CleanOptions(Options):
    clean: bool = flag(False, "Clean scraped and generated fiction: the next nine steps.")
    fix_mojibake: bool | None = flag(None, "Mend text that was decoded wrongly: â€œ.")
    strip_html: bool | None = flag(None, "Remove HTML tags and spell out entities.")
    detokenize: bool | None = flag(None, "Restore spaced punctuation and <newline>.")
    remove_boilerplate: bool | None = flag(None, "Remove adverts, navigation and addresses.")
    remove_notes: bool | None = flag(None, "Remove authors' and translators' notes.")
    remove_preambles: bool | None = flag(None, "Remove a model's preamble and sign-off.")
    drop_refusals: bool | None = flag(None, "Leave out a model's refusals.")
    drop_loops: bool | None = flag(None, "Leave out texts that loop.")
    drop_non_prose: bool | None = flag(None, "Leave out code, tables and the like.")

    drop_lines: tuple[str, ...] = flag(
        (), "Remove lines in which this regular expression is found.", name="--drop-line"
    )
    exclude: tuple[str, ...] = flag((), "Leave out stories that share a passage with these files.")
    filter: Any = flag(None, "MODULE:FUNCTION that takes a Story and says whether to keep it.")

    normal_form: NormalForm | None = flag(None, "Unicode normal form: NFC, NFKC, NFD or NFKD.")
    tidy_whitespace: bool = flag(False, "Shrink runs of spaces and of blank lines.")
    lowercase: bool = flag(False, "Put the text in lower case.")
    remove_characters: str = flag("", "Characters to delete.")
    min_characters: Count = flag(0, "Leave out shorter stories.")
    max_characters: Count | None = flag(None, "Leave out longer stories.")
    languages: tuple[str, ...] = flag((), "Keep only these languages: en,zh.")
    cleaning_by_language: dict[str, Cleaning] = field(default_factory=dict)

    def cleaning(self, own: Cleaning | None = None) -> Cleaning:
        """Return the settings for all languages, with a language's `own` on top."""
        settings = {name: getattr(self, name) for name in Cleaning.__struct_fields__}
        given = msgspec.structs.asdict(own or Cleaning())
        if given["clean"] is not None:  # it outranks the steps that are set for all languages
            settings |= dict.fromkeys(CLEAN_STEPS)
        settings |= {name: value for name, value in given.items() if value is not None}
        settings |= {step: settings["clean"] for step in CLEAN_STEPS if settings[step] is None}
        return Cleaning(**settings)

    def check(self) -> None:
        super().check()
        own = [p for one in self.cleaning_by_language.values() for p in one.drop_lines or ()]
        for pattern in (*self.drop_lines, *own):
            try:
                matches_all = re.search(pattern, "") and re.search(pattern, "A line.")
            except re.error as error:
                raise StorytokError(
                    f"{pattern!r} in `drop_lines` is no regular expression: {error}. Put a "
                    "backslash before each bracket that stands for itself."
                ) from None
            if matches_all:
                raise StorytokError(f"{pattern!r} in `drop_lines` would remove every line.")
        if not (self.filter is None or callable(self.filter) or ":" in str(self.filter)):
            raise StorytokError(
                f"`filter` is {self.filter!r}. Give a function, or its name as MODULE:FUNCTION."
            )
