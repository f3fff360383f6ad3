"""Reading a `.model`, a `tokenizer.json`, or a model's folder that holds one."""

import codecs
import logging
from pathlib import Path
from typing import Any

import msgspec

from storytok.config.training import SpecialSpellings
from storytok.errors import StorytokError
from storytok.paths import StorageError, redacted
from storytok.tokenizer.libraries import json_vocabulary, model_vocabulary
from storytok.tokenizer.libraries.tokenizer_json import damaged
from storytok.tokenizer.storage import SETTINGS, TEMPLATE_FILE
from storytok.tokenizer.vocabulary import Vocabulary

JSON = "tokenizer.json"
VOCABULARY_FILES = (JSON, "tokenizer.model", "spiece.model", "sentencepiece.bpe.model")
CONFIG_FILES = ("special_tokens_map.json", "tokenizer_config.json")  # the later one wins
# The rest of a config repeats tokenizer.json, or names classes and code.
_KEPT_SETTINGS = ("chat_template", "model_max_length", "padding_side")


def read_brought(path: Path) -> Vocabulary:
    file = _vocabulary_file(path) if path.is_dir() else path
    config = _read_config(file.parent) if file.name == JSON else {}
    try:
        data = file.read_bytes()
        vocabulary: Vocabulary
        if file.suffix.lower() == ".json":
            vocabulary = json_vocabulary(_compact(data), config)
        else:
            vocabulary = model_vocabulary(data)
        vocabulary.encode("")  # the library looks the file over
    except StorageError:
        raise
    except StorytokError as error:
        raise StorytokError(f"Cannot load {redacted(file)}: {error}") from None
    if vocabulary.has_piece(SpecialSpellings().cont):
        logging.getLogger("storytok").warning(
            f"{redacted(file)} seems to be storytok's, but has no {SETTINGS} beside it, so its "
            "controls are unknown and would get new ids. Load the folder that storytok saved."
        )
    return vocabulary


def _vocabulary_file(folder: Path) -> Path:
    for name in VOCABULARY_FILES:
        if (folder / name).is_file():
            return folder / name
    models = sorted(folder.glob("*.model"))
    if len(models) == 1:
        return models[0]
    if models:
        raise StorytokError(f"{redacted(folder)} holds several .model files. Name one of them.")
    raise StorytokError(
        f"{redacted(folder)} holds no tokenizer: no storytok.json, tokenizer.json or .model file. "
        "If it has only vocab.txt or vocab.json, transformers writes a tokenizer.json with "
        "AutoTokenizer.from_pretrained(FOLDER).save_pretrained(FOLDER)."
    )


def _compact(data: bytes) -> bytes:
    """Without white space, the digest does not depend on a file's line ends."""
    try:
        return msgspec.json.format(data.removeprefix(codecs.BOM_UTF8), indent=-1)
    except msgspec.DecodeError as error:
        raise damaged(error) from None


def _read_config(folder: Path) -> dict[str, Any]:
    config: dict[str, Any] = {}
    for name in (*CONFIG_FILES, TEMPLATE_FILE):
        if not (folder / name).is_file():
            continue
        try:
            text = (folder / name).read_bytes().decode("utf-8-sig")
            if name == TEMPLATE_FILE:
                config["chat_template"] = text
            else:
                config |= msgspec.json.decode(text, type=dict[str, Any])
        except (msgspec.DecodeError, UnicodeError) as error:
            raise StorytokError(
                f"{redacted(folder / name)} is damaged ({error}). Restore or fetch it again."
            ) from None
    tokens = {key: value for key, value in config.items() if key.endswith("_token")}
    spellings = {k: v.get("content") if isinstance(v, dict) else v for k, v in tokens.items()}
    kept = {key: value for key, value in spellings.items() if isinstance(value, str)}
    return kept | {key: config[key] for key in _KEPT_SETTINGS if config.get(key)}
