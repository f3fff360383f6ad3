"""Getting a build's tokenizer: loading or learning it, and giving it the controls in use."""

import logging
from collections.abc import Iterable
from copy import deepcopy
from functools import partial
from pathlib import Path

import xxhash

from storytok.config import Config, TrainOptions
from storytok.config.reading import listed
from storytok.controls import DEFAULT_VALUES
from storytok.errors import StorytokError
from storytok.kinds import BRIEF_KINDS, LANGUAGES, MARKER, MARKERS
from storytok.paths import as_path
from storytok.pipeline.admission import Admission, Briefs, Value, is_of_briefs
from storytok.pipeline.executors import Executor
from storytok.pipeline.partitions import Run
from storytok.pipeline.reading import Input
from storytok.pipeline.store import Add, Span, Store, digest
from storytok.shards.manifest import TOKENIZER
from storytok.story import Story, control_name
from storytok.tokenizer import Tokenizer

_log = logging.getLogger("storytok")
_MOST_NAMED = 20
# The trainer draws its own sample, balanced by language, from up to this many times its size.
_OVERSAMPLING = 16


class TokenizerChoice:
    """The tokenizer that the user gave or the dataset has, or the way to learn one."""

    def __init__(self, config: Config, given: Tokenizer | None, dataset: Path | None) -> None:
        self.config, self._appending = config, dataset is not None
        self.given = deepcopy(given)  # controls may be added to it
        if given is None and config.tokenizer:
            self.given = Tokenizer.load(config.tokenizer)
        if self.given:
            self.fingerprint = self.given.fingerprint
        else:
            self.fingerprint = digest(config.word_list and as_path(config.word_list).read_bytes())
        # One of ours, whose controls do not depend on the stories.
        self._saved = Tokenizer.load(dataset / TOKENIZER) if dataset else None
        if not dataset and self.given:
            controls = self.given.controls
            self._saved = self.given if controls or controls.spare is not None else None
        self.briefs: Briefs = "finished" if config.no_tag and not config.brief_field else "all"
        if config.no_brief or (self._saved and not self._saved.has_briefs):
            self.briefs = "none"

    def before_reading(self, from_taggers: list[Value]) -> Tokenizer | None:
        """Return the tokenizer with the config's and taggers' controls, if the stories add none."""
        if self._saved is None:
            return None
        wanted = self._declared(from_taggers)
        if self._appending:
            self._check_serves_append(self._saved, wanted)
            return self._saved
        config = self.config
        if not (
            self._saved.has_briefs or config.no_brief or (config.no_tag and not config.brief_field)
        ):
            _log.warning(
                "The tokenizer has no ids for briefs, so the stories get none. To have them, learn "
                "a new one, or call tokenizer.add_briefs() and save it; --no-brief hides this."
            )
        return _extended(self._saved, wanted, with_briefs=False)

    def admission(self, tokenizer: Tokenizer | None) -> Admission:
        config = self.config
        mapped = (mapping.rpartition("=")[2] for mapping in listed(config.tag_field))
        own_kinds = set(map(control_name, (*config.controls, *config.tag_values, *mapped)))
        if tokenizer is None:
            return Admission(self.briefs, frozenset(own_kinds))
        known = {kind: list(values) for kind, values in tokenizer.controls.items()}
        own_kinds |= set() if tokenizer.has_briefs else known.keys()
        return Admission(self.briefs, frozenset(own_kinds), known)

    def after_reading(
        self, from_taggers: list[Value], reading: Input, store: Store, executor: Executor
    ) -> Tokenizer:
        """Learn a tokenizer, or extend someone else's, with the controls that the stories name."""
        declared, found = self._declared(from_taggers), list(reading.values)
        own_kinds = self.admission(None).own_kinds
        with_briefs = self.briefs == "all" or (
            self.briefs == "finished"
            and any(
                k in (MARKER, "length") and k not in own_kinds and _is_built_in(k, v)
                for k, v in found
            )
        )
        wanted = [*declared, *found]
        if with_briefs:
            wanted += [("language", lang) for lang in reading.languages if lang in LANGUAGES]
        if self.given:
            return _extended(self.given, wanted, with_briefs=with_briefs)
        _report_new(value for value in found if value not in declared)
        options = TrainOptions.load(
            self.config, controls=_by_kind(wanted), no_brief=not with_briefs
        )
        spans = _sample(reading, options, store, executor)
        name = f"{digest(spans, options, self.fingerprint)}.tokenizer"
        (files,) = executor.map(partial(_train_once, store, name, spans), [options])
        return Tokenizer.from_files(files)

    def _declared(self, from_taggers: list[Value]) -> list[Value]:
        controls = self.config.controls
        values = [(control_name(k), control_name(v)) for k in controls for v in controls[k]]
        if self.briefs != "all":
            return values + from_taggers
        fields = listed(self.config.brief_field)
        values += [
            (MARKER, control_name(field.rpartition("=")[2].rpartition(".")[2])) for field in fields
        ]
        return values + [value for value in from_taggers if not is_of_briefs(*value)]

    def _check_serves_append(self, stored: Tokenizer, wanted: list[Value]) -> None:
        for kind, value in wanted:
            if value not in stored.controls.get(kind, ()):
                raise StorytokError(
                    f"An append keeps the dataset's tokenizer, which has no {kind} {value!r}. Use "
                    "the first build's tagging options, or build it all again with --overwrite."
                )
        # Compared by text ids, since the stored one may have gained controls in the first build.
        if self.given and self.given.piece_bytes != stored.piece_bytes[: self.given.vocab_size]:
            raise StorytokError(
                "An append keeps the dataset's tokenizer, and --tokenizer names another. "
                "Leave it out, or build it all again with --overwrite."
            )


def report_missing_languages(tokenizer: Tokenizer, languages: Iterable[str]) -> None:
    """Adding them unasked would part datasets that were built with one saved tokenizer."""
    known = tokenizer.controls["language"]
    if missing := [lang for lang in languages if lang in LANGUAGES and lang not in known]:
        _log.warning(
            f"The tokenizer has no control for the language {', '.join(missing[:_MOST_NAMED])}, so "
            f"those stories' briefs name none. A first build adds one if its config has "
            f"`controls: {{language: [{missing[0]}]}}`."
        )


def _is_built_in(kind: str, value: str) -> bool:
    return value in {**DEFAULT_VALUES, **BRIEF_KINDS, MARKER: MARKERS}.get(kind, ())


def _extended(tokenizer: Tokenizer, wanted: list[Value], *, with_briefs: bool) -> Tokenizer:
    size = tokenizer.vocab_size
    if with_briefs:
        tokenizer.add_briefs()
    tokenizer.controls.update(_by_kind(wanted))
    if tokenizer.vocab_size != size:
        _log.warning(
            f"Specials and controls were appended to the tokenizer's {size:,} ids: resize the "
            f"model's embeddings to {tokenizer.vocab_size:,}, as `storytok.prepare_model` does."
        )
    return tokenizer


def _sample(reading: Input, options: TrainOptions, store: Store, executor: Executor) -> list[Span]:
    """Return where the `Run`s to learn from are."""
    spans = [partition.text for partition in reading.partitions if partition.text]
    share = _OVERSAMPLING * options.sample_bytes / max(1, reading.size)
    if share >= 1:
        return spans
    return list(executor.map(partial(_thinned, store, share, options.seed), spans))


def _thinned(store: Store, share: float, seed: int, span: Span) -> Span:
    def thin(add: Add) -> Span:
        stories = (story for run in store.read_all([span], Run) for story in run.stories)
        limit = share * 2**64
        return add(
            Run(0, [s for s in stories if xxhash.xxh3_64_intdigest(s.text.encode(), seed) < limit])
        )

    return store.once(f"{digest(span, share, seed)}.sample", Span, thin)


def _train_once(
    store: Store, name: str, sample: list[Span], options: TrainOptions
) -> dict[str, bytes]:
    def train(add: Add) -> Span:
        stories = (story for run in store.read_all(sample, Run) for story in run.stories)
        texts = (Story(story.text, lang=story.lang) for story in stories)
        return add(Tokenizer.train(texts, config=options).to_files())

    return store.read(store.once(name, Span, train), dict[str, bytes])


def _by_kind(values: Iterable[Value]) -> dict[str, list[str]]:
    by_kind: dict[str, list[str]] = {}
    for kind, value in dict.fromkeys(values):
        by_kind.setdefault(kind, []).append(value)
    return by_kind


def _report_new(found: Iterable[Value]) -> None:
    for kind, values in _by_kind(value for value in found if not _is_built_in(*value)).items():
        more = f" and {len(values) - _MOST_NAMED:,} more" if len(values) > _MOST_NAMED else ""
        _log.warning(f"New {kind} controls from the data: {', '.join(values[:_MOST_NAMED])}{more}.")
