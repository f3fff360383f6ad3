"""Settings for tagging."""

from dataclasses import dataclass

from storytok.config.options import Options, flag


@dataclass(frozen=True, kw_only=True)
class TagOptions(Options):
    tag: tuple[str, ...] = flag((), "Kinds to tag, separated by commas. Default: all.")
    no_tag: bool = flag(False, "Add no tags; those that stories carry are kept.")
    cast: str | None = flag(None, "YAML file of casts by work.")
