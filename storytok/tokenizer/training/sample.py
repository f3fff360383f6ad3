"""A bounded, seeded sample of any amount of text, balanced by language."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from storytok.errors import StorytokError
from storytok.story import Story
from storytok.text.language import language_of

PASSAGE_CHARACTERS = 4000
# Counted more often than this, a small language's every stray word would earn a piece.
MOST_REPEATS = 6.0
_LEAST_BYTES = 64  # that a passage counts for, since holding even a short one costs memory


class LanguageSample(NamedTuple):
    """One language's sample. Each of its words counts `weight` times, which is 1 or more."""

    lang: str
    texts: list[str]
    weight: float


class _Drawn(NamedTuple):
    lot: float  # kept while this is below its language's rate
    size: int
    text: str


def draw_sample(
    stories: Iterable[Story], *, sample_bytes: int, temperature: float, seed: int
) -> list[LanguageSample]:
    """Return about `sample_bytes` of passages, drawn evenly from all of each language's text.

    A language of n bytes gets a share in proportion to n ** (1 / temperature); one too small to
    fill its share is weighted instead. Rates only fall as more is read, so one pass is enough,
    and it holds at most twice the sample.
    """
    lots = random.Random(seed)
    totals: Counter[str] = Counter()
    drawn: defaultdict[str, list[_Drawn]] = defaultdict(list)
    rates: dict[str, float] = {}
    held = 0
    for story in stories:
        lang = language_of(story)
        for text in _passages(story.text):
            passage = _Drawn(lots.random(), max(_size(text, story), _LEAST_BYTES), text)
            totals[lang] += passage.size
            if passage.lot < rates.get(lang, 1.0):
                drawn[lang].append(passage)
                held += passage.size
            if held > 2 * sample_bytes:
                rates = _rates(totals, sample_bytes, temperature)
                _thin(drawn, rates)
                held = sample_bytes
    if not totals:
        raise StorytokError("There is no text to learn a tokenizer from. Give at least one story.")
    _thin(drawn, _rates(totals, sample_bytes, temperature))
    wanted = {
        lang: totals[lang] ** (1 / temperature) / sum(passage.size for passage in passages)
        for lang, passages in drawn.items()
    }
    base = wanted[max(totals, key=totals.__getitem__)]
    return [
        LanguageSample(
            lang,
            [passage.text for passage in drawn[lang]],
            min(max(wanted[lang] / base, 1.0), MOST_REPEATS),
        )
        for lang in sorted(drawn)
    ]


def _passages(text: str) -> Iterator[str]:
    """Cut a text before a word or after a paragraph, so that no long story fills the sample."""
    start = 0
    while start < len(text):
        end = start + PASSAGE_CHARACTERS
        if end < len(text):
            half = start + PASSAGE_CHARACTERS // 2
            found = (text.rfind(mark, half, end) for mark in ("\n\n", " ", "\n"))
            end = next((at for at in found if at >= 0), end)
        yield text[start:end]
        start = end


def _size(text: str, story: Story) -> int:
    try:
        return len(text.encode())
    except UnicodeEncodeError as error:
        around = text[max(0, error.start - 20) : error.end]
        raise StorytokError(
            f"{'A text' if story.id is None else f'Story {story.id!r}'} holds half of a surrogate "
            f"pair, which is not a character: {around!a}. Mend it where it was cut or decoded."
        ) from None


def _rates(totals: Mapping[str, int], sample_bytes: int, temperature: float) -> dict[str, float]:
    """Return the part of each language to keep. What small ones cannot use goes to the others."""
    rates, room = {}, float(sample_bytes)
    shares = sum(total ** (1 / temperature) for total in totals.values())
    for lang, total in sorted(totals.items(), key=lambda item: item[1]):
        share = total ** (1 / temperature)
        rates[lang] = min(1.0, room * share / shares / total)
        room -= rates[lang] * total
        shares -= share
    return rates


def _thin(drawn: dict[str, list[_Drawn]], rates: Mapping[str, float]) -> None:
    for lang, passages in drawn.items():
        drawn[lang] = [one for one in passages if one.lot < rates[lang]] or [min(passages)]
