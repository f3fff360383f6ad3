"""`storytok tag`: a build's first stages, which end in text rather than ids."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from storytok.config import Config, ReadOptions
from storytok.jit.ahead import compiling_ahead
from storytok.pipeline.admission import Admission
from storytok.pipeline.annotation import Pending, is_slow, tag_ahead, tagger_digest, warm_up
from storytok.pipeline.engines import executor_for
from storytok.pipeline.inputs import list_inputs
from storytok.pipeline.notices import of_left_out
from storytok.pipeline.output import remove_folder
from storytok.pipeline.partitions import NO_SPLIT
from storytok.pipeline.progress import tracked
from storytok.pipeline.reading import TaskReader, read_tasks
from storytok.pipeline.shuffle import Shuffle
from storytok.pipeline.store import Store
from storytok.pipeline.tasks import Tasks
from storytok.shards.manifest import SPLITS, Ledger
from storytok.sources import cleaner_for
from storytok.story import Story
from storytok.tagging import Tagger

Writer = Callable[[Story, str | None], bytes]  # takes a story and its split


@dataclass(frozen=True)
class ReadStories:
    shuffle: Shuffle
    tagger: Tagger
    config: Config
    ledger: Ledger

    def untagged(self) -> Iterator[Story]:
        for partition in self.shuffle.partitions:
            yield from partition.read_stories(self.shuffle.store)

    def tagged(self, write: Writer) -> Iterator[bytes]:
        """Yield the tagged stories in input order, as `write` spells them."""
        shuffle, tagger = self.shuffle, self.tagger
        pending = tag_ahead(shuffle, tagger, tagger_digest(tagger, self.config), self.ledger)
        spell = partial(_spelled, shuffle.store, None if is_slow(tagger) else tagger, write)
        blocks = ((1, block) for block in shuffle.executor.map(spell, pending))
        yield from tracked("Writing", blocks, lambda: len(shuffle.partitions))


@contextmanager
def read_for_tagging(inputs: Any, config: Config, scratch: Path) -> Iterator[ReadStories]:
    """Read every story, duplicates too. The folder `scratch` is made, and removed at the end."""
    tagger, options = Tagger(config), ReadOptions.load(config)
    tagger.values()  # a mistake in the settings shows before the input is read
    sources, store = list_inputs(inputs, config, scratch), Store(scratch)
    scratch.mkdir(exist_ok=True)
    try:
        with (
            compiling_ahead(tagging=not config.no_tag, training=False),
            executor_for(config) as executor,
        ):
            tasks = Tasks(sources.sources, options, store, executor)
            reader = TaskReader(store, options, cleaner_for(options), Admission(), with_meta=True)
            here = tagger if executor.is_local else None
            reading = read_tasks(tasks, reader, partial(warm_up, here))
            shuffle = Shuffle([], reading.partitions, store, executor)
            yield ReadStories(shuffle, tagger, config, reading.ledger)
        of_left_out(sources, reading)
    finally:
        remove_folder(scratch)


def _spelled(store: Store, tagger: Tagger | None, write: Writer, pending: Pending) -> bytes:
    splits = pending.partition.read_rows(store)["split"].tolist()
    return b"".join(
        write(
            story.replace(meta=msgspec.json.decode(story.meta["json"])),
            None if split == NO_SPLIT else SPLITS[split],
        )
        for story, split in zip(pending.stories(store, tagger), splits, strict=True)
    )
