"""Taking lines out of a story without joining or spreading the paragraphs around them."""

import re
from collections.abc import Iterable

from storytok.cleaning.findings import Removal
from storytok.edits import Edit, edited, trimmed
from storytok.story import Story

_BLANK_LINES = re.compile(r"(?:[^\S\n]*\n)*")


def without_lines(
    story: Story, number: int, spans: Iterable[tuple[int, int, str]]
) -> tuple[Story, list[Removal]]:
    """`spans` are (start, end, step), and may overlap. Of the gaps around one, the wider stays."""
    text, removals, edits = story.text, list[Removal](), list[Edit]()
    for start, end, step in sorted(spans, key=lambda span: (span[0], -span[1])):
        done = edits[-1].end if edits else 0
        if end <= done:
            continue
        start = max(start, done)
        removals.append(Removal(number, step, start, text[start:end].strip()))
        line_ends = start
        while line_ends > done and text[line_ends - 1] == "\n":
            line_ends -= 1
        gaps = [text[line_ends:start], _BLANK_LINES.match(text, end)[0]]  # type: ignore[index]
        after = end + len(gaps[1])
        if edits and line_ends == done:
            line_ends, _, gaps[0] = edits.pop()
        edits.append(Edit(line_ends, after, max(gaps, key=len)))
    return trimmed(edited(story, edits)), removals
