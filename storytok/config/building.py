"""Settings for writing a dataset."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from storytok.config.options import Options, flag


@dataclass(frozen=True, kw_only=True)
class RunOptions(Options):
    """How the work is done. None of these changes the result."""

    workers: Annotated[int, Meta(ge=1)] | None = flag(None, "Processes. Default: one a core.")
    engine: Literal["local", "ray"] = flag("local", "Run on this machine or on a Ray cluster.")
    overwrite: bool = flag(False, "Replace what the output holds.")


@dataclass(frozen=True, kw_only=True)
class BuildOptions(Options):
    tokenizer: str | None = flag(None, "A folder, file or Hub name. Default: learn one.")
    val: Annotated[float, Meta(ge=0, lt=1)] = flag(0.01, "Share held out for validation.")
    val_inputs: tuple[str, ...] = flag(
        (), "Files that are the validation split.", name="--val-input"
    )
    duplicates: Literal["exact", "near", "keep"] = flag("exact", "Which duplicates to drop.")
    shard_tokens: Annotated[int, Meta(ge=1)] = flag(100_000_000, "Tokens in a shard.")
    append: bool = flag(False, "Add the stories to the dataset in the output folder.")
