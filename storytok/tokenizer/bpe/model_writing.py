"""Writing a SentencePiece `.model` file.

sentencepiece's own protobuf classes load only with the newest protobuf, and few fields are needed.
"""

import struct
from collections.abc import Iterable, Mapping, Sequence

from storytok.tokenizer.bpe import model_file as file
from storytok.tokenizer.bpe.model_file import SPACE_MARK, Entry

Fields = Mapping[int, int | str | bytes]  # by number

_ALGORITHMS = {"unigram": file.UNIGRAM, "bpe": file.BPE}


def lossless_model(
    algorithm: str, reserved: Sequence[str], scores: Mapping[str, float], whole: Iterable[str] = ()
) -> bytes:
    """Return a model of the reserved ids, the bytes, the `whole` words and the scored pieces.

    It records nothing of how or where it was trained, so equal pieces give equal bytes.
    """
    ids = {role: number for number, role in enumerate(("pad", "bos", "eos", "unk"))}
    entries = [
        *(
            Entry(spelling, file.UNKNOWN if id == ids["unk"] else file.CONTROL)
            for id, spelling in enumerate(reserved)
        ),
        *(Entry(f"<0x{byte:02X}>", file.BYTE) for byte in range(256)),
        *(Entry(word.replace(" ", SPACE_MARK), file.USER_DEFINED) for word in whole),
        *(Entry(one.replace(" ", SPACE_MARK), file.NORMAL, score) for one, score in scores.items()),
    ]
    trainer: dict[int, int | str] = {
        file.VOCAB_SIZE: len(entries),
        file.SPLIT_BY_SPACES: not any(" " in piece.lstrip(" ") for piece in scores),
        file.BLANK_PIECES: True,
        file.BYTE_FALLBACK: True,
        **{file.SPECIAL_IDS[role]: id for role, id in ids.items()},
        **{file.SPECIAL_SPELLINGS[role]: reserved[id] for role, id in ids.items()},
    }
    return plain_model(algorithm, entries, trainer, {file.NORMALIZER_NAME: "identity"})


def plain_model(
    algorithm: str, entries: Iterable[Entry], trainer: Fields, normalizer: Fields
) -> bytes:
    """Return a model that adds and drops no spaces."""
    specs = {
        file.TRAINER: _message({file.MODEL_TYPE: _ALGORITHMS[algorithm], **trainer}),
        file.NORMALIZER: _message({file.DUMMY_PREFIX: 0, file.SQUEEZE_SPACES: 0, **normalizer}),
    }
    return _pieces(entries) + _message(specs)


def respelled(model: file.ModelFile, spellings: Iterable[str], normalizer: Fields) -> bytes:
    """Return a model with other spellings for its pieces, and more settings for its normaliser."""
    entries = map(Entry, spellings, model.types.tolist(), model.scores.tolist())
    rules = model.specs[file.NORMALIZER] + _message(
        normalizer
    )  # of a field's values, the last counts
    return _pieces(entries) + _message(model.specs | {file.NORMALIZER: rules})


def _pieces(entries: Iterable[Entry]) -> bytes:
    parts = []
    for spelling, kind, score in entries:
        piece = _field(file.SPELLING, spelling)
        if score or kind == file.NORMAL:
            piece += struct.pack("<Bf", file.SCORE << 3 | file.FIXED32, score)
        if kind != file.NORMAL:
            piece += _field(file.TYPE, kind)
        parts.append(_field(file.PIECES, piece))
    return b"".join(parts)


def _message(fields: Fields) -> bytes:
    return b"".join(_field(number, fields[number]) for number in sorted(fields))


def _field(number: int, value: int | str | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3 | file.VARINT) + _varint(value)
    data = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | file.SIZED) + _varint(len(data)) + data


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)
