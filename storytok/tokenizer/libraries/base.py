"""What the libraries' vocabularies share: decoding, and counting what they lose."""

import sys
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from storytok.tokenizer.vocabulary import Tokens, Vocabulary, Widths, joined

_UNTRIED, _KNOWN, _UNKNOWN = range(3)
_SIGNS = "\ufffd⍰⯑\U0001fbc4"  # question marks in boxes


class LibraryVocabulary(Vocabulary):
    exact: bool  # a text's pieces always join to its bytes

    @abstractmethod
    def _ids_and_offsets(self, text: str) -> tuple[Sequence[int], Sequence[tuple[int, int]]]:
        """Return the library's own account of where each token comes from."""

    def encode_widths(self, texts: Sequence[str]) -> tuple[Tokens, Widths]:
        if self.exact:
            return super().encode_widths(texts)
        rows, widths = [], [np.empty(0, np.int32)]
        for text in texts:
            ids, spans = self._library_spans(text)
            ends = np.append(0, np.maximum.accumulate(spans[:, 1]))
            rows.append(np.array(ids, np.uint32))
            widths.append(2 * np.diff(ends) + (spans[:, 0] < ends[:-1]))
        table = np.concatenate(widths, dtype=np.int32)
        return joined(rows), Widths(table, np.arange(len(table), dtype=np.uint32), 0)

    def spans(self, text: str) -> list[tuple[int, int]]:
        if self.exact:
            return super().spans(text)
        return [(start, end) for start, end in self._library_spans(text)[1].tolist()]

    def losses(self, texts: Sequence[str], tokens: Tokens) -> dict[str, int]:
        lost: Counter[str] = Counter()
        for number, kept in () if self.exact else self._irregular(texts, tokens):
            if kept == texts[number]:
                continue
            lost["altered stories"] += 1
            lost["unknown characters"] += self._count_unknown(texts[number])
            lost["newlines"] += max(0, texts[number].count("\n") - kept.count("\n"))
        return dict(+lost)

    def _irregular(self, texts: Sequence[str], tokens: Tokens) -> Iterator[tuple[int, str]]:
        """Yield each text's number and decoding, if its pieces do not join to prefix and text."""
        ids, prefix = tokens.ids.astype(np.int64), " " * self.dummy_prefix
        expected = [text and prefix + text for text in texts]
        if self.piece_text.decode(ids) == "".join(expected):
            return
        for number, (start, end) in enumerate(pairwise(tokens.offsets.tolist())):
            if (found := self.piece_text.decode(ids[start:end])) != expected[number]:
                yield number, found.removeprefix(prefix)

    def _library_spans(self, text: str) -> tuple[Sequence[int], NDArray[np.int32]]:
        ids, offsets = self._ids_and_offsets(text)
        spans = np.fromiter(chain.from_iterable(offsets), np.int32, 2 * len(ids)).reshape(-1, 2)
        # A dummy prefix or a character's first bytes come with an empty span.
        spans[:, 1] = np.minimum(np.maximum(spans[:, 1], spans[:, 0] + 1), len(text))
        return ids, spans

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
    def _standing(self) -> NDArray[np.uint8]:
        return np.full(sys.maxunicode + 1, _UNTRIED, np.uint8)

    def _count_unknown(self, text: str) -> int:
        """Count the characters that, each on its own, become UNK or nothing."""
        codes = np.frombuffer(text.encode("utf-32-le"), np.uint32)
        for code in np.unique(codes[self._standing[codes] == _UNTRIED]).tolist():
            ids = self.encode(chr(code))
            unknown = self.special_ids.get("unk") in ids if ids else not chr(code).isspace()
            self._standing[code] = _UNKNOWN if unknown else _KNOWN
        return int(np.count_nonzero(self._standing[codes] == _UNKNOWN))
