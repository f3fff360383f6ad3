"""The steps of `--clean`, in order: mend the text, remove lines, leave stories out."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from storytok.cleaning import boilerplate, findings, generated, mending
from storytok.cleaning.findings import STEPS, Removal
from storytok.cleaning.lines import Lines, measure
from storytok.cleaning.notes import notes
from storytok.cleaning.recurring import Counts
from storytok.cleaning.removing import without_lines
from storytok.config.cleaning import Cleaning
from storytok.edits import Edit, edited, trimmed, with_brief_changed
from storytok.story import Story

_OPENING = 200  # characters by which a story is shown
_FEWEST_CHARACTERS = 60  # to judge whether a text is prose
_LEAST_LETTERS, _MOST_SYMBOLS, _FEWEST_BLANKS = 0.55, 0.06, 0.03
_CODE_LINE = (
    r"(?m)[{};]\s*$|^\s*(?:def|class|import|from|return|for|if|else|#include)\b.*[:=(._\w]$|\w = \S"
)


class Block:
    """Stories that are cleaned together, each by its own settings."""

    def __init__(self, stories: Sequence[Story], settings: Sequence[Cleaning]) -> None:
        self.stories, self._settings = list(stories), settings
        self.removals: list[Removal] = []
        self.left_out: dict[int, str] = {}
        self.dropped_characters: Counter[str] = Counter()
        self.lines = measure([story.text for story in stories])

    def mend(self) -> None:
        before = len(self.removals)
        self._fix_mojibake()
        rows = self.lines.rows
        for number in np.unique(rows["story"][rows["has_markup"]]).tolist():
            self._strip_html(number)
        for number, story in enumerate(self.stories):
            if self._settings[number].detokenize and mending.is_tokenized(story.text):
                mended = self._replace(number, mending.detokenized(story), findings.TOKENIZED)
                old, new = story.text[:_OPENING], mended.text[:_OPENING]
                self.removals.append(Removal(number, findings.TOKENIZED, 0, old, new))
        for number in {removal.story for removal in self.removals[before:]}:
            mend_field = partial(_mended_field, self._settings[number])
            self.stories[number] = with_brief_changed(self.stories[number], mend_field)
        if len(self.removals) > before:
            self.lines = measure([story.text for story in self.stories])

    def remove_lines(self, counts: Counts) -> None:
        spans: dict[int, list[tuple[int, int, str]]] = {}
        for number, start, end, step in self._unwanted(counts):
            if getattr(self._settings[number], STEPS[step].setting):
                spans.setdefault(number, []).append((start, end, step))
        for number, found in sorted(spans.items()):
            story, removals = without_lines(self.stories[number], number, found)
            self.removals += removals
            self._replace(number, story, removals[0].step)
            for removal in removals[1:]:
                self.dropped_characters[removals[0].step] -= len(removal.text)
                self.dropped_characters[removal.step] += len(removal.text)

    def leave_out(self) -> None:
        odd = set(_with_odd_characters(self.lines, len(self.stories)))
        for number, (story, settings) in enumerate(zip(self.stories, self._settings, strict=True)):
            if settings.drop_refusals and generated.is_refusal(story.text):
                self.left_out[number] = findings.REFUSAL
            elif settings.drop_non_prose and number in odd and _is_not_prose(story.text):
                self.left_out[number] = findings.NOT_PROSE
            elif settings.drop_loops and generated.loops(story.text):
                self.left_out[number] = findings.LOOP
        self.removals += [
            Removal(number, step, 0, self.stories[number].text[:_OPENING])
            for number, step in self.left_out.items()
        ]

    def _replace(self, number: int, story: Story, step: str) -> Story:
        story = trimmed(story)
        self.dropped_characters[step] += len(self.stories[number].text) - len(story.text)
        self.stories[number] = story
        return story

    def _unwanted(self, counts: Counts) -> Iterator[boilerplate.Found]:
        yield from notes(self.stories, self.lines)
        yield from boilerplate.boilerplate(self.stories, self.lines, counts)
        for number, story in enumerate(self.stories):
            for start, end, step in generated.chatter(story.text):
                yield number, start, end, step

    def _fix_mojibake(self) -> None:
        rows, edits = self.lines.rows, dict[int, list[Edit]]()
        for number, start, end in rows[rows["may_be_garbled"]][["story", "start", "end"]].tolist():
            story = self.stories[number]
            old = story.text[start:end]
            if (
                self._settings[number].fix_mojibake
                and (new := mending.without_mojibake(old)) != old
            ):
                self.removals.append(Removal(number, findings.MOJIBAKE, start, old, new))
                changes = (
                    mending.differences(old, new, start) if story.tags else [Edit(start, end, new)]
                )
                edits.setdefault(number, []).extend(changes)
        for number, changes in edits.items():
            self._replace(number, edited(self.stories[number], changes), findings.MOJIBAKE)

    def _strip_html(self, number: int) -> None:
        story = self.stories[number]
        if self._settings[number].strip_html and (edits := mending.html_edits(story.text)):
            markup = " ".join(story.text[start:end] for start, end, _ in edits)
            self.removals.append(Removal(number, findings.HTML, edits[0].start, markup))
            self._replace(number, edited(story, edits), findings.HTML)


def _mended_field(settings: Cleaning, text: str) -> str:
    """What garbled a story has garbled its title and prompt too."""
    text = mending.without_mojibake(text) if settings.fix_mojibake else text
    is_spaced = settings.detokenize and re.search(r"\w [.,?!](?: |$)|\[ \w+ \]", text)
    return mending.detokenized(Story(text)).text if is_spaced else text


def _with_odd_characters(lines: Lines, stories: int) -> Iterable[int]:
    """Return the stories that have too few letters or blanks, or symbols enough for code."""
    letters, unspaced, digits, symbols, blanks = (
        np.bincount(lines.rows["story"], lines.rows[name], stories)
        for name in ("letters", "unspaced", "digits", "symbols", "blanks")
    )
    odd = (letters < _LEAST_LETTERS * (letters + digits + symbols)) | (letters == 0)
    odd |= (symbols > _MOST_SYMBOLS / 6 * letters) | (
        blanks < _FEWEST_BLANKS * (letters - 4 * unspaced)
    )
    return map(int, np.flatnonzero(odd))


def _is_not_prose(text: str) -> bool:
    """Judged again on what is left of the text, since its adverts may have been what was odd."""
    rows = measure([text]).rows
    letters, digits, symbols = (int(rows[name].sum()) for name in ("letters", "digits", "symbols"))
    if not letters:
        return bool(text)
    if len(text) < _FEWEST_CHARACTERS:
        return False
    is_one_word = text.isascii() and rows["blanks"].sum() < _FEWEST_BLANKS * letters
    is_code = 2 * len(re.findall(_CODE_LINE, text)) > len(rows) > 2 or re.match(
        r'[\[{\s]+"\w+":', text
    )
    is_figures = letters < _LEAST_LETTERS * (letters + digits + symbols)
    is_markup = symbols - text.count("[") - text.count("]") > _MOST_SYMBOLS * 2 * letters
    return bool(is_one_word or is_code or is_figures or is_markup)
