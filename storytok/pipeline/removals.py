"""The list of everything that a build left out or took from a story, with its place."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import msgspec
import numpy as np

from storytok.pipeline.duplicates import REASONS
from storytok.pipeline.partitions import Partition, RemovalRecord
from storytok.pipeline.shuffle import DUPLICATE, Block, Bucket, Rows, Shuffle, table
from storytok.pipeline.store import Span, Store
from storytok.shards.manifest import Ledger

_Place = dict[str, str | int]
_MATCH = np.dtype([("story", "<i8"), ("place", "O")])


def removal_lines(shuffle: Shuffle, ledger: Ledger) -> Iterator[memoryview] | None:
    """Count the duplicates in `ledger`, and return blocks of JSONL; None if nothing was removed."""
    store, blocks = shuffle.store, shuffle.blocks
    matches: list[Bucket] = [[] for _ in blocks]
    if any(block.duplicates for block in blocks):
        # Only the block of an original knows its place, so each is asked and answers.
        asked = shuffle.by_story("originals", partial(_duplicates, store), blocks, "original")
        answer = partial(_places_of_originals, store)
        matches = shuffle.by_story("matches", answer, zip(blocks, asked, strict=True))
    elif not any(partition.removed for partition in shuffle.partitions):
        return None
    spans = []
    numbered = enumerate(zip(blocks, matches, strict=True))
    for some, counts in shuffle.executor.map(partial(_write_lines, store), numbered):
        spans += some
        ledger.add(counts)
    return (store.read(span, memoryview) for span in spans)


def _duplicates(store: Store, block: Block) -> Rows:
    """Return each dropped story once, with its first reason and the earliest story it matches."""
    rows = store.array(block.duplicates, DUPLICATE)
    rows = rows[np.lexsort((rows["original"], rows["reason"], rows["story"]))]
    return np.asarray(rows[np.unique(rows["story"], return_index=True)[1]])


def _places_of_originals(store: Store, asked: tuple[Block, Bucket]) -> Rows:
    block, rows = asked[0], np.sort(store.array(asked[1], DUPLICATE), order="original")
    places = [
        place
        for partition in block.partitions
        for place in _places(
            store, partition, _of_partition(partition, rows, "original")["original"]
        )
    ]
    return table(_MATCH, story=rows["story"], place=places)


def _of_partition(partition: Partition, rows: Rows, field: str) -> Rows:
    start, stop = rows[field].searchsorted(
        [partition.first_story, partition.first_story + partition.count]
    )
    return rows[start:stop]


def _places(store: Store, partition: Partition, stories: Rows) -> Iterator[_Place]:
    if len(stories):
        positions, names = stories - partition.first_story, partition.read_names(store)
        rows = partition.read_rows(store)[["source", "line"]][positions]
        for position, (source, line) in zip(positions.tolist(), rows.tolist(), strict=True):
            place: _Place = {"source": names.sources[source], "line": partition.lines_before + line}
            if name := names.id[position]:
                place["id"] = name
            yield place


def _write_lines(
    store: Store, numbered: tuple[int, tuple[Block, Bucket]]
) -> tuple[list[Span], Ledger]:
    number, (block, answers) = numbered
    matches = dict(m for some in store.read_all(answers, list[tuple[int, _Place]]) for m in some)
    dropped, spans, encoder = _duplicates(store, block), [], msgspec.json.Encoder()
    with store.writing(f"removed-{number}") as add:
        for partition in block.partitions:
            removals = (
                store.read(partition.removed, list[RemovalRecord]) if partition.removed else []
            )
            for removal in removals:
                removal.line += partition.lines_before
            rows = _of_partition(partition, dropped, "story")
            places = _places(store, partition, rows["story"])
            for (story, _, reason), place in zip(rows.tolist(), places, strict=True):
                record = {**place, "reason": REASONS[reason], "matches": matches[story]}
                removals.append(msgspec.convert(record, RemovalRecord))
            if removals:
                sources = {name: at for at, name in enumerate(partition.read_names(store).sources)}
                removals.sort(key=lambda removal: (sources[removal.source], removal.line))
                spans.append(add(encoder.encode_lines(removals)))
    stories, characters = Counter[str](), Counter[str]()
    sizes = block.rows(store)["characters"][dropped["story"] - block.first_story]
    for reason in np.unique(dropped["reason"]).tolist():
        stories[REASONS[reason]] = int((dropped["reason"] == reason).sum())
        characters[REASONS[reason]] = int(sizes[dropped["reason"] == reason].sum())
    return spans, Ledger(skipped=dict(stories), dropped_characters=dict(characters))
