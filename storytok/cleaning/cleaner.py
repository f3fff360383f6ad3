"""Applies the cleaning settings to stories."""

import pickle
import re
import tempfile
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import IO, TYPE_CHECKING, NamedTuple

import msgspec
import xxhash

from storytok.cleaning import findings
from storytok.cleaning.findings import STEPS, Findings, Removal
from storytok.cleaning.removing import without_lines
from storytok.cleaning.samples import Sample, tasks_stood_for
from storytok.config.cleaning import CLEAN_STEPS, Cleaning, CleanOptions
from storytok.config.values import comma_parts
from storytok.edits import substitute, transform, trimmed, with_brief_changed
from storytok.errors import StorytokError, import_function
from storytok.story import Story, in_batches
from storytok.text.language import base_code, language_of

if TYPE_CHECKING:
    from storytok.cleaning.fiction import Block

_BLOCK_CHARACTERS = 1 << 20
_OPENING = 200  # characters by which a story that is left out is shown


class Cleaned(NamedTuple):
    stories: list[Story | str]  # each story, or the reason to leave it out
    removals: list[Removal]
    dropped_characters: dict[str, int]  # by step, from the stories that are kept


class Cleaner:
    """If `needs_counts`, pass `count` of every batch to `learn` before any goes to `clean`."""

    def __init__(self, options: CleanOptions, excluded: Iterable[Story] = ()) -> None:
        self._for_all, self._filter = options.cleaning(), options.filter
        self._by_language = {
            base_code(lang): options.cleaning(own)
            for lang, own in options.cleaning_by_language.items()
        }
        self._languages = set(map(base_code, comma_parts(",".join(options.languages))))
        self._every = every = [self._for_all, *self._by_language.values()]
        self._cleans_fiction = any(getattr(one, step) for one in every for step in CLEAN_STEPS)
        self.needs_counts = any(one.remove_boilerplate for one in every)
        self.is_idle = every == [CleanOptions().cleaning()] and not (
            self._languages or self._filter or options.exclude
        )
        self._counts, self._overlap, self._excluded_hash = b"", None, ""
        if isinstance(self._filter, str):
            import_function(self._filter, "`filter`")  # so that a wrong name stops the run at once
        if options.exclude:
            from storytok.cleaning.overlap import Overlap

            texts = {story.text: story.id or story.text[:_OPENING] for story in excluded}
            self._overlap = Overlap(list(texts), list(texts.values()))
            self._excluded_hash = xxhash.xxh3_128_hexdigest(msgspec.msgpack.encode(texts))

    @property
    def fingerprint(self) -> str:
        """A hash of what decides the result besides the settings."""
        return self._excluded_hash + xxhash.xxh3_128_hexdigest(self._counts)

    def count(self, stories: Sequence[Story]) -> bytes:
        from storytok.cleaning import recurring

        # Copies are dropped later, and must not make each line of a story recur.
        blocks = self._mended(list({story.text: story for story in stories}.values()))
        return recurring.merged(recurring.count(b.stories, b.lines) for b in blocks).to_bytes()

    def learn(self, counts: Iterable[bytes]) -> None:
        from storytok.cleaning import recurring

        total = recurring.merged(map(recurring.Counts.from_bytes, counts))
        self._counts = recurring.recurring(total).to_bytes()

    def clean(self, stories: Sequence[Story]) -> Cleaned:
        result = Cleaned(list(stories), [], {})
        if self.is_idle:
            return result
        settings = list(map(self._settings, stories))
        if self._cleans_fiction:
            self._clean_fiction(stories, result)
        for number, story in enumerate(result.stories):
            if self._languages and language_of(stories[number]) not in self._languages:
                result.stories[number] = "other language"
            elif isinstance(story, Story):
                result.stories[number] = self._finished(story, number, settings[number], result)
        result.removals.sort(key=lambda removal: removal.story)
        return result

    def clean_all(self, stories: Iterable[Story]) -> Iterator[Cleaned]:
        """Yield results batch by batch. To be counted first, stories wait in a temporary file."""
        batches = in_batches(stories, _BLOCK_CHARACTERS)
        if not self.needs_counts:
            yield from map(self.clean, batches)
            return
        with tempfile.TemporaryFile() as file:
            self.learn(self.count(_kept_in(file, batch)) for batch in batches)
            end = file.tell()
            file.seek(0)
            while file.tell() < end:
                yield self.clean(pickle.load(file))

    def notice(self, sample: Sample, task_number: int) -> Findings:
        """Return what the steps of `--clean` that are off would remove from a sample's task."""
        stories, tasks = sample.stories, tasks_stood_for(task_number)
        is_all_on = all(getattr(one, step) for one in self._every for step in CLEAN_STEPS)
        if is_all_on or not stories or not tasks:
            return Findings(sample.of_stories, is_estimate=not tasks)
        from storytok.cleaning.fiction import Block
        from storytok.cleaning.recurring import count

        block = Block(stories, [CleanOptions(clean=True).cleaning()] * len(stories))
        block.mend()
        block.remove_lines(count(block.stories, block.lines))
        block.leave_out()
        missed = [
            removal
            for removal in sorted(block.removals)
            if not getattr(self._settings(stories[removal.story]), STEPS[removal.step].setting)
        ]
        found = findings.tally(missed, [story.id or "" for story in stories], sample.of_stories)
        found.is_estimate = not sample.is_whole or tasks > 1
        scale = sample.of_characters / max(1, sum(len(story.text) for story in stories))
        for finding in found.by_step.values():
            finding.stories = round(finding.stories * tasks * sample.of_stories / len(stories))
            finding.count = round(finding.count * tasks * scale)
        return found

    def _settings(self, story: Story) -> Cleaning:
        if not self._by_language:
            return self._for_all
        return self._by_language.get(language_of(story), self._for_all)

    def _mended(self, stories: Sequence[Story]) -> Iterator["Block"]:
        from storytok.cleaning.fiction import Block  # only those who clean pay for numba

        for batch in in_batches(stories, _BLOCK_CHARACTERS):
            block = Block(batch, list(map(self._settings, batch)))
            block.mend()
            yield block

    def _clean_fiction(self, stories: Sequence[Story], result: Cleaned) -> None:
        from storytok.cleaning.recurring import Counts

        first, counts = 0, Counts.from_bytes(self._counts)
        for block in self._mended(stories):
            block.remove_lines(counts)
            block.leave_out()
            result.removals.extend(r._replace(story=first + r.story) for r in block.removals)
            for number, story in enumerate(block.stories):
                result.stories[first + number] = block.left_out.get(number, story)
            for step, characters in block.dropped_characters.items():
                _count(result, step, characters)
            first += len(block.stories)

    def _finished(
        self, story: Story, number: int, settings: Cleaning, result: Cleaned
    ) -> Story | str:
        """The user's own steps, which come after those of `--clean`."""
        if spans := [*_matching_lines(story.text, settings.drop_lines or ())]:
            before = len(story.text)
            story, removals = without_lines(story, number, spans)
            result.removals.extend(removals)
            _count(result, findings.OWN_PATTERN, before - len(story.text))
        before, story = len(story.text), trimmed(_normalized(story, settings))
        if story.brief and (
            settings.lowercase or settings.normal_form or settings.remove_characters
        ):
            story = with_brief_changed(story, lambda text: _normalized(Story(text), settings).text)
        _count(result, "normalizing", before - len(story.text))
        reason, matched = _unfit_length(len(story.text), settings), ""
        if not reason and self._overlap and (matched := self._overlap.match(story.text) or ""):
            reason = findings.EXCLUDED
        if not reason and self._filter and not self._passes_filter(story):
            reason = findings.FILTERED
        if reason:
            result.removals.append(Removal(number, reason, 0, story.text[:_OPENING], "", matched))
        return reason or story

    def _passes_filter(self, story: Story) -> bool:
        keep = self._filter if callable(self._filter) else import_function(self._filter, "`filter`")
        try:
            return bool(keep(story))
        except Exception as error:
            raise StorytokError(
                f"`filter` raised {error!r} on the story {story.id or story.text[:40]!r}. It is "
                "given a Story, whose words are in `.text`, and returns whether to keep it."
            ) from error


def _kept_in(file: IO[bytes], batch: list[Story]) -> list[Story]:
    pickle.dump(batch, file)
    return batch


def _count(result: Cleaned, step: str, characters: int) -> None:
    if characters > 0:
        result.dropped_characters[step] = result.dropped_characters.get(step, 0) + characters


def _matching_lines(text: str, patterns: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    start, searches = 0, [re.compile(pattern).search for pattern in patterns]
    for line in text.split("\n") if patterns else ():
        if line.strip() and any(search(line) for search in searches):
            yield start, start + len(line), findings.OWN_PATTERN
        start += len(line) + 1


def _normalized(story: Story, settings: Cleaning) -> Story:
    if settings.remove_characters:
        story = substitute(f"[{re.escape(settings.remove_characters)}]+", "", story)
    if settings.lowercase:
        story = transform(str.lower, story)
    if settings.normal_form:
        story = transform(partial(unicodedata.normalize, settings.normal_form), story)
    if settings.tidy_whitespace:  # ideographic spaces indent paragraphs, and are left alone
        for pattern, new in (
            (r"[ \t\xa0]{2,}|[\t\xa0]", " "),
            (r"(?m)^ | $", ""),
            (r"\n{3,}", "\n\n"),
        ):
            story = substitute(pattern, new, story)
    return story


def _unfit_length(characters: int, settings: Cleaning) -> str:
    if characters < max(1, settings.min_characters or 0):
        return "too short" if characters else "empty"
    is_long = settings.max_characters is not None and characters > settings.max_characters
    return "too long" if is_long else ""
