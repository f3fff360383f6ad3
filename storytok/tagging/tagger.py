"""Asks each kind and field of the first annotator that covers it, and merges the answers."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import Any

from msgspec.structs import replace

from storytok.config import TagOptions
from storytok.config.values import comma_parts
from storytok.errors import StorytokError, suggestion
from storytok.kinds import BRIEF_KINDS, CAST, INLINE_KINDS
from storytok.story import Story, Tag, control_name
from storytok.tagging import long_works
from storytok.tagging.accurate import AccurateTier
from storytok.tagging.annotator import Annotator, Batch, Needs, fingerprint_of
from storytok.tagging.antagonists import FastRoles
from storytok.tagging.facts import Facts
from storytok.tagging.fast import FastTier
from storytok.tagging.keywords import Keywords
from storytok.tagging.llm import LanguageModel
from storytok.tagging.tagger_files import TaggerFile
from storytok.tagging.teachers import Labeller
from storytok.tagging.works import Carried, batches_of_works, grouped_works
from storytok.text.language import identify

# In order of preference, which is also the order in which they run.
ANNOTATORS: Sequence[type[Annotator]] = (
    TaggerFile,
    Labeller,
    LanguageModel,
    AccurateTier,
    FastTier,
    FastRoles,
    Facts,
    Keywords,
)

# A field that names the values of a kind, and so is found together with its tags or not at all.
_KIND_OF_FIELD = {CAST: "character"}
_KIND, _START = attrgetter("kind"), attrgetter("start")

Plan = list[tuple[Annotator, list[str]]]  # who is asked for which kinds and fields


class Tagger:
    """Adds tags and briefs to stories. Models load on first use, and a pickled copy has none."""

    def __init__(self, options: TagOptions) -> None:
        self._options = options
        self.failures: Counter[str] = Counter()  # what has had no usable answer so far

    def __reduce__(self) -> tuple[type["Tagger"], tuple[TagOptions]]:
        return Tagger, (self._options,)

    def tag_all(self, stories: list[Story]) -> list[Story]:
        """Return the stories with their language, and each kind and field that they lack.

        Stories with a `part` and the same `work` and language are read together, as one work.
        """
        if not self._offers:
            return stories
        tagged = self._prepared(stories)
        failures: Counter[str] = Counter()
        for numbers, batch, plan in self._batches(tagged):
            for number, story in zip(numbers, self._annotated(batch, plan, failures), strict=True):
                tagged[number] = story
        for what, count in (+failures).items():
            if what not in self.failures:  # once; a build's summary has the totals
                logging.getLogger("storytok").warning("No usable answer for %d %s.", count, what)
        self.failures += failures
        return tagged

    def estimate(self, stories: list[Story]) -> Counter[str]:
        """Count the "requests" and "tokens" that `tag_all` would cost with no answer stored."""
        total: Counter[str] = Counter()
        if any(annotator.needs is Needs.SERVER for annotator, _, _ in self._offers):
            for _, batch, plan in self._batches(self._prepared(stories)):
                for annotator, wanted in plan:
                    total.update(annotator.estimate(batch, wanted))
        return total

    def values(self) -> dict[str, list[str]]:
        """Return, by kind, every value that the annotators can give."""
        values: dict[str, dict[str, None]] = {kind: {} for kind in self._kinds}
        for annotator, kinds, _ in self._offers:
            for kind in kinds:
                values[kind] |= dict.fromkeys(annotator.values[kind])
        return {kind: list(names) for kind, names in values.items()}

    @cached_property
    def needs(self) -> Needs:
        """The most that any annotator needs. Past `CORES`, one process should do all tagging."""
        return max((annotator.needs for annotator, _, _ in self._offers), default=Needs.CORES)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of what is asked for, and of every model and file that answers."""
        return fingerprint_of(*((a.fingerprint, *names) for a, *names in self._offers))

    @cached_property
    def _offers(self) -> list[tuple[Annotator, list[str], list[str]]]:
        """The annotators in use, each with those of its kinds and fields that are asked for."""
        options = self._options
        if options.no_tag:
            return []
        annotators = [one for sort in ANNOTATORS for one in sort.chosen_by(options)]
        asked = _asked_for(options, annotators)
        offers = []
        for annotator in annotators:
            barred = BRIEF_KINDS if options.no_brief and annotator.built_in else ()
            kinds = [kind for kind in annotator.values if kind in asked and kind not in barred]
            fields = [
                field
                for field in annotator.fields
                if _KIND_OF_FIELD.get(field, field) in asked and not options.no_brief
            ]
            if kinds or fields:
                offers.append((annotator, kinds, fields))
        return offers

    @cached_property
    def _kinds(self) -> list[str]:
        """The kinds in use, in the order of their tags at one position."""
        offered = [kind for _, kinds, _ in self._offers for kind in kinds]
        ordered = dict.fromkeys((*BRIEF_KINDS, *INLINE_KINDS, *offered))
        return [kind for kind in ordered if kind in offered]

    def _prepared(self, stories: list[Story]) -> list[Story]:
        stories = [s if s.lang else replace(s, lang=identify(s.text)) for s in stories]
        for annotator, kinds, fields in self._offers:
            stories = annotator.prepared(stories, kinds + fields)
        return stories

    def _batches(self, stories: list[Story]) -> Iterator[tuple[list[int], Batch, Plan]]:
        """Yield each batch with the numbers of its stories, and what is to be found in it."""
        for (lang, carried), works in grouped_works(stories).items():
            if plan := self._plan(lang, carried):
                for some in batches_of_works(works, stories):
                    batch = Batch(lang, [[stories[number] for number in work] for work in some])
                    yield list(chain.from_iterable(some)), batch, plan

    def _plan(self, lang: str, carried: Carried) -> Plan:
        taken_kinds, taken_fields = map(set, carried)
        plan = []
        for annotator, kinds, fields in self._offers:
            kinds = [k for k in kinds if k not in taken_kinds and annotator.covers(k, lang)]
            fields = [
                field
                for field in fields
                if field not in taken_fields
                and (field not in _KIND_OF_FIELD or _KIND_OF_FIELD[field] in kinds)
                and annotator.covers(field, lang)
            ]
            taken_kinds.update(kinds)
            taken_fields.update(fields)
            if kinds or fields:
                plan.append((annotator, kinds + fields))
        return plan

    def _annotated(self, batch: Batch, plan: Plan, failures: Counter[str]) -> Iterator[Story]:
        found: dict[str, Sequence[Sequence[Tag]]] = {}
        is_long = sum(map(len, batch.texts)) > long_works.MOST_CHARACTERS and len(batch.works) == 1
        for annotator, wanted in plan:
            if is_long and not annotator.takes_any_length:
                annotations = long_works.annotate_long(annotator, batch, wanted)
            else:
                annotations = annotator.annotate(batch, wanted)
            found |= {kind: tags for kind, tags in annotations.tags.items() if kind in wanted}
            batch.fields |= {f: column for f, column in annotations.fields.items() if f in wanted}
            failures.update(annotations.failures)
        columns = {kind: found[kind] for kind in self._kinds if kind in found}
        return _merged(batch.stories, columns, batch.fields)


def _asked_for(options: TagOptions, annotators: list[Annotator]) -> set[str]:
    """Return the kinds and fields that `tag` names, or else all."""
    names = (name for a in annotators for name in (*a.values, *a.fields))
    known = [name for name in dict.fromkeys(names) if name not in _KIND_OF_FIELD]
    asked = [name for given in options.tag for name in map(control_name, comma_parts(given))]
    for name in filter(None, asked):
        if name not in known:
            raise StorytokError(
                f"No tagger for the kind {name!r}.{suggestion(name, known)} There are taggers "
                f"for {', '.join(known)}; `storytok learn` makes others."
            )
    return set(asked or known)


def _merged(
    stories: list[Story], tags: dict[str, Sequence[Sequence[Tag]]], fields: dict[str, Sequence[Any]]
) -> Iterator[Story]:
    """Add to each story its entries of the columns, but none in place of its own."""
    briefs: list[dict[str, Any]] = [{} for _ in stories]
    for field, column in fields.items():
        for brief, entry in zip(briefs, column, strict=True):
            if entry:
                brief[field] = entry
    rows = zip(stories, briefs, map(chain, [()] * len(stories), *tags.values()), strict=True)
    for story, brief, row in rows:
        found = list(row)
        if story.tags:
            own = set(map(_KIND, story.tags))
            found = [*story.tags, *(tag for tag in found if tag.kind not in own)]
            brief = {f: entry for f, entry in brief.items() if _KIND_OF_FIELD.get(f) not in own}
        if len(found) > len(story.tags) or brief:
            found.sort(key=_START)
            story = replace(story, tags=tuple(found), brief={**brief, **story.brief})
        yield story
