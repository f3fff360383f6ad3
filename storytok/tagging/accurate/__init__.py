"""The accurate tier: the fast tier's evidence, joined by that of a multilingual encoder."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache, cached_property

import msgspec
import numpy as np

from storytok.config import TagOptions
from storytok.kinds import CAST
from storytok.story import Story
from storytok.tagging import builtin
from storytok.tagging.accurate.encoder import LANGUAGES, MODEL, Encoder
from storytok.tagging.annotator import Annotations, Annotator, Batch, Needs, fingerprint_of
from storytok.tagging.answers import SlowAnnotator
from storytok.tagging.antagonists import with_antagonists
from storytok.tagging.characters import Characters
from storytok.tagging.fast import GIVEN_VALUES, find_tags
from storytok.tagging.judging import Head, Judge
from storytok.tagging.passages import Passages

ENCODER_HEADS = builtin.WEIGHTS / "encoder.json"
_PASSAGES_A_STEP = 4096  # their vectors take 12 MB


class AccurateTier(SlowAnnotator):
    needs = Needs.GPU
    fields = (CAST,)

    def __init__(self, cast_file: str | None = None) -> None:
        self._characters = Characters(cast_file)

    @classmethod
    def chosen_by(cls, options: TagOptions) -> Sequence[Annotator]:
        return [cls(options.cast)] if options.tagging == "accurate" else []

    @property
    def values(self) -> Mapping[str, Sequence[str]]:
        return {**GIVEN_VALUES, **self._characters.values}

    @cached_property
    def fingerprint(self) -> str:
        parts = MODEL, builtin.weights_fingerprint(), self._characters.fingerprint
        return fingerprint_of(*parts, files=[ENCODER_HEADS])

    def covers(self, name: str, lang: str) -> bool:
        return lang in LANGUAGES

    def question(self, work: Sequence[Story]) -> object:
        return super().question([self._characters.with_cast(one, one.lang or "") for one in work])

    def annotate_anew(self, batch: Batch, wanted: Collection[str]) -> Annotations:
        tags = {}
        if kinds := [kind for kind in wanted if kind in GIVEN_VALUES]:
            judge = _judge(batch.lang, batch.passages)
            tags = {kind: find_tags(kind, batch, judge, "encoder") for kind in kinds}
        if "character" not in wanted:
            return Annotations(tags)
        found, works = self._characters.annotate(batch, wanted), range(len(batch.works))
        found = with_antagonists(
            self._characters, batch, found, works, lambda some: _judge(batch.lang, some)
        )
        return Annotations({**tags, **found.tags}, found.fields)


def _judge(lang: str, passages: Passages) -> Judge:
    strings, heads = passages.strings(), _encoder_heads()
    encoded = {kind: np.empty((len(strings), len(head.weights))) for kind, head in heads.items()}
    for first in range(0, len(strings), _PASSAGES_A_STEP):
        some = slice(first, first + _PASSAGES_A_STEP)
        vectors = _encoder().embed(strings[some]).T.astype(float)
        for kind, head in heads.items():
            encoded[kind][some] = head.scores(vectors)
    return Judge(passages, builtin.tables(lang), builtin.heads(lang), encoded)


@cache
def _encoder_heads() -> dict[str, Head]:
    return msgspec.json.decode(ENCODER_HEADS.read_bytes(), type=dict[str, Head])


_encoder = cache(Encoder)
