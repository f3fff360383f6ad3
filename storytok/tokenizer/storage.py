"""A tokenizer's folder: `storytok.json` beside the vocabulary's own files."""

from pathlib import Path

import msgspec

from storytok.controls import Controls
from storytok.errors import StorytokError
from storytok.paths import Location, as_path, redacted
from storytok.tokenizer.bpe import BpeVocabulary
from storytok.tokenizer.vocabulary import Vocabulary

FORMAT_VERSION = 1
SETTINGS = "storytok.json"
MODEL = "tokenizer.model"
ROLES = ("pad", "bos", "eos", "unk", "cont")


class Special(msgspec.Struct, frozen=True):
    id: int
    spelling: str


class Settings(msgspec.Struct, kw_only=True):
    """All that a tokenizer is besides its vocabulary."""

    format_version: int = FORMAT_VERSION
    vocabulary: str
    vocabulary_digest: str
    specials: dict[str, Special]  # by role
    first_control_id: int
    end_control_id: int | None  # None: controls are appended to the vocabulary
    controls: list[tuple[str, str, str]]  # kind, value and spelling, in the order of their ids


class _Header(msgspec.Struct):
    format_version: int


Parts = tuple[Vocabulary, dict[str, Special], Controls]


def settings_bytes(
    vocabulary: Vocabulary, specials: dict[str, Special], controls: Controls
) -> bytes:
    settings = Settings(
        vocabulary=vocabulary.kind,
        vocabulary_digest=vocabulary.digest,
        specials=specials,
        first_control_id=controls.first_id,
        end_control_id=controls.end_id,
        controls=[(one.kind, one.value, one.spelling) for one in controls.by_id.values()],
    )
    return msgspec.json.format(msgspec.json.encode(settings), indent=1) + b"\n"


def load(where: Location) -> Parts:
    path = as_path(where)
    for folder in (path, path / "tokenizer", path.parent if path.name == MODEL else path):
        if (folder / SETTINGS).is_file():
            return _load_saved(folder)
    if not path.is_file():
        raise StorytokError(
            f"There is no tokenizer at {redacted(where)}. Name a folder that `storytok train` or "
            "`storytok build` wrote, or a SentencePiece .model file."
        )
    return _brought(_read_model(path))


def _load_saved(folder: Path) -> Parts:
    where, data = redacted(folder / SETTINGS), (folder / SETTINGS).read_bytes()
    try:
        version = msgspec.json.decode(data, type=_Header).format_version
        if version > FORMAT_VERSION:
            raise StorytokError(
                f"{where} has format version {version}, and this storytok reads up to "
                f"{FORMAT_VERSION}. Upgrade storytok."
            )
        settings = msgspec.json.decode(data, type=Settings)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise StorytokError(f"{where} is damaged ({error}). Restore it or train again.") from None
    vocabulary = _read_model(folder / MODEL)
    if vocabulary.digest != settings.vocabulary_digest:
        raise StorytokError(f"{where} was saved with another {MODEL}. Restore it or train again.")
    controls = Controls({}, first_id=settings.first_control_id, end_id=settings.end_control_id)
    for kind, value, spelling in settings.controls:
        controls.restore(kind, value, spelling)
    return vocabulary, settings.specials, controls


def _read_model(path: Path) -> Vocabulary:
    try:
        return BpeVocabulary(path.read_bytes())
    except (OSError, StorytokError) as error:
        raise StorytokError(f"Cannot load {redacted(path)}: {error}") from None


def _brought(vocabulary: Vocabulary) -> Parts:
    own = vocabulary.special_ids
    ids = {role: own.get(role, own.get("eos", own["unk"])) for role in ROLES}
    specials = {role: Special(number, vocabulary.pieces[number]) for role, number in ids.items()}
    return vocabulary, specials, Controls({}, first_id=vocabulary.size)
