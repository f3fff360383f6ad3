"""Writing a lossless SentencePiece `.model` file."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sentencepiece import sentencepiece_model_pb2

from storytok.tokenizer.bpe.model_file import BYTE, CONTROL, SPACE_MARK, UNKNOWN, USER_DEFINED

_proto: Any = sentencepiece_model_pb2
_UNK_ID = 3


def write_model(
    algorithm: str, reserved: Sequence[str], scores: Mapping[str, float], whole: Iterable[str] = ()
) -> bytes:
    """Return a model of the reserved ids, the bytes, the `whole` words and the scored pieces.

    It records nothing of how or where it was trained, so equal pieces give equal bytes.
    """
    model = _proto.ModelProto()
    for number, spelling in enumerate(reserved):
        model.pieces.add(piece=spelling, type=UNKNOWN if number == _UNK_ID else CONTROL)
    for byte in range(256):
        model.pieces.add(piece=f"<0x{byte:02X}>", type=BYTE)
    for word in whole:
        model.pieces.add(piece=word.replace(" ", SPACE_MARK), type=USER_DEFINED)
    for piece, score in scores.items():
        model.pieces.add(piece=piece.replace(" ", SPACE_MARK), score=score)
    trainer, normalizer = model.trainer_spec, model.normalizer_spec
    trainer.model_type = _proto.TrainerSpec.ModelType.Value(algorithm.upper())
    trainer.vocab_size, trainer.byte_fallback = len(model.pieces), True
    trainer.pad_id, trainer.bos_id, trainer.eos_id, trainer.unk_id = range(4)
    trainer.pad_piece, trainer.bos_piece, trainer.eos_piece, trainer.unk_piece = reserved[:4]
    trainer.allow_whitespace_only_pieces = True
    trainer.split_by_whitespace = not any(" " in piece.lstrip(" ") for piece in scores)
    normalizer.name = "identity"
    normalizer.add_dummy_prefix = normalizer.remove_extra_whitespaces = False
    return bytes(model.SerializeToString())


def rename_pieces(data: bytes, names: Mapping[int, str]) -> bytes:
    model = _proto.ModelProto.FromString(data)
    for number, name in names.items():
        model.pieces[number].piece = name
    return bytes(model.SerializeToString())


def scored_pieces(data: bytes) -> dict[str, float]:
    """Return a trainer's ordinary pieces, best first, with real spaces."""
    pieces = _proto.ModelProto.FromString(data).pieces
    return {
        one.piece.replace(SPACE_MARK, " "): one.score for one in pieces if one.type == one.NORMAL
    }
