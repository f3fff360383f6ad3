"""Reading a `.model`, a `tokenizer.json`, or a model's folder that holds one."""

import codecs
import logging
from pathlib import Path
from typing import Any

import msgspec

from storytok.config.training import SpecialSpellings
from storytok.errors import StorytokError
from storytok.paths import StorageError, redacted
from storytok.tokenizer.export import template
from storytok.tokenizer.file_names import CONFIG, CONTROLS_KEY, JSON, MODEL, SETTINGS, TEMPLATE
from storytok.tokenizer.libraries import json_vocabulary, model_vocabulary
from storytok.tokenizer.libraries.tokenizer_json import damaged
from storytok.tokenizer.pretrained.checkpoint import Listed, recovered
from storytok.tokenizer.specials import Parts, stock_parts
from storytok.tokenizer.vocabulary import Vocabulary

VOCABULARY_FILES = (JSON, MODEL, "spiece.model", "sentencepiece.bpe.model")
CONFIG_FILES = ("special_tokens_map.json", CONFIG)  # the later one wins
# The rest of a config repeats tokenizer.json, or names classes and code.
_KEPT_SETTINGS = ("chat_template", "model_max_length", "padding_side", CONTROLS_KEY)


def read_pretrained(path: Path) -> Parts:
    file = _vocabulary_file(path) if path.is_dir() else path
    config = _read_config(file.parent) if file.name == JSON else {}
    try:
        controls = _take_controls(config)
        data = file.read_bytes()
        vocabulary: Vocabulary
        if file.suffix.lower() == ".json":
            vocabulary = json_vocabulary(_compact(data), config)
            if controls:
                return recovered(vocabulary, controls)
        else:
            vocabulary = model_vocabulary(data)
        vocabulary.encode("")  # the library looks the file over
    except StorageError:
        raise
    except StorytokError as error:
        raise StorytokError(f"Cannot load {redacted(file)}: {error}") from None
    if vocabulary.has_piece(SpecialSpellings().cont):
        logging.getLogger("storytok").warning(
            f"{redacted(file)} seems to be storytok's, but has no {SETTINGS} beside it, "
            "so its controls are unknown and would get new ids. Load the folder that it came from."
        )
    return stock_parts(vocabulary)


def _take_controls(config: dict[str, Any]) -> Listed:
    """Take out of a config what storytok put there. Older exports list controls in the template."""
    try:
        listed = config.pop(CONTROLS_KEY, [])
        if str(config.get("chat_template")).startswith(template.OPENING):
            in_template = template.controls_in(config.pop("chat_template"))
            listed = listed or in_template
        return msgspec.convert(listed, list[tuple[str, str, str]])
    except (ValueError, AttributeError) as error:
        raise StorytokError(f"the controls in its {CONFIG} are damaged ({error}).") from None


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
    for name in (*CONFIG_FILES, TEMPLATE):
        if not (folder / name).is_file():
            continue
        try:
            text = (folder / name).read_bytes().decode("utf-8-sig")
            if name == TEMPLATE:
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
