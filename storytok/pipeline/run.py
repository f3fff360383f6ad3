"""The steps of one build: sources -> tasks -> parts -> chosen stories -> shards -> manifest."""

import dataclasses
from copy import deepcopy
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from storytok.config import Config, ReadOptions, RunOptions
from storytok.paths import is_url, redacted
from storytok.pipeline import notices
from storytok.pipeline.accounts import Accounts
from storytok.pipeline.assembly import Parts, ShardMaker
from storytok.pipeline.earlier import stored_summaries
from storytok.pipeline.executors import Executor
from storytok.pipeline.output import Output
from storytok.pipeline.parts import PartMaker, Receipt
from storytok.pipeline.progress import tracked
from storytok.pipeline.selection import SUMMARY, brings_validation, select
from storytok.pipeline.tasks import Tasks, reading_digest
from storytok.pipeline.tokenizers import TokenizerChoice, store_tokenizer
from storytok.pipeline.work import digest
from storytok.shards.manifest import SPLITS, TRAIN, VAL, LanguageCounts, Ledger, Manifest, added
from storytok.shards.writer import write_file
from storytok.sources.records import Listing
from storytok.tokenizer import Tokenizer

if TYPE_CHECKING:
    from storytok.tagging import Tagger


class Run:
    def __init__(
        self,
        config: Config,
        listing: Listing,
        tokenizer: Tokenizer | None,
        output: Output,
        executor: Executor,
    ) -> None:
        self.config, self.listing, self.output, self.executor = config, listing, output, executor
        self.choice = TokenizerChoice(config, tokenizer)
        self.accounts = Accounts(config)
        self.tagger: Tagger | None = None
        if not config.no_tag:
            from storytok import tagging

            self.tagger = tagging.Tagger(config)

    @cached_property
    def tasks(self) -> Tasks:
        options = ReadOptions.load(self.config)
        return Tasks(self.listing.sources, options, self.output.work, self.executor)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything that would change the dataset."""
        sources = self.listing.sources
        inputs: list[Any] = [(source.name, source.version, source.split) for source in sources]
        if any(source.version is None for source in sources):  # only its content can tell
            inputs += [task.key for task in self.tasks]
        return digest(inputs, _settings(self.config), self.choice.fingerprint, self._tagging)

    @cached_property
    def _tagging(self) -> str:
        """A teacher function's code may have changed under its name, so it matches no other run."""
        functions = [object() for teacher in self.config.teachers if teacher.function]
        return digest(self.tagger.fingerprint, functions) if self.tagger else ""

    def write(self) -> Manifest:
        """Write every file but the manifest, and return that."""
        if earlier := self.output.earlier:
            notices.of_unlike_append(earlier.config, _recorded(self.config))
        by_kind = self.tagger.values() if self.tagger else {}
        values = [(kind, value) for kind in by_kind for value in by_kind[kind]]
        tokenizer = self.choice.ready(values, self.tasks, self.output, self.executor)
        receipts, lines_before = self._make_parts(tokenizer)
        sizes = [len(receipt.summaries) // SUMMARY.itemsize for receipt in receipts]
        stories = _take_summaries(receipts)

        manifest = deepcopy(self.output.earlier) or self._empty_manifest(tokenizer)
        if not self.output.earlier and brings_validation(stories):
            manifest.config["val"] = 0.0  # so that no append adds to a chosen validation set
        splits = self._select(stories, receipts, val=manifest.config["val"])
        names = [receipt.part for receipt in receipts]
        parts = Parts(names, lines_before, np.cumsum([0, *sizes]), stories["length"])
        for lang in sorted({lang for receipt in receipts for lang in receipt.languages}):
            manifest.languages.setdefault(lang, LanguageCounts())
        self._write_shards(parts, splits, manifest)
        self._close_ledger(manifest, receipts, written=int((splits >= 0).sum()))
        manifest.builds.append(self.fingerprint)
        notices.of_idle_settings(self.config, manifest, stories["work_hash"])
        return manifest

    def _make_parts(self, tokenizer: Tokenizer) -> tuple[list[Receipt], list[int]]:
        near, tagger = self.config.duplicates == "near", self.tagger
        settings = digest(reading_digest(self.config), tokenizer.fingerprint, self._tagging, near)
        options = ReadOptions.load(self.config)
        maker = PartMaker(self.output.work, options, tokenizer, tagger, near, settings)
        # A teacher would be asked about the made-up story, and its threads do not survive a fork.
        if self.executor.is_local and not self.config.teachers:
            maker.warm_up()
        receipts, lines_before = [], []
        for task, receipt in self.tasks.run("Encoding", maker):
            lines_before.append(self.accounts.add(task, receipt.account))
            receipts.append(receipt)
        self.accounts.check_has_stories()
        return receipts, lines_before

    def _empty_manifest(self, tokenizer: Tokenizer) -> Manifest:
        return Manifest(
            dtype="uint16" if np.dtype(tokenizer.dtype).itemsize == 2 else "uint32",
            vocab_size=tokenizer.vocab_size,
            tokenizer_hash=tokenizer.fingerprint,
            config=_recorded(self.config),
            builds=[],
            ledger=Ledger(),
            languages={},
            splits={TRAIN: [], VAL: []},
            files=store_tokenizer(tokenizer, self.output.target),
        )

    def _select(
        self, stories: NDArray[np.void], receipts: list[Receipt], val: float
    ) -> NDArray[np.int8]:
        near, earlier = self.config.duplicates == "near", self.output.earlier
        stored = (
            stored_summaries(self.output.folder, earlier, near, self.executor) if earlier else []
        )
        old = np.frombuffer(b"".join(summaries for summaries, _ in stored), SUMMARY)
        everything = np.concatenate([old, stories]) if stored else stories
        bands = b"".join([*(bands for _, bands in stored), *(r.bands for r in receipts)])
        splits, dropped = select(
            everything,
            np.frombuffer(bands, np.uint64).reshape(len(everything), -1) if near else None,
            stored=len(old),
            val=val,
            keep_duplicates=self.config.duplicates == "keep",
        )
        self.accounts.skipped += dropped
        return splits

    def _write_shards(self, parts: Parts, splits: NDArray[np.int8], manifest: Manifest) -> None:
        plans = []
        for number, split in enumerate(SPLITS):
            stories, stored = np.flatnonzero(splits == number), manifest.splits.get(split, [])
            if new := list(parts.plan(stories, split, len(stored), self.config.shard_tokens)):
                manifest.splits[split] = stored + [plan.shard for plan in new]
                plans += new
        output = self.output
        maker = ShardMaker(output.work, output.target, manifest.dtype, list(manifest.languages))
        sizes = [plan.shard.tokens for plan in plans]
        results = zip(sizes, self.executor.map(maker, plans), strict=True)
        for written in tracked("Writing", results, lambda: sum(sizes)):
            manifest.files |= written.files
            for lang, counts in written.languages.items():
                manifest.languages[lang].add(counts)

    def _close_ledger(self, manifest: Manifest, receipts: list[Receipt], written: int) -> None:
        ledger, accounts = manifest.ledger, self.accounts
        ledger.read += accounts.read
        ledger.written += written
        ledger.skipped = added(ledger.skipped, accounts.skipped)
        ledger.passed_over |= self.listing.passed_over
        ledger.tokenizer_losses = added(ledger.tokenizer_losses, *(r.losses for r in receipts))
        if accounts.bad_records:
            name = f"skipped-{len(manifest.builds)}.jsonl" if manifest.builds else "skipped.jsonl"
            lines = msgspec.json.Encoder().encode_lines(accounts.bad_records)
            manifest.files[name] = write_file(self.output.target / name, [lines])


def _take_summaries(receipts: list[Receipt]) -> NDArray[np.void]:
    """Moved rather than copied, since they are the one thing that grows with the input."""
    summaries = bytearray()
    for receipt in receipts:
        summaries += receipt.summaries
        receipt.summaries = b""
    return np.frombuffer(summaries, SUMMARY)


def _settings(config: Config) -> dict[str, Any]:
    """The settings that decide what a build writes."""
    left_out = {"append", *(field.name for field in dataclasses.fields(RunOptions))}
    return {key: value for key, value in vars(config).items() if key not in left_out}


def _recorded(config: Config) -> dict[str, Any]:
    """Those settings as a manifest holds them."""
    plain = msgspec.to_builtins(_settings(config), enc_hook=_callable_name)
    return {key: _public(value) for key, value in plain.items()}


def _callable_name(function: object) -> str:
    return str(getattr(function, "__qualname__", type(function).__qualname__))


def _public(setting: Any) -> Any:
    """Take the credentials out of every URL."""
    if isinstance(setting, dict):
        return {key: _public(value) for key, value in setting.items()}
    if isinstance(setting, list | tuple):
        return [_public(value) for value in setting]
    return redacted(setting) if isinstance(setting, str) and is_url(setting) else setting
