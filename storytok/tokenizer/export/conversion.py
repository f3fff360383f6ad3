"""A SentencePiece model as a `tokenizer.json`.

Pieces are spelled with real spaces, so that a literal U+2581 stays text and a lossless model needs
no normaliser.
"""

import base64
from typing import Any

from storytok.tokenizer.bpe.model_file import BYTE, NORMAL, SPACE_MARK, UNKNOWN, USER_DEFINED
from storytok.tokenizer.libraries.layout import Layout, added_token, merges_of, new_layout, split_by
from storytok.tokenizer.libraries.sentencepiece_model import model_proto

# tokenizers' Unigram would read "<0x41>" in a text as that byte, unless it is cut in two.
_CUT_BYTE_SPELLINGS = split_by("<(?=0x[0-9A-F]{2}>)") | {"behavior": "MergedWithPrevious"}


def layout_of_model(data: bytes) -> Layout:
    model = model_proto(data)
    pieces = [
        (one.piece.replace(SPACE_MARK, " ") if one.type in (NORMAL, USER_DEFINED) else one.piece)
        for one in model.pieces
    ]
    types, scores = [one.type for one in model.pieces], [one.score for one in model.pieces]
    added = [
        added_token(id, pieces[id], special=kind != USER_DEFINED)
        for id, kind in enumerate(types)
        if kind not in (NORMAL, BYTE)
    ]
    trainer, unknown = model.trainer_spec, types.index(UNKNOWN)
    vocab = {piece: id for id, piece in enumerate(pieces)}
    stages = _stages(model)
    if trainer.model_type == trainer.WORD:
        own: Layout = {"type": "WordLevel", "unk_token": pieces[unknown], "vocab": vocab}
        return new_layout(own, added, **stages, pre_tokenizer=split_by(" ?[^ ]+| "))
    if trainer.model_type == trainer.BPE:
        normal = [id for id, kind in enumerate(types) if kind == NORMAL]
        ranked = [pieces[id] for id in sorted(normal, key=scores.__getitem__, reverse=True)]
        own = {"type": "BPE", "unk_token": pieces[unknown], "fuse_unk": True}
        own |= {"byte_fallback": trainer.byte_fallback, "vocab": vocab, "merges": merges_of(ranked)}
    else:
        stages["pre_tokenizer"] = _CUT_BYTE_SPELLINGS if trainer.byte_fallback else None
        own = {"type": "Unigram", "unk_id": unknown, "byte_fallback": trainer.byte_fallback}
        own["vocab"] = list(zip(pieces, scores, strict=True))
    return new_layout(own, added, **stages)


def _stages(model: Any) -> dict[str, Layout | None]:
    rules = model.normalizer_spec
    before: list[Layout] = []
    after: list[Layout] = [{"type": "ByteFallback"}, {"type": "Fuse"}]
    if rules.precompiled_charsmap:
        charsmap = base64.b64encode(rules.precompiled_charsmap).decode()
        before.append({"type": "Precompiled", "precompiled_charsmap": charsmap})
    if rules.remove_extra_whitespaces:
        before.append(_replace(r"\A +| +\z|(?<= ) +", ""))
    if rules.add_dummy_prefix and model.trainer_spec.treat_whitespace_as_suffix:
        before.append(_replace(r"(?<=[\s\S])\z", " "))
    elif rules.add_dummy_prefix:
        before.append({"type": "Prepend", "prepend": " "})
        after.append({"type": "Strip", "content": " ", "start": 1, "stop": 0})
    return {
        "normalizer": {"type": "Sequence", "normalizers": before} if before else None,
        "decoder": {"type": "Sequence", "decoders": after},
    }


def _replace(pattern: str, content: str) -> Layout:
    return {"type": "Replace", "pattern": {"Regex": pattern}, "content": content}
