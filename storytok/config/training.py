"""Settings for learning a tokenizer."""

from dataclasses import dataclass, field

from storytok.config.options import Options, flag


@dataclass(frozen=True, kw_only=True)
class TrainOptions(Options):
    vocab_size: int = flag(50_000, "Ids in all, specials and controls included.")
    sample_bytes: int = 48_000_000
    seed: int = 0
    controls: dict[str, tuple[str, ...]] = field(default_factory=dict)  # new values by kind
