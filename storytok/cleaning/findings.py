"""What cleaning removes, and the summary of it that people read."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import msgspec

MOJIBAKE, HTML, TOKENIZED = "mojibake", "HTML", "spaced punctuation"
ADDRESS, ADVERT, RECURRING, NOTE = "address", "advert", "recurring line", "author's note"
WATERMARK = "watermark"
PREAMBLE, SIGN_OFF = "model's preamble", "model's sign-off"
REFUSAL, LOOP, NOT_PROSE = "refusal", "loop", "not prose"
OWN_PATTERN, FILTERED, EXCLUDED = "your pattern", "your filter", "in an excluded set"


class Step(NamedTuple):
    setting: str
    summary: str  # with {count} of things or {share} of the stories


STEPS: Mapping[str, Step] = {
    MOJIBAKE: Step("fix_mojibake", "mojibake in {share} of the stories"),
    HTML: Step("strip_html", "HTML in {share} of the stories"),
    TOKENIZED: Step(
        "detokenize", "spaced punctuation, which hides dialogue, in {share} of the stories"
    ),
    RECURRING: Step("remove_boilerplate", "{count} line(s) that recur like adverts"),
    ADVERT: Step("remove_boilerplate", "{count} line(s) of adverts or navigation"),
    ADDRESS: Step("remove_boilerplate", "{count} line(s) with little but an address"),
    WATERMARK: Step("remove_boilerplate", "{count} advert(s) inside paragraphs"),
    NOTE: Step("remove_notes", "{count} author's note(s)"),
    PREAMBLE: Step("remove_preambles", "a model's preamble in {share} of the stories"),
    SIGN_OFF: Step("remove_preambles", "a model's sign-off in {share} of the stories"),
    REFUSAL: Step("drop_refusals", "{count} refusal(s)"),
    LOOP: Step("drop_loops", "{count} looping text(s)"),
    NOT_PROSE: Step("drop_non_prose", "{count} text(s) of code, figures or markup"),
}
EXAMPLES, _EXAMPLE_CHARACTERS = 3, 160


class Removal(NamedTuple):
    story: int  # its position among those cleaned together
    step: str
    start: int  # in the text as the step found it
    text: str  # the opening alone of a story that is left out
    new: str = ""  # what stands in its place
    matched: str = ""  # the text of an excluded set that it shares a passage with


class Example(msgspec.Struct, frozen=True, omit_defaults=True):
    text: str
    place: str = ""


class Finding(msgspec.Struct):
    stories: int = 0
    count: int = 0
    examples: list[Example] = []


class Findings(msgspec.Struct):
    """What cleaning would remove, by step. Counts are scaled up if they are from a sample."""

    stories: int = 0
    is_estimate: bool = False
    by_step: dict[str, Finding] = {}

    def add(self, other: "Findings") -> None:
        self.stories += other.stories
        self.is_estimate |= other.is_estimate
        for step, more in other.by_step.items():
            finding = self.by_step.setdefault(step, Finding())
            finding.stories += more.stories
            finding.count += more.count
            finding.examples = _first_unlike([*finding.examples, *more.examples])

    def summaries(self) -> dict[str, str]:
        """Return a phrase for each step that found something."""
        phrases, about = {}, "about " * self.is_estimate
        for step, (_, summary) in STEPS.items():
            if finding := self.by_step.get(step):
                share = min(1, finding.stories / self.stories)
                percent = f"{about}{share:.0%}" if share >= 0.01 else "under 1%"
                phrase = summary.format(count=f"{about}{finding.count:,}", share=percent)
                phrases[step] = phrase.replace("(s)", "s" * (finding.count != 1))
        return phrases

    def describe(self) -> str:
        """Return the line with which a build ends, or "" if nothing was found."""
        phrases = "; ".join(self.summaries().values())
        return phrases and f"noticed: {phrases}. See `storytok audit`, and try --clean."


def tally(removals: Iterable[Removal], places: list[str], stories: int) -> Findings:
    findings, last_story = Findings(stories), dict[str, int]()
    for removal in removals:
        finding = findings.by_step.setdefault(removal.step, Finding())
        finding.count += 1
        finding.stories += last_story.get(removal.step) != removal.story
        last_story[removal.step] = removal.story
        if len(finding.examples) < EXAMPLES:
            example = Example(_shown(removal), places[removal.story])
            finding.examples = _first_unlike([*finding.examples, example])
    return findings


def _shown(removal: Removal) -> str:
    """The part of a removal in which the change is."""
    pairs = zip(removal.text, removal.new, strict=False)
    first_change = next((place for place, (old, new) in enumerate(pairs) if old != new), 0)
    return excerpt(removal.text[max(0, first_change - _EXAMPLE_CHARACTERS // 4) :])


def excerpt(text: str) -> str:
    return " ".join(text[:_EXAMPLE_CHARACTERS].split()) + "…" * (len(text) > _EXAMPLE_CHARACTERS)


def _first_unlike(examples: list[Example]) -> list[Example]:
    by_text = {example.text: example for example in reversed(examples)}
    return [example for example in examples if by_text[example.text] is example][:EXAMPLES]
