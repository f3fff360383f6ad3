"""Reading a SentencePiece `.model` file.

Every build starts here, and walking the wire format in compiled code takes a millisecond.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from storytok.errors import StorytokError
from storytok.jit import hot_helper, in_place_kernel
from storytok.jit.machine import load32

NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE = range(1, 7)  # types of piece
SPACE_MARK = "▁"
# Field numbers and wire types, from sentencepiece_model.proto.
PIECES, TRAINER, NORMALIZER, DENORMALIZER = 1, 2, 3, 5
SPELLING, SCORE, TYPE = 1, 2, 3
VARINT, FIXED64, SIZED, FIXED32 = 0, 1, 2, 5
# Those of the trainer's settings, with the values of MODEL_TYPE, and those of the normaliser's.
MODEL_TYPE, VOCAB_SIZE, SPLIT_BY_SPACES, SPACE_AS_SUFFIX, BLANK_PIECES = 3, 4, 22, 24, 26
BYTE_FALLBACK = 35
SPECIAL_IDS = {"unk": 40, "bos": 41, "eos": 42, "pad": 43}
SPECIAL_SPELLINGS = {"unk": 45, "bos": 46, "eos": 47, "pad": 48}
UNIGRAM, BPE, WORD = 1, 2, 3
NORMALIZER_NAME, CHARSMAP, DUMMY_PREFIX, SQUEEZE_SPACES, ESCAPE_SPACES = 1, 2, 3, 4, 5
_DAMAGED = -1


class Entry(NamedTuple):
    spelling: str
    type: int
    score: float = 0.0


class ModelFile(NamedTuple):
    spellings: bytes  # UTF-8, each piece ended by NUL, which SentencePiece allows in none
    scores: NDArray[np.float32]
    types: NDArray[np.uint8]
    trainer: dict[int, Any]  # settings by field number
    normalizer: dict[int, Any]
    denormalizer: dict[int, Any]
    specs: dict[int, bytes]  # those three as they were written

    @property
    def pieces(self) -> list[str]:
        return self.spellings.decode().split("\0")[:-1]

    @property
    def entries(self) -> list[Entry]:
        return list(map(Entry, self.pieces, self.types.tolist(), self.scores.tolist()))


def read_model(data: bytes) -> ModelFile:
    most = len(data) // 2
    spellings, others = np.empty(len(data), np.uint8), np.empty((most, 3), np.int64)
    scores, types = np.empty(most, np.uint32), np.empty(most, np.uint8)

    def scan(message: bytes, pieces_field: int) -> tuple[int, int, dict[int, Any]]:
        count, size, fields = _scan(message, pieces_field, spellings, scores, types, others)
        if count == _DAMAGED:
            raise damaged()
        found = others[:fields].tolist()
        return count, size, {key: n if end < 0 else message[n:end] for key, n, end in found}

    count, size, parts = scan(data, PIECES)
    specs = [parts.get(TRAINER), parts.get(NORMALIZER), parts.get(DENORMALIZER, b"")]
    text = spellings[:size].tobytes()
    if not count or text.count(0) != count or not all(isinstance(one, bytes) for one in specs):
        raise damaged()
    settings = [scan(spec, 0)[2] if spec else {} for spec in specs]
    trainer, normalizer, denormalizer = settings
    written = {key: parts[key] for key in (TRAINER, NORMALIZER, DENORMALIZER) if key in parts}
    own_scores, own_types = scores[:count].view(np.float32).copy(), types[:count].copy()
    return ModelFile(text, own_scores, own_types, trainer, normalizer, denormalizer, written)


def damaged() -> StorytokError:
    return StorytokError("it is damaged, or not a SentencePiece model. Restore or fetch it again.")


@in_place_kernel
def _scan(
    data: bytes,
    pieces_field: int,
    spellings: NDArray[np.uint8],
    scores: NDArray[np.uint32],
    types: NDArray[np.uint8],
    others: NDArray[np.int64],
) -> tuple[int, int, int]:
    """Unpack a message's pieces, and list its other fields as (number, value, end or -1).

    Returns how many pieces, bytes of spellings and other fields it wrote.
    """
    at = count = size = fields = 0
    while at < len(data):
        number, wire, value, at = _field(data, at, len(data))
        if number == _DAMAGED:
            return _DAMAGED, 0, 0
        if number != pieces_field or wire != SIZED:
            others[fields, 0], others[fields, 1] = number, value
            others[fields, 2] = at if wire == SIZED else -1
            fields += 1
            continue
        scores[count], types[count] = 0, NORMAL
        inside = value
        while inside < at:
            number, wire, value, inside = _field(data, inside, at)
            if number == _DAMAGED:
                return _DAMAGED, 0, 0
            if number == SPELLING and wire == SIZED:
                for source in range(value, inside):
                    spellings[size] = data[source]
                    size += 1
            elif number == SCORE and wire == FIXED32:
                scores[count] = load32(data, value)
            elif number == TYPE:
                types[count] = value
        spellings[size] = 0
        size += 1
        count += 1
    return count, size, fields


@hot_helper
def _field(data: bytes, at: int, end: int) -> tuple[int, int, int, int]:
    """Return a field's number, wire type, value (or where its bytes start) and end."""
    key, at = _varint(data, at, end)
    wire, value, size = key & 7, at, -1
    if wire == VARINT:
        value, at = _varint(data, at, end)
        size = 0
    elif wire == SIZED:
        size, at = _varint(data, at, end)
        value = at
    elif wire in (FIXED32, FIXED64):
        size = 4 if wire == FIXED32 else 8
    return (key >> 3 if key > 7 and 0 <= size <= end - at else _DAMAGED), wire, value, at + size


@hot_helper
def _varint(data: bytes, at: int, end: int) -> tuple[int, int]:
    """Return a number and where it ends, which is past `end` if it is cut short."""
    value = shift = 0
    while at < end and shift < 64:
        value |= (data[at] & 0x7F) << shift
        at += 1
        shift += 7
        if data[at - 1] < 0x80:
            return value, at
    return 0, end + 1
