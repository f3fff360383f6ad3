"""The fast classifier, a linear model over hashed features, and its file."""

from functools import cached_property
from typing import Annotated, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from storytok.errors import StorytokError
from storytok.jit import kernel
from storytok.paths import Location, as_path, redacted, write_whole
from storytok.story import control_name
from storytok.tagging.features import BUCKETS, Buckets
from storytok.tagging.passages import Passages
from storytok.text.sentences import Indexes

FORMAT = "storytok-tagger"
FORMAT_VERSION = 1
LANES = 4  # values whose weights lie side by side, and are summed in one pass
_SIZE_CUSHION = 30  # keeps one word of a tiny passage from deciding with certainty

Floats = NDArray[np.float64]


class Model(msgspec.Struct, frozen=True, kw_only=True, dict=True):
    """A classifier for one kind. Its file is this record in MessagePack.

    Scores are relative to the first value, which therefore needs no weights. `buckets` lists the
    features that have weights (little-endian uint32); `weights` has a row of int8 for each, with
    a column for every value but the first, in units of `step`.
    """

    format: str = FORMAT
    version: int = FORMAT_VERSION
    kind: str
    scope: Literal["story", "passage"]
    values: tuple[str, ...]
    langs: tuple[str, ...]  # empty for any
    # A value is given only where its probability passes its threshold.
    thresholds: tuple[Annotated[float, msgspec.Meta(gt=0, le=1)], ...]
    bias: tuple[float, ...]
    step: float
    buckets: bytes
    weights: bytes

    def __post_init__(self) -> None:
        buckets, columns = np.frombuffer(self.buckets, "<u4"), len(self.values) - 1
        if not (
            columns == len(self.bias) == len(self.thresholds) - 1 >= 1
            and len(self.weights) == len(buckets) * columns
            and buckets.max(initial=0) < BUCKETS
            and np.isfinite([self.step, *self.bias]).all()
            and all(name and name == control_name(name) for name in (self.kind, *self.values))
        ):
            raise ValueError("its parts do not fit together")

    @classmethod
    def load(cls, where: Location) -> "Model":
        fix = "Make one with `storytok learn`."
        try:
            content = as_path(where).read_bytes()
            header = msgspec.msgpack.decode(content, type=_Header)
            if header.version <= FORMAT_VERSION:
                return msgspec.msgpack.decode(content, type=cls)
        except OSError as error:
            reason = error.strerror or type(error).__name__
            raise StorytokError(f"Cannot read the tagger {redacted(where)}: {reason}.") from error
        except ValueError as error:
            raise StorytokError(
                f"{redacted(where)} is not a tagger file, or is damaged ({error}). {fix}"
            ) from error
        raise StorytokError(
            f"{redacted(where)} has tagger format {header.version}, and this storytok reads up to "
            f"{FORMAT_VERSION}. Upgrade storytok."
        )

    def save(self, where: Location) -> None:
        write_whole(as_path(where), msgspec.msgpack.encode(self))

    def probabilities(self, passages: Passages) -> Floats:
        """Return a row for each passage, or each text if the scope is "story"; a column a value."""
        sums = np.empty((len(passages), len(self._table) * LANES))
        _sum_weights(*passages.features, self._table, sums)
        evidence = sums[:, : len(self.bias)] * (self.step * feature_values(passages))[:, None]
        if self.scope == "story":
            columns = evidence.T * passages.shares
            evidence = np.column_stack(
                [np.bincount(passages.owners, column, len(passages.texts)) for column in columns]
            )
        scores = np.zeros((len(evidence), len(self.values)), order="F")
        scores[:, 1:] = evidence + self.bias
        return softmax(scores)

    @cached_property
    def _table(self) -> NDArray[np.int8]:
        """The weights as [group of LANES values, bucket, lane]."""
        buckets, columns = np.frombuffer(self.buckets, "<u4"), len(self.bias)
        weights = np.frombuffer(self.weights, np.int8).reshape(len(buckets), columns)
        table = np.zeros((-(-columns // LANES), BUCKETS, LANES), np.int8)
        for column in range(columns):
            table[column // LANES, buckets, column % LANES] = weights[:, column]
        return table


class _Header(msgspec.Struct):
    format: Literal["storytok-tagger"]
    version: int


def feature_values(passages: Passages) -> Floats:
    """Return what one feature counts for in each passage."""
    return 1 / np.sqrt(passages.sizes + _SIZE_CUSHION)


def softmax(scores: Floats) -> Floats:
    odds: Floats = np.exp(scores - scores.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


@kernel
def _sum_weights(buckets: Buckets, offsets: Indexes, table: NDArray[np.int8], sums: Floats) -> None:
    for group in range(len(table)):
        weights = table[group].reshape(-1)
        for passage in range(len(offsets) - 1):
            first = second = third = fourth = 0
            for feature in range(offsets[passage], offsets[passage + 1]):
                row = buckets[np.uint64(feature)] * np.uint64(LANES)
                first += weights[row]
                second += weights[row + np.uint64(1)]
                third += weights[row + np.uint64(2)]
                fourth += weights[row + np.uint64(3)]
            for lane, total in enumerate((first, second, third, fourth)):
                sums[passage, group * LANES + lane] = total
