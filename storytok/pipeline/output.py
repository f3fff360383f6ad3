"""The output folder: claiming it, and making a finished dataset appear in one step.

Writing the manifest is that step. A new dataset, or the new shards of an append, can therefore
be written in place. A replacement is written whole under `STAGED`, where readers find it while
the old files give way to the new.
"""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from storytok.errors import StorytokError
from storytok.paths import StorageError, is_url, redacted
from storytok.pipeline.executors import WorkerDied
from storytok.pipeline.lock import locked
from storytok.pipeline.store import Store
from storytok.shards.manifest import BUILD_FOLDER, MANIFEST, SPLITS, STAGED, TOKENIZER, Manifest
from storytok.tokenizer.file_names import FILES, SETTINGS

_HARMLESS = {".DS_Store", ".gitignore", ".gitkeep", "lost+found"}
_DATASET_FILE = re.compile(
    rf"({'|'.join(SPLITS)})/\d{{5,}}\.(bin|npy|json)"
    rf"|{TOKENIZER}/({'|'.join(map(re.escape, FILES))})"
    r"|(skipped|removed)(-\d+)?\.jsonl"
)


def is_dataset_file(name: str) -> bool:
    """Whether a build could have written this path, which is relative to its output folder."""
    return (
        name == MANIFEST
        or name.startswith(f"{BUILD_FOLDER}/")
        or bool(_DATASET_FILE.fullmatch(name))
    )


class Output:
    def __init__(self, folder: Path, overwrite: bool, check_lock: Callable[[], None]) -> None:
        self.folder = folder
        self.store = Store(folder / BUILD_FOLDER, check_lock)
        if (folder / STAGED / MANIFEST).exists():
            self._swap_in()
        replacing = overwrite and (folder / MANIFEST).exists()
        self._target = folder / STAGED if replacing else folder
        self.existing = None  # the dataset that is here and is to stay
        if not replacing and (folder / MANIFEST).exists():
            self.existing = Manifest.load(folder)

    @property
    def target(self) -> Path:
        """Where the dataset's files go, as long as this build holds the lock."""
        self.store.check_lock()
        return self._target

    def publish(self, manifest: Manifest) -> None:
        if self._target != self.folder or self.existing:
            # An existing dataset is at stake, so guard against a power cut too.
            _flush([self._target / name for name in manifest.files])
        manifest.save(self.target)
        if self._target != self.folder:
            self._swap_in()
        self._remove_files(keep=set(manifest.files))  # what unfinished builds left

    def keep(self, manifest: Manifest) -> None:
        """Finish without changing the dataset that is here."""
        for name, file in manifest.files.items():
            if fault := file.fault(self.folder / name):
                where = redacted(self.folder / name)
                raise StorytokError(f"{where} {fault}. Pass --overwrite to build it again.")
        self._remove_files(keep=set(manifest.files))

    def _swap_in(self) -> None:
        """Can be stopped anywhere and run again."""
        staged = self.folder / STAGED
        manifest = Manifest.load(staged)
        (self.folder / MANIFEST).unlink(missing_ok=True)
        self._remove_files(keep=set())
        for name in manifest.files:
            _duplicate(staged / name, self.folder / name)
        manifest.save(self.folder)
        (staged / MANIFEST).unlink()
        remove_folder(staged)  # its files are the dataset's own under a second name

    def _remove_files(self, keep: set[str]) -> None:
        """Remove only files with the names that a dataset uses; a user's notes stay."""
        for subfolder in ("", TOKENIZER, *SPLITS):
            for entry in _entries(self.folder / subfolder):
                name = f"{subfolder}/{entry}".lstrip("/")
                if _DATASET_FILE.fullmatch(name) and name not in keep:
                    (self.folder / name).unlink()


@contextmanager
def claimed(folder: Path, *, overwrite: bool) -> Iterator[Output]:
    """Lock a folder for one build. Work is kept for the next run only if it can be of use."""
    _check_is_ours(folder)
    existed, had_work = folder.exists(), (folder / BUILD_FOLDER).exists()
    with locked(folder / BUILD_FOLDER) as check_lock:
        try:
            yield Output(folder, overwrite, check_lock)
        except (WorkerDied, StorageError):
            raise
        except StorytokError:
            check_lock()  # a build that took over may be the cause, and the work is now its own
            # A mistake in the input or settings: mending it leaves other sources' work valid.
            tasks = sum(name.endswith(".stories.done") for name in _entries(folder / BUILD_FOLDER))
            # Without a manifest, only the build folder marks written files as a build's own.
            entries = _entries(folder)
            if not (had_work or tasks > 1 or (TOKENIZER in entries and MANIFEST not in entries)):
                remove_folder(folder / BUILD_FOLDER)
                if not existed and not is_url(folder):
                    with suppress(OSError):
                        folder.rmdir()
            raise
        remove_folder(folder / BUILD_FOLDER)


def _check_is_ours(folder: Path) -> None:
    if folder.is_file():
        raise StorytokError(f"{redacted(folder)} is a file. Name a new or empty folder for -o.")
    entries = set(_entries(folder)) - _HARMLESS
    if (
        entries
        and BUILD_FOLDER not in entries
        and not (MANIFEST in entries and _is_dataset(folder))
    ):
        raise StorytokError(
            f"{redacted(folder)} holds {min(entries)!r} and is not a storytok dataset. "
            "Name a new or empty folder for -o."
        )


def _is_dataset(folder: Path) -> bool:
    """Either sign will do, so that a damaged dataset can be replaced."""
    return (folder / TOKENIZER / SETTINGS).exists() or (
        b'"format": "storytok"' in (folder / MANIFEST).read_bytes()
    )


def _entries(folder: Path) -> list[str]:
    return [path.name for path in folder.iterdir()] if folder.is_dir() else []


def _duplicate(source: Path, destination: Path) -> None:
    destination.parent.mkdir(exist_ok=True)
    if is_url(source):
        source.duplicate(destination)  # type: ignore[attr-defined]
        return
    try:
        destination.hardlink_to(source)
    except OSError:  # some file systems have no links
        shutil.copyfile(source, destination)


def remove_folder(folder: Path) -> None:
    if is_url(folder):
        folder.remove_files()  # type: ignore[attr-defined]
    else:
        shutil.rmtree(folder, ignore_errors=True)


def _flush(paths: list[Path]) -> None:
    for path in paths:
        if not is_url(path):
            with path.open("rb") as file:
                os.fsync(file.fileno())
