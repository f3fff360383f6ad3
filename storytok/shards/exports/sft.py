"""Rows with labels, under the file names from which `datasets.load_dataset` tells the splits."""

from collections.abc import Callable, Iterable
from typing import Any

from storytok.shards.exports.destination import Destination
from storytok.shards.exports.split import Split
from storytok.shards.manifest import VAL

Rows = Callable[[str], Iterable[Any]]  # a split's name -> Arrow tables of input_ids and labels


def parquet(splits: list[Split], out: Destination, rows: Rows) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema = pa.schema(dict.fromkeys(["input_ids", "labels"], pa.list_(pa.int32())))
    for split in splits:
        for _ in split.blocks():  # checks the hashes, which the loader need not
            pass
        name = "validation" if split.name == VAL else split.name
        with (
            out.open(f"data/{name}-00000-of-00001.parquet") as file,
            pq.ParquetWriter(file, schema, write_statistics=False) as writer,
        ):
            for table in rows(split.name):
                writer.write_table(table)
