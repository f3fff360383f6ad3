"""Slow annotators' answers on disk, so that nothing is worked out or paid for twice."""

import hashlib
import logging
import math
import sqlite3
import time
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

import msgspec

from storytok.paths import cache_folder
from storytok.story import Story
from storytok.tagging.annotator import Annotations, Annotator, Batch, joined

_LOCK_WAIT_SECONDS = 30
_WRITE_SECONDS = 1  # each write waits for the disk, so answers that come faster go together
_CHECK_BYTES = 8  # of a hash before each answer: SQLite does not notice damage inside a value


def remembered(
    question: str, texts: list[str], ask: Callable[[list[str]], Iterable[tuple[str, bytes]]]
) -> list[bytes | None]:
    """Return the answer to `question` about each text, or None where there is none.

    `ask` gets the new texts and yields (text, answer) in any order; it may leave texts out. Each
    answer is stored as it comes, so a failed run keeps what it had. Texts are stored as hashes.
    """
    with closing(_Store(question)) as store:
        answers = {text: store.get(text) for text in dict.fromkeys(texts)}
        if new := [text for text, answer in answers.items() if answer is None]:
            for text, answer in ask(new):
                answers[text] = answer
                store.add(text, answer)
    return [answers[text] for text in texts]


class SlowAnnotator(Annotator):
    """An annotator whose results are stored a work at a time, under its own fingerprint.

    They may depend on a work's language and on its chapters' `text`, `part` and `cast`, and on
    whatever else `question` returns.
    """

    def annotate(self, batch: Batch, wanted: Collection[str]) -> Annotations:
        keys = [repr(self.question(work)) for work in batch.works]
        works = dict(zip(keys, batch.works, strict=True))

        def ask(new: list[str]) -> Iterator[tuple[str, bytes]]:
            some = Batch(batch.lang, [works[key] for key in new])
            found = self.annotate_anew(some, wanted)
            for key, start, end in zip(new, some.firsts, some.firsts[1:], strict=False):
                tags = {kind: column[start:end] for kind, column in found.tags.items()}
                fields = {field: column[start:end] for field, column in found.fields.items()}
                yield key, msgspec.msgpack.encode(Annotations(tags, fields))

        question = repr((self.fingerprint, batch.lang, sorted(wanted)))
        answers = remembered(question, keys, ask)
        parts = [msgspec.msgpack.decode(answer or b"", type=Annotations) for answer in answers]
        return joined(parts, map(len, batch.works))

    def question(self, work: Sequence[Story]) -> object:
        return [
            (_hash(story.text.encode(errors="surrogatepass")), story.part, story.cast)
            for story in work
        ]

    @abstractmethod
    def annotate_anew(self, batch: Batch, wanted: Collection[str]) -> Annotations:
        """Like `annotate`, for works that have no stored results."""


class _Store:
    """The answers to one question. Where the disk fails, they are only asked for again."""

    def __init__(self, question: str) -> None:
        self._prefix = _hash(question.encode(errors="surrogatepass"))
        self._file = cache_folder("teachers") / "answers-2.sqlite"
        self._database: sqlite3.Connection | None = None
        self._unwritten: list[tuple[bytes, bytes]] = []
        self._written_at = -math.inf
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(self._file, _LOCK_WAIT_SECONDS, isolation_level=None)
        except (OSError, sqlite3.Error) as error:
            self._give_up(error)
        self._run("PRAGMA synchronous = NORMAL")
        self._run("CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, answer BLOB)")

    def get(self, text: str) -> bytes | None:
        key = self._key(text)
        for (stored,) in self._run("SELECT CAST(answer AS BLOB) FROM answers WHERE key = ?", key):
            check, answer = (stored or b"")[:_CHECK_BYTES], (stored or b"")[_CHECK_BYTES:]
            if check == _hash(answer)[:_CHECK_BYTES]:
                return answer
            self._run("DELETE FROM answers WHERE key = ?", key)
        return None

    def add(self, text: str, answer: bytes) -> None:
        self._unwritten.append((self._key(text), _hash(answer)[:_CHECK_BYTES] + answer))
        if time.monotonic() - self._written_at > _WRITE_SECONDS:
            self._write()

    def close(self) -> None:
        self._write()
        self._disconnect()

    def _write(self) -> None:
        if self._unwritten:
            self._run("BEGIN IMMEDIATE")
            for row in self._unwritten:
                self._run("INSERT OR IGNORE INTO answers VALUES (?, ?)", *row)
            self._run("COMMIT")
        self._unwritten, self._written_at = [], time.monotonic()

    def _disconnect(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def _key(self, text: str) -> bytes:
        return _hash(self._prefix + text.encode(errors="surrogatepass"))

    def _run(self, statement: str, *values: bytes) -> list[tuple[bytes | None]]:
        try:
            return self._database.execute(statement, values).fetchall() if self._database else []
        except sqlite3.Error as error:
            self._give_up(error)
            return []

    def _give_up(self, error: Exception) -> None:
        self._disconnect()
        if type(error) is sqlite3.DatabaseError:  # damaged, so the next batch starts a new one
            with suppress(OSError):
                self._file.unlink()
        _warn_once(self._file, str(error))


@cache
def _warn_once(file: Path, cause: str) -> None:
    logging.getLogger("storytok").warning("Going on without the answers in %s: %s.", file, cause)


def _hash(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()
