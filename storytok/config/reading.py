"""Settings for reading and cleaning stories."""

from dataclasses import dataclass, field
from typing import Literal

from storytok.config.options import Options, flag


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Options):
    on_error: Literal["stop", "skip"] = flag("stop", "What a bad record does.")
    # Shared with training: a field named for one of these kinds is a whole-story tag.
    controls: dict[str, tuple[str, ...]] = field(default_factory=dict)
