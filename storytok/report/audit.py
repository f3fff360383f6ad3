"""What is wrong with some inputs, found without building."""

from collections import Counter, deque
from collections.abc import Iterator
from typing import Any

import msgspec
import xxhash

from storytok.cleaning import Cleaner, Findings
from storytok.cleaning.findings import EXAMPLES, STEPS, Example, excerpt, tally
from storytok.config import ReadOptions
from storytok.report.problems import Problem, of_text
from storytok.sources import cleaner_for, read_placed
from storytok.sources.records import Skip
from storytok.story import Story
from storytok.text.language import UNKNOWN, language_of

_FIXES = {
    "duplicate": "A build drops them.",
    "empty": "A build leaves them out.",
    "unknown language": "Give them a `lang`, or pass --default-lang.",
}


class Audit(msgspec.Struct):
    stories: int = 0
    characters: int = 0
    languages: dict[str, int] = {}
    findings: list[Problem] = []


def audit(inputs: Any, options: ReadOptions) -> Audit:
    """Steps of `--clean` that the options turn off are not looked for."""
    auditor = _Auditor()
    findings = auditor.clean(cleaner_for(ReadOptions.load(options, clean=True)), inputs, options)
    for problem in auditor.problems.values():
        problem.summary = f"{problem.name}: {problem.count:,}"
    problems = [*of_text(findings), *auditor.problems.values()]
    languages = dict(auditor.languages.most_common())
    return Audit(findings.stories, auditor.characters, languages, problems)


class _Auditor:
    def __init__(self) -> None:
        self.characters, self.languages = 0, Counter[str]()
        self.problems: dict[str, Problem] = {}
        self._places: deque[tuple[str, int]] = deque()  # of the stories that wait to be cleaned

    def clean(self, cleaner: Cleaner, inputs: Any, options: ReadOptions) -> Findings:
        findings = Findings()
        for cleaned in cleaner.clean_all(self._stories(inputs, options)):
            places = [_place(*self._places.popleft()) for _ in cleaned.stories]
            findings.add(
                tally([r for r in cleaned.removals if r.step in STEPS], places, len(places))
            )
            for removal in cleaned.removals:
                if removal.step not in STEPS:
                    example = Example(excerpt(removal.text), places[removal.story])
                    self._note(removal.step, example, "Your settings remove them.")
        return findings

    def _stories(self, inputs: Any, options: ReadOptions) -> Iterator[Story]:
        seen = set()
        for source, line, record in read_placed(inputs, options):
            if isinstance(record, Skip):
                fix = "Mend them, or pass --on-error skip." if record.error else _FIXES["empty"]
                self._note(record.reason, Example(record.error or "", _place(source, line)), fix)
                continue
            lang, key = language_of(record), xxhash.xxh3_64_intdigest(record.text.encode())
            for name, applies in (
                ("duplicate", key in seen),
                ("unknown language", lang == UNKNOWN),
            ):
                if applies:
                    self._note(
                        name, Example(excerpt(record.text), _place(source, line)), _FIXES[name]
                    )
            seen.add(key)
            self.languages[lang] += 1
            self.characters += len(record.text)
            self._places.append((source, line))
            yield record

    def _note(self, name: str, example: Example, fix: str) -> None:
        problem = self.problems.setdefault(name, Problem(name, "", 0, fix))
        problem.count += 1
        if len(problem.examples) < EXAMPLES:
            problem.examples.append(example)


def _place(source: str, line: int) -> str:
    return f"{source}, the story at line {line}"
