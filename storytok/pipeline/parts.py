"""The work of one task: read, tag and encode its stories, and store them as a part."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

from storytok.config import ReadOptions
from storytok.controls import Controls
from storytok.errors import StorytokError
from storytok.pipeline.accounts import Account
from storytok.pipeline.selection import SUMMARY, UNASSIGNED, work_hashes
from storytok.pipeline.survey import values_named_by
from storytok.pipeline.tasks import Task, chunks_of
from storytok.pipeline.work import Work, digest
from storytok.shards.index import INDEX, Names
from storytok.shards.manifest import SPLITS
from storytok.sources import read_chunk
from storytok.sources.records import Reading, Skip
from storytok.story import USER, Story
from storytok.text.language import language_of
from storytok.tokenizer import Tokenizer

if TYPE_CHECKING:
    from storytok.tagging import Tagger

TagKey = tuple[str, str, bool]  # kind, value, and whether it came from the user


class Part(msgspec.Struct):
    """A task's stories, duplicates included, laid out like a shard. Arrays are raw bytes."""

    ids: memoryview
    index: memoryview  # INDEX; `lang` is a position in `languages`, and lines count from the chunk
    names: Names
    languages: list[str]
    characters: list[int]  # of each story
    tag_counts: list[int]  # of each story
    tags: list[int]  # of all stories, end to end, as positions in `tag_keys`
    tag_keys: list[TagKey]


class Receipt(msgspec.Struct):
    """All that the driver hears of a part: no text and no tokens."""

    part: str  # its name in the work folder
    account: Account
    summaries: bytes  # SUMMARY, one a story
    bands: bytes  # MinHash bands, when near duplicates are to go
    languages: list[str]
    losses: dict[str, int]


@dataclass(frozen=True)
class PartMaker:
    work: Work
    options: ReadOptions
    tokenizer: Tokenizer
    tagger: "Tagger | None"
    with_bands: bool
    settings: str  # a digest of the four above

    def __call__(self, task: Task) -> Receipt:
        key = digest(task.key, self.settings)
        make = partial(self._make, task, f"{key}.part")
        return self.work.once(f"{key}.receipt", Receipt, make, beside=f"{key}.part")

    def warm_up(self) -> None:
        """Load compiled code once, before workers are forked, rather than once in each."""
        stories = [Story("“Who is there?” asked Ann.\n\nNobody was.", lang="en")]
        self.tokenizer.encode_stories(self.tagger.tag_all(stories) if self.tagger else stories)

    def _make(self, task: Task, name: str) -> Receipt:
        chunks, account = chunks_of(task, self.work), Account()
        readings = [
            _with_known_values(read_chunk(chunk, self.options), self.tokenizer.controls)
            for chunk in chunks
        ]
        for chunk, reading in zip(chunks, readings, strict=True):
            account.add(chunk.source, reading)
        stories = [_with_language(story) for reading in readings for story in reading.stories]
        if self.tagger:
            stories = self.tagger.tag_all(stories)
        encoded = self.tokenizer.encode_stories(stories)

        sizes = [len(reading.stories) for reading in readings]
        languages: dict[str, int] = {}
        index = np.zeros(len(stories), INDEX)
        index["start"], index["length"] = encoded.offsets[:-1], np.diff(encoded.offsets)
        index["line"] = [line for reading in readings for line in reading.lines]
        index["text_hash"] = _text_hashes(stories)
        index["source"] = np.repeat(np.arange(len(chunks)), sizes)
        index["lang"] = [languages.setdefault(s.lang or "", len(languages)) for s in stories]
        sources = [chunk.source for chunk in chunks]
        self.work.write(name, _part(stories, encoded.ids, index, sources, list(languages)))

        summaries = np.zeros(len(stories), SUMMARY)
        summaries["length"], summaries["text_hash"] = index["length"], index["text_hash"]
        summaries["work_hash"] = work_hashes([story.work for story in stories])
        splits = [SPLITS.index(chunk.split) if chunk.split else UNASSIGNED for chunk in chunks]
        summaries["split"] = np.repeat(splits, sizes)
        bands = b""
        if self.with_bands:
            from storytok.pipeline.similarity import minhash_bands

            bands = minhash_bands([story.text for story in stories]).tobytes()
        losses = dict(encoded.losses)
        return Receipt(name, account, summaries.tobytes(), bands, list(languages), losses)


def _with_known_values(reading: Reading, controls: Controls) -> Reading:
    """Turn each story that names a control which the tokenizer lacks into a bad record."""
    unknown = {}
    for position, story in enumerate(reading.stories):
        if story.tags or story.cast:
            try:
                for kind, value in values_named_by(story):
                    controls[kind][value]
            except StorytokError as error:
                record = f"story {story.id!r}: " if story.id else ""
                line = reading.lines[position]
                unknown[position] = Skip(line, "unknown control", f"{record}{error}")
    if not unknown:
        return reading
    kept = [position for position in range(len(reading.stories)) if position not in unknown]
    return Reading(
        [reading.stories[position] for position in kept],
        [reading.lines[position] for position in kept],
        [*reading.skips, *unknown.values()],
        reading.line_count,
    )


def _with_language(story: Story) -> Story:
    lang = language_of(story)
    return story if lang == story.lang else story.replace(lang=lang)


def _text_hashes(stories: list[Story]) -> NDArray[np.uint64]:
    # Python's strings turn into UTF-16 nearly twice as fast as into UTF-8.
    digests = b"".join([xxhash.xxh3_128_digest(story.text.encode("utf-16")) for story in stories])
    return np.frombuffer(digests, "<u8").reshape(-1, 2)


def _part(
    stories: list[Story],
    ids: NDArray[Any],
    index: NDArray[np.void],
    sources: list[str],
    languages: list[str],
) -> Part:
    keys: dict[TagKey, int] = {}
    tags = [
        keys.setdefault((tag.kind, tag.value, tag.source == USER), len(keys))
        for story in stories
        for tag in story.tags
    ]
    names = Names(
        sources,
        id=[story.id for story in stories],
        work=[story.work for story in stories],
        part=[story.part for story in stories],
    )
    return Part(
        ids=ids.view(np.uint8).data,
        index=index.view(np.uint8).data,
        names=names,
        languages=languages,
        characters=[len(story.text) for story in stories],
        tag_counts=[len(story.tags) for story in stories],
        tags=tags,
        tag_keys=list(keys),
    )
