"""All that a trainer is given, whatever its algorithm."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import msgspec

from storytok.briefs import checked_brief
from storytok.cast import controls_of
from storytok.config import TrainOptions
from storytok.controls import Controls, brief_values, checked_name
from storytok.errors import StorytokError
from storytok.kinds import BRIEF_KINDS, CAST, MARKER
from storytok.story import USER, Story, Tag
from storytok.text.language import UNKNOWN
from storytok.tokenizer.specials import spare_spelling
from storytok.tokenizer.training.sample import LanguageSample, draw_sample
from storytok.tokenizer.training.segmenting import load_segmenter, segmented
from storytok.tokenizer.training.word_list import is_matched, read_words, without_matches
from storytok.tokenizer.training.words import Words, count_words

BYTES = 256
SPARE_IDS = 256
_CODE = re.compile("[a-z]{2,3}")
_IDS_FOR_A_SPARE = 32  # in a small vocabulary
_IDS_FOR_A_LANGUAGE = 128  # besides the languages of the text
_FEWEST_PIECES = 3  # a space, a newline and a blank line


@dataclass(frozen=True)
class TrainingData:
    options: TrainOptions
    controls: Controls
    reserved: list[str]  # the spellings of the first ids: specials, controls and spare ids
    sample: list[LanguageSample]
    words: Words  # the sample, cut under the boundary rule; no piece may span two of them
    whole_words: list[str]  # the user's

    @property
    def room(self) -> int:
        """How many pieces may be learned, besides one for each byte."""
        return self.options.vocab_size - len(self.reserved) - BYTES

    def report_size(self, size: int) -> None:
        """Say so if the vocabulary came out smaller than asked."""
        if size < self.options.vocab_size:
            logging.getLogger("storytok").warning(
                f"The text is too small for {self.options.vocab_size:,} ids; "
                f"the vocabulary has {size:,}."
            )


def prepare(texts: Iterable[str | Story], options: TrainOptions) -> TrainingData:
    """Read the texts once: sample them, and register the controls that any of them names."""
    specials: list[str] = list(msgspec.structs.astuple(options.specials))
    whole_words = read_words(options)
    segment = options.segmenter
    if isinstance(segment, str):
        segment = load_segmenter(segment)
    controls = Controls(taken=_Reserved(specials))
    found: defaultdict[str, set[str]] = defaultdict(set)
    sample = draw_sample(
        _noting_controls(texts, found),
        sample_bytes=options.sample_bytes,
        temperature=options.temperature,
        seed=options.seed,
    )
    named = [
        (control.kind, control.value)
        for values in (options.controls, dict(sorted(found.items())))
        for control in Controls(values).by_id.values()
    ]
    languages = [one.lang for one in sample if one.lang != UNKNOWN and _CODE.fullmatch(one.lang)]
    _register(controls, named, languages, options)
    spare = _spare_ids(options, controls.next_id + BYTES + _FEWEST_PIECES)
    controls.end_id = controls.next_id + spare
    spares = [spare_spelling(number) for number in range(controls.next_id, controls.end_id)]
    reserved = [*specials, *controls.by_spelling, *spares]
    if clash := set(whole_words).intersection(reserved):
        raise StorytokError(f"The listed word {min(clash)!r} spells a control. Take it out.")
    matched = list(filter(is_matched, whole_words))
    sample = [one._replace(texts=without_matches(one.texts, matched)) for one in sample]
    words = count_words(sample)
    if segment is not None:
        words = segmented(words, segment)
    return TrainingData(options, controls, reserved, sample, words, whole_words)


def _register(
    controls: Controls, named: list[tuple[str, str]], languages: list[str], options: TrainOptions
) -> None:
    """Add the user's own controls, and then those of briefs if they are wanted and fit."""
    briefs = brief_values(options.vocab_size // _IDS_FOR_A_LANGUAGE)
    briefs["language"] += languages
    for kind, value in named:
        is_code = kind == "language" and _CODE.fullmatch(value)
        if kind == MARKER or is_code or value in BRIEF_KINDS.get(kind, ()):
            briefs[kind].append(value)
        else:
            controls.add(kind, value)
    needed = controls.next_id + len(Controls(briefs).by_id) + BYTES + _FEWEST_PIECES
    needed += options.spare_ids or 0
    if not options.no_brief and needed <= options.vocab_size:
        controls.update(briefs)
        return
    if not options.no_brief:
        logging.getLogger("storytok").warning(
            f"A vocab_size of {options.vocab_size:,} has no room for briefs, which need {needed:,}."
        )
    for kind, value in named:  # without briefs, these are kinds like any other
        if kind != MARKER:
            controls.add(kind, value)


@dataclass(frozen=True)
class _Reserved:
    specials: list[str]

    def __call__(self, spelling: str) -> bool:
        return spelling in self.specials or (len(spelling) == 6 and spelling.startswith("<0x"))


def _noting_controls(
    texts: Iterable[str | Story], found: defaultdict[str, set[str]]
) -> Iterator[Story]:
    if isinstance(texts, str | Story | Mapping) or not isinstance(texts, Iterable):
        raise StorytokError(
            f"train takes a list of texts or stories, not a {type(texts).__name__}. For files, "
            "pass storytok.read(PATH)."
        )
    for text in texts:
        story = Story(text) if isinstance(text, str) else text
        if not isinstance(story, Story):
            raise StorytokError(f"A text must be a str or a Story, not {type(text).__name__}.")
        try:
            pairs = {(tag.kind, tag.value) for tag in story.tags if _names_a_value(tag)}
        except AttributeError:
            raise StorytokError(
                f"Each of a story's tags must be a Tag(kind, value, start): {story.tags!r:.200}"
            ) from None
        pairs |= {("character", control) for control in controls_of(story.cast)}
        if story.brief:
            brief = checked_brief(story.brief)
            pairs |= {(MARKER, field) for field in brief}
            pairs |= {("character", control) for control in brief.get(CAST, ())}
        for kind, value in pairs:
            found[checked_name(kind)].add(checked_name(value))
        yield story


def _names_a_value(tag: Tag) -> bool:
    """A tagger's whole-story values are built in, and must not become kinds without briefs."""
    return tag.source == USER or tag.value not in BRIEF_KINDS.get(tag.kind, ())


def _spare_ids(options: TrainOptions, needed: int) -> int:
    smallest = needed + (options.spare_ids or 0)
    if options.vocab_size < smallest:
        raise StorytokError(
            f"A vocab_size of {options.vocab_size:,} cannot hold the specials, the controls and "
            f"the {BYTES} bytes. The smallest that works is {smallest}."
        )
    if options.spare_ids is not None:
        return options.spare_ids
    return min(SPARE_IDS, options.vocab_size // _IDS_FOR_A_SPARE, options.vocab_size - needed)
