"""What each id of a tokenizer is: a piece of text, a special or a control."""

import operator
from typing import Any

import numpy as np

from storytok.controls import Controls, brief_values
from storytok.errors import StorytokError
from storytok.kinds import MARKER
from storytok.tokenizer.brief_ids import BriefIds
from storytok.tokenizer.id_arrays import refuse_id
from storytok.tokenizer.specials import Specials, spellings, stock_specials
from storytok.tokenizer.tag_table import Lookup
from storytok.tokenizer.vocabulary import Vocabulary


class IdTable:
    """The base of `Tokenizer`, and all of it that encoding and decoding need."""

    def __init__(self, vocabulary: Vocabulary, specials: Specials, controls: Controls) -> None:
        self.vocabulary, self.controls = vocabulary, controls
        self._all_specials, self._stock_specials = specials, stock_specials(specials, vocabulary)
        self._stock_size = max(vocabulary.size, *(s.id + 1 for s in self._stock_specials.values()))
        controls.taken = vocabulary.has_piece
        self._lookup: tuple[int, Lookup] | None = None  # as of so many controls

    @property
    def has_briefs(self) -> bool:
        return self.controls.has_briefs

    def add_briefs(self, *fields: str) -> None:
        """Register the controls and markers of briefs, and `fields` of your own. No id moves."""
        values: dict[str, list[str]] = {MARKER: []}
        if not self.has_briefs:
            spare = self.controls.spare
            needed = sum(map(len, brief_values(0).values())) + len(fields)
            # Languages leave half of the remaining spare ids to the user.
            values = brief_values(None if spare is None else max(spare - needed, 2) // 2)
            if not self.controls:
                values = {kind: [*ids] for kind, ids in Controls().items()} | values
        values[MARKER] += fields
        self.controls.update(values)

    @property
    def brief_ids(self) -> BriefIds | None:
        """The ids that briefs are made of; None for a tokenizer without them."""
        return self.lookup.briefs

    @property
    def lookup(self) -> Lookup:
        count = len(self.controls.by_id)
        if self._lookup is None or self._lookup[0] != count:
            briefs, borders = None, (self.bos_id, self.eos_id, self.cont_id)
            if self.has_briefs:
                briefs = BriefIds.of(self.controls, self.vocab_size, borders)
            self._lookup = count, Lookup.of(self.controls, briefs)
        return self._lookup[1]

    @property
    def specials(self) -> Specials:
        """Those that a pretrained vocabulary lacks are its EOS, until a control is appended."""
        return self._all_specials if self.controls.by_id else self._stock_specials

    @property
    def pad_id(self) -> int:
        return self.specials["pad"].id

    @property
    def bos_id(self) -> int:
        return self.specials["bos"].id

    @property
    def eos_id(self) -> int:
        return self.specials["eos"].id

    @property
    def unk_id(self) -> int:
        return self.specials["unk"].id

    @property
    def cont_id(self) -> int:
        return self.specials["cont"].id

    @property
    def vocab_size(self) -> int:
        if self.controls.end_id is None and self.controls.by_id:
            return self.controls.next_id
        return self._stock_size

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype("<u2" if self.vocab_size <= 2**16 else "<u4")

    @property
    def piece_bytes(self) -> list[bytes]:
        """The text of each id; empty for specials and controls."""
        return [*self.vocabulary.piece_bytes, *[b""] * (self.vocab_size - self.vocabulary.size)]

    def piece_to_id(self, piece: str) -> int:
        if control := self.controls.by_spelling.get(piece):
            return control.id
        specials = {special.spelling: special.id for special in self.specials.values()}
        found = specials.get(piece, self.vocabulary.piece_ids.get(piece))
        if found is None:
            found = self.vocabulary.piece_ids.get(piece.replace(" ", "▁"))
        if found is None:
            raise StorytokError(f"{piece!r} is not a piece. To get a text's ids, call encode.")
        return found

    def id_to_piece(self, id: int) -> str:
        id = operator.index(id)  # a tensor is no key of a dict
        if not 0 <= id < self.vocab_size:
            refuse_id(id, self.vocab_size)
        if control := self.controls.by_id.get(id):
            return control.spelling
        if id < self.vocabulary.size:
            return self.vocabulary.pieces[id]
        return spellings(self.specials, self.controls)[id]
