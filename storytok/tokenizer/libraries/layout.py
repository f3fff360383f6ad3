"""The content of a `tokenizer.json`, as plain dicts and lists."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

Layout = dict[str, Any]

_VISIBLE = (*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100))
_HIDDEN = {byte: 0x100 + n for n, byte in enumerate(sorted({*range(256)} - {*_VISIBLE}))}
# How a byte-level vocabulary writes each byte: visible ones as in Latin-1, the rest from U+0100 on.
BYTE_LETTERS = "".join(chr(_HIDDEN.get(byte, byte)) for byte in range(256))
BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}


def read_layout(data: bytes) -> Layout:
    """Parse a file quickly: merges stay as JSON until `merge_pairs` is asked for them."""
    parts = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
    model = msgspec.json.decode(parts.pop("model"), type=dict[str, msgspec.Raw])
    vocab = msgspec.json.decode(model.pop("vocab"), type=dict[str, int] | list[tuple[str, float]])
    settings = {
        key: raw if key == "merges" else msgspec.json.decode(raw) for key, raw in model.items()
    }
    stages = {key: msgspec.json.decode(raw) for key, raw in parts.items()}
    return stages | {"model": settings | {"vocab": vocab}}


def byte_letters(data: bytes) -> str:
    return data.decode("latin-1").translate(BYTE_LETTERS)


def new_layout(model: Layout, added: Iterable[Layout], **stages: Layout | None) -> Layout:
    """`stages` are the normalizer, pre_tokenizer and decoder."""
    absent = ("truncation", "padding", "normalizer", "pre_tokenizer", "post_processor", "decoder")
    head = {"version": "1.0", **dict.fromkeys(absent), **stages}
    return head | {"added_tokens": sorted(added, key=lambda token: token["id"]), "model": model}


def added_token(id: int, content: str, *, special: bool = True) -> Layout:
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {"id": id, "content": content, **flags, "special": special}


def split_by(pattern: str) -> Layout:
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}


def byte_level_stages(pattern: str | None) -> dict[str, Layout]:
    """Return the stages of a byte-level BPE that cuts words by `pattern`, or else as GPT-2 does."""
    cutter = BYTE_LEVEL | {"use_regex": pattern is None}
    if pattern is not None:
        cutter = {"type": "Sequence", "pretokenizers": [split_by(pattern), cutter]}
    return {"pre_tokenizer": cutter, "decoder": BYTE_LEVEL}


def merges_of(ranked: Iterable[str]) -> list[tuple[str, str]]:
    """Return the merges of a BPE that ranks pieces, not pairs: every way to make each from two."""
    known = dict.fromkeys(ranked)
    return [
        (piece[:cut], piece[cut:])
        for piece in known
        for cut in range(1, len(piece))
        if piece[:cut] in known and piece[cut:] in known
    ]


def merge_pairs(model: Layout) -> list[tuple[str, str]]:
    """Return the merges of a model that `read_layout` read. Older files write each as a string."""
    merges = msgspec.json.decode(model["merges"], type=list[tuple[str, str] | str])
    return [merge.partition(" ")[::2] if isinstance(merge, str) else merge for merge in merges]


def model_type(model: Layout) -> str:
    """Older files leave the type out."""
    marks = {"merges": "BPE", "max_input_chars_per_word": "WordPiece", "unk_id": "Unigram"}
    return model.get("type") or next((marks[key] for key in marks if key in model), "WordLevel")


def stage_parts(stage: Layout | None) -> list[Layout]:
    """Return the steps of a normalizer, pre-tokenizer or decoder, with sequences flattened."""
    if stage is None or stage["type"] != "Sequence":
        return [stage] if stage else []
    steps = stage.get("normalizers") or stage.get("pretokenizers") or stage.get("decoders") or ()
    return [part for step in steps for part in stage_parts(step)]


def without_ids_from(layout: Layout, size: int) -> Layout:
    """Return a copy without the added tokens from id `size` on."""
    added = [token for token in layout["added_tokens"] if token["id"] < size]
    return layout | {"added_tokens": added}


def with_specials(layout: Layout, names: Mapping[int, str]) -> Layout:
    """Return a copy in which the ids of `names` are special tokens, spelled as given."""
    model = dict(layout["model"])
    if isinstance(vocab := model["vocab"], dict):
        model["vocab"] = {names.get(id, piece): id for piece, id in vocab.items()}
        if (unknown := vocab.get(model.get("unk_token"), -1)) in names:
            model["unk_token"] = names[unknown]
    else:
        model["vocab"] = list(vocab)
        for id in names.keys() & range(len(vocab)):
            model["vocab"][id] = names[id], vocab[id][1]
    added = {token["id"]: token for token in layout["added_tokens"]}
    for id, name in names.items():
        added[id] = added.get(id, added_token(id, name)) | {"content": name, "special": True}
    return layout | {"added_tokens": [added[id] for id in sorted(added)], "model": model}
