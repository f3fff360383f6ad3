"""Reading what a model writes: ids as they arrive, as tagged stories, and as pieces."""

import codecs
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from storytok.story import Story
from storytok.tokenizer.brief_ids import OPENING
from storytok.tokenizer.id_arrays import checked_ids
from storytok.tokenizer.id_table import IdTable
from storytok.tokenizer.story_builder import StoryBuilder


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

    def __init__(self, tokenizer: IdTable, *, markup: bool = False) -> None:
        self._tokenizer, self._markup = tokenizer, markup
        self._characters = codecs.getincrementaldecoder("utf-8")("replace")
        self._opening, self._state = True, OPENING

    def add(self, ids: ArrayLike) -> str:
        """Take one id or several, and return the text that they complete."""
        parts = []
        array, briefs = checked_ids(ids, self._tokenizer.vocab_size), self._tokenizer.brief_ids
        if briefs and not self._markup:
            array, self._state = briefs.without_fields(array, self._state)
        for part in _runs(self._tokenizer, array, markup=self._markup):
            if isinstance(part, bytes):
                parts.append(self._text(part))
            elif self._markup:
                parts.append(self._tokenizer.id_to_piece(part))
                self._opening |= part in (self._tokenizer.bos_id, self._tokenizer.eos_id)
                self._opening |= bool(briefs and briefs.opens_text(part))
        return "".join(parts)

    def finish(self) -> str:
        """Return U+FFFD if the ids stopped inside a character, and start afresh."""
        self._opening, self._state = True, OPENING
        return self._characters.decode(b"", final=True)

    def _text(self, data: bytes) -> str:
        if self._opening and self._tokenizer.vocabulary.dummy_prefix:
            data = data.removeprefix(b" ")
        self._opening = False
        return self._characters.decode(data)


def stories_of(tokenizer: IdTable, ids: ArrayLike) -> Iterator[Story]:
    """Yield the stories between BOS, EOS and CONT that have any text, control or brief."""
    stream = StreamDecoder(tokenizer)
    borders = (tokenizer.bos_id, tokenizer.eos_id, tokenizer.cont_id)
    builder = StoryBuilder(tokenizer.controls)
    array = checked_ids(ids, tokenizer.vocab_size)
    for part in (*_runs(tokenizer, array, markup=False), tokenizer.eos_id):
        if isinstance(part, bytes):
            builder.add_text(stream._text(part))
        elif control := tokenizer.controls.by_id.get(part):
            if builder.is_marker(control) and not builder.in_text:
                builder.add_text(stream.finish())  # each field was encoded by itself
            builder.add_control(control)
        elif part in borders:
            builder.add_text(stream.finish())
            if builder:
                yield builder.story()
            builder = StoryBuilder(tokenizer.controls)


def pieces_of(tokenizer: IdTable, text: str, ids: list[int], *, bos: bool) -> Iterator[Piece]:
    """`ids` are those of `text`, with any brief, controls, BOS and EOS."""
    spans = tokenizer.vocabulary.spans(text)[::-1]
    first = int(bos)
    if briefs := tokenizer.brief_ids:
        first += int(briefs.text_starts(np.array(ids[first:], np.int64))[0]) if spans else 0
    for at, id in enumerate(ids):
        if id in tokenizer.controls.by_id or at < first or not spans:
            start = end = spans[-1][0] if spans else len(text)
        else:
            start, end = spans.pop()
        yield Piece(id, tokenizer.id_to_piece(id), start, end)


def _runs(tokenizer: IdTable, ids: NDArray[np.int64], *, markup: bool) -> Iterator[bytes | int]:
    """Yield the bytes of each run of text ids, and each id that is not text."""
    vocabulary, size = tokenizer.vocabulary, tokenizer.vocabulary.size
    table = vocabulary.piece_bytes if markup else vocabulary.decoded_bytes
    numbers = ids.tolist()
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
