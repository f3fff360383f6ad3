"""Ordering samples, and judging whether they are as ordered.

One set of stories serves several figures, since each part of an order is drawn by itself.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any, TypeVar

import numpy as np

from storytok import kinds
from storytok.finetuning.probing import judges
from storytok.finetuning.probing.figures import Figure, Sample, auc, estimate, ratio, share
from storytok.finetuning.sampling import Order, Sampling, sample
from storytok.finetuning.writer import Writer
from storytok.story import Story, Tag
from storytok.text.language import identify
from storytok.text.length import count_words

T = TypeVar("T")
_NAMES = """Zorba Quillon Marisol Thaddeus Oksana Fenwick Yolanda Pemberton Ingrid Caspian Nerissa
    Barnaby Tamsin Leopold Xiomara Evander Philippa Osric Wilhelmina Jethro""".split()
_FEELINGS = "happy", "sad"
_PASSAGE_TOKENS = 48
_ENDING_SENTENCES = 2
_KEYWORDS = 3
_OTHER_SAMPLES = 20
_LONGEST_WORDS = 500  # of the lengths that are tried
_LONGEST_OPENING_WORDS = 150
_MOST_ROUNDS = 6  # of speeches, many of which name no one


@dataclass
class Trials:
    """`trained` is a sample of what the model learned from, and says what it can be asked for."""

    writer: Writer
    trained: Sequence[Story]
    held_out: Sequence[Story]
    sentiment: Callable[[Sequence[str]], list[float]] | None
    language: str
    count: int
    seed: int

    def run(self, guidance: float) -> Iterator[Figure]:
        for trial in (self._emotion, self._stories, self._language, self._speakers):
            # The same orders at every guidance.
            yield from trial(Sampling(guidance), np.random.default_rng(self.seed))

    @cached_property
    def _values(self) -> dict[str, Counter[str]]:
        found: dict[str, Counter[str]] = {kind: Counter() for kind in kinds.BRIEF_KINDS}
        found["emotion"] = Counter()
        for tag in (tag for story in self.trained for tag in story.tags if tag.kind in found):
            found[tag.kind][tag.value] += 1
        return found

    @cached_property
    def _openings(self) -> list[Story]:
        return [story for story in self.held_out or self.trained if story.lang == self.language]

    @property
    def _in_language(self) -> list[Tag]:
        return [Tag("language", self.language)] if self.language in self._values["language"] else []

    def _judges_feelings(self, kind: str) -> bool:
        return self.sentiment is not None and all(one in self._values[kind] for one in _FEELINGS)

    def _deal(self, values: Sequence[T], rng: np.random.Generator) -> list[T]:
        """Return a value for each sample, all equally often and in random order."""
        return [values[n % len(values)] for n in rng.permutation(max(self.count, len(values)))][
            : self.count
        ]

    def _write(self, orders: Sequence[Order], sampling: Sampling, round: int = 0) -> list[Sample]:
        writer = self.writer
        written = sample(writer.model, writer.layout, orders, sampling, self.seed + round)
        return [
            Sample("", writer.tok.decode(order.prompt, markup=True), writer.tok.decode(ids), 0.0)
            for order, ids in zip(orders, written, strict=True)
        ]

    def _passage(self, opening: Story, **options: Any) -> Order:
        order = self.writer.order(opening, max_tokens=_PASSAGE_TOKENS, **options)
        return replace(order, banned=[*order.banned, self.writer.layout.stop_id])

    def _emotion(self, sampling: Sampling, rng: np.random.Generator) -> Iterator[Figure]:
        """A feeling is held after the first paragraph of a story that the model has not seen."""
        if self.writer.layout.is_chat or not self._judges_feelings("emotion"):
            return
        assert self.sentiment
        firsts = [_first_paragraph(story.text) for story in self._openings] or [""]
        ordered = self._deal(_FEELINGS, rng)
        orders = [
            self._passage(Story(text, tags=self._in_language), hold=f"emotion:{feeling}")
            for text, feeling in zip(self._deal(firsts, rng), ordered, strict=True)
        ]
        samples = self._write(orders, sampling)
        scores = self.sentiment([one.text for one in samples])
        yield _ranking("emotion", "happy", ordered, scores, samples, sampling)

    def _stories(self, sampling: Sampling, rng: np.random.Generator) -> Iterator[Figure]:
        feelings = [kind for kind in ("mood", "ending") if self._judges_feelings(kind)]
        controls = {kind: self._deal(_FEELINGS, rng) for kind in feelings}
        if lengths := self._lengths():
            controls["length"] = self._deal(lengths, rng)
        names = self._deal(unseen, rng) if (unseen := self._unseen_names()) else []
        lists = [story.brief.get(kinds.KEYWORDS, ())[:_KEYWORDS] for story in self._openings]
        lists = [words for words in lists if len(words) == _KEYWORDS] or list(filter(None, lists))
        keywords = self._deal(lists, rng) if lists else []
        if not (controls or names or keywords):
            return
        orders = []
        for n in range(self.count):
            tags = self._in_language + [Tag(kind, values[n]) for kind, values in controls.items()]
            brief = {kinds.CAST: {"protagonist": names[n]}} if names else {}
            brief |= {kinds.KEYWORDS: keywords[n]} if keywords else {}
            most = 2 * int(lengths[-1]) + 50 if lengths else 400
            orders.append(self.writer.order(Story("", tags=tags, brief=brief), max_tokens=most))
        samples = self._write(orders, sampling)
        texts = [one.text for one in samples]
        for kind in feelings:
            assert self.sentiment
            endings = [" ".join(judges.sentences(text)[-_ENDING_SENTENCES:]) for text in texts]
            scores = self.sentiment(texts if kind == "mood" else endings)
            yield _ranking(kind, "happy", controls[kind], scores, samples, sampling)
        if lengths:
            words = [float(count_words(text)) for text in texts]
            yield _ranking("length", lengths[-1], controls["length"], words, samples, sampling)
        if names:
            wanted = [[name] for name in names]
            yield _appearing(kinds.CAST, "an unseen protagonist appears", wanted, samples, sampling)
        if keywords:
            yield _appearing(kinds.KEYWORDS, "each keyword appears", keywords, samples, sampling)

    def _lengths(self) -> tuple[str, ...]:
        """Return the two lengths, about three times apart, of which the rarer is commonest."""
        counts = self._values["length"]
        seen = sorted(int(n) for n in counts if n.isdecimal() and int(n) <= _LONGEST_WORDS)
        pairs = [(str(a), str(b)) for a, b in combinations(seen, 2) if 3 * a <= b < 4 * a]
        return max(pairs, key=lambda pair: min(map(counts.__getitem__, pair)), default=())

    def _unseen_names(self) -> list[str]:
        if not any("protagonist" in story.brief.get(kinds.CAST, ()) for story in self.trained):
            return []
        return [name for name in _NAMES if not any(name in story.text for story in self.trained)]

    def _language(self, sampling: Sampling, rng: np.random.Generator) -> Iterator[Figure]:
        two = [code for code, _ in self._values["language"].most_common(2)]
        if len(two) < 2 or sampling.guidance != 1:  # a language is not guided
            return
        ordered = self._deal(two, rng)
        orders = [self._passage(Story("", tags=[Tag("language", code)])) for code in ordered]
        samples = self._write(orders, sampling)
        hits = [identify(one.text) == code for one, code in zip(samples, ordered, strict=True)]
        measure = f"written in {two[0]} or {two[1]} as ordered"
        judged = _judged(samples, ordered, hits)
        yield Figure("language", measure, 1.0, share(hits), 0.5, self.count, judged)

    def _speakers(self, sampling: Sampling, rng: np.random.Generator) -> Iterator[Figure]:
        """Where speech opens a paragraph, each of two known characters is told to speak."""
        if self.writer.layout.is_chat or sampling.guidance != 1:
            return
        turns = [(n, *turn) for n, story in enumerate(self._openings) for turn in _turns(story)]
        hits, named, judged, tried = Counter[int](), Counter[int](), list[Sample](), 0
        for round in range(_MOST_ROUNDS if turns else 0):
            chosen = self._deal(turns, rng)[: max(1, self.count // 2)]
            asked = [(n, story, pair, who) for n, story, pair in chosen for who in pair]
            orders = [self._speech(story, who) for _, story, _, who in asked]
            tried += len(orders)
            samples = self._write(orders, sampling, round)
            for (n, story, pair, who), one in zip(asked, samples, strict=True):
                cast = story.brief[kinds.CAST]
                if name := judges.tagged_speaker(one.text, [cast[control] for control in pair]):
                    named[n], hits[n] = named[n] + 1, hits[n] + (name == cast[who])
                    judged += _judged([one], [cast[who]], [name == cast[who]])
            if len(judged) >= self.count:
                break
        if judged:
            figure = estimate(ratio, [hits[n] for n in named], list(named.values()))
            measure = (
                f"the speech tag names that one of two ({len(judged) / tried:.0%} name either)"
            )
            yield Figure("character", measure, 1.0, figure, 0.5, len(judged), judged)

    def _speech(self, story: Story, who: str) -> Order:
        order = self.writer.order(story, max_tokens=_PASSAGE_TOKENS)
        return replace(order, prompt=[*order.prompt, self.writer.tok.controls["character"][who]])


def _first_paragraph(text: str) -> str:
    first, line_break, rest = text.partition("\n")
    if line_break and count_words(first) <= _LONGEST_OPENING_WORDS:
        return text[: len(text) - len(rest.lstrip())]
    return (judges.sentences(text) or [""])[0]


def _turns(story: Story) -> Iterator[tuple[Story, list[str]]]:
    """Yield the story up to each speech that opens a paragraph, and two who are known by then."""
    cast = story.brief.get(kinds.CAST, {})
    for tag in story.tags:
        before = story.text[: tag.start]
        if tag.kind == "character" and tag.value in cast and before.endswith("\n"):
            known = [who for who, name in cast.items() if judges.holds(before, name)]
            if len(known) >= 2 and count_words(before) <= _LONGEST_OPENING_WORDS:
                tags = [other for other in story.tags if other.start < tag.start]
                yield story.replace(text=before, tags=tags), known[:2]


def _judged(samples: Sequence[Sample], ordered: Sequence[str], scores: Any) -> list[Sample]:
    rows = zip(samples, ordered, scores, strict=True)
    return [Sample(wish, one.prompt, one.text, float(score)) for one, wish, score in rows]


def _ranking(
    kind: str,
    high: str,
    ordered: Sequence[str],
    scores: Sequence[float],
    samples: Sequence[Sample],
    sampling: Sampling,
) -> Figure:
    figure = estimate(auc, scores, [value == high for value in ordered])
    measure = f"AUC, {high} against {min(set(ordered) - {high})}"
    judged = _judged(samples, ordered, scores)
    return Figure(kind, measure, sampling.guidance, figure, 0.5, len(samples), judged)


def _appearing(
    field: str,
    measure: str,
    wanted: Sequence[Sequence[str]],
    samples: Sequence[Sample],
    sampling: Sampling,
) -> Figure:
    """Chance is how often the words appear in some other samples, not asked for them."""

    def found(words: Sequence[str], one: Sample) -> float:
        return float(np.mean([judges.holds(one.text, word) for word in words]))

    hits = list(map(found, wanted, samples))
    others = [
        found(words, samples[other])
        for n, words in enumerate(wanted)
        for other in range(n - min(_OTHER_SAMPLES, len(samples)), n)
        if words != wanted[other]
    ]
    figure = share(hits) if max(map(len, wanted)) == 1 else estimate(np.mean, hits)
    judged = _judged(samples, [", ".join(words) for words in wanted], hits)
    chance = float(np.mean(others or hits))
    return Figure(field, measure, sampling.guidance, figure, chance, len(samples), judged)
