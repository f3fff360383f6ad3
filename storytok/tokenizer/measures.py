"""How well a tokenizer serves each language."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from storytok.tokenizer.tokenizer import Tokenizer

ALL = "all"
# A character's first byte, with fewer than all of its others, at the end of a piece.
_UNFINISHED = re.compile(rb"(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})\Z")


class Measures(msgspec.Struct):
    """Shares are from 0 to 1."""

    texts: int
    round_trips: int  # texts that decode exactly
    characters: int
    tokens: int
    characters_per_token: float
    byte_tokens: float  # share of tokens that hold part of a character
    unknown_tokens: float  # share of tokens that are UNK, which flatter the compression
    split_characters: float  # share of characters that take several tokens
    unused_pieces: float  # share of the text pieces
    megabytes_per_second: float


class TextsByLanguage:
    """Keeps the first texts of each language, up to a number of characters."""

    _LONGEST = 50_000  # so that one book does not stand for its language

    def __init__(self, characters: int) -> None:
        self.texts: defaultdict[str, list[str]] = defaultdict(list)
        self._most, self._held = characters, Counter[str]()

    def offer(self, lang: str, text: str) -> bool:
        """Return whether there was room for it."""
        if not text or self._held[lang] >= self._most:
            return False
        self.texts[lang].append(text[: self._LONGEST])
        self._held[lang] += min(len(text), self._LONGEST)
        return True


def measure(tokenizer: Tokenizer, texts: Mapping[str, Sequence[str]]) -> dict[str, Measures]:
    """Return the measures of each language's texts and then, under `ALL`, of all together."""
    pieces = tokenizer.piece_bytes
    is_text = np.array(list(map(bool, pieces)))
    is_part = np.array([piece.decode(errors="ignore").encode() != piece for piece in pieces])
    starts_split = np.array([bool(_UNFINISHED.search(piece)) for piece in pieces])
    tokenizer.encode_batch(["Set up before the clock starts."])
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    uses = {}
    for lang, own in sorted(texts.items()):
        start = time.perf_counter_ns()
        rows = tokenizer.encode_batch(own)
        totals[lang].update(
            nanoseconds=time.perf_counter_ns() - start,
            texts=len(own),
            round_trips=sum(map(str.__eq__, map(tokenizer.decode, rows), own)),
            characters=sum(map(len, own)),
            bytes=sum(len(text.encode()) for text in own),
        )
        uses[lang] = np.bincount(np.concatenate(rows), minlength=len(pieces))
    totals[ALL], uses[ALL] = sum(totals.values(), Counter()), np.sum([*uses.values()], axis=0)

    def measures(total: Counter[str], used: NDArray[np.int64]) -> Measures:
        tokens = int(used.sum())
        return Measures(
            texts=total["texts"],
            round_trips=total["round_trips"],
            characters=total["characters"],
            tokens=tokens,
            characters_per_token=total["characters"] / max(tokens, 1),
            byte_tokens=int(used[is_part].sum()) / max(tokens, 1),
            unknown_tokens=int(used[~is_text].sum()) / max(tokens, 1),
            split_characters=int(used[starts_split].sum()) / total["characters"],
            unused_pieces=float(np.mean(used[is_text] == 0)),
            megabytes_per_second=1000 * total["bytes"] / max(total["nanoseconds"], 1),
        )

    return {lang: measures(totals[lang], uses[lang]) for lang in totals}
