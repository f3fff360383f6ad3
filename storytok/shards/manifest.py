"""`manifest.json`: what a dataset holds. A folder is a dataset from the moment it has one."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import msgspec
import xxhash

from storytok.cleaning.findings import Findings
from storytok.errors import StorytokError, check_format_version
from storytok.paths import redacted, write_whole

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
TOKENIZER = "tokenizer"
SPLITS = TRAIN, VAL, TEST = "train", "val", "test"
BUILD_FOLDER = ".storytok-build"  # an unfinished build's files
STAGED = f"{BUILD_FOLDER}/staged"  # a whole dataset that is about to replace this one


class File(msgspec.Struct, frozen=True):
    size: int
    xxh3: str  # 128 bits, in hex

    def fault(self, path: Path) -> str | None:
        """Say what is wrong with the file's presence or size, if anything."""
        try:
            size = path.stat().st_size
        except FileNotFoundError:
            return "is missing"
        return None if size == self.size else f"has {size:,} bytes, not {self.size:,}"


class Shard(msgspec.Struct, frozen=True):
    name: str  # "train/00000"; its files add ".bin", ".npy" and ".json"
    stories: int
    tokens: int

    @property
    def split(self) -> str:
        return self.name.partition("/")[0]


class LanguageCounts(msgspec.Struct):
    """The stories written in one language. Tags are counted by kind, then by value."""

    stories: int = 0
    characters: int = 0
    tokens: int = 0
    user_tags: dict[str, dict[str, int]] = {}
    automatic_tags: dict[str, dict[str, int]] = {}

    @property
    def tag_totals(self) -> list[int]:
        """The number of the user's tags, and of automatic ones."""
        both = (self.user_tags, self.automatic_tags)
        return [sum(sum(values.values()) for values in by_kind.values()) for by_kind in both]

    def add(self, other: "LanguageCounts") -> None:
        self.stories += other.stories
        self.characters += other.characters
        self.tokens += other.tokens
        for ours, theirs in (
            (self.user_tags, other.user_tags),
            (self.automatic_tags, other.automatic_tags),
        ):
            for kind, values in theirs.items():
                ours[kind] = added(ours.get(kind, {}), values)


class Ledger(msgspec.Struct):
    """What became of every record: `read == written + sum(skipped.values())`."""

    read: int = 0
    written: int = 0
    skipped: dict[str, int] = {}  # by reason
    passed_over: dict[str, str] = {}
    tokenizer_losses: dict[str, int] = {}  # by what was lost
    dropped_characters: dict[str, int] = {}  # by reason
    unused_fields: dict[str, int] = {}  # stories by field that did not reach the shards
    cleaned: dict[str, int] = {}  # passages that were removed or mended, by step
    unanswered: dict[str, int] = {}  # what a teacher gave no answer for, by reason

    def add(self, other: "Ledger") -> None:
        self.read += other.read
        self.written += other.written
        self.passed_over |= other.passed_over
        for name in self.__struct_fields__:
            if name not in ("read", "written", "passed_over") and getattr(other, name):
                setattr(self, name, added(getattr(self, name), getattr(other, name)))


class Manifest(msgspec.Struct, kw_only=True):
    format: Literal["storytok"] = "storytok"
    format_version: int = FORMAT_VERSION
    dtype: Literal["uint16", "uint32"]
    vocab_size: int
    tokenizer_hash: str
    tagger_hash: str = ""  # of the first build's annotators and casts
    config: dict[str, Any]
    builds: list[str]  # fingerprints of the inputs and settings: the first build, then each append
    ledger: Ledger
    findings: Findings = msgspec.field(default_factory=Findings)  # what `--clean` would remove
    languages: dict[str, LanguageCounts]  # an index's `lang` is a position in this order
    splits: dict[str, list[Shard]]
    files: dict[str, File]  # every other file, by its path in the folder
    checksum: str = ""  # of this manifest, saved with an empty checksum

    @property
    def has_briefs(self) -> bool:
        """Whether its stories were given briefs. Its tokenizer may have the ids regardless."""
        if self.format_version < 2 or self.config.get("no_brief"):
            return False
        by_kind = (
            tags for one in self.languages.values() for tags in (one.user_tags, one.automatic_tags)
        )
        asked = not self.config.get("no_tag") or self.config.get("brief_field")
        return bool(asked) or any("length" in tags for tags in by_kind)

    def to_bytes(self) -> bytes:
        return _json(msgspec.structs.replace(self, checksum=self._checksum()))

    def _checksum(self) -> str:
        return xxhash.xxh3_128_hexdigest(_json(msgspec.structs.replace(self, checksum="")))

    def save(self, folder: Path) -> None:
        write_whole(folder / MANIFEST, self.to_bytes())

    @staticmethod
    def load(folder: Path) -> "Manifest":
        """Read and check a dataset's manifest."""
        where = redacted(folder / MANIFEST)
        try:
            data = (folder / MANIFEST).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            raise StorytokError(
                f"{redacted(folder)} is not a dataset: it has no {MANIFEST}. Name a folder that "
                "`storytok build` wrote; if that build was stopped, run it again to finish it."
            ) from None
        try:
            version = msgspec.json.decode(data, type=_Header).format_version
            check_format_version(where, version, FORMAT_VERSION)
            manifest = msgspec.json.decode(data, type=Manifest)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise StorytokError(
                f"{where} is damaged or not storytok's ({error}). Restore it or build again."
            ) from None
        if _with_checksum_emptied(data, manifest.checksum) != manifest.checksum:
            raise StorytokError(f"{where} does not match its checksum. Restore it or build again.")
        return manifest


def dataset_folder(folder: Path) -> Path:
    """Return where a dataset's files are: elsewhere only while it is being replaced."""
    if not (folder / MANIFEST).exists() and (folder / STAGED / MANIFEST).exists():
        return folder / STAGED
    return folder


def added(*counts: Mapping[str, int]) -> dict[str, int]:
    """Add up counts, in the order of their names so that a manifest's bytes are reproducible."""
    return dict(sorted(sum(map(Counter, counts), Counter[str]()).items()))


class _Header(msgspec.Struct):
    format_version: int


def _json(manifest: Manifest) -> bytes:
    return msgspec.json.format(msgspec.json.encode(manifest), indent=1) + b"\n"


def _with_checksum_emptied(data: bytes, checksum: str) -> str:
    # Hashing the stored bytes keeps old manifests valid when later versions add fields.
    return xxhash.xxh3_128_hexdigest(data.replace(checksum.encode(), b""))
