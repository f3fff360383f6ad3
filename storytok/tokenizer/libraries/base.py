"""What the libraries' vocabularies share: decoding, and counting what they lose."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from storytok.tokenizer.piece_text import PieceText
from storytok.tokenizer.vocabulary import Tokens, Vocabulary

_CODE_POINTS = 0x110000
_UNTRIED, _KNOWN, _UNKNOWN = range(3)
_SIGNS = "\ufffd⍰⯑\U0001fbc4"  # question marks in boxes


class LibraryVocabulary(Vocabulary):
    exact: bool  # a text's pieces always join to its bytes

    @abstractmethod
    def _ids_and_offsets(self, text: str) -> tuple[Sequence[int], Sequence[tuple[int, int]]]:
        """Return the library's own account of where each token comes from."""

    def encode_spans(self, texts: Sequence[str]) -> tuple[Tokens, NDArray[np.int32]]:
        if self.exact:
            tokens = self.encode_all(texts)
            return tokens, self._text.spans(tokens, prefix=int(self.dummy_prefix))
        rows, spans = [], [np.empty((0, 2), np.int32)]
        for text in texts:
            ids, offsets = self._ids_and_offsets(text)
            own = np.fromiter(chain.from_iterable(offsets), np.int32, 2 * len(ids)).reshape(-1, 2)
            # A dummy prefix or a character's first bytes come with an empty span.
            own[:, 1] = np.minimum(np.maximum(own[:, 1], own[:, 0] + 1), len(text))
            rows.append(np.array(ids, np.uint32))
            spans.append(own)
        return joined(rows), np.concatenate(spans)

    def decode(self, ids: NDArray[np.int64]) -> str:
        text = self._text.decode(ids)
        return text.removeprefix(" ") if self.dummy_prefix else text

    def losses(self, texts: Sequence[str], tokens: Tokens) -> dict[str, int]:
        if self.exact:
            return {}
        lost: Counter[str] = Counter()
        ids = tokens.ids.astype(np.int64)
        for text, (start, end) in zip(texts, pairwise(tokens.offsets.tolist()), strict=True):
            kept = self.decode(ids[start:end])
            if kept != text:
                lost["altered stories"] += 1
                lost["unknown characters"] += self._count_unknown(text)
                lost["newlines"] += max(0, text.count("\n") - kept.count("\n"))
        return dict(+lost)

    @cached_property
    def decoded_bytes(self) -> Sequence[bytes]:
        texts, unknown = list(self.piece_bytes), self.special_ids.get("unk")
        if self.exact or unknown is None:
            return texts
        # A sign that is itself unknown keeps the ids when the decoded text is encoded again.
        for sign in _SIGNS:
            if unknown in (ids := self.encode(sign)):
                holds_its_space = self.dummy_prefix and ids == [unknown]
                texts[unknown] = (" " * holds_its_space + sign).encode()
                break
        return texts

    @cached_property
    def _text(self) -> PieceText:
        return PieceText.from_list(self.decoded_bytes)

    @cached_property
    def _standing(self) -> NDArray[np.uint8]:
        return np.full(_CODE_POINTS, _UNTRIED, np.uint8)

    def _count_unknown(self, text: str) -> int:
        """Count the characters that, each on its own, become UNK or nothing."""
        codes = np.frombuffer(text.encode("utf-32-le"), np.uint32)
        for code in np.unique(codes[self._standing[codes] == _UNTRIED]).tolist():
            ids = self.encode(chr(code))
            unknown = self.special_ids.get("unk") in ids if ids else not chr(code).isspace()
            self._standing[code] = _UNKNOWN if unknown else _KNOWN
        return int(np.count_nonzero(self._standing[codes] == _UNKNOWN))


def joined(rows: Sequence[NDArray[Any]]) -> Tokens:
    offsets = np.fromiter(accumulate(map(len, rows), initial=0), np.int64, len(rows) + 1)
    ids = np.concatenate([np.empty(0, np.uint32), *rows], dtype=np.uint32, casting="unsafe")
    return Tokens(ids, offsets)
