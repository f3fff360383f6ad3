"""A SentencePiece model as a `tokenizer.json`.

Pieces are spelled with real spaces, so that a literal U+2581 stays text and a lossless model needs
no normaliser.
"""

import base64
from typing import Any

from storytok.tokenizer.bpe import model_file as file
from storytok.tokenizer.bpe.model_file import BYTE, NORMAL, SPACE_MARK, UNKNOWN, USER_DEFINED
from storytok.tokenizer.libraries.layout import Layout, added_token, merges_of, new_layout, split_by

# tokenizers' Unigram would read "<0x41>" in a text as that byte, unless it is cut in two.
_CUT_BYTE_SPELLINGS = split_by("<(?=0x[0-9A-F]{2}>)") | {"behavior": "MergedWithPrevious"}


def layout_of_model(data: bytes) -> Layout:
    model = file.read_model(data)
    pieces = [
        spelling.replace(SPACE_MARK, " ") if kind in (NORMAL, USER_DEFINED) else spelling
        for spelling, kind, _ in model.entries
    ]
    types, scores = model.types.tolist(), model.scores.tolist()
    added = [
        added_token(id, pieces[id], special=kind != USER_DEFINED)
        for id, kind in enumerate(types)
        if kind not in (NORMAL, BYTE)
    ]
    algorithm, unknown = model.trainer.get(file.MODEL_TYPE), types.index(UNKNOWN)
    has_bytes = bool(model.trainer.get(file.BYTE_FALLBACK))
    vocab = {piece: id for id, piece in enumerate(pieces)}
    stages = _stages(model)
    if algorithm == file.WORD:
        own: Layout = {"type": "WordLevel", "unk_token": pieces[unknown], "vocab": vocab}
        return new_layout(own, added, **stages, pre_tokenizer=split_by(" ?[^ ]+| "))
    if algorithm == file.BPE:
        normal = [id for id, kind in enumerate(types) if kind == NORMAL]
        ranked = [pieces[id] for id in sorted(normal, key=scores.__getitem__, reverse=True)]
        own = {"type": "BPE", "unk_token": pieces[unknown], "fuse_unk": True}
        own |= {"byte_fallback": has_bytes, "vocab": vocab, "merges": merges_of(ranked)}
    else:
        stages["pre_tokenizer"] = _CUT_BYTE_SPELLINGS if has_bytes else None
        own = {"type": "Unigram", "unk_id": unknown, "byte_fallback": has_bytes}
        own["vocab"] = list(zip(pieces, scores, strict=True))
    return new_layout(own, added, **stages)


def _stages(model: file.ModelFile) -> dict[str, Layout | None]:
    rules: dict[int, Any] = {file.DUMMY_PREFIX: True, file.SQUEEZE_SPACES: True} | model.normalizer
    before: list[Layout] = []
    after: list[Layout] = [{"type": "ByteFallback"}, {"type": "Fuse"}]
    if rules.get(file.CHARSMAP):
        charsmap = base64.b64encode(rules[file.CHARSMAP]).decode()
        before.append({"type": "Precompiled", "precompiled_charsmap": charsmap})
    if rules[file.SQUEEZE_SPACES]:
        before.append(_replace(r"\A +| +\z|(?<= ) +", ""))
    if rules[file.DUMMY_PREFIX] and model.trainer.get(file.SPACE_AS_SUFFIX):
        before.append(_replace(r"(?<=[\s\S])\z", " "))
    elif rules[file.DUMMY_PREFIX]:
        before.append({"type": "Prepend", "prepend": " "})
        after.append({"type": "Strip", "content": " ", "start": 1, "stop": 0})
    return {
        "normalizer": {"type": "Sequence", "normalizers": before} if before else None,
        "decoder": {"type": "Sequence", "decoders": after},
    }


def _replace(pattern: str, content: str) -> Layout:
    return {"type": "Replace", "pattern": {"Regex": pattern}, "content": content}
