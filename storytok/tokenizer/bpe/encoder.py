"""Running the kernel on texts, from any number of threads."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from storytok.jit import compiled_for
from storytok.tokenizer.bpe import kernel
from storytok.tokenizer.bpe.cache import PADDING
from storytok.tokenizer.bpe.tables import Phrases, Tables, has_pair
from storytok.tokenizer.vocabulary import Tokens

_KEPT_UNITS = 2**20  # a workspace for a larger block is given back after use
_PART_CHARACTERS = 2**18  # of a text too long for that workspace
_TRIED_CUTS = 1000


class Encoder:
    def __init__(self, tables: Tables, phrases: Phrases | None) -> None:
        self._tables, self._phrases = tables, phrases
        self._idle: list[kernel.Workspace] = []  # popping and appending need no lock
        examples = kernel.new_workspace(0), b"", np.zeros(1, np.int64)
        self._encode_texts = compiled_for(kernel.encode_texts, tables, *examples)

    def encode(self, text: str) -> list[int]:
        if len(text) > _KEPT_UNITS:
            return self.encode_all([text]).ids.tolist()  # type: ignore[no-any-return]
        data = text.encode("utf-16")
        ids: list[int] = self._run(data + PADDING, np.array((0, len(data))), np.ndarray.tolist)
        return ids

    def encode_all(self, texts: Sequence[str]) -> Tokens:
        if max(map(len, texts), default=0) <= _KEPT_UNITS:
            return self._encode_together(texts)
        data, ends = bytearray(), [0]  # it grows without a copy
        for text in texts:
            for part in self._parts(text) if len(text) > _PART_CHARACTERS else [text]:
                data += self._encode_together([part]).ids.data
            ends.append(len(data) // 4)
        return Tokens(np.frombuffer(data, np.uint32), np.array(ends, np.int64))

    def _encode_together(self, texts: Sequence[str]) -> Tokens:
        parts = [text.encode("utf-16") for text in texts]
        offsets = np.fromiter(accumulate(map(len, parts), initial=0), np.int64, len(parts) + 1)
        return Tokens(self._run(b"".join([*parts, PADDING]), offsets, np.copy), offsets)

    def _parts(self, text: str) -> Iterator[str]:
        """Cut a text where no piece can span the cut, so that it is never held twice."""
        pairs = (self._phrases.pairs if self._phrases else self._tables.word_pairs).tolist()
        start = 0
        for place in range(_PART_CHARACTERS, len(text), _PART_CHARACTERS):
            for at in range(place, min(place + _TRIED_CUTS, len(text))):
                units = text[at - 1].encode("utf-16-le")[-2:] + text[at].encode("utf-16-le")[:2]
                if not has_pair(pairs, int.from_bytes(units, "little")):
                    yield text[start:at]
                    start = at
                    break
        yield text[start:]

    def _run(self, data: bytes, offsets: NDArray[np.int64], copy: Callable[[Any], Any]) -> Any:
        """Encode UTF-16 texts on a workspace that no other thread holds."""
        try:
            kept = self._idle.pop()
        except IndexError:
            kept = kernel.new_workspace(_KEPT_UNITS)
        work = kept if len(data) <= 2 * _KEPT_UNITS else kernel.new_workspace(len(data) // 2, kept)
        size = self._encode_texts(self._tables, work, data, offsets)
        if self._phrases:
            size = kernel.merge_phrases(self._tables, self._phrases, work, offsets)
        ids = copy(work.ids[:size])
        self._idle.append(kept)
        return ids
