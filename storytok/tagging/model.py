"""The fast classifier, a linear model over hashed features, and its file."""

from functools import cached_property
from typing import Annotated, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from storytok.errors import StorytokError, check_format_version
from storytok.paths import Location, as_path, redacted, write_whole
from storytok.story import control_name
from storytok.tagging.features import Keys
from storytok.tagging.passages import Passages
from storytok.tagging.weight_table import WeightTable
from storytok.text.sentences import Indexes

FORMAT = "storytok-tagger"
FORMAT_VERSION = 2
# Features imagined beside the real ones, so that one word of a tiny text cannot decide alone.
_PASSAGE_CUSHION, _STORY_CUSHION = 60, 150
_DENSITY_SCALE = 16  # gives both scopes weights of about one size

Floats = NDArray[np.float64]
Scope = Literal["story", "passage"]


class Model(msgspec.Struct, frozen=True, kw_only=True, dict=True):
    """A classifier for one kind. Its file is this record in MessagePack.

    Scores are relative to the first value, which therefore needs no weights. `keys` lists the
    features that have weights (little-endian uint32, ascending); `weights` has a row of int8 for
    each, with a column for every value but the first, in units of `step`. Version 2 added
    `on_builtin`: the scores are then corrections to those of the built-in classifier of the kind.
    """

    format: str = FORMAT
    version: int = FORMAT_VERSION
    kind: str
    scope: Scope
    values: tuple[str, ...]
    langs: tuple[str, ...]  # empty for any
    # A value is given only where its probability passes its threshold.
    thresholds: tuple[Annotated[float, msgspec.Meta(gt=0, le=1)], ...]
    bias: tuple[float, ...]
    step: float
    keys: bytes
    weights: bytes
    on_builtin: bool = False

    def __post_init__(self) -> None:
        keys, columns = np.frombuffer(self.keys, "<u4"), len(self.values) - 1
        if not (
            columns == len(self.bias) == len(self.thresholds) - 1 >= 1
            and len(self.weights) == len(keys) * columns
            and (keys[:-1] < keys[1:]).all()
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
            check_format_version(redacted(where), header.version, FORMAT_VERSION)
            return msgspec.msgpack.decode(content, type=cls)
        except OSError as error:
            reason = error.strerror or type(error).__name__
            raise StorytokError(f"Cannot read the tagger {redacted(where)}: {reason}.") from error
        except (msgspec.DecodeError, UnicodeError) as error:
            raise StorytokError(
                f"{redacted(where)} is not a tagger file, or is damaged ({error}). {fix}"
            ) from error

    def save(self, where: Location) -> None:
        write_whole(as_path(where), msgspec.msgpack.encode(self))

    def probabilities(self, passages: Passages, prior: Floats | float = 0.0) -> Floats:
        """Return a row for each passage, or each text if the scope is "story"; a column a value.

        `prior` is added to the scores.
        """
        keys, offsets = passages.features
        scales = self.step * feature_values(passages, self.scope)
        evidence = self.sums(keys, offsets[:-1], offsets[1:]) * scales[:, None]
        if self.scope == "story":
            owners, count = passages.owners, len(passages.texts)
            evidence = np.column_stack(
                [np.bincount(owners, column, count) for column in evidence.T]
            )
        scores = np.zeros((len(evidence), len(self.values)), order="F")
        scores[:, 1:] = evidence + self.bias
        return softmax(scores + prior)

    def sums(self, keys: Keys, starts: Indexes, ends: Indexes) -> Floats:
        """Return the summed weights of each run of features: whole numbers, in units of `step`."""
        return self._table.sums(keys, starts, ends)[: len(self.bias)].T

    @cached_property
    def _table(self) -> WeightTable:
        keys = np.frombuffer(self.keys, "<u4")
        weights = np.frombuffer(self.weights, np.int8).reshape(len(keys), len(self.bias))
        return WeightTable(keys, weights)


class _Header(msgspec.Struct):
    format: Literal["storytok-tagger"]
    version: int


def feature_values(passages: Passages, scope: Scope) -> Floats:
    """Return what one feature counts for in each passage.

    A passage's evidence adds up. A story's is a density, so that its length makes no difference.
    """
    if scope == "passage":
        return feature_value(passages.sizes, scope)
    return feature_value(passages.text_sizes[passages.owners], scope)


def feature_value(sizes: Indexes, scope: Scope) -> Floats:
    """Return what one feature counts for among so many."""
    if scope == "passage":
        return 1 / np.sqrt(sizes + _PASSAGE_CUSHION)
    return _DENSITY_SCALE / (sizes + _STORY_CUSHION)


def softmax(scores: Floats) -> Floats:
    odds: Floats = np.exp(scores - scores.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds
