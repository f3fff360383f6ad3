"""The files with which `AutoTokenizer` loads a saved folder, without storytok."""

import json
from importlib import resources
from typing import TYPE_CHECKING, Any

import msgspec

from storytok.controls import OPENING_VALUES
from storytok.tokenizer.export.conversion import layout_of_model
from storytok.tokenizer.libraries import JsonVocabulary
from storytok.tokenizer.libraries.byte_level import ByteLevelVocabulary
from storytok.tokenizer.libraries.layout import merge_pairs, with_specials

if TYPE_CHECKING:
    from storytok.tokenizer.tokenizer import Tokenizer

_MESSAGE_KEYS = (
    "role",
    "text",
    "content",
    "brief",
)  # a kind of this name cannot be given in a message


def hugging_face_files(tokenizer: "Tokenizer", names: dict[int, str]) -> dict[str, bytes]:
    """`names` are the spellings of the specials and controls."""
    vocabulary = tokenizer.vocabulary
    if isinstance(vocabulary, JsonVocabulary):
        layout, own = with_specials(vocabulary.layout, names), vocabulary.config
    else:
        (model,) = vocabulary.files(names).values()
        layout, own = with_specials(layout_of_model(model), names), {}
    config = {
        "tokenizer_class": "PreTrainedTokenizerFast",  # a model's own class would rebuild stages
        "clean_up_tokenization_spaces": False,
        "model_input_names": ["input_ids", "attention_mask"],
        "chat_template": own.get("chat_template") or _chat_template(tokenizer),
        **own,
        **{f"{role}_token": tokenizer.specials[role].spelling for role in ("pad", "bos", "eos")},
        "unk_token": tokenizer.specials["unk"].spelling,
    }
    files = {
        "tokenizer.json": msgspec.json.encode(layout),
        "tokenizer_config.json": msgspec.json.format(msgspec.json.encode(config)) + b"\n",
    }
    if isinstance(vocabulary, ByteLevelVocabulary):
        merges = ["#version: 0.2", *map(" ".join, merge_pairs(layout["model"])), ""]
        files["vocab.json"] = msgspec.json.encode(layout["model"]["vocab"])
        files["merges.txt"] = "\n".join(merges).encode()
    return files


def _chat_template(tokenizer: "Tokenizer") -> str:
    controls = tokenizer.controls
    spellings = {
        kind: {value: controls.by_id[id].spelling for value, id in values.items()}
        for kind, values in controls.items()
        if kind not in _MESSAGE_KEYS
    }
    tables: dict[str, Any] = {
        "controls": spellings,
        "opening": OPENING_VALUES,
        "joined_to_space": _joined_to_space(tokenizer) if spellings else "",
    }
    head = [
        f"{{%- set {name} = {json.dumps(table, ensure_ascii=False)} %}}\n"
        for name, table in tables.items()
    ]
    body = resources.files(__name__).joinpath("chat_template.jinja").read_text(encoding="utf-8")
    return "".join([*head, body])


def _joined_to_space(tokenizer: "Tokenizer") -> str:
    """Return the characters that follow the space in some piece that starts with one."""
    pieces = tokenizer.vocabulary.piece_bytes
    starts = {piece[1:5] for piece in pieces if piece.startswith(b" ")}
    return "".join(sorted({start.decode(errors="ignore")[:1].strip() for start in starts}))
