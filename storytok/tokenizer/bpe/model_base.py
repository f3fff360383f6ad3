"""What all vocabularies in a SentencePiece `.model` file share, whichever code encodes them."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from storytok.tokenizer.bpe import model_file
from storytok.tokenizer.bpe.model_writing import respelled
from storytok.tokenizer.file_names import MODEL
from storytok.tokenizer.vocabulary import Vocabulary

_DEFAULT_IDS = {"unk": 0, "bos": 1, "eos": 2, "pad": -1}


class ModelVocabulary(Vocabulary):
    def __init__(self, model: bytes) -> None:
        self.model = model
        self._read = read = model_file.read_model(model)
        self.size = len(read.types)
        ids = {
            role: read.trainer.get(model_file.SPECIAL_IDS[role], default)
            for role, default in _DEFAULT_IDS.items()
        }
        self.special_ids = {role: id for role, id in ids.items() if id in range(self.size)}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model,)

    @cached_property
    def pieces(self) -> Sequence[str]:
        return self._read.pieces

    def files(self, names: Mapping[int, str]) -> dict[str, bytes]:
        spellings = [names.get(id, piece) for id, piece in enumerate(self.pieces)]
        return {
            MODEL: self.model if spellings == self.pieces else respelled(self._read, spellings, {})
        }
