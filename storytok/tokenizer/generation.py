"""Reading what a model writes: ids as they arrive, as tagged stories, and as pieces."""

import codecs
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from numpy.typing import ArrayLike

from storytok.story import Story, Tag
from storytok.tokenizer.id_arrays import checked_ids

if TYPE_CHECKING:
    from storytok.tokenizer.tokenizer import Tokenizer


class Piece(NamedTuple):
    """A token of `text[start:end]`. Parts of one character share it; a control covers nothing."""

    id: int
    piece: str
    start: int
    end: int


class StreamDecoder:
    """Decodes ids a few at a time, and never returns half a character.

    What `add` and then `finish` return joins to the `decode` of all the ids.
    """

    def __init__(self, tokenizer: "Tokenizer", *, markup: bool = False) -> None:
        self._tokenizer, self._markup = tokenizer, markup
        self._characters = codecs.getincrementaldecoder("utf-8")("replace")
        self._opening = True

    def add(self, ids: ArrayLike) -> str:
        """Take one id or several, and return the text that they complete."""
        parts = []
        for part in _runs(self._tokenizer, ids, markup=self._markup):
            if isinstance(part, bytes):
                parts.append(self._text(part))
            elif self._markup:
                parts.append(self._tokenizer.id_to_piece(part))
                self._opening |= part in (self._tokenizer.bos_id, self._tokenizer.eos_id)
        return "".join(parts)

    def finish(self) -> str:
        """Return U+FFFD if the ids stopped inside a character, and start afresh."""
        self._opening = True
        return self._characters.decode(b"", final=True)

    def _text(self, data: bytes) -> str:
        if self._opening and self._tokenizer.vocabulary.dummy_prefix:
            data = data.removeprefix(b" ")
        self._opening = False
        return self._characters.decode(data)


def stories_of(tokenizer: "Tokenizer", ids: ArrayLike) -> Iterator[Story]:
    """Yield the stories between BOS, EOS and CONT that have any text or control."""
    stream = StreamDecoder(tokenizer)
    borders = (tokenizer.bos_id, tokenizer.eos_id, tokenizer.cont_id)
    texts: list[str] = []
    tags: list[Tag] = []
    length = 0
    for part in (*_runs(tokenizer, ids, markup=False), tokenizer.eos_id):
        if isinstance(part, bytes):
            texts.append(stream._text(part))
            length += len(texts[-1])
        elif control := tokenizer.controls.by_id.get(part):
            tags.append(Tag(control.kind, control.value, length))
        elif part in borders and (texts or tags):
            yield Story("".join(texts) + stream.finish(), tags=tuple(tags))
            texts, tags, length = [], [], 0


def pieces_of(tokenizer: "Tokenizer", text: str, ids: list[int], *, bos: bool) -> Iterator[Piece]:
    """`ids` are those of `text`, with any controls, BOS and EOS."""
    spans = tokenizer.vocabulary.encode_spans([text])[1].tolist()[::-1]
    for at, id in enumerate(ids):
        if id in tokenizer.controls.by_id or (bos and at == 0) or not spans:
            start = end = spans[-1][0] if spans else len(text)
        else:
            start, end = spans.pop()
        yield Piece(id, tokenizer.id_to_piece(id), start, end)


def _runs(tokenizer: "Tokenizer", ids: ArrayLike, *, markup: bool) -> Iterator[bytes | int]:
    """Yield the bytes of each run of text ids, and each id that is not text."""
    vocabulary, size = tokenizer.vocabulary, tokenizer.vocabulary.size
    table = vocabulary.piece_bytes if markup else vocabulary.decoded_bytes
    numbers = checked_ids(ids, tokenizer.vocab_size).tolist()
    pieces = [table[number] if number < size else b"" for number in numbers]
    pieces.append(b"")
    start = 0
    while start < len(numbers):
        end = pieces.index(b"", start)
        if start < end:
            yield b"".join(pieces[start:end])
        if end < len(numbers):
            yield numbers[end]
        start = end + 1
