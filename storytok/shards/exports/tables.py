"""Formats with a record for each story."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np

from storytok.shards.exports.destination import Destination
from storytok.shards.exports.split import Split
from storytok.shards.manifest import VAL, Shard
from storytok.story import Story

ROW_GROUP_TOKENS = 1 << 22


def parquet(splits: list[Split], out: Destination) -> None:
    """The files' names are those from which `datasets.load_dataset` tells the splits."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    text = pa.string()
    columns = {"input_ids": pa.large_list(pa.int32()), "id": text, "lang": text, "work": text}
    columns["part"] = pa.int64()
    if splits[0].folder.manifest.has_briefs:
        columns["completion_mask"] = pa.large_list(pa.int8())  # the name that TRL looks for
    schema = pa.schema(columns)
    for split in splits:
        name = "validation" if split.name == VAL else split.name
        for number, shard in enumerate(split.shards):
            with (
                out.open(f"data/{name}-{number:05d}-of-{len(split.shards):05d}.parquet") as file,
                pq.ParquetWriter(file, schema, write_statistics=False) as writer,
            ):
                for group in _row_groups(split, shard):
                    writer.write_table(pa.table(group, schema))


def _row_groups(split: Split, shard: Shard) -> Iterator[list[Any]]:
    import pyarrow as pa

    ids, index, names = split.ids(shard), split.index(shard), split.names(shard)
    languages, offsets = _languages(split, index), np.append(index["start"], shard.tokens)
    firsts = np.unique(index["start"] // ROW_GROUP_TOKENS, return_index=True)[1]
    for first, stop in pairwise([*firsts.tolist(), shard.stories]):
        values = ids[offsets[first] : offsets[stop]].astype(np.int32)
        bounds = offsets[first : stop + 1] - offsets[first]
        rest = (names.id, languages, names.work, names.part)
        group = [pa.LargeListArray.from_arrays(bounds, values), *(c[first:stop] for c in rest)]
        if split.folder.manifest.has_briefs and (briefs := split.folder.tokenizer.brief_ids):
            text_starts = briefs.text_starts(ids[offsets[first] : offsets[stop]], bounds[:-1])
            mask = np.arange(len(values)) >= np.repeat(text_starts, np.diff(bounds))
            group.append(pa.LargeListArray.from_arrays(bounds, mask.view(np.int8)))
        yield group


def jsonl(
    splits: list[Split],
    out: Destination,
    to_record: Callable[[Story, str | None], dict[str, Any]],
    one_file: str | None,
) -> None:
    """Write a file for each split, or `one_file` in which each record names its split."""

    def lines(split: Split) -> Iterator[bytes]:
        for shard in split.shards:
            for story in _stories(split, shard):
                record = to_record(story, split.name if one_file else None)
                yield msgspec.json.encode(record) + b"\n"

    if one_file:
        out.write(one_file, *map(lines, splits))
    else:
        for split in splits:
            out.write(f"{split.name}.jsonl", lines(split))


def _stories(split: Split, shard: Shard) -> Iterator[Story]:
    ids, index, names = split.ids(shard), split.index(shard), split.names(shard)
    decode, languages = split.folder.tokenizer.decode_story, _languages(split, index)
    for row, (start, stop) in enumerate(pairwise([*index["start"].tolist(), shard.tokens])):
        yield decode(ids[start:stop]).replace(
            id=names.id[row], lang=languages[row], work=names.work[row], part=names.part[row]
        )


def _languages(split: Split, index: Any) -> list[str]:
    languages = list(split.folder.manifest.languages)
    return [languages[number] for number in index["lang"].tolist()]
