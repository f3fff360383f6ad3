"""Settings for learning a tokenizer."""

import re
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from storytok.config.options import Options, flag
from storytok.errors import StorytokError

MAX_VOCAB_SIZE = 900_000  # the encoder packs an id into 20 bits
_SPECIAL = re.compile(r"(?!<0x..>|<SPARE_)[^\s\0▁]{2,}")  # not like a byte or a spare id


class SpecialSpellings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How the specials are written, in the order of their ids in a learned vocabulary."""

    pad: str = "<PAD>"
    bos: str = "<BOS>"
    eos: str = "<EOS>"
    unk: str = "<UNK>"
    cont: str = "<CONT>"


@dataclass(frozen=True, kw_only=True)
class TrainOptions(Options):
    vocab_size: Annotated[int, Meta(ge=1, le=MAX_VOCAB_SIZE)] = flag(
        50_000, "Ids in all, specials and controls included."
    )
    algorithm: Literal["bpe", "unigram", "byte_bpe", "wordpiece"] = flag(
        "bpe", "How pieces are learned."
    )
    min_frequency: Annotated[int, Meta(ge=1)] = flag(1, "Learn no piece seen fewer times.")
    span_words: bool = flag(False, 'Learn pieces that span words ("Once upon a time").')
    temperature: Annotated[float, Meta(ge=1)] = flag(
        1.25, "Above 1, small languages get more than their share of the pieces."
    )
    segmenter: Any = flag(
        None, "Learn Chinese and Japanese pieces inside words: jieba, or module:function."
    )
    word_list: str | None = flag(None, "File of words to keep whole, one a line.")
    words: tuple[str, ...] = ()  # more words to keep whole
    sample_bytes: Annotated[int, Meta(ge=1)] = 48_000_000
    seed: int = 0
    specials: SpecialSpellings = field(default_factory=SpecialSpellings)
    controls: dict[str, tuple[str, ...]] = field(default_factory=dict)  # new values by kind
    no_brief: bool = flag(False, "Leave briefs out: their ids, and in a build the briefs too.")
    spare_ids: Annotated[int, Meta(ge=0)] | None = None  # default: 256, fewer in a small vocabulary

    def check(self) -> None:
        super().check()
        spellings: tuple[str, ...] = msgspec.structs.astuple(self.specials)
        if len(set(spellings)) < len(spellings) or any(
            not _SPECIAL.fullmatch(spelling) for spelling in spellings
        ):
            raise StorytokError(
                f"`specials` are spelled {', '.join(map(repr, spellings))}. Give each a spelling "
                "of its own, of two characters or more and without spaces."
            )
        if not (isinstance(self.segmenter, str | None) or callable(self.segmenter)):
            raise StorytokError(
                f"Wrong value {self.segmenter!r} for `segmenter`. Give jieba or module:function."
            )
        if self.span_words and self.algorithm != "bpe":
            raise StorytokError(
                f"`span_words` works with the algorithm bpe, not {self.algorithm}. Drop one."
            )
