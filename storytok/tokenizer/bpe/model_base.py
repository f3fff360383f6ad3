"""What all vocabularies in a SentencePiece `.model` file share, whichever code encodes them."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from storytok.tokenizer.bpe import model_file
from storytok.tokenizer.vocabulary import Vocabulary

FILE = "tokenizer.model"
# Field numbers and values, from sentencepiece_model.proto.
MODEL_TYPE, SPACE_AS_SUFFIX, BYTE_FALLBACK = 3, 24, 35
UNIGRAM, BPE, WORD = 1, 2, 3
CHARSMAP, DUMMY_PREFIX, SQUEEZE_SPACES, ESCAPE_SPACES = 2, 3, 4, 5
_SPECIAL_FIELDS = {"unk": (40, 0), "bos": (41, 1), "eos": (42, 2), "pad": (43, -1)}  # and defaults


class ModelVocabulary(Vocabulary):
    def __init__(self, model: bytes) -> None:
        self.model = model
        self._read = read = model_file.read_model(model)
        self.size = len(read.types)
        ids = {role: read.trainer.get(*field) for role, field in _SPECIAL_FIELDS.items()}
        self.special_ids = {role: id for role, id in ids.items() if id in range(self.size)}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model,)

    @cached_property
    def pieces(self) -> Sequence[str]:
        return self._read.spellings.decode().split("\0")[:-1]

    def files(self, names: Mapping[int, str]) -> dict[str, bytes]:
        renamed = {n: name for n, name in names.items() if n < self.size and self.pieces[n] != name}
        if not renamed:
            return {FILE: self.model}
        from storytok.tokenizer.training.model_writing import rename_pieces

        return {FILE: rename_pieces(self.model, renamed)}
