"""The fast tier: style, sections, emotion, mood and ending from the shipped tables."""

from collections.abc import Collection, Mapping, Sequence

from storytok.kinds import SECTIONS
from storytok.story import Tag
from storytok.tagging import builtin
from storytok.tagging.annotator import Annotations, Annotator, Batch
from storytok.tagging.decisions import Choice, decide, given_values
from storytok.tagging.judging import VALUES, Judge
from storytok.tagging.structure import structure_tags

GIVEN_VALUES: Mapping[str, Sequence[str]] = {
    **{kind: given_values(VALUES[kind], scope) for kind, scope in builtin.SCOPES.items()},
    "structure": SECTIONS,
}


class FastTier(Annotator):
    @property
    def values(self) -> Mapping[str, Sequence[str]]:
        return GIVEN_VALUES

    @property
    def fingerprint(self) -> str:
        return builtin.weights_fingerprint()

    def covers(self, name: str, lang: str) -> bool:
        return name == "structure" or builtin.has_classifier(name, lang)

    def annotate(self, batch: Batch, wanted: Collection[str]) -> Annotations:
        judge = Judge(batch.passages, builtin.tables(batch.lang), builtin.heads(batch.lang))
        return Annotations({kind: find_tags(kind, batch, judge, "classifier") for kind in wanted})


def find_tags(kind: str, batch: Batch, judge: Judge, source: str) -> list[list[Tag]]:
    """Return each story's tags of one kind."""
    if kind == "structure":
        return structure_tags(batch, judge)
    choice = Choice(kind, VALUES[kind], judge.head(kind).thresholds, source, in_context=True)
    return decide(choice, builtin.SCOPES[kind], judge.passages, judge.probabilities(kind))
