"""The first step of a task: read its stories, and store them with a row of hashes each."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

from storytok.cleaning import Cleaner, Findings, Sample, sample_of
from storytok.config import ReadOptions
from storytok.errors import StorytokError
from storytok.pipeline.admission import Admission, Value
from storytok.pipeline.encoding import store_encoded
from storytok.pipeline.partitions import (
    NO_PART,
    NO_SPLIT,
    ROW,
    Partition,
    Run,
    is_chapter,
    work_hashes,
)
from storytok.pipeline.records import Records
from storytok.pipeline.store import Add, Span, Store, digest
from storytok.pipeline.tasks import Task, Tasks, chunks_of
from storytok.shards.index import Names
from storytok.shards.manifest import SPLITS, VAL, Ledger
from storytok.sources import describe_bad_record
from storytok.sources.records import Skip
from storytok.story import Story
from storytok.text.language import base_code, identify

if TYPE_CHECKING:
    from storytok.tokenizer import Tokenizer

_RUN_CHARACTERS = 1 << 17
_HASHED_CHARACTERS = 1 << 22  # at a time
_SPLIT_NUMBERS = {None: NO_SPLIT} | {split: number for number, split in enumerate(SPLITS)}


class _Receipt(msgspec.Struct):
    """All that the driver hears of a task: nothing that grows with its stories."""

    partition: Partition
    ledger: Ledger
    sample: Sample  # the driver judges it, and so is alone in loading what that takes
    values: list[Value]
    bad_records: list[tuple[str, Skip]]  # with the name of their source
    notices: list[tuple[str, int, str]]  # with how often, and in which source
    line_count: int  # of the task's last chunk
    brings_validation: bool


@dataclass(frozen=True)
class TaskReader:
    store: Store
    options: ReadOptions
    cleaner: Cleaner
    admission: Admission
    with_bands: bool = False
    with_meta: bool = False  # which only `storytok tag` writes out
    tokenizer: "Tokenizer | None" = None  # to encode at once, where no stage stands in between
    tagger: str | None = None  # its fingerprint; it stands in between unless it wrote the records

    def fingerprint(self) -> str:
        """What a bad record does is left out, so that work survives adding `--on-error skip`."""
        options = ReadOptions.load(self.options, on_error="stop")
        cleaning = cleaner_digest(self.cleaner, options)
        tokenizer = self.tokenizer and (self.tokenizer.fingerprint, self.tagger)
        return digest(options, cleaning, self.admission, self.with_bands, self.with_meta, tokenizer)

    def count(self, fingerprint: str, task: Task) -> Span:
        """Store what the cleaner must know of a task before it can clean any."""

        def count(add: Add) -> Span:
            records = Records.read(chunks_of(task, self.store), self.options)
            return add(self.cleaner.count(records.stories))

        return self.store.once(f"{digest(task.key, fingerprint)}.counts", Span, count)

    def read(self, fingerprint: str, task: Task) -> _Receipt:
        name = f"{digest(task.key, task.is_first, fingerprint)}.stories"
        return self.store.once(name, _Receipt, partial(self._read, task))

    def _read(self, task: Task, add: Add) -> _Receipt:
        records = Records.read(chunks_of(task, self.store), self.options)
        sample = sample_of(records.stories, is_first=task.is_first)
        records.clean(self.cleaner)
        values = self.admission.admit(records)
        return _Receipt(
            self._stored(records, add),
            records.ledger,
            sample,
            values,
            records.bad_records,
            records.notices,
            records.line_count,
            brings_validation=VAL in records.splits,
        )

    def _stored(self, records: Records, add: Add) -> Partition:
        stories = records.stories
        texts, langs = [story.text for story in stories], _languages(stories)
        names = Names(
            records.sources,
            id=[story.id for story in stories],
            work=[story.work for story in stories],
            part=[story.part for story in stories],
        )
        languages = list(dict.fromkeys(langs))
        rows = _rows(records, texts, names)
        rows["lang"] = list(map({lang: n for n, lang in enumerate(languages)}.get, langs))
        text = tokens = None
        is_tagged = records.tagged_by == {self.tagger} and self.cleaner.is_idle
        if self.tokenizer and (self.tagger is None or is_tagged):
            tokens = store_encoded(
                stories, np.ones(len(stories), bool), self.tokenizer, add, records.ledger
            )
        else:
            text = _store_runs(self._as_stored(stories, langs), rows, add)
        partition = Partition(
            len(stories), languages, add(rows), add(names), text=text, tokens=tokens
        )
        partition.removed = add(records.removed) if records.removed else None
        if self.with_bands:
            from storytok.pipeline.similarity import minhash_bands

            partition.bands = add(minhash_bands(texts))
        return partition

    def _as_stored(self, stories: list[Story], langs: list[str]) -> list[Story]:
        replace = msgspec.structs.replace
        if not self.with_meta:
            return [replace(s, lang=lang, meta={}) for s, lang in zip(stories, langs, strict=True)]
        # As JSON, since a record may hold what msgpack cannot. Its own spelling of `lang` stays.
        encode = msgspec.json.Encoder(enc_hook=str).encode
        return [
            replace(story, lang=story.lang or lang, meta={"json": encode(story.meta)})
            for story, lang in zip(stories, langs, strict=True)
        ]


class Input(msgspec.Struct):
    """The whole input, once it is read."""

    partitions: list[Partition] = []
    ledger: Ledger = msgspec.field(default_factory=Ledger)
    findings: Findings = msgspec.field(default_factory=Findings)
    values: dict[Value, None] = {}  # the controls that its stories name, in order of appearance
    languages: dict[str, None] = {}
    bad_records: list[dict[str, object]] = []
    brings_validation: bool = False
    size: int = 0  # in bytes


def read_tasks(tasks: Tasks, reader: TaskReader, on_language: Callable[[str], None]) -> Input:
    """Add up the tasks in input order, which alone gives true line numbers.

    `on_language` is called when a language first waits for tagging, while the workers read on.
    """
    if reader.cleaner.needs_counts:
        counted = tasks.run("Counting lines", partial(reader.count, reader.fingerprint()))
        reader.cleaner.learn(reader.store.read(span, bytes) for _, span in counted)
    reading, lines_read, on_language = Input(), 0, cache(on_language)
    notices, first_sources = Counter[str](), dict[str, str]()
    label = "Encoding" if reader.tokenizer else "Reading"
    for task, receipt in tasks.run(label, partial(reader.read, reader.fingerprint())):
        partition = receipt.partition
        partition.lines_before = lines_read if task.continues else 0
        lines_read = partition.lines_before + receipt.line_count
        for source, skip in receipt.bad_records:
            line = partition.lines_before + skip.line
            if reader.options.on_error == "stop":
                raise StorytokError(describe_bad_record(source, line, skip))
            reading.bad_records.append(
                {"source": source, "line": line, "reason": skip.reason, "error": skip.error}
            )
        for notice, count, source in receipt.notices:
            notices[notice] += count
            first_sources.setdefault(notice, source)
        reading.findings.add(reader.cleaner.notice(receipt.sample, len(reading.partitions)))
        reading.partitions.append(partition)
        reading.size += task.size
        reading.ledger.add(receipt.ledger)
        reading.values |= dict.fromkeys(receipt.values)
        reading.brings_validation |= receipt.brings_validation
        reading.languages |= dict.fromkeys(partition.languages)
        for lang in partition.languages if partition.text else ():
            on_language(lang)
    for notice, count in notices.items():
        where = f"{count:,} times, first in" if count > 1 else "In"
        logging.getLogger("storytok").warning(f"{notice} ({where} {first_sources[notice]}.)")
    return reading


def cleaner_digest(cleaner: Cleaner, options: ReadOptions) -> str:
    """A filter's code may have changed under its name, so it matches no other run."""
    return digest(cleaner.fingerprint, object() if options.filter else None)


def _languages(stories: list[Story]) -> list[str]:
    codes = {lang: base_code(lang) for lang in {story.lang for story in stories} if lang}
    return [codes[story.lang] if story.lang else identify(story.text) for story in stories]


def _rows(records: Records, texts: list[str], names: Names) -> NDArray[np.void]:
    rows = np.zeros(len(texts), ROW)
    rows["characters"] = list(map(len, texts))
    rows["text_hash"] = _text_hashes(texts, int(rows["characters"].max(initial=0)))
    rows["work_hash"] = work_hashes(names.work)
    rows["part"] = [NO_PART if part is None else part for part in names.part]
    rows["line"], rows["source"] = records.lines, records.source_numbers
    rows["split"] = list(map(_SPLIT_NUMBERS.__getitem__, records.splits))
    return rows


def _text_hashes(texts: list[str], longest: int) -> NDArray[Any]:
    # Python's strings turn into UTF-16 nearly twice as fast as into UTF-8.
    if longest > _HASHED_CHARACTERS:
        digests = list(map(_hash_in_pieces, texts))
    else:
        digests = [xxhash.xxh3_128_digest(text.encode("utf-16")) for text in texts]
    return np.frombuffer(b"".join(digests), "<u8").reshape(-1, 2)


def _hash_in_pieces(text: str) -> bytes:
    hasher = xxhash.xxh3_128("".encode("utf-16"))
    for start in range(0, len(text), _HASHED_CHARACTERS):
        hasher.update(text[start : start + _HASHED_CHARACTERS].encode("utf-16-le"))
    return hasher.digest()


def _store_runs(stories: list[Story], rows: NDArray[np.void], add: Add) -> Span | None:
    """Also notes in `rows` where each story's run is."""
    if not stories:
        return None
    works = rows["work_hash"] * is_chapter(rows)
    stretches = np.cumsum(rows["characters"]) // _RUN_CHARACTERS
    cuts = 1 + np.flatnonzero((works[1:] != works[:-1]) | (stretches[1:] != stretches[:-1]))
    bounds = [0, *cuts.tolist(), len(stories)]
    spans = [add(Run(start, stories[start:stop])) for start, stop in pairwise(bounds)]
    rows["run"] = np.repeat([(span.start, span.stop) for span in spans], np.diff(bounds), axis=0)
    return Span(spans[0].file, spans[0].start, spans[-1].stop)
