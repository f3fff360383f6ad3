"""The steps of one build: read, drop duplicates, tag, encode, split, and write the shards."""

import dataclasses
from copy import deepcopy
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import msgspec

from storytok.config import Config, ReadOptions
from storytok.errors import StorytokError
from storytok.pipeline import notices
from storytok.pipeline.annotation import Pending, is_slow, tag_ahead, tagger_digest, warm_up
from storytok.pipeline.appending import stored_partitions
from storytok.pipeline.duplicates import drop_duplicates, drop_duplicates_across_splits
from storytok.pipeline.encoding import store_encoded
from storytok.pipeline.executors import Executor
from storytok.pipeline.output import Output
from storytok.pipeline.partitions import IdSpans
from storytok.pipeline.progress import tracked
from storytok.pipeline.reading import Input, TaskReader, cleaner_digest, read_tasks
from storytok.pipeline.removals import removal_lines
from storytok.pipeline.settings import deciding, first_release_fingerprint, recorded
from storytok.pipeline.sharding import write_shards
from storytok.pipeline.shuffle import Shuffle
from storytok.pipeline.splits import assign_splits
from storytok.pipeline.store import Add, Store, digest
from storytok.pipeline.tasks import Tasks
from storytok.pipeline.tokenizers import TokenizerChoice, report_missing_languages
from storytok.shards.manifest import TOKENIZER, TRAIN, VAL, LanguageCounts, Ledger, Manifest
from storytok.shards.writer import write_file
from storytok.sources import cleaner_for
from storytok.sources.records import Listing
from storytok.story import Story
from storytok.tokenizer import Tokenizer

if TYPE_CHECKING:
    from storytok.tagging import Tagger


class Build:
    def __init__(
        self,
        config: Config,
        listing: Listing,
        tokenizer: Tokenizer | None,
        output: Output,
        executor: Executor,
    ) -> None:
        self.config, self.listing, self.output, self.executor = config, listing, output, executor
        self.store, self.existing = output.store, output.existing
        appended_to = output.folder if self.existing and config.append else None
        self.choice = TokenizerChoice(config, tokenizer, appended_to)
        self.tagger = self._tagger(with_briefs=self.choice.briefs != "none")
        self.cleaner = cleaner_for(ReadOptions.load(config))
        self._cleaning = cleaner_digest(self.cleaner, config)
        self._tagging = tagger_digest(self.tagger, config)

    @cached_property
    def tasks(self) -> Tasks:
        return Tasks(self.listing.sources, ReadOptions.load(self.config), self.store, self.executor)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything that would change the dataset."""
        tokenizer, settings = self.choice.fingerprint, deciding(self.config)
        return digest(self._inputs, settings, tokenizer, self._tagging, self._cleaning)

    def is_finished(self, dataset: Manifest) -> bool:
        # An append's inputs are not the whole dataset, so only another append finds them done.
        builds = dataset.builds[: None if self.config.append else 1]
        given = self.choice.fingerprint if self.choice.given else None
        old = first_release_fingerprint(self._inputs, self.config, given, dataset)
        return self.fingerprint in builds or old in builds

    @cached_property
    def _inputs(self) -> list[Any]:
        sources = self.listing.sources
        inputs: list[Any] = [(source.name, source.version, source.split) for source in sources]
        if any(source.version is None for source in sources):  # only its content can tell
            inputs += [task.key for task in self.tasks]
        return inputs

    def write(self) -> Manifest:
        """Write every file but the manifest, and return that."""
        config, near = self.config, self.config.duplicates == "near"
        reading, tokenizer = self._read()
        tagger_hash = self.tagger.fingerprint if self.tagger else ""
        stored = []
        if self.existing:
            notices.of_other_annotators(self.existing, tagger_hash)
            continuing = reading.partitions if self.tagger and self.existing.has_briefs else []
            where = self.output.folder, self.store, self.executor
            stored = stored_partitions(*where, with_bands=near, continued_by=continuing)
        shuffle = Shuffle(stored, reading.partitions, self.store, self.executor)
        if config.duplicates != "keep":
            drop_duplicates(shuffle, near=near)
        self._tag_and_encode(shuffle, tokenizer, reading.ledger)

        manifest = deepcopy(self.existing) or self._empty_manifest(tokenizer, tagger_hash)
        if not self.existing and reading.brings_validation:
            manifest.config["val"] = 0.0  # so that no append adds to a chosen validation set
        assign_splits(shuffle, manifest.config["val"], brings_validation=reading.brings_validation)
        if config.duplicates == "keep":
            drop_duplicates_across_splits(shuffle)
        for lang in sorted(reading.languages):
            manifest.languages.setdefault(lang, LanguageCounts())
        write_shards(shuffle, manifest, self.output.target, config.shard_tokens)
        self._close_ledger(manifest, shuffle, reading)
        manifest.builds.append(self.fingerprint)
        notices.of_idle_settings(config, manifest, shuffle)
        return manifest

    def _tagger(self, *, with_briefs: bool) -> "Tagger | None":
        if self.config.no_tag:
            return None
        from storytok.tagging import Tagger

        return Tagger(dataclasses.replace(self.config, no_brief=not with_briefs))

    def _read(self) -> tuple[Input, Tokenizer]:
        by_kind = self.tagger.values() if self.tagger else {}
        values = [(kind, value) for kind in by_kind for value in by_kind[kind]]
        tokenizer = self.choice.before_reading(values)
        reader = TaskReader(
            self.store,
            ReadOptions.load(self.config),
            self.cleaner,
            self.choice.admission(tokenizer),
            with_bands=self.config.duplicates == "near",
            tokenizer=tokenizer,
            tagger=self.tagger.fingerprint if self.tagger else None,
        )
        if reader.tokenizer:
            self._warm_up(reader.tokenizer)
        tagger = self.tagger if self.executor.is_local else None
        reading = read_tasks(self.tasks, reader, partial(warm_up, tagger))
        _check_has_stories(reading.ledger)
        reading.ledger.passed_over = self.listing.passed_over
        tokenizer = tokenizer or self.choice.after_reading(
            values, reading, self.store, self.executor
        )
        tokenizer.warn_if_slow()
        if self.choice.briefs == "all" and not tokenizer.has_briefs:  # it had no room for them
            self.tagger = self._tagger(with_briefs=False)
        elif self.choice.briefs == "all" and "language" in by_kind:
            report_missing_languages(tokenizer, reading.languages)
        return reading, tokenizer

    def _warm_up(self, tokenizer: Tokenizer) -> None:
        """Load compiled code once, before workers are forked, rather than once in each."""
        if self.executor.is_local:
            tokenizer.encode_stories([Story("Once upon a time.")])

    def _tag_and_encode(self, shuffle: Shuffle, tokenizer: Tokenizer, ledger: Ledger) -> None:
        waiting = [partition for partition in shuffle.partitions if partition.text]
        if not waiting:
            return
        pending = tag_ahead(shuffle, self.tagger, self._tagging, ledger)
        self._warm_up(tokenizer)
        tagger = self.tagger if self.tagger and not is_slow(self.tagger) else None
        key = digest(tokenizer.fingerprint, self._tagging)
        results = self.executor.map(partial(_encode, self.store, tagger, tokenizer, key), pending)
        done = ((1, pair) for pair in zip(waiting, results, strict=True))
        for partition, (tokens, losses) in tracked("Encoding", done, lambda: len(waiting)):
            partition.tokens = tokens
            ledger.add(losses)

    def _empty_manifest(self, tokenizer: Tokenizer, tagger_hash: str) -> Manifest:
        files = {f"{TOKENIZER}/{name}": data for name, data in tokenizer.to_files().items()}
        target = self.output.target
        return Manifest(
            format_version=2 if tokenizer.has_briefs else 1,
            dtype="uint16" if tokenizer.dtype.itemsize == 2 else "uint32",
            vocab_size=tokenizer.vocab_size,
            tokenizer_hash=tokenizer.fingerprint,
            tagger_hash=tagger_hash,
            config=recorded(self.config),
            builds=[],
            ledger=Ledger(),
            languages={},
            splits={TRAIN: [], VAL: []},
            files={name: write_file(target / name, [data]) for name, data in files.items()},
        )

    def _close_ledger(self, manifest: Manifest, shuffle: Shuffle, reading: Input) -> None:
        bad_records = msgspec.json.Encoder().encode_lines(reading.bad_records)
        lists = {
            "skipped": [bad_records] if bad_records else None,
            "removed": removal_lines(shuffle, reading.ledger),
        }
        number = f"-{len(manifest.builds)}" if manifest.builds else ""
        for stem, blocks in lists.items():
            if blocks:
                name = f"{stem}{number}.jsonl"
                manifest.files[name] = write_file(self.output.target / name, blocks)
        manifest.ledger.add(reading.ledger)
        manifest.findings.add(reading.findings)


def _encode(
    store: Store, tagger: "Tagger | None", tokenizer: Tokenizer, key: str, pending: Pending
) -> tuple[IdSpans, Ledger]:
    def encode(add: Add) -> tuple[IdSpans, Ledger]:
        ledger, stories = Ledger(), pending.stories(store, tagger)
        return store_encoded(stories, pending.mask(), tokenizer, add, ledger), ledger

    return store.once(f"{digest(pending.key, key)}.ids", tuple[IdSpans, Ledger], encode)


def _check_has_stories(ledger: Ledger) -> None:
    if ledger.read == sum(ledger.skipped.values()):
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in ledger.skipped.items())
        found = f"every record was skipped ({reasons})" if reasons else "it has no records"
        raise StorytokError(f"The input holds no stories: {found}. Check the files and filters.")
