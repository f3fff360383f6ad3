"""Hugging Face datasets, in memory or on the Hub, and other libraries' tables."""

import sys
from collections.abc import Iterator, Mapping
from typing import Any

from storytok.errors import StorytokError, import_extra
from storytok.sources.records import Source
from storytok.sources.splits import named_splits

HUB_PREFIX = "hf:"
_BATCH_ROWS = 256


def is_dataset(given: object) -> bool:
    datasets = sys.modules.get("datasets")  # whoever made one has imported it
    kinds = ("Dataset", "IterableDataset", "DatasetDict", "IterableDatasetDict")
    ours = tuple(getattr(datasets, kind) for kind in kinds if hasattr(datasets, kind))
    return isinstance(given, ours) or hasattr(given, "__arrow_c_stream__")


def dataset_sources(dataset: Any, name: str = "<dataset>") -> list[Source]:
    if not isinstance(dataset, Mapping):
        return [Source(name, None, None, stream=_Rows(dataset, name), format="objects")]
    splits = zip(dataset.items(), named_splits(list(map(str, dataset))), strict=True)
    return [
        Source(f"{name}/{key}", None, None, split, stream=_Rows(rows, name), format="objects")
        for (key, rows), split in splits
    ]


def hub_sources(where: str) -> list[Source]:
    """Stream "hf:owner/name" or "hf:owner/name:subset"."""
    repository, _, subset = where.removeprefix(HUB_PREFIX).partition(":")
    datasets = import_extra("datasets", extra="datasets", purpose=f"Reading {where}")
    try:
        dataset = datasets.load_dataset(repository, subset or None, streaming=True)
    except Exception as error:  # from the Hub, the network or the repository's files
        raise StorytokError(
            f"Cannot load {where}: {error} Check the name (hf:owner/name or hf:owner/name:subset); "
            "a private or gated dataset needs `hf auth login`."
        ) from error
    return dataset_sources(dataset, where)


class _Rows:
    """A dataset's rows as dicts, with names in place of class numbers."""

    def __init__(self, dataset: Any, name: str) -> None:
        self._dataset, self._name = dataset, name

    def __iter__(self) -> Iterator[dict[str, Any]]:
        try:
            yield from self._rows()
        except Exception as error:
            if not self._name.startswith(HUB_PREFIX):
                raise  # from the user's own code, whose traceback they need
            raise StorytokError(f"Reading {self._name} failed: {error}") from error

    def _rows(self) -> Iterator[dict[str, Any]]:
        dataset = self._dataset
        if not hasattr(dataset, "with_format"):  # pandas, Polars or Arrow
            import pyarrow as pa

            for batch in pa.table(dataset).to_batches(_BATCH_ROWS):
                yield from batch.to_pylist()
            return
        if getattr(dataset, "format", {}).get("type") != "custom":
            dataset = dataset.with_format(None)
        labels = {
            column: dict(enumerate(feature.names))
            for column, feature in (dataset.features or {}).items()
            if hasattr(feature, "int2str")
        }
        for batch in dataset.iter(_BATCH_ROWS):
            for column in labels.keys() & batch.keys():
                batch[column] = map(labels[column].get, batch[column])
            for row in zip(*batch.values(), strict=True):
                yield dict(zip(batch, row, strict=True))
