"""A tokenizer's folder: `storytok.json`, the vocabulary's own files and the Hugging Face ones."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from storytok.controls import Controls
from storytok.errors import StorytokError, check_format_version
from storytok.paths import Location, as_path, is_url, redacted, write_whole
from storytok.tokenizer.bpe import BpeVocabulary
from storytok.tokenizer.export import template
from storytok.tokenizer.file_names import (
    BASE,
    BASE_CONFIG,
    CONFIG,
    CONTROLS_KEY,
    FILES,
    JSON,
    MERGES,
    MODEL,
    SETTINGS,
    TEMPLATE,
    VOCAB,
)
from storytok.tokenizer.specials import ROLES, Parts, Specials, spare_spelling, stock_parts
from storytok.tokenizer.vocabulary import Vocabulary

FORMAT_VERSION = 2  # version 1 has no briefs, and is still written for such a tokenizer
_FILES_OF_KIND = {  # the vocabulary's file comes first
    "bpe": (MODEL, JSON, CONFIG),
    "sentencepiece": (MODEL, JSON, CONFIG),
    "tokenizers": (BASE, BASE_CONFIG, JSON, CONFIG, VOCAB, MERGES),
}


class Settings(msgspec.Struct, kw_only=True):
    """All that a tokenizer is besides its vocabulary."""

    format_version: int
    vocabulary: str
    vocabulary_digest: str
    specials: Specials  # those past the vocabulary count once there is a control
    first_control_id: int
    end_control_id: int | None  # None: controls are appended to the vocabulary
    controls: list[tuple[str, str, str]]  # kind, value and spelling, in the order of their ids


class _Header(msgspec.Struct):
    format_version: int


def settings_bytes(vocabulary: Vocabulary, specials: Specials, controls: Controls) -> bytes:
    settings = Settings(
        format_version=FORMAT_VERSION if controls.has_briefs else 1,
        vocabulary=vocabulary.kind,
        vocabulary_digest=vocabulary.digest,
        specials=specials,
        first_control_id=controls.first_id,
        end_control_id=controls.end_id,
        controls=[(one.kind, one.value, one.spelling) for one in controls.by_id.values()],
    )
    return msgspec.json.format(msgspec.json.encode(settings), indent=1) + b"\n"


def check_destination(folder: Path) -> None:
    """Refuse a place where a tokenizer cannot be saved, or would spoil a dataset."""
    for path in () if is_url(folder) else (folder, *folder.parents):
        if path.is_file():
            raise StorytokError(f"{path} is a file. Name a new or empty folder.")
    dataset = folder.parent if folder.name == "tokenizer" else folder
    if (dataset / "manifest.json").is_file() and (dataset / "tokenizer" / SETTINGS).is_file():
        raise StorytokError(
            f"{redacted(folder)} belongs to a dataset, whose ids need the tokenizer that they "
            "have. Name another folder."
        )


def write(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write the settings last, and leave nothing of an earlier tokenizer."""
    replacing = (folder / SETTINGS).is_file()
    if not replacing or (folder / SETTINGS).read_bytes() != files[SETTINGS]:
        check_destination(folder)
    folder.mkdir(parents=True, exist_ok=True)
    moved = folder / TEMPLATE
    if moved.is_file() and moved.read_bytes().startswith(template.OPENING.encode()):
        moved.unlink()  # it would not know the controls added since
    for name in FILES:
        if name in files:
            write_whole(folder / name, files[name])
        elif replacing:
            (folder / name).unlink(missing_ok=True)


def load(where: Any) -> Parts:
    if hasattr(where, "encode_ordinary") or str(where).startswith("tiktoken:"):
        from storytok.tokenizer.pretrained.tiktoken_encoding import read_encoding

        return stock_parts(read_encoding(where))
    if not isinstance(where, str | os.PathLike) and not is_url(where):
        raise StorytokError(f"A tokenizer is loaded from a path or name, not from {where!r:.80}.")
    path = _find(where)
    for folder in (path.parent,) if path.name in FILES else (path, path / "tokenizer"):
        if (folder / SETTINGS).is_file():
            return _load_saved(folder)
    from storytok.tokenizer.pretrained.files import read_pretrained

    return read_pretrained(path)


def _find(where: Location) -> Path:
    path = as_path(where)
    # A web server may know a folder's files, but not the folder.
    candidates = (path / SETTINGS, path / "tokenizer" / SETTINGS, path)
    if str(where) and any(candidate.exists() for candidate in candidates):
        return path
    from storytok.tokenizer.pretrained import files, hub

    name = hub.hub_name(where) if isinstance(where, str) and not is_url(where) else None
    if name is None:
        raise StorytokError(
            f"There is no tokenizer at {redacted(where)}. Name a folder that `storytok train` or "
            "`storytok build` wrote, a .model file, a tokenizer.json, a Hub repository as "
            "hf:OWNER/NAME, or tiktoken:NAME."
        )
    wanted = [*FILES, *files.VOCABULARY_FILES, *files.CONFIG_FILES, TEMPLATE]
    return hub.download(name, wanted)


def _load_saved(folder: Path) -> Parts:
    files = {SETTINGS: (folder / SETTINGS).read_bytes()}
    settings = _read_settings(files[SETTINGS], redacted(folder / SETTINGS))
    for name in _FILES_OF_KIND[settings.vocabulary]:
        with suppress(FileNotFoundError):
            files[name] = (folder / name).read_bytes()
    return from_files(files, redacted(folder))


def from_files(files: Mapping[str, bytes], where: str = "tokenizer") -> Parts:
    settings = _read_settings(files[SETTINGS], f"{where}/{SETTINGS}")
    name = _FILES_OF_KIND[settings.vocabulary][0]
    if name not in files:
        raise StorytokError(f"{where} lacks its {name}. Restore it.")
    try:
        vocabulary = _open_vocabulary(settings.vocabulary, files)
    except StorytokError as error:
        raise StorytokError(f"Cannot load {where}/{name}: {error}") from None
    if vocabulary.digest != settings.vocabulary_digest:
        raise StorytokError(
            f"{where}/{SETTINGS} was saved with another {name}. Restore it or train again."
        )
    if not _ids_agree(settings, vocabulary):
        raise StorytokError(
            f"{where}/{SETTINGS} is damaged (its specials and controls do not fit {name}). "
            "Restore it; to add controls, call tokenizer.controls.add and save."
        )
    controls = Controls({}, first_id=settings.first_control_id, end_id=settings.end_control_id)
    for kind, value, spelling in settings.controls:
        controls.restore(kind, value, spelling)
    # Exports from before that key are written anew, since llama.cpp cannot use them.
    complete = JSON in files and CONTROLS_KEY.encode() in files.get(CONFIG, b"")
    return Parts(vocabulary, settings.specials, controls, dict(files) if complete else None)


def _ids_agree(settings: Settings, vocabulary: Vocabulary) -> bool:
    """Controls are numbered by their place in the list, so an edit could move them unseen."""
    first, end = settings.first_control_id, settings.end_control_id
    names = {one.id: one.spelling for one in settings.specials.values()}
    if end is None:
        return first == max(vocabulary.size, max(names) + 1)
    names |= {id: spelling for id, (_, _, spelling) in enumerate(settings.controls, first)}
    return 0 <= min(names) <= max(names) < end <= vocabulary.size and all(
        vocabulary.pieces[id] in (name, spare_spelling(id)) for id, name in names.items()
    )


def _read_settings(data: bytes, where: str) -> Settings:
    try:
        version = msgspec.json.decode(data, type=_Header).format_version
        check_format_version(where, version, FORMAT_VERSION)
        settings = msgspec.json.decode(data, type=Settings)
        if settings.vocabulary not in _FILES_OF_KIND or settings.specials.keys() != set(ROLES):
            raise msgspec.DecodeError("unknown vocabulary or specials")
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise StorytokError(f"{where} is damaged ({error}). Restore it or train again.") from None
    return settings


def _open_vocabulary(kind: str, files: Mapping[str, bytes]) -> Vocabulary:
    if kind == BpeVocabulary.kind:
        return BpeVocabulary(files[MODEL])
    from storytok.tokenizer.libraries import SentencePieceVocabulary, json_vocabulary

    if kind == SentencePieceVocabulary.kind:
        return SentencePieceVocabulary(files[MODEL])
    try:
        config = msgspec.json.decode(files.get(BASE_CONFIG, b"{}"), type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise StorytokError(f"its {BASE_CONFIG} is damaged ({error}). Restore it.") from None
    return json_vocabulary(files[BASE], config)
