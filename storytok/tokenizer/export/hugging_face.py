"""`tokenizer.json`, `tokenizer_config.json` and a byte-level BPE's two older files."""

from typing import Any

import msgspec

from storytok.controls import Controls
from storytok.tokenizer.brief_ids import BriefIds
from storytok.tokenizer.export.conversion import layout_of_model
from storytok.tokenizer.export.template import chat_template
from storytok.tokenizer.file_names import CONFIG, CONTROLS_KEY, JSON, MERGES, VOCAB
from storytok.tokenizer.libraries import JsonVocabulary
from storytok.tokenizer.libraries.byte_level import ByteLevelVocabulary
from storytok.tokenizer.libraries.layout import merge_pairs, with_specials
from storytok.tokenizer.specials import Specials, spellings
from storytok.tokenizer.vocabulary import Vocabulary


def hugging_face_files(
    vocabulary: Vocabulary, specials: Specials, controls: Controls, briefs: BriefIds | None
) -> dict[str, bytes]:
    names = spellings(specials, controls)
    own: dict[str, Any]
    if isinstance(vocabulary, JsonVocabulary):
        layout, own = with_specials(vocabulary.layout, names), dict(vocabulary.config)
    else:
        (model,) = vocabulary.files(names).values()
        layout, own = with_specials(layout_of_model(model), names), {}
        # llama.cpp's converter reads these beside `tokenizer.model`.
        if not vocabulary.dummy_prefix:
            own["add_prefix_space"] = False
        if words := [token for token in layout["added_tokens"] if not token["special"]]:
            own["added_tokens_decoder"] = {
                word["id"]: {key: word[key] for key in word if key != "id"} for word in words
            }
    config = {
        "tokenizer_class": "PreTrainedTokenizerFast",  # a model's own class would rebuild stages
        "clean_up_tokenization_spaces": False,
        "model_input_names": ["input_ids", "attention_mask"],
        "chat_template": own.get("chat_template")
        or chat_template(controls, briefs, vocabulary.piece_bytes),
        **own,
        **{f"{role}_token": specials[role].spelling for role in ("pad", "bos", "eos", "unk")},
        CONTROLS_KEY: [(one.kind, one.value, one.spelling) for one in controls.by_id.values()],
    }
    files = {
        JSON: msgspec.json.encode(layout),
        CONFIG: msgspec.json.format(msgspec.json.encode(config)) + b"\n",
    }
    if isinstance(vocabulary, ByteLevelVocabulary):
        merges = ["#version: 0.2", *map(" ".join, merge_pairs(layout["model"])), ""]
        files[VOCAB] = msgspec.json.encode(layout["model"]["vocab"])
        files[MERGES] = "\n".join(merges).encode()
    return files
