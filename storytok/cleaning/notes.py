"""Authors' and translators' notes, which open with a label."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from storytok.cleaning.boilerplate import SPEECH, Found
from storytok.cleaning.findings import NOTE
from storytok.cleaning.lines import Lines, measure
from storytok.story import Story
from storytok.text.marks import QUOTES

_PLACE = ["story", "start", "end"]
_LONGEST_NOTE = 1500  # characters, for one of several paragraphs
# "A/N" needs no colon, and "An" is a label only in capitals.
_LABEL = re.compile(
    r"\W*(?:[AT]/N\b|AN:|(?![Aa][Nn]\b)[^:：\n]{2,28}?(?:\s*[:：】\]]|\s+[-–—]\s|\W*$))"
)
_ONLY_LABEL = re.compile(r"(?!\W*[AT]/N\W+\w)\W*[^:：】\]\n]{2,28}\W*")
# A Chinese letter has 又及 or 附言 instead.
_POSTSCRIPT = re.compile(r"(?i)[（(\s]*p\.?s\.?\d?[:：] ?[一-鿿]")
_AFTER_BREAK = re.compile(r"(?:\A|\n)[^\w\n]*[-*_=~—─#]{3}[^\w\n]*\s*\Z")
_BREAK = re.compile(r"(?m)^[^\w\n]*(?:[-*_=~—─#] ?){3}[^\w\n]*$")


def notes(stories: Sequence[Story], lines: Lines) -> Iterator[Found]:
    openings = lines.rows[lines.rows["opens_note"]]
    for story, start, end in openings[_PLACE].tolist():
        text = stories[story].text
        if _LABEL.match(text, start, end) and text[start] not in QUOTES:
            yield story, start, _end_of_note(text, start, end), NOTE
    last_lines = lines.rows[np.diff(lines.rows["story"], append=-1) != 0]
    for story, start, end in last_lines[last_lines["unspaced"] > 0][_PLACE].tolist():
        if _POSTSCRIPT.match(stories[story].text, start, end):
            yield story, start, end, NOTE


def _end_of_note(text: str, start: int, end: int) -> int:
    """A note is its line, unless it is set apart: then it runs to a break or to the story's end."""
    is_heading = _ONLY_LABEL.fullmatch(text, start, end)
    if is_heading or start == 0 or _AFTER_BREAK.search(text[max(0, start - 80) : start]):
        next_break = _BREAK.search(text, end, end + _LONGEST_NOTE)
        last = next_break.start() if next_break else len(text)
        is_apart = next_break or (
            start > 0 and last - end < _LONGEST_NOTE and (is_heading or start > last - start)
        )
        if start == 0 and not is_heading:  # what follows may be the story's first scene
            rows = measure([text[end:last] if is_apart else ""]).rows
            is_apart = is_apart and all(rows["score"] > rows["story_words"])
        if is_apart and not any(map(SPEECH.search, text[end:last].splitlines())):
            return len(text[:last].rstrip())
    if is_heading and (paragraph := re.compile(r"\s*.+").match(text, end)):
        return end if SPEECH.search(paragraph[0].strip()) else paragraph.end()
    return end
