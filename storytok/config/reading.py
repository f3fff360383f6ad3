"""Settings for reading and cleaning stories."""

from dataclasses import dataclass
from typing import Literal

from storytok.config.options import Options, flag


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Options):
    on_error: Literal["stop", "skip"] = flag("stop", "What a bad record does.")
