"""Getting a build's tokenizer: loading or learning it, and giving it the controls in use."""

import logging
import tempfile
from copy import deepcopy
from functools import partial
from pathlib import Path

from storytok.config import Config, TrainOptions
from storytok.controls import DEFAULT_VALUES
from storytok.errors import StorytokError
from storytok.paths import as_path
from storytok.pipeline.executors import Executor
from storytok.pipeline.output import Output
from storytok.pipeline.survey import Survey, Value, survey
from storytok.pipeline.tasks import Tasks
from storytok.pipeline.work import digest
from storytok.shards.manifest import TOKENIZER, File
from storytok.shards.writer import write_file
from storytok.story import control_name
from storytok.tokenizer import Tokenizer

log = logging.getLogger("storytok")
_MOST_NAMED = 20


class TokenizerChoice:
    """The tokenizer that the user gave, or the way to learn one."""

    def __init__(self, config: Config, given: Tokenizer | None) -> None:
        self.config = config
        self.given = deepcopy(given)  # controls may be added to it
        if given is None and config.tokenizer:
            self.given = Tokenizer.load(config.tokenizer)
        if self.given:
            self.fingerprint = self.given.fingerprint
        else:
            self.fingerprint = digest(config.word_list and as_path(config.word_list).read_bytes())

    def ready(
        self, from_taggers: list[Value], tasks: Tasks, output: Output, executor: Executor
    ) -> Tokenizer:
        """Return a tokenizer that has the config's and the taggers' controls."""
        controls = self.config.controls
        wanted = [(control_name(k), control_name(v)) for k in controls for v in controls[k]]
        wanted += from_taggers
        if output.earlier:
            return self._of_dataset(output.folder, wanted)
        look = partial(survey, tasks, self.config, output.work)
        if self.given is None:
            found = look(with_sample=True)
            _report_new(found.values, wanted)
            return self._learned(found, [*wanted, *found.values], executor)
        if self.given.controls.spare is None and not self.given.controls:  # not one of ours
            wanted += look(with_sample=False).values
        size = self.given.vocab_size
        self.given.controls.update(_by_kind(wanted))
        if self.given.vocab_size != size:
            log.warning(
                f"Specials and controls were appended to the tokenizer's {size:,} ids: resize the "
                f"model's embeddings to {self.given.vocab_size:,}."
            )
        return self.given

    def _learned(self, found: Survey, values: list[Value], executor: Executor) -> Tokenizer:
        options = TrainOptions.load(self.config, controls=_by_kind(values))
        name = f"{digest(found.samples, options, self.fingerprint)}.tokenizer"
        (files,) = executor.map(partial(_train_once, found, name), [options])
        with tempfile.TemporaryDirectory() as folder:
            for name, data in files.items():
                Path(folder, name).write_bytes(data)
            return Tokenizer.load(folder)

    def _of_dataset(self, folder: Path, wanted: list[Value]) -> Tokenizer:
        stored = Tokenizer.load(folder / TOKENIZER)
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
        return stored


def store_tokenizer(tokenizer: Tokenizer, dataset: Path) -> dict[str, File]:
    return {
        f"{TOKENIZER}/{name}": write_file(dataset / TOKENIZER / name, [data])
        for name, data in _files(tokenizer).items()
    }


def _train_once(found: Survey, name: str, options: TrainOptions) -> dict[str, bytes]:
    return found.work.once(
        name, dict[str, bytes], lambda: _files(Tokenizer.train(found.sample(), config=options))
    )


def _files(tokenizer: Tokenizer) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as folder:
        tokenizer.save(folder)
        return {path.name: path.read_bytes() for path in sorted(Path(folder).iterdir())}


def _by_kind(values: list[Value]) -> dict[str, list[str]]:
    by_kind: dict[str, list[str]] = {}
    for kind, value in dict.fromkeys(values):
        by_kind.setdefault(kind, []).append(value)
    return by_kind


def _report_new(found: list[Value], declared: list[Value]) -> None:
    new = [
        (k, v) for k, v in found if v not in DEFAULT_VALUES.get(k, ()) and (k, v) not in declared
    ]
    for kind, values in _by_kind(new).items():
        more = f" and {len(values) - _MOST_NAMED:,} more" if len(values) > _MOST_NAMED else ""
        log.warning(f"New {kind} controls from the data: {', '.join(values[:_MOST_NAMED])}{more}.")
