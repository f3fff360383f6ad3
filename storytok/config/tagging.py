"""Settings for tagging."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import msgspec

from storytok.config.options import Options, flag
from storytok.errors import StorytokError


class Teacher(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A slow labeller for one kind: a Hugging Face `model`, a chat `model` at `url`, or `function`.

    `values` lists the choices, or maps each to a few words that describe it; style and emotion
    have theirs already. `function` takes a text and returns a value, None, or a mapping of values
    to probabilities; in YAML it is spelled "module:name".
    """

    kind: str
    values: tuple[str, ...] | dict[str, str] = ()
    scope: Literal["story", "passage"] | None = None  # default: passage for emotion, else story
    model: str | None = None
    url: str | None = None
    key_env: str = "STORYTOK_API_KEY"  # the variable that holds the key for `url`
    function: Any = None
    examples: dict[str, tuple[str, ...]] = {}  # labelled passages by value
    min_confidence: Annotated[float, msgspec.Meta(gt=0, lt=1)] = 0.5


@dataclass(frozen=True, kw_only=True)
class TierOptions(Options):
    tagging: Literal["fast", "accurate", "llm"] = flag("fast", "The tier that finds the tags.")
    llm_url: str | None = flag(None, "For --tagging llm: an OpenAI-compatible URL.")
    llm_model: str | None = flag(None, "The name of the model at that URL.")
    llm_key_env: str = "STORYTOK_API_KEY"  # the variable that holds its key
    llm_window: Annotated[int, msgspec.Meta(ge=100)] = 2000  # tokens of story in one request

    def check(self) -> None:
        super().check()
        if self.tagging == "llm" and not (self.llm_url and self.llm_model):
            raise StorytokError(
                "--tagging llm needs --llm-url, such as http://localhost:8080/v1, and --llm-model."
            )
        if self.tagging != "llm" and (self.llm_url or self.llm_model):
            raise StorytokError("--llm-url and --llm-model have no effect without --tagging llm.")


@dataclass(frozen=True, kw_only=True)
class TagOptions(TierOptions):
    tag: tuple[str, ...] = flag((), "Kinds to tag, separated by commas. Default: all.")
    no_tag: bool = flag(False, "Add no tags; those that stories carry are kept.")
    no_brief: bool = flag(False, "Give stories no brief.")
    cast: str | None = flag(None, "YAML file of casts by work.")
    taggers: tuple[str, ...] = flag((), "A file from `storytok learn`.", name="--tagger")
    teachers: tuple[Teacher, ...] = ()
